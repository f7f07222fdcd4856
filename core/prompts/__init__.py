"""What an LLM is shown: serializations, variants and examples."""
