"""Models that answer without weam_tf."""
