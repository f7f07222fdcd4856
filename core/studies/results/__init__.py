"""The tables and verdicts that derive from a study's stored predictions."""
