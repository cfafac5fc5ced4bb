"""What the search takes, holds and returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

# A tensor or a NumPy array, and the module of operations on them.
Array = Any
Arrays = Any

# Added to the log-probability of a banned word, and the total of a slot that holds no hypothesis.
BANNED = -1e9

# (last ids, state, sentences, time) -> (log-probabilities, state, attention). Ids, state and
# results lead with the axes (slots, batch). `sentences` says which of the search's sentences are
# still in the batch. A step that has no attention gives an empty tuple for it. Search may
# overwrite a step's NumPy results, so no two of them may share memory.
Step = Callable[[Array, Any, Array, Array], tuple[Array, Any, Array]]


class Request(NamedTuple):
    """A search's limits and constraints. Per-sentence tensors have the batch axis first."""

    limits: Array  # the most steps; 0 gives an empty output
    keys: Array = None  # random keys, for sampling
    prefixes: Array = None  # (batch, time) forced first ids, padded
    length_prior: Array = None  # (batch, lengths) log-probability of each output length
    banned_after_prefix: Array = None  # (batch, words), for the first free position
    forbidden: Array = None  # (words,), a mask of the ids that no output may hold
    blank: Array = None  # (words,), a mask of the ids that show nothing, so make no output alone
    calibration: Array = None  # the temperature of the step's logits, if ranking is to undo it


class Beams(NamedTuple):
    """The hypotheses so far. Each tensor leads with the axes (slots, batch)."""

    ids: Array  # (slots, batch, longest limit), without the end token
    lengths: Array
    log_probabilities: Array
    finished: Array
    attention: Array  # (slots, batch, longest limit or 0, source time)
    log_normalizers: Array = ()  # the sum of each step's log-sum-exp, if ranking by raw logits


class Hypotheses(NamedTuple):
    """The results, best first. Each tensor leads with the axes (batch, n_best)."""

    ids: Array  # padded, without the end token
    lengths: Array
    log_probabilities: Array  # including the end token's
    scores: Array  # what the results rank by: log-probabilities, adjusted by the length rule
    finished: Array  # whether the end token came within the limit
    found: Array  # False where there are fewer than n_best results
    attention: Array  # (batch, n_best, time, source time), if it was asked for


def possible(log_probabilities: Array) -> Array:
    """Return a mask of the log-probabilities that belong to no banned word or empty slot."""
    return log_probabilities > BANNED / 2
