"""Scores of output strings against reference strings. Nothing here needs TensorFlow."""

from weam_tf.evaluation.metrics import evaluate
from weam_tf.evaluation.significance import paired_bootstrap

__all__ = ["evaluate", "paired_bootstrap"]
