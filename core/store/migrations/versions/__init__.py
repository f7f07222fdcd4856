"""One file for each store format."""
