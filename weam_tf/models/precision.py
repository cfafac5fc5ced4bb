"""Chooses the dtype policy that suits the hardware, and sets Keras's global policy."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

# bfloat16 speeds up only matrix products, and a narrower model spends its time elsewhere.
MIN_WIDTH_FOR_BFLOAT16 = 192
# The lowest compute capability of a GPU that has bfloat16. The T4 and the V100 are below it.
AMPERE = (8, 0)


def suited_precision(replicas: int, width: int | None, supports_float16: bool = True) -> str:
    """Return the name of the Keras dtype policy to train in on this machine.

    Args:
        replicas: The number of replicas that train in step.
        width: The network's width. If it is None, a CPU uses float32 even if it has bfloat16.
        supports_float16: Whether the network can train in float16.
    """
    if tf.config.get_visible_devices("GPU"):
        if replicas == 1 and supports_float16:
            return "mixed_float16"
        # Keras cannot scale the loss on several replicas, which float16 would need.
        return "mixed_bfloat16" if has_bfloat16() else "float32"
    wide = width is not None and width >= MIN_WIDTH_FOR_BFLOAT16
    return "mixed_bfloat16" if wide and replicas == 1 and has_bfloat16() else "float32"


def has_bfloat16() -> bool:
    """Return whether all GPUs, or else the CPU, have native bfloat16. Emulating it is slow."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(each.get("compute_capability", (0, 0)) >= AMPERE for each in details)
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()


@contextlib.contextmanager
def global_policy(policy: Any) -> Iterator[None]:
    """Set Keras's global dtype policy for the duration of the context.

    A network's sublayers follow the global policy unless they are given their own.
    """
    previous = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous)
