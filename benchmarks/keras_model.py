"""Our model at the benchmarks' sizes."""

from typing import Any

import keras
import numpy as np

import weam_tf
from benchmarks import shapes


def compiled_model(
    source_words: int, target_words: int, method: str, xla: bool = True, **options: Any
) -> weam_tf.Seq2Seq:
    keras.utils.set_random_seed(0)
    bundles = {"m-weam": None, "m-weam-capped": shapes.MAX_BUNDLE}
    named: Any = method
    if method in bundles:  # with a fixed margin, as the PyTorch model has
        named = weam_tf.Method.named("m-weam", start_margin=0, max_bundle=bundles[method])
    sizes = {"width": shapes.WIDTH, "layers": shapes.LAYERS, "dropout": shapes.DROPOUT, **options}
    model = weam_tf.Seq2Seq(source_words, target_words, named, **sizes)
    # So low a rate that the model stays as it was initialised.
    model.compile(keras.optimizers.Adam(1e-6, global_clipnorm=1.0), jit_compile=xla)
    for variable, schedule in model.schedules().values():
        variable.assign(schedule(shapes.PROGRESS))
    model.make_train_function()
    return model


def random_batch(words: int, batch: int, length: int) -> dict[str, np.ndarray]:
    source, target = np.random.default_rng(0).integers(3, words, (2, batch, length), np.int32)
    return {"source": source, "target": target}
