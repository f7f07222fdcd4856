"""Llama-like models with 8-bit arithmetic, on ONNX Runtime."""
