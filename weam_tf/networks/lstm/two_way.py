"""An LSTM network that can work from left to right or from right to left."""

import keras

from weam_tf.networks.lstm.network import LSTMNetwork
from weam_tf.networks.network import Network


@keras.saving.register_keras_serializable(package="weam_tf")
class TwoWayLSTM(LSTMNetwork):
    """An `LSTMNetwork` with a `backwards` variable, for ensembles that work in both directions."""

    def make_weights(self) -> None:
        super().make_weights()
        if self.backwards is None:
            self.backwards = self.add_weight(
                (1,), "zeros", name="backwards", trainable=False, autocast=False
            )
            Network.make_weights(self)  # `LSTMNetwork` leaves this first call to `Seq2Seq`
