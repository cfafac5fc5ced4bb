"""A seeded short run of each method. As a script, it prints the losses that a release gives:

PYTHONPATH=CHECKOUT python -P tests/short_runs.py > tests/fixtures/losses.json
"""

import json

import keras
import numpy as np

import weam_tf

METHODS = (
    *("teacher-forcing", "weam", "r-weam", "m-weam", "m-weam-tuned"),
    *("scheduled-sampling", "top-k", "gumbel-softmax", "word-dropout"),
)


def losses(method):
    """Of 8 steps with dropout, the VAE's noise and the method's schedules."""
    random = np.random.default_rng(0)
    source, target = random.integers(3, 12, (2, 6, 7), "int32")
    lengths = random.integers(1, 7, (2, 6, 1))
    source *= np.arange(7) < lengths[0]
    target = np.where(np.arange(7) < lengths[1], target, np.arange(7) == lengths[1])
    keras.utils.set_random_seed(1)
    if method == "m-weam":  # the recorded losses are for a fixed margin
        method = weam_tf.Method.named(method, start_margin=None)
    model = weam_tf.Seq2Seq(12, 12, method, width=8, layers=2)
    model.compile(weam_tf.adam(8, 0.02), jit_compile=False)
    callbacks, batch = [weam_tf.callbacks.WarmUp()], {"source": source, "target": target}
    history = model.fit(batch, epochs=8, shuffle=False, callbacks=callbacks, verbose=0)
    return history.history["loss"]


if __name__ == "__main__":
    rows = (f"  {json.dumps(method)}: {json.dumps(losses(method))}" for method in METHODS)
    print("{\n" + ",\n".join(rows) + "\n}")
