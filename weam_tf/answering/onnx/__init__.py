"""Answers from an ONNX export. Nothing here needs TensorFlow."""
