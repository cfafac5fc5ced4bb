"""Text in, text out: a model with its tokenizers."""

from typing import TYPE_CHECKING

from weam_tf.answering.results import Hypothesis, Score
from weam_tf.base.lazy import on_first_use
from weam_tf.inference.loading import load

if TYPE_CHECKING:
    from weam_tf.inference.text_model import TextModel

__all__ = ["Hypothesis", "Score", "TextModel", "load"]

__getattr__ = on_first_use(__name__, {"text_model": ["TextModel"]})


def __dir__() -> list[str]:
    return __all__
