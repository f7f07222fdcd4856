"""Which rows a study learns from and tests on, and their outcomes."""
