"""A model and its policy for other systems: one program of plain steps, written in each target's language."""
