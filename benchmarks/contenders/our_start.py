"""What a run spends on tracing and compiling: a first epoch's time less an equal second's.

The epoch has one batch of each shape, the validation loss and the validation BLEU.
"""

import sys
import time
from typing import Any

import keras
import numpy as np

import weam_tf
from benchmarks.keras_model import compiled_model
from benchmarks.real_batches import RealBatches
from benchmarks.turns import end_turn

folder, method = sys.argv[1:]
data = RealBatches(folder)
model = compiled_model(*data.sizes, method)
valid = weam_tf.data.read_pairs(f"{folder}/valid.de", f"{folder}/valid.en")
valid = weam_tf.data.Pairs(valid.sources[:64], valid.targets[:64])
marks: dict[str, list[float]] = {"epoch": [], "begin": [], "end": []}


class Clock(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        marks["epoch"].append(time.perf_counter())

    def on_train_end(self, logs: Any = None) -> None:
        self.on_epoch_begin(2)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        marks["begin"].append(time.perf_counter())

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        marks["end"].append(time.perf_counter())

    on_test_batch_begin, on_test_batch_end = on_train_batch_begin, on_train_batch_end


validation = weam_tf.callbacks.Validation(weam_tf.TextModel(model, data.source, data.target), valid)
model.fit(
    data.one_of_each_shape(),
    validation_data=weam_tf.data.batches(valid, data.source, data.target, buckets=1),
    epochs=2,
    callbacks=[weam_tf.callbacks.WarmUp(), validation, Clock()],
    verbose=0,
)
first, second = np.diff(marks["epoch"])
steps = np.subtract(marks["end"], marks["begin"]).reshape(2, -1)
end_turn(0, overhead=first - second, compiles=int((steps[0] > steps[1] + 1).sum()))
