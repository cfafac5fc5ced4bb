"""Reading files as pairs of strings, and plain-Python tokenizers. Nothing here needs TensorFlow."""
