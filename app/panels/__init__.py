"""The parts that pages are made of. A panel shows what the library has worked out, and computes no figure itself."""
