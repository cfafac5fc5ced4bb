"""A run's settings, folder, data and order of work."""
