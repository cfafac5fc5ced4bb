"""Checks that two logical CPU devices make one device's update. It needs a process of its own."""

import tempfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

from tests.helpers import tiny_batch, tiny_model  # noqa: E402
from tests.runs.test_checkpoint import At, Crash, Recipe, assert_same, crash  # noqa: E402
from weam_tf import InputError, Method  # noqa: E402
from weam_tf.callbacks import WarmUp  # noqa: E402

two = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
three_sentences = {side: ids[:3] for side, ids in tiny_batch().items()}


def trained(strategy, method, dtype):
    with strategy.scope():
        model = tiny_model(method, dropout=0.0, start="bridge", dtype=dtype)
        # The clipping bites, and plain SGD shows any error of scale.
        optimizer = keras.optimizers.SGD(1.0, global_clipnorm=0.3)
        model.compile(optimizer, jit_compile=False)
    # The last batch is one sentence, so one replica gets none.
    batches = tf.data.Dataset.from_tensor_slices(three_sentences).batch(2)
    logs = model.fit(batches, validation_data=batches, callbacks=[WarmUp(0)], verbose=0).history
    return model, logs


for method, dtype, tolerance in [
    ("weam", "float32", 1e-5),
    ("weam", "mixed_bfloat16", 2e-2),
    (Method.named("m-weam-tuned", feed_rate=1.0, feed_dropout=0.0), "float32", 1e-5),
]:
    (one, one_logs), (both, both_logs) = (
        trained(s, method, dtype) for s in (tf.distribute.get_strategy(), two)
    )
    for a, b in zip(one.get_weights(), both.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=tolerance)
    for name in ("loss", "val_loss"):
        np.testing.assert_allclose(one_logs[name], both_logs[name], rtol=tolerance)

# Its samples differ from one device's, so this shows only that it runs.
late = Method.named("minimum-risk", risk_start=0.5)
assert np.isfinite(trained(two, late, "float32")[1]["risk"]).all()

# A script's own fit resumes exactly under the strategy too.
with two.scope():
    whole, stopped, resumed = Recipe(), Recipe(), Recipe(seed=1)
with tempfile.TemporaryDirectory() as folder:
    with pytest.raises(Crash):
        stopped.fit(Path(folder, "b"), At(1, 5, crash))
    assert_same(whole.fit(Path(folder, "a")), resumed.fit(Path(folder, "b")))

with pytest.raises(InputError, match="XLA cannot .* MirroredStrategy"):
    both.compile("adam", jit_compile=True)
with two.scope(), pytest.raises(InputError, match="accumulation .* MirroredStrategy"):
    both.compile(keras.optimizers.Adam(gradient_accumulation_steps=2))
with two.scope(), pytest.raises(InputError, match="mixed_float16 .* MirroredStrategy"):
    tiny_model("weam", dtype="mixed_float16").compile("adam")
print("equal")
