"""What a user starts, and the figures derived from its stored predictions."""
