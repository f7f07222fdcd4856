"""The parts of a run's work."""
