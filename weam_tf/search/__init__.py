"""Greedy search, beam search and sampling, over any step function."""

from weam_tf.decoding.records import Hypotheses
from weam_tf.ops.step_search import search

__all__ = ["Hypotheses", "search"]
