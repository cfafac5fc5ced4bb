"""`model.fit` on a real corpus, a few steps a turn."""

import sys
from typing import Any

import keras

from benchmarks import shapes
from benchmarks.keras_model import compiled_model
from benchmarks.real_batches import RealBatches
from benchmarks.turns import end_turn

folder, method, xla = sys.argv[1:]
data = RealBatches(folder, shapes.BUCKETS)
model = compiled_model(*data.sizes, method, bool(int(xla)))
(tokens,) = (metric for metric in model.metrics if metric.name == "tokens")
warm_up = data.one_of_each_shape()


class Turns(keras.callbacks.Callback):
    drives_schedules = True  # they are held half-way

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        since_warm_up = batch + 1 - len(warm_up)
        if since_warm_up >= 0 and since_warm_up % shapes.STEPS_A_TURN == 0:
            end_turn(float(tokens.result()))
            tokens.reset_state()


model.fit(warm_up.concatenate(data.batches.repeat()), callbacks=[Turns()], verbose=0)
