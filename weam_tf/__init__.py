"""Sequence-to-sequence models for Keras 3 that learn from their own predictions."""

import importlib
import sys
from typing import TYPE_CHECKING

from weam_tf.base.lazy import on_first_use
from weam_tf.base.memory import pool_tensors
from weam_tf.base.telemetry import disable_telemetry

__version__ = "0.4.0"

if TYPE_CHECKING:
    from weam_tf import callbacks, data, layers, models, search
    from weam_tf.answering.paradigms import paradigms
    from weam_tf.answering.text_lexicon import Coverage, write_lexicon, write_review
    from weam_tf.base.errors import InputError
    from weam_tf.checking.cross_validation import check
    from weam_tf.checking.result import Check
    from weam_tf.evaluation import evaluate
    from weam_tf.inference import TextModel, load
    from weam_tf.models import Method, Network, NetworkModel, Seq2Seq
    from weam_tf.models.learning_rate import WarmHoldDecay, adam
    from weam_tf.runs.from_pairs import prepare, train
    from weam_tf.text.transcripts import read_transcripts

__all__ = [
    "Check",
    "Coverage",
    "InputError",
    "Method",
    "Network",
    "NetworkModel",
    "Seq2Seq",
    "TextModel",
    "WarmHoldDecay",
    "adam",
    "callbacks",
    "check",
    "data",
    "evaluate",
    "layers",
    "load",
    "models",
    "paradigms",
    "prepare",
    "read_transcripts",
    "search",
    "train",
    "write_lexicon",
    "write_review",
]

__getattr__ = on_first_use(
    __name__,
    {
        "answering.paradigms": ["paradigms"],
        "answering.text_lexicon": ["Coverage", "write_lexicon", "write_review"],
        "base.errors": ["InputError"],
        "checking.cross_validation": ["check"],
        "checking.result": ["Check"],
        "evaluation": ["evaluate"],
        "inference": ["TextModel", "load"],
        "models": ["Method", "Network", "NetworkModel", "Seq2Seq"],
        "models.learning_rate": ["WarmHoldDecay", "adam"],
        "runs.from_pairs": ["prepare", "train"],
        "text.transcripts": ["read_transcripts"],
    },
    subpackages=["callbacks", "data", "layers", "models", "search"],
)


def __dir__() -> list[str]:
    return __all__


disable_telemetry()
pool_tensors()

# Where Keras is loaded anyway, register our classes, so that `keras.saving.load_model` finds them.
if "keras" in sys.modules:
    importlib.import_module("weam_tf.models")
