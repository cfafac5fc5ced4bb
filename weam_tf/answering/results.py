"""The results of search and scoring, as Python values."""

import dataclasses
from typing import Any, Self

import numpy as np

from weam_tf.decoding.records import BANNED

# The fields of a `Hypothesis` that describe its source, and not its output.
ABOUT_THE_SOURCE = ("unknown", "truncated", "from_lexicon", "unreadable")


@dataclasses.dataclass(frozen=True)
class Hypothesis:
    """One output for one input."""

    text: str
    tokens: list[str]
    log_probability: float  # including the end token's
    score: float  # the log-probability, adjusted by the length rule
    finished: bool  # False if it reached the length limit first
    source_tokens: list[str]
    attention: np.ndarray | None = dataclasses.field(default=None, compare=False)
    unknown: list[str] = dataclasses.field(default_factory=list)  # the source's unknown tokens
    truncated: bool = False  # whether the source was cut to the limit
    from_lexicon: bool = False
    unreadable: bool = False  # whether a word model could not read the source, and gave no answer

    @classmethod
    def unread(cls, unknown: list[str]) -> Self:
        """Return the result for a source that cannot be read because of its `unknown` tokens."""
        return cls("", [], BANNED, BANNED, False, [], unknown=unknown, unreadable=True)

    def as_json(self) -> dict[str, Any]:
        """Return the fields as JSON values. The tokens are included only with attention weights."""
        names = ["text", "score", "log_probability", "finished"]
        fields = {name: getattr(self, name) for name in [*names, *ABOUT_THE_SOURCE]}
        if self.attention is not None:
            fields["tokens"], fields["source_tokens"] = self.tokens, self.source_tokens
            fields["attention"] = self.attention.astype(float).round(4).tolist()
        return fields


@dataclasses.dataclass(frozen=True)
class Score:
    """The log-probability of a target, and of each of its tokens and then the end token."""

    log_probability: float
    tokens: list[str]
    token_log_probabilities: list[float]
    unknown: list[str] = dataclasses.field(default_factory=list)  # both sides' unknown tokens
    truncated: bool = False  # whether either side was cut to its limit
