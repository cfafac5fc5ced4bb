"""A dataset that knows its `BatchPlan`, so that a checkpoint can find its place in the data."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import tensorflow as tf

from weam_tf.ops.private import mapped_graph
from weam_tf.ops.random_bits import STATEFUL_DRAWS


@runtime_checkable
class Planned(Protocol):
    """A dataset that carries the `BatchPlan` which made it."""

    plan: Any
    # Whether a function mapped over the dataset draws random numbers or changes a variable.
    has_unsaved_state: bool


def planned(dataset: tf.data.Dataset, plan: Any, has_unsaved_state: bool = False) -> Any:
    """Attach a plan to the dataset, and return the dataset.

    `map` and `prefetch` keep the order of the batches, so their results carry the plan too, unless
    `map` is given `deterministic=False`. `Planned` describes `has_unsaved_state`.
    """

    def keeping_order(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: planned(
            method(dataset, *args, **kwargs), plan, has_unsaved_state
        )

    def map(
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> tf.data.Dataset:
        mapped = tf.data.Dataset.map(
            dataset, map_func, num_parallel_calls, deterministic, *args, **kwargs
        )
        if deterministic is False:
            return mapped
        return planned(mapped, plan, has_unsaved_state or _has_state(mapped))

    dataset.plan, dataset.has_unsaved_state, dataset.map = plan, has_unsaved_state, map
    dataset.prefetch = keeping_order(tf.data.Dataset.prefetch)
    return dataset


def _has_state(mapped: tf.data.Dataset) -> bool:
    graph = mapped_graph(mapped).as_graph_def()
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    return any(node.op.startswith((*STATEFUL_DRAWS, "Assign")) for node in nodes)
