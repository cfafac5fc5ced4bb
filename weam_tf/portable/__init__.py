"""The three layers and the loss that run on every Keras backend."""
