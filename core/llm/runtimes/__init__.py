"""What answers prompts: a model on this machine, or an endpoint."""
