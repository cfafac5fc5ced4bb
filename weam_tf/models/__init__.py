"""The encoder-decoder, and the methods that train it."""

from weam_tf.models.feeds import MarginFeed, SoftmaxFeed
from weam_tf.models.method import Method
from weam_tf.models.seq2seq import Seq2Seq

__all__ = ["MarginFeed", "Method", "Seq2Seq", "SoftmaxFeed"]
