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
# fmt: on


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
        return {
            **usual_training(task, math.inf, effort),
            **{name: getattr(shape, name) for name in Shape._fields[1:]},
            **{"start": "bridge", "feed_forward": True, "tracking": attends},
            **self.copying(copy),
        }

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


LSTM = LSTMFamily(
    "lstm",
    "weam_tf.networks.lstm.network:LSTMNetwork",
    NetworkFlags,
    chosen=(*Shape._fields[1:], "start", "feed_forward", "tracking", "copy"),
)
TWO_WAY_LSTM = dataclasses.replace(
    LSTM, name="two-way-lstm", network="weam_tf.networks.lstm.two_way:TwoWayLSTM", side_by_side=True
)
