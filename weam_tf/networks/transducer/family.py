"""The transducer as `--network transducer`. This module loads without TensorFlow."""

from collections.abc import Sequence
from typing import Any

from weam_tf.answering.multilingual.words_file import is_words_model
from weam_tf.base.errors import InputError
from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.lstm.family import TWO_WAY_LSTM
from weam_tf.networks.task import Task
from weam_tf.networks.transducer.defaults import TABLE, lstm_member_settings, transducer_defaults
from weam_tf.networks.transducer.options import TransducerFlags, TransducerOptions


class TransducerFamily(CopyingFamily):
    """The transducer's family, the default for words whose targets keep their source's order."""

    def selected_by(self, given: Values) -> str | None:
        if is_words_model(given.get("pretrained")):
            return "pretrained"
        return "lstm_members" if given.get("lstm_members") else None

    def is_default_for(self, task: Task, given: Values) -> bool:
        return task.in_order and not given.get("embeddings")

    def defaults_for(self, task: Task, given: Values) -> dict[str, Any]:
        values = transducer_defaults(task, given)
        return values | self.implied_by(values)

    def member_changes(self, settings: Values, member: int) -> dict[str, Any]:
        """With `lstm_members`, make every second pair of members LSTMs, one for each direction.

        LSTMs and transducers make different mistakes, so an ensemble of both makes fewer.
        """
        if settings["lstm_members"] and member % 4 >= 2:
            return {"network": TWO_WAY_LSTM.name, **lstm_member_settings(settings)}
        return {}

    def settings_of_mixture(self, others: Sequence[str]) -> dict[str, Any] | None:
        return {"lstm_members": True} if list(others) == [TWO_WAY_LSTM.name] else None

    def check(self, settings: Values) -> None:
        super().check(settings)
        if settings["pretrained"] and (settings["init_from"] or settings["embeddings"]):
            raise InputError("--pretrained does not go with --init-from or --embeddings.")
        if settings["pretrained"] and settings["steps"] == 0:
            raise InputError(
                f"To use {settings['pretrained']} with no training, give it to weam generate."
            )

    def arguments(self, settings: Values) -> dict[str, Any]:
        return {name: settings[name] for name in TransducerOptions.names()}

    def tag_arguments(self, ids: Sequence[int]) -> dict[str, Any]:
        return {"tags": list(ids)}

    def width(self, settings: Values) -> int | None:
        """Return the input width of an upper encoder layer, or None if there is only one layer.

        An upper layer reads the outputs of both directions, and its own state.
        """
        return 3 * settings["width"] if settings["layers"] > 1 else None

    def min_weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return (sum(sizes) + 12 * settings["layers"] * settings["width"]) * settings["width"]


TRANSDUCER = TransducerFamily(
    "transducer",
    "weam_tf.networks.transducer.network:Transducer",
    TransducerFlags,
    TABLE,
    also_chosen=("weight_decay", "subwords", "copy", "label_smoothing"),
    trains_concurrently=True,
    scales_weight_decay=True,
    # The head soon learns to copy, and hiding a letter makes a word that it cannot learn.
    min_hiding_rate=0.002,
)
