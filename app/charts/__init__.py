"""Plotly figures, each drawn from a table that the user can download."""
