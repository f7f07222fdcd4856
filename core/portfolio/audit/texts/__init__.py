"""The audit of a text column: phrases that give away the outcome, or a protected attribute."""
