"""Chooses a distribution strategy, and says which worker writes files."""

import os

import keras
import tensorflow as tf


def default_strategy() -> tf.distribute.Strategy:
    """Return a strategy for all workers of `TF_CONFIG`, else for all GPUs, else for one device.

    With several machines, call this before any other TensorFlow operation.
    """
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def is_chief(owner: keras.Model | tf.distribute.Strategy) -> bool:
    """Return whether this process is the one that writes files, given a model or a strategy."""
    strategy = owner.distribute_strategy if isinstance(owner, keras.Model) else owner
    is_multi_worker = isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)
    return not is_multi_worker or strategy.extended.should_checkpoint
