"""Tree ensembles, all stored and scored in the boosters' own text formats."""
