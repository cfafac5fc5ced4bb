"""`tf.custom_gradient`, without its leak."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf


def custom_gradient(function: Callable[..., Any], decorate: Any = tf.custom_gradient) -> Any:
    """TensorFlow registers each traced gradient function for good, and so its whole graph.

    Here the graph owns the function, and the registry has only a weak reference.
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
