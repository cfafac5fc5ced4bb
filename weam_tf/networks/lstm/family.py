"""The LSTM as `--network lstm`. This module loads without TensorFlow."""

import dataclasses
import math
from typing import Any, NamedTuple

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.lstm.options import NetworkFlags
from weam_tf.networks.task import Task, usual_training


class Shape(NamedTuple):
    """The LSTM's default size and dropout rates for a corpus of about `pairs` pairs."""

    pairs: int
    width: int
    layers: int
    dropout: float
    embedding_dropout: float


class ShortRunLimits(NamedTuple):
    """Size limits and learning rate of a sentence model in a run of up to `core_minutes`."""

    core_minutes: float
    width: int
    layers: int
    subwords: int
    buckets: int
    learning_rate: float
    words_per_minute: int  # the training speed of one core at this size


# fmt: off
SPELLING = (
    #     pairs   width layers dropouts
    Shape(800,     128,   1,  0.3, 0.3),
    Shape(8_000,   128,   2,  0.2, 0.1),
    Shape(100_000, 128,   2,  0.1, 0.0),
)
SENTENCES = (
    Shape(1_000,   128,   1,  0.3, 0.2),
    Shape(8_000,   128,   2,  0.3, 0.2),
    Shape(30_000,  256,   2,  0.3, 0.1),
    Shape(300_000, 256,   3,  0.2, 0.0),
)
SHORT_RUN_LIMITS = (
    #   minutes width layers subwords buckets rate  words
    ShortRunLimits(6,    128,   1,   4000,   12,    5e-3, 350_000),
    ShortRunLimits(20,   192,   1,   4000,   12,    4e-3, 220_000),
    ShortRunLimits(60,   256,   2,   8000,   10,    3e-3, 130_000),
)
# fmt: on
# For a model of sentences that is trained from scratch.
NEW_SENTENCE_MODEL_SETTINGS = {
    "optimizer": "muon",
    "decay": 1.0,
    "lstm_gain": 2.0,
    "embedding_gain": 0.4,
}
# For each row of SENTENCES: the batch tokens, learning rate and weight decay to use with Muon.
MUON_SETTINGS = ((512, 5e-3, 0.2), (1024, 5e-3, 0.2), (2048, 4e-3, 0.2), (4096, 3e-3, 0.1))
# For every run that a row of SHORT_RUN_LIMITS applies to.
SHORT_RUN_SETTINGS = {
    "method": "sampled-softmax",
    "byte_pairs": False,  # sampled softmax expects ids sorted by frequency, unlike byte pairs'
    "batch_tokens": 1024,
    "weight_decay": 0.1,
    "validations": 1,  # the last weights are the best ones
}
# In a run up to this long, compiling a step for each batch shape costs more time than it saves.
MAX_QUICK_START_CORE_MINUTES = 20
# With fewer passes over the corpus the network memorises nothing, and needs no dropout.
MIN_PASSES_TO_OVERFIT = 2


class LSTMFamily(CopyingFamily):
    """The family of the paper's LSTM network, with defaults for words and for sentences."""

    def implied_by(self, given: Values) -> dict[str, Any]:
        needs_vae = given.get("kl_warm_up") or given.get("method") == "vae-rnnsearch"
        return {**super().implied_by(given), **({"start": "vae"} if needs_vae else {})}

    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        shape, attends = task.nearest(SPELLING, SENTENCES), given.get("heads") != 0
        copy = given.get("copy", task.can_copy and attends)
        # A model that mostly copies its words has less to learn. One that copies the letters of
        # a few words is slow to learn where to stop.
        effort = 0.5 if copy and task.keeps_words else 2 if copy and shape is SPELLING[0] else 1
        values = {
            **usual_training(task, math.inf, effort),
            **{name: getattr(shape, name) for name in Shape._fields[1:]},
            **{"start": "bridge", "feed_forward": True, "tracking": attends},
            "coverage": attends and not copy and not task.spelling,
            **self.copying(copy),
        }
        if task.spelling or given.get("init_from"):
            return values
        values |= NEW_SENTENCE_MODEL_SETTINGS
        if given.get("optimizer", "muon") == "muon":
            names = "batch_tokens", "learning_rate", "weight_decay"
            values |= zip(names, MUON_SETTINGS[SENTENCES.index(shape)], strict=True)
        if copy:
            return values
        values |= {"shared_vocab": False, "byte_pairs": given.get("method") != "sampled-softmax"}
        # The networks of the first two rows are already fast enough for a short run.
        return values | _short_run_changes(task, values) if shape in SENTENCES[2:] else values

    def arguments(self, settings: Values) -> dict[str, Any]:
        return {**super().arguments(settings), "share_embeddings": settings["shared_vocab"]}

    def settings_in(self, config: Values) -> dict[str, Any]:
        return {**super().settings_in(config), "shared_vocab": config["share_embeddings"]}

    def width(self, settings: Values) -> int:
        return settings["width"]

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return NetworkFlags.picked_from(settings).weights(*sizes)

    def word_tables(self, network: Any) -> list[Any]:
        return [network.embedding.table, network.embeddings]


def _short_run_changes(task: Task, usual: Values) -> dict[str, Any]:
    """Return changes to the `usual` settings if there is time for under half the usual passes."""
    row = next(
        (x for x in SHORT_RUN_LIMITS if task.core_minutes <= x.core_minutes), SHORT_RUN_LIMITS[-1]
    )
    passes = task.core_minutes * row.words_per_minute / (task.pairs * task.length)
    wanted = usual["epochs"] * task.repeats
    if passes >= wanted / 2:
        return {}
    dropout_scale = math.sqrt(max(passes - MIN_PASSES_TO_OVERFIT, 0) / wanted)
    changes = {
        name: round(dropout_scale * usual[name], 2) for name in ("dropout", "embedding_dropout")
    }
    if task.core_minutes > row.core_minutes:
        return changes
    limited = ("width", "layers", "subwords", "buckets")
    changes |= {name: min(usual[name], getattr(row, name)) for name in limited}
    changes["quick_start"] = task.core_minutes <= MAX_QUICK_START_CORE_MINUTES
    return {**changes, **SHORT_RUN_SETTINGS, "learning_rate": row.learning_rate}


LSTM = LSTMFamily(
    "lstm",
    "weam_tf.networks.lstm.network:LSTMNetwork",
    NetworkFlags,
    chosen=(
        *Shape._fields[1:],
        *("start", "feed_forward", "tracking", "coverage", "copy", "lstm_gain", "embedding_gain"),
    ),
)
# The LSTM as a member of an ensemble that works in both directions.
TWO_WAY_LSTM = dataclasses.replace(
    LSTM, name="two-way-lstm", network="weam_tf.networks.lstm.two_way:TwoWayLSTM", side_by_side=True
)
