"""The scorecard that starts from an LLM's beliefs about the columns."""
