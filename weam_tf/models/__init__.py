"""The encoder-decoder, and the methods that train it."""

from weam_tf.models.method import Method
from weam_tf.models.seq2seq import Seq2Seq

__all__ = ["Method", "Seq2Seq"]
