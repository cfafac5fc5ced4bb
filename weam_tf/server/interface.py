"""The inputs and outputs of each serving signature, for the SavedModel and for `weam serve`."""

from collections.abc import Mapping
from typing import NamedTuple


class Spec(NamedTuple):
    """A tensor's type, and its number of axes, of which the first is the batch."""

    dtype: str
    rank: int = 1


class Declaration(NamedTuple):
    """One signature's tensors, by name."""

    inputs: Mapping[str, Spec]
    outputs: Mapping[str, Spec]


TEXT = Spec("string")
NUMBER = Spec("float32")
COUNT = Spec("int32")
FLAG = Spec("bool")
IDS = Spec("int32", 2)

DEFAULT = "serving_default"
# The outputs that describe one hypothesis.
RANKED = {"text": TEXT, "score": NUMBER, "log_probability": NUMBER, "finished": FLAG}
_OF_INPUT = {"truncated": FLAG, "unknown": COUNT}
_OF_TEXT = {**_OF_INPUT, "from_lexicon": FLAG, "unreadable": FLAG}

SIGNATURES = {
    DEFAULT: Declaration({"text": TEXT}, {**RANKED, **_OF_TEXT}),
    "n_best": Declaration(
        {"text": TEXT}, {name: spec._replace(rank=2) for name, spec in RANKED.items()} | _OF_TEXT
    ),
    "score": Declaration(
        {"source": TEXT, "target": TEXT},
        {"log_probability": NUMBER, "token_log_probabilities": Spec("float32", 2), **_OF_INPUT},
    ),
    "token_ids": Declaration(
        {"ids": IDS}, {"ids": IDS, "length": COUNT, "score": NUMBER, **_OF_INPUT}
    ),
}
