"""The function that `fit` calls at each step, on one random batch."""

import sys
import time

import tensorflow as tf

from benchmarks.keras_model import compiled_model, random_batch
from benchmarks.turns import take_turns

method, (words, batch, length) = sys.argv[1], map(int, sys.argv[2:])
model = compiled_model(words, words, method)
batches = iter(tf.data.Dataset.from_tensors(random_batch(words, batch, length)).repeat())


def step() -> float:
    float(model.train_function(batches)["loss"])
    return batch * length


started = time.perf_counter()
step()
take_turns(step, first_step=time.perf_counter() - started)
