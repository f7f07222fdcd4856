"""Every scorer, each a scikit-learn classifier whose score is the probability of the bad outcome."""
