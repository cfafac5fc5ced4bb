"""Keras layers for models that learn from their own predictions. They know no text or files.

This folder has those that run on every Keras backend. The rest are named here from their folders.
"""

from weam_tf.layers.margin_loss import MarginLoss
from weam_tf.layers.margin_relaxed_softmax import MarginRelaxedSoftmax
from weam_tf.layers.soft_embedding_feed import SoftEmbeddingFeed
from weam_tf.layers.vae_sampler import VAESampler
from weam_tf.networks.attention_block import AttentionBlock
from weam_tf.networks.decoder_step import DecoderStep
from weam_tf.networks.encoder import Encoder
from weam_tf.networks.lstm_block import LSTMBlock
from weam_tf.objectives.decoder import Decoder
from weam_tf.objectives.feeds.feed import Bundle, Feed, Prediction
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.schedules import Ramp

__all__ = [
    "AttentionBlock",
    "Bundle",
    "Decoder",
    "DecoderStep",
    "Encoder",
    "Feed",
    "LSTMBlock",
    "MarginLoss",
    "MarginRelaxedSoftmax",
    "Prediction",
    "Ramp",
    "SoftEmbeddingFeed",
    "TokenLoss",
    "VAESampler",
]
