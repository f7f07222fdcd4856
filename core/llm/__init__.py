"""Language models, local or behind an endpoint, and the cache in front of them."""
