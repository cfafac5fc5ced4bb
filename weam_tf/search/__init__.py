"""Greedy search, beam search and sampling, over any step function."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weam_tf.search.records import Hypotheses
    from weam_tf.search.step_function import search

__all__ = ["Hypotheses", "search"]


def __getattr__(name: str) -> Any:
    """Names load on first use, so that the options here load without TensorFlow."""
    if name in __all__:
        return getattr(importlib.import_module("weam_tf.search.step_function"), name)
    raise AttributeError(f"module 'weam_tf.search' has no attribute {name!r}")
