from collections.abc import Sequence

import keras
import tensorflow as tf

from weam_tf.networks.network import Nest, Network
from weam_tf.objectives.objective import Objective, Record


@keras.saving.register_keras_serializable(package="weam_tf")
class TeacherForced(Objective):
    """The network is fed the targets."""

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        return self.record(network.forced_logits(targets, contexts[0], training=True), targets)
