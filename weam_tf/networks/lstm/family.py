"""The LSTM as `--network lstm`. This module loads without TensorFlow."""

import dataclasses
import math
from typing import Any, NamedTuple

from weam_tf.networks.family import CopyingFamily, Values
from weam_tf.networks.lstm.options import NetworkFlags
from weam_tf.networks.task import Task, usual_training


class Shape(NamedTuple):
    pairs: int
    width: int
    layers: int
    dropout: float
    embedding_dropout: float


class Hurried(NamedTuple):
    """The most that a network for sentences may be, in a run of up to so many minutes of a core."""

    core_minutes: float
    width: int
    layers: int
    subwords: int
    buckets: int
    learning_rate: float
    words_a_minute: int  # that it trains on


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
HURRIED = (
    #   minutes width layers subwords buckets rate  words
    Hurried(6,    128,   1,   4000,   12,    5e-3, 350_000),
    Hurried(20,   192,   1,   4000,   12,    4e-3, 220_000),
    Hurried(60,   256,   2,   8000,   10,    3e-3, 130_000),
)
# fmt: on
NEW_FOR_SENTENCES = {"optimizer": "muon", "decay": 1.0, "lstm_gain": 2.0, "embedding_gain": 0.4}
# By the rows of SENTENCES: batch tokens, learning rate and weight decay.
WITH_MUON = ((512, 5e-3, 0.2), (1024, 5e-3, 0.2), (2048, 4e-3, 0.2), (4096, 3e-3, 0.1))
IN_ANY_HURRY = {
    "method": "sampled-softmax",
    "byte_pairs": False,  # their ids are not in the order of frequency, which that method expects
    "batch_tokens": 1024,
    "weight_decay": 0.1,
    "validations": 1,  # the last weights are the best ones
}
# In fewer minutes of a core, compiling a step for each shape of batch costs more than it saves.
TOO_SHORT_TO_COMPILE = 20
# In fewer passes than these, nothing is learned by heart.
TOO_FEW_TO_OVERFIT = 2


class LSTMFamily(CopyingFamily):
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
        values |= NEW_FOR_SENTENCES
        if given.get("optimizer", "muon") == "muon":
            names = "batch_tokens", "learning_rate", "weight_decay"
            values |= zip(names, WITH_MUON[SENTENCES.index(shape)], strict=True)
        if copy:
            return values
        values |= {"shared_vocab": False, "byte_pairs": given.get("method") != "sampled-softmax"}
        # The smaller networks are quick as they are.
        return values | _in_a_hurry(task, values) if shape in SENTENCES[2:] else values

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


def _in_a_hurry(task: Task, usual: Values) -> dict[str, Any]:
    """What changes if there is time for under half of the usual passes."""
    row = next((x for x in HURRIED if task.core_minutes <= x.core_minutes), HURRIED[-1])
    passes = task.core_minutes * row.words_a_minute / (task.pairs * task.length)
    wanted = usual["epochs"] * task.repeats
    if passes >= wanted / 2:
        return {}
    kept = math.sqrt(max(passes - TOO_FEW_TO_OVERFIT, 0) / wanted)
    changes = {name: round(kept * usual[name], 2) for name in ("dropout", "embedding_dropout")}
    if task.core_minutes > row.core_minutes:
        return changes
    limited = ("width", "layers", "subwords", "buckets")
    changes |= {name: min(usual[name], getattr(row, name)) for name in limited}
    changes["quick_start"] = task.core_minutes <= TOO_SHORT_TO_COMPILE
    return {**changes, **IN_ANY_HURRY, "learning_rate": row.learning_rate}


LSTM = LSTMFamily(
    "lstm",
    "weam_tf.networks.lstm.network:LSTMNetwork",
    NetworkFlags,
    chosen=(
        *Shape._fields[1:],
        *("start", "feed_forward", "tracking", "coverage", "copy", "lstm_gain", "embedding_gain"),
    ),
)
TWO_WAY_LSTM = dataclasses.replace(
    LSTM, name="two-way-lstm", network="weam_tf.networks.lstm.two_way:TwoWayLSTM", side_by_side=True
)
