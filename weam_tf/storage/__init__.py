"""What models, checkpoints and runs keep in files, and how older formats are read."""
