"""Sequence-to-sequence models for Keras 3 that learn from their own predictions."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from weam_tf.memory import pool_tensors

__version__ = "0.2.0"

if TYPE_CHECKING:
    from weam_tf import callbacks, data, layers, models, search
    from weam_tf.errors import InputError
    from weam_tf.evaluation import evaluate
    from weam_tf.inference import TextModel, load
    from weam_tf.models import Method, Network, NetworkModel, Seq2Seq
    from weam_tf.models.learning_rate import WarmHoldDecay, adam
    from weam_tf.training.from_pairs import prepare, train

__all__ = [
    "InputError",
    "Method",
    "Network",
    "NetworkModel",
    "Seq2Seq",
    "TextModel",
    "WarmHoldDecay",
    "adam",
    "callbacks",
    "data",
    "evaluate",
    "layers",
    "load",
    "models",
    "prepare",
    "search",
    "train",
]

# Names load on first use, so that `weam --help` does not wait for TensorFlow.
_MODULE_OF = {
    "InputError": "errors",
    "evaluate": "evaluation",
    "Method": "models",
    "Network": "models",
    "NetworkModel": "models",
    "Seq2Seq": "models",
    "TextModel": "inference",
    "load": "inference",
    "WarmHoldDecay": "models.learning_rate",
    "adam": "models.learning_rate",
    "prepare": "training.from_pairs",
    "train": "training.from_pairs",
}


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(importlib.import_module(f"weam_tf.{_MODULE_OF[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"weam_tf.{name}")
    raise AttributeError(f"module 'weam_tf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


pool_tensors()

# Where Keras is loaded anyway, register our classes, so that `keras.saving.load_model` finds them.
if "keras" in sys.modules:
    importlib.import_module("weam_tf.models")
