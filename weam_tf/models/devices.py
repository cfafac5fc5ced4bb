"""A run's devices and machines, and which process writes."""

import os

import keras
import tensorflow as tf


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
