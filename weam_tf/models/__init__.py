"""Keras models that join a network to a method, and the parts that a user may write."""

from weam_tf.models.method import Method
from weam_tf.models.network_model import NetworkModel
from weam_tf.models.seq2seq import Seq2Seq
from weam_tf.networks import ensemble, families  # noqa: F401 (importing registers the ensemble)
from weam_tf.networks.network import Network
from weam_tf.objectives.objective import Objective

__all__ = ["Method", "Network", "NetworkModel", "Objective", "Seq2Seq"]

# Importing the networks registers them, so that their models can be loaded.
for _family in families.FAMILIES.values():
    _family.network_class()
