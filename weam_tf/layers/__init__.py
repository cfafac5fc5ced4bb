"""Keras layers for models that learn from their own predictions. They know no text or files."""

from weam_tf.layers.attention_block import AttentionBlock
from weam_tf.layers.decoder import Decoder
from weam_tf.layers.decoder_step import DecoderStep
from weam_tf.layers.encoder import Encoder
from weam_tf.layers.feed import Bundle, Feed, Prediction
from weam_tf.layers.lstm_block import LSTMBlock
from weam_tf.layers.margin_relaxed_softmax import MarginRelaxedSoftmax
from weam_tf.layers.ramp import Ramp
from weam_tf.layers.soft_embedding_feed import SoftEmbeddingFeed
from weam_tf.layers.token_loss import TokenLoss
from weam_tf.layers.vae_sampler import VAESampler

__all__ = [
    "AttentionBlock",
    "Bundle",
    "Decoder",
    "DecoderStep",
    "Encoder",
    "Feed",
    "LSTMBlock",
    "MarginRelaxedSoftmax",
    "Prediction",
    "Ramp",
    "SoftEmbeddingFeed",
    "TokenLoss",
    "VAESampler",
]
