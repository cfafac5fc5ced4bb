import keras

from weam_tf.networks.lstm.network import LSTMNetwork
from weam_tf.networks.network import Network


@keras.saving.register_keras_serializable(package="weam_tf")
class TwoWayLSTM(LSTMNetwork):
    """The same network, as a member of an ensemble that works in both directions."""

    def make_weights(self) -> None:
        super().make_weights()
        if self.backwards is None:
            self.backwards = self.add_weight(
                (1,), "zeros", name="backwards", trainable=False, autocast=False
            )
            Network.make_weights(self)  # the LSTM leaves that to `Seq2Seq`
