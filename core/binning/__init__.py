"""Columns cut into bins, the evidence in those bins, and cards of points on them."""
