"""From a loan file to a typed table with a dictionary, a target and a split."""
