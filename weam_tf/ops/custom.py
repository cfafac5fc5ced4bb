"""A version of `tf.custom_gradient` that does not leak traced graphs."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf


def custom_gradient(function: Callable[..., Any], decorate: Any = tf.custom_gradient) -> Any:
    """Give `function` a custom gradient, and let its graph be freed after use.

    TensorFlow registers each traced gradient function for ever, which keeps its whole graph alive.
    Here the graph owns the gradient function, and the registry has only a weak reference.

    Args:
        function: Returns a result and its gradient function, as for `tf.custom_gradient`.
        decorate: The decorator to apply, which may be `keras.ops.custom_gradient`.
    """

    @functools.wraps(function)
    def with_weak_gradient(*arguments: Any) -> tuple[Any, Callable[..., Any]]:
        result, gradient = function(*arguments)
        if not tf.inside_function():
            return result, gradient
        graph = tf.compat.v1.get_default_graph()
        graph.weam_gradients = [*getattr(graph, "weam_gradients", ()), gradient]
        weak = weakref.proxy(gradient)
        return result, lambda *upstream: weak(*upstream)

    return decorate(with_weak_gradient)
