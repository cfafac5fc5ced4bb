"""The results of search and scoring, as Python values."""

import dataclasses
from typing import Any

import numpy as np

from weam_tf.base.ids import PAD


@dataclasses.dataclass(frozen=True)
class Hypothesis:
    """One output for one input."""

    text: str
    tokens: list[str]
    log_probability: float  # the end token's included
    score: float  # by the length rule
    finished: bool  # False if it reached the length limit first
    source_tokens: list[str]
    attention: np.ndarray | None = dataclasses.field(default=None, compare=False)


@dataclasses.dataclass(frozen=True)
class Score:
    """The log-probability of a target, and of each of its tokens and then the end token."""

    log_probability: float
    tokens: list[str]
    token_log_probabilities: list[float]


def hypotheses_of(row: dict[str, Any], attention: bool) -> list[Hypothesis]:
    source_tokens = _strings(row["source_tokens"])
    return [
        Hypothesis(
            text=row["text"][n].decode(),
            tokens=_strings(row["tokens"][n, :length]),
            log_probability=float(row["log_probabilities"][n]),
            score=float(row["scores"][n]),
            finished=bool(row["finished"][n]),
            source_tokens=source_tokens,
            attention=row["attention"][n, :length, : len(source_tokens)] if attention else None,
        )
        for n, length in enumerate(row["lengths"])
        if row["found"][n]
    ]


def score_of(row: dict[str, Any]) -> Score:
    by_token = row["token_log_probabilities"][row["ids"] != PAD]
    return Score(float(row["log_probability"]), _strings(row["tokens"]), by_token.tolist())


def _strings(tokens: np.ndarray) -> list[str]:
    return [token.decode() for token in tokens if token]
