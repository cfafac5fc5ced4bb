"""Functions that make a step on several replicas equal to a step on one device."""

import tensorflow as tf

from weam_tf.base.errors import InputError


def for_reduction(
    logs: dict[str, tf.Tensor], strategy: tf.distribute.Strategy
) -> dict[str, tf.Tensor]:
    """Return `logs` in a shape that Keras can average over the replicas of `strategy`.

    With several workers, Keras averages along an axis, which a scalar lacks.
    """
    if isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return {name: tf.reshape(value, [1]) for name, value in logs.items()}
    return logs


def on_first_replica(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """Return the summed gradients on the first replica, and zeros on the others.

    Keras clips on each replica and then sums, so this makes it clip as one device would.
    """
    replica = tf.distribute.get_replica_context()
    if replica.num_replicas_in_sync == 1:
        return gradients
    first = tf.equal(replica.replica_id_in_sync_group, 0)
    return [total * tf.cast(first, total.dtype) for total in replica.all_reduce("sum", gradients)]


def check_strategy_allows(
    strategy: tf.distribute.Strategy, xla: bool, accumulates: bool, float16: bool
) -> None:
    """Raise an `InputError` if training uses a feature that fails on several replicas.

    Args:
        strategy: The distribution strategy.
        xla: Whether XLA compiles the step.
        accumulates: Whether the optimizer accumulates gradients.
        float16: Whether the dtype policy is `mixed_float16`.
    """
    name = type(strategy).__name__
    if strategy.num_replicas_in_sync > 1 and xla:
        raise InputError(f"XLA cannot compile a step under {name}. Leave it off (--no-xla).")
    if strategy.num_replicas_in_sync > 1 and accumulates:
        raise InputError(f"Gradient accumulation does not work under {name}. Use larger batches.")
    if strategy.num_replicas_in_sync > 1 and float16:
        raise InputError(
            f"Keras's loss scaling, which mixed_float16 needs, fails under {name}. "
            f"Use mixed_bfloat16 or float32."
        )
