"""The LSTM as `--network lstm`. This module loads without TensorFlow."""

from typing import Any

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.lstm.defaults import NEW_SENTENCE_MODEL, TABLE, has_few_words, lstm_defaults
from weam_tf.networks.lstm.options import NetworkFlags
from weam_tf.networks.task import Task

# The size of a two-way ensemble for few words, whose members train quickly and disagree often.
FEW_WORDS_MEMBERS = 4


class LSTMFamily(CopyingFamily):
    """The family of the paper's LSTM network, with defaults for words and for sentences."""

    def implied_by(self, given: Values) -> dict[str, Any]:
        needs_vae = given.get("kl_warm_up") or given.get("method") == "vae-rnnsearch"
        return {**super().implied_by(given), **({"start": "vae"} if needs_vae else {})}

    def defaults_for(self, task: Task, given: Values) -> dict[str, Any]:
        values = lstm_defaults(task, given)
        return values | self.implied_by(values)

    def arguments(self, settings: Values) -> dict[str, Any]:
        return {**super().arguments(settings), "share_embeddings": settings["shared_vocab"]}

    def settings_in(self, config: Values) -> dict[str, Any]:
        return {**super().settings_in(config), "shared_vocab": config["share_embeddings"]}

    def width(self, settings: Values) -> int:
        return settings["width"]

    def min_weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return NetworkFlags.picked_from(settings).min_weights(*sizes)

    def word_tables(self, network: Any) -> list[Any]:
        return [network.embedding.table, network.embeddings]


class TwoWayLSTMFamily(LSTMFamily):
    """The LSTM as a member of an ensemble that works in both directions.

    It is the default for a few inflections that change too much to align with their lemmas.
    """

    def is_default_for(self, task: Task, given: Values) -> bool:
        return task.inflects and not task.in_order and has_few_words(task)

    def defaults_for(self, task: Task, given: Values) -> dict[str, Any]:
        members = FEW_WORDS_MEMBERS if has_few_words(task) else 1
        return {**super().defaults_for(task, given), "ensemble": members}


LSTM = LSTMFamily(
    "lstm",
    "weam_tf.networks.lstm.network:LSTMNetwork",
    NetworkFlags,
    TABLE,
    also_chosen=(
        *("start", "feed_forward", "tracking", "coverage", "copy", *NEW_SENTENCE_MODEL),
        *("weight_decay", "byte_pairs", "quick_start"),
    ),
)
TWO_WAY_LSTM = TwoWayLSTMFamily(
    "two-way-lstm",
    "weam_tf.networks.lstm.two_way:TwoWayLSTM",
    NetworkFlags,
    TABLE,
    also_chosen=(*LSTM.also_chosen, "ensemble"),
    trains_concurrently=True,
)
