"""Building and training a run's model, or the members of its ensemble."""
