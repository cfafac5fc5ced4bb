"""Write the training step as StableHLO, with its inputs, for `replay_step` to run through JAX."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks import shapes
from benchmarks.keras_model import compiled_model, random_batch

METHODS = ("teacher-forcing", "m-weam", "m-weam-capped")
STEPS_CHECKED = 2
# Weights repeat with this period, so that the files are small enough to take to another machine.
PERIOD = 4099


def dump(folder: Path, method: str, words: int, precision: str, batch: int, **sizes: Any) -> None:
    model = compiled_model(words, words, method, dtype=precision, **sizes)
    model.optimizer.build(model.trainable_weights)
    for weight in model.trainable_weights:
        weight.assign(np.resize(weight.numpy().ravel()[:PERIOD], weight.shape))
    variables = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
    ids = random_batch(words, batch, shapes.LENGTH)

    @tf.function(jit_compile=True, autograph=False)
    def step(source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        loss = model.train_step({"source": source, "target": target})["loss"]
        # The program returns the variables that it assigns, in order. This makes that all of them.
        for variable in variables:
            variable.assign(variable.value + 0)
        return loss

    inputs = [tf.constant(ids["source"]), tf.constant(ids["target"])]
    by_handle = {id(variable.value.handle): variable for variable in variables}
    captured = step.get_concrete_function(*inputs).captured_inputs
    state = [by_handle[id(handle)] for handle in captured]
    program = step.experimental_get_compiler_ir(*inputs)(stage="stablehlo")

    name = f"{method}-{words}-{precision}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.mlir").write_text(program)
    values = [x.numpy() for x in [*inputs, *state]]
    np.savez_compressed(folder / f"{name}.npz", *values)
    facts = {"method": method, "words": words, "precision": precision, "batch": batch}
    losses = [float(step(*inputs)) for _ in range(STEPS_CHECKED)]
    (folder / f"{name}.json").write_text(json.dumps({**facts, "losses": losses}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--words", nargs="+", type=int, default=list(shapes.WORDS.values()))
    parser.add_argument("--precisions", nargs="+", default=["float32", "mixed_float16"])
    parser.add_argument("--batch", type=int, default=shapes.BATCH)
    args = parser.parse_args()
    for method in args.methods:
        for words in args.words:
            for precision in args.precisions:
                dump(args.folder, method, words, precision, args.batch)
