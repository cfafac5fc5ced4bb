"""LSTMs beside an ensemble's transducers. They make other mistakes, so the pool makes fewer.

This module loads without TensorFlow.
"""

from weam_tf.networks.lstm.family import TWO_WAY_LSTM
from weam_tf.objectives.options import LossOptions
from weam_tf.runs.settings import Settings, settings_from

# Against a transducer's.
WIDTH, RATE = 4 / 3, 0.5


def is_lstm(settings: Settings, member: int) -> bool:
    """Members come in pairs, one for each direction, and every second pair are LSTMs."""
    return settings.lstm_members and member % 4 >= 2


def lstm_settings(settings: Settings) -> Settings:
    """They have the transducers' batches, steps and method. A stopped run relies on these."""
    theirs = vars(settings)
    return settings_from(
        {
            **{name: theirs[name] for name in (*Settings.names(), "layers", "dropout", "copy")},
            "network": TWO_WAY_LSTM.name,
            "lstm_members": False,
            "width": 2 * round(WIDTH * theirs["width"] / 2),
            "embedding_dropout": theirs["word_dropout"],
            **{"start": "bridge", "feed_forward": True, "tracking": True},
            "learning_rate": RATE * settings.learning_rate,
            "label_smoothing": settings.label_smoothing or LossOptions.label_smoothing,
        }
    )
