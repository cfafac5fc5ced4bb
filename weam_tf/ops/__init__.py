"""Written-out gradients, random bits and top-k. Nothing here knows a model."""
