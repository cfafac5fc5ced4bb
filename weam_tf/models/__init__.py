"""Keras models that join a network to a method, and the parts that a user may write."""

from weam_tf.models.method import Method
from weam_tf.models.network_model import NetworkModel
from weam_tf.models.seq2seq import Seq2Seq
from weam_tf.networks.network import Network
from weam_tf.objectives.objective import Objective

__all__ = ["Method", "Network", "NetworkModel", "Objective", "Seq2Seq"]
