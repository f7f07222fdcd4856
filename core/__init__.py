"""Creditbench."""
