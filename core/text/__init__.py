"""Turning texts into vectors, on this machine."""
