"""Training objectives, which turn a batch into a loss. Each works with any `Network`."""
