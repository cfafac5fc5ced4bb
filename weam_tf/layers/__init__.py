"""Keras layers for models that learn from their own predictions.

The layers work on tensors alone, and do not depend on tokenizers or files.
"""

from weam_tf.models.decoder import Decoder
from weam_tf.networks.lstm.attention_block import AttentionBlock
from weam_tf.networks.lstm.decoder_step import DecoderStep
from weam_tf.networks.lstm.encoder import Encoder
from weam_tf.networks.lstm.lstm_block import LSTMBlock
from weam_tf.objectives.feeds.feed import Bundle, Feed, Prediction
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.portable.margin_loss import MarginLoss
from weam_tf.portable.margin_relaxed_softmax import MarginRelaxedSoftmax
from weam_tf.portable.soft_embedding_feed import SoftEmbeddingFeed
from weam_tf.portable.vae_sampler import VAESampler
from weam_tf.settings.schedules import Ramp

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
