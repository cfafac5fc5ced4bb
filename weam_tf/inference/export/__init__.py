"""Writes and checks a model's exports: the SavedModel and the ONNX export."""
