"""What the search takes, holds and returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

# Added to the log-probability of a banned word, and the total of a slot that holds no hypothesis.
BANNED = -1e9

# (last ids, state, sentences, time) -> (logits, state, attention). Ids, state and results lead with
# the axes (slots, batch). `sentences` says which of the search's sentences are still in the batch.
# A step that has no attention gives an empty tuple for it.
Step = Callable[[tf.Tensor, Any, tf.Tensor, tf.Tensor], tuple[tf.Tensor, Any, tf.Tensor]]


class Request(NamedTuple):
    """What is asked for. Each tensor but the last two leads with the batch axis."""

    limits: tf.Tensor  # the most steps; 0 gives an empty output
    keys: tf.Tensor = None  # random keys, for sampling
    prefixes: tf.Tensor = None  # (batch, time) forced first ids, padded
    length_prior: tf.Tensor = None  # (batch, lengths) log-probability of each output length
    banned_after_prefix: tf.Tensor = None  # (batch, words), for the first free position
    never: tf.Tensor = None  # (words,), those that no output may hold
    blank: tf.Tensor = None  # (words,), those that show nothing, and so make no output alone


class Beams(NamedTuple):
    """The hypotheses so far. Each tensor leads with the axes (slots, batch)."""

    ids: tf.Tensor  # (slots, batch, longest limit), without the end token
    lengths: tf.Tensor
    log_probabilities: tf.Tensor
    finished: tf.Tensor
    attention: tf.Tensor  # (slots, batch, longest limit or 0, source time)


class Hypotheses(NamedTuple):
    """The results, best first. Each tensor leads with the axes (batch, n_best)."""

    ids: tf.Tensor  # padded, without the end token
    lengths: tf.Tensor
    log_probabilities: tf.Tensor  # the end token's included
    scores: tf.Tensor  # by the length rule
    finished: tf.Tensor  # whether the end token came within the limit
    found: tf.Tensor  # False where there are fewer than n_best results
    attention: tf.Tensor  # (batch, n_best, time, source time), if it was asked for


def possible(log_probabilities: tf.Tensor) -> tf.Tensor:
    return log_probabilities > BANNED / 2
