"""Pure functions on arrays. An outcome of 1 is bad, and a higher score is riskier."""
