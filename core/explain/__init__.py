"""What drives a score, and whether a rationale can be believed."""
