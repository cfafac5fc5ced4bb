"""Text in, text out: a model with its tokenizers."""

from weam_tf.inference.results import Hypothesis, Score
from weam_tf.inference.text_model import TextModel, load

__all__ = ["Hypothesis", "Score", "TextModel", "load"]
