"""A model that can score applicants on its own, with no store or study behind it."""
