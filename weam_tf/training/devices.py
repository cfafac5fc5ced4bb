"""A run's devices and machines, the precision that suits them, and which process writes."""

import os
from pathlib import Path

import keras
import tensorflow as tf

# Narrow models spend their time outside the products, which are all that bfloat16 speeds up.
LEAST_WIDTH_FOR_BFLOAT16 = 256


def default_strategy() -> tf.distribute.Strategy:
    """All machines of `TF_CONFIG` if it is set, else all GPUs, else one device.

    With several machines, call this before any other TensorFlow operation.
    """
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def is_chief(owner: keras.Model | tf.distribute.Strategy) -> bool:
    """Whether this process is the one that writes files."""
    strategy = owner.distribute_strategy if isinstance(owner, keras.Model) else owner
    several = isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)
    return not several or strategy.extended.should_checkpoint


def suited_precision(replicas: int, width: int | None) -> str:
    """With no `width`, a CPU computes in float32 whatever it could do."""
    if tf.config.list_logical_devices("GPU"):
        return "mixed_float16" if replicas == 1 else "mixed_bfloat16"
    wide = width is not None and width >= LEAST_WIDTH_FOR_BFLOAT16
    return "mixed_bfloat16" if wide and replicas == 1 and _has_bfloat16() else "float32"


def _has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()
