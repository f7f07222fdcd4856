"""Published weights: downloaded, read, rounded and run on ONNX Runtime, for LLMs and for the text encoder."""
