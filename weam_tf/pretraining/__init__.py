"""Pretraining one model on many lexicons, and saving it for `--pretrained`."""

from weam_tf.pretraining.lexicons import Lexicons
from weam_tf.pretraining.new_model import new_model
from weam_tf.pretraining.saving import save

__all__ = ["Lexicons", "new_model", "save"]
