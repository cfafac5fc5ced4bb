"""Converts the tensors of `inference.graphs.text_graphs` to Python values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from weam_tf.answering.results import Hypothesis, Score
from weam_tf.base.ids import PAD, UNKNOWN

Row = dict[str, Any]


def rows_of(tensors: dict[str, Any]) -> Iterator[Row]:
    """Split a dict of batched tensors into a dict of NumPy values for each sentence."""
    for row in zip(*(x.numpy() for x in tensors.values()), strict=True):
        yield dict(zip(tensors, row, strict=True))


def hypotheses_of(row: Row, attention: bool) -> list[Hypothesis]:
    """Return the hypotheses in one row of the result of `Graphs.search_texts`."""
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
            unknown=_strings(row["source_tokens"][row["unknown"]]),
            truncated=bool(row["truncated"]),
        )
        for n, length in enumerate(row["lengths"])
        if row["found"][n]
    ]


def score_of(row: Row) -> Score:
    """Return the `Score` in one row of the result of `Graphs.score_texts`."""
    unknown = row["source_tokens"][row["unknown"]], row["tokens"][row["ids"][:-1] == UNKNOWN]
    return Score(
        float(row["log_probability"]),
        _strings(row["tokens"]),
        row["token_log_probabilities"][row["ids"] != PAD].tolist(),
        _strings(np.concatenate(unknown)),
        bool(row["truncated"]),
    )


def _strings(tokens: np.ndarray) -> list[str]:
    return [token.decode() for token in tokens if token]
