"""Scores of output strings against reference strings. Nothing here needs TensorFlow."""

from weam_tf.evaluation.metrics import evaluate

__all__ = ["evaluate"]
