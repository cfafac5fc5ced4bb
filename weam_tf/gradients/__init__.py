"""The replayed scan and the written-out gradients. Nothing here knows a model."""
