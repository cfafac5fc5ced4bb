"""Builds a model from a network, or from a network's class and arguments."""

from typing import Any

from weam_tf.models.method import Method
from weam_tf.models.network_model import NetworkModel
from weam_tf.models.precision import global_policy
from weam_tf.models.seq2seq import Seq2Seq
from weam_tf.networks.lstm.network import LSTMNetwork
from weam_tf.networks.network import Network


def new_model(
    kind: Any, sizes: tuple[int, int], method: Method, precision: Any, **arguments: Any
) -> NetworkModel:
    """Return an untrained model. An LSTM network gives a `Seq2Seq`.

    Args:
        kind: The network's class.
        sizes: The sizes of the source and target vocabularies.
        method: How the model trains.
        precision: A Keras dtype policy, or its name.
        **arguments: The network's other arguments.
    """
    if kind is LSTMNetwork:
        return Seq2Seq(*sizes, method, dtype=precision, **arguments)
    with global_policy(precision):
        network = kind(*sizes, **arguments)
    return NetworkModel(network, method)


def model_of(network: Network, method: Method) -> NetworkModel:
    """Return a model with the network's weights. An LSTM network gives a `Seq2Seq`."""
    plain = NetworkModel(network, method)
    if type(network) is not LSTMNetwork:
        return plain
    model = Seq2Seq(**network.arguments(), method=method)
    model.take_weights(plain)
    return model
