"""From a model and a policy to decisions. Nothing here knows of a store or a study."""
