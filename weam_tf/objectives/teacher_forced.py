"""The teacher-forcing objective."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from weam_tf.networks.network import Nest, Network
from weam_tf.objectives.objective import Objective, Record


@keras.saving.register_keras_serializable(package="weam_tf")
class TeacherForced(Objective):
    """Feeds the network the previous target at every position."""

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        return self.record(network.forced_logits(targets, contexts[0], training=True), targets)
