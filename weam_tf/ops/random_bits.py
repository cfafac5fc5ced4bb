"""Random numbers by hashing a key and a counter.

XLA's own generator takes a third of a training step on CPU. This one fuses into the operation
that uses it, gives the same numbers with and without XLA, and lets each sentence have its own key.
"""

from collections.abc import Sequence

import keras
import tensorflow as tf

Shape = Sequence[int | tf.Tensor]
# Name prefixes of TensorFlow's stateful random operations, whose draws cannot be repeated.
STATEFUL_DRAWS = ("Random", "TruncatedNormal", "Multinomial", "RngReadAndSkip")


def derive(*parts: int | tf.Tensor) -> tf.Tensor:
    """Hash `parts`, which broadcast against each other, into uint32 keys."""
    key = tf.constant(0x9E3779B9, tf.uint32)
    for part in parts:
        key = _mix(key + _mix(tf.cast(part, tf.uint32)))
    return key


def next_key(generator: keras.random.SeedGenerator) -> tf.Tensor:
    """Return a new key, which differs between replicas although they share the generator."""
    replica = tf.distribute.get_replica_context()
    replica_id = 0 if replica is None else replica.replica_id_in_sync_group
    return derive(*tf.unstack(generator.next()), replica_id)


def gathered(keys: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Return `tf.gather(keys, places)`, by way of int32 because uint32 has no GPU kernel."""
    return tf.bitcast(tf.gather(tf.bitcast(keys, tf.int32), places), tf.uint32)


def integers(key: tf.Tensor, shape: Shape) -> tf.Tensor:
    """Return uniform int32 values in [0, 2 ** 31), of shape `(*key.shape, *shape)`."""
    key = key[(..., *[None] * len(shape))]
    # This zero depends on the key, or the compiler would store every counter as a constant.
    counters = tf.reduce_sum(tf.cast(key, tf.int32)) * 0
    for size in shape:
        counters = counters[..., None] * size + tf.range(size)
    bits = _mix(tf.bitwise.bitwise_xor(_mix(tf.cast(counters, tf.uint32)), key))
    return tf.cast(tf.bitwise.right_shift(bits, 1), tf.int32)


def uniform(key: tf.Tensor, shape: Shape) -> tf.Tensor:
    """Return uniform float32 values in (0, 1), of shape `(*key.shape, *shape)`."""
    steps = tf.cast(tf.bitwise.right_shift(integers(key, shape), 8), tf.float32)
    return (steps + 0.5) / 2**23


def normal(key: tf.Tensor, shape: Shape) -> tf.Tensor:
    """Return standard normal float32 values, of shape `(*key.shape, *shape)`."""
    return tf.math.ndtri(uniform(key, shape))


def _mix(x: tf.Tensor) -> tf.Tensor:
    """Apply MurmurHash3's finaliser.

    It is a bijection in which each input bit flips each output bit half the time.
    """
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = tf.bitwise.bitwise_xor(x, tf.bitwise.right_shift(x, shift)) * factor
    return tf.bitwise.bitwise_xor(x, tf.bitwise.right_shift(x, 16))
