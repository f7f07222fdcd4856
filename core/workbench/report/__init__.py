"""Working out the figures of a validation report from the run that a model was fitted in."""
