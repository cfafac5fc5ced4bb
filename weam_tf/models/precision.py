"""The precision that suits the devices."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

# Narrow models spend their time outside the products, which are all that bfloat16 speeds up.
LEAST_WIDTH_FOR_BFLOAT16 = 192
# The compute capability from which a card has bfloat16. The T4 and the V100 are below it.
AMPERE = (8, 0)


def suited_precision(replicas: int, width: int | None, bears_float16: bool = True) -> str:
    """With no `width`, a CPU computes in float32 whatever it could do."""
    if tf.config.get_visible_devices("GPU"):
        if replicas == 1 and bears_float16:
            return "mixed_float16"
        # Keras cannot scale the loss on several replicas, which float16 would need.
        return "mixed_bfloat16" if has_bfloat16() else "float32"
    wide = width is not None and width >= LEAST_WIDTH_FOR_BFLOAT16
    return "mixed_bfloat16" if wide and replicas == 1 and has_bfloat16() else "float32"


def has_bfloat16() -> bool:
    """Whether the cards, or else the processor, multiply in it. Emulating it is slow."""
    if cards := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, cards)
        return all(each.get("compute_capability", (0, 0)) >= AMPERE for each in details)
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()


@contextlib.contextmanager
def global_policy(policy: Any) -> Iterator[None]:
    """For a network's sublayers, which follow Keras's global policy unless they are given one."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
