"""The LSTM members of a transducer ensemble.

LSTMs and transducers make different mistakes, so an ensemble of both makes fewer. This module loads
without TensorFlow.
"""

from weam_tf.networks.lstm.family import TWO_WAY_LSTM
from weam_tf.objectives.options import LossOptions
from weam_tf.runs.settings import Settings, settings_from

LSTM_WIDTH_RATIO = 4 / 3  # relative to the transducer's width
LSTM_LEARNING_RATE_RATIO = 0.5  # relative to the transducer's learning rate


def is_lstm(settings: Settings, member: int) -> bool:
    """Return whether the ensemble member with this number, counted from 0, is an LSTM.

    Members come in pairs, one for each direction, and every second pair are LSTMs.
    """
    return settings.lstm_members and member % 4 >= 2


def lstm_settings(settings: Settings) -> Settings:
    """Derive the LSTM members' settings from those of the run's transducers.

    The LSTMs use the transducers' batches, steps and method. The result is not recorded, so a
    stopped run relies on getting the same settings when it resumes.
    """
    transducer = vars(settings)
    return settings_from(
        {
            **{name: transducer[name] for name in (*Settings.names(), "layers", "dropout", "copy")},
            "network": TWO_WAY_LSTM.name,
            "lstm_members": False,
            "width": 2 * round(LSTM_WIDTH_RATIO * transducer["width"] / 2),
            "embedding_dropout": transducer["word_dropout"],
            **{"start": "bridge", "feed_forward": True, "tracking": True},
            "learning_rate": LSTM_LEARNING_RATE_RATIO * settings.learning_rate,
            "label_smoothing": settings.label_smoothing or LossOptions.label_smoothing,
        }
    )
