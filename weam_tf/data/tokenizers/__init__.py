"""Text to ids and back, in TensorFlow operations."""
