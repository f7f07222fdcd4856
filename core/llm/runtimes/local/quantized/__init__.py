"""Llama-like models on ONNX Runtime, with 8-bit arithmetic or in float32."""
