"""From a stored run to lending decisions."""
