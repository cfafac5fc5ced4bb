"""Typed, checked options and their flags. Nothing here needs TensorFlow."""
