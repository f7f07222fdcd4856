"""Any transformers model, unquantized, on torch."""
