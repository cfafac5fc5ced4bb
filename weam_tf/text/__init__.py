"""From files to pairs of strings. Nothing here needs TensorFlow."""
