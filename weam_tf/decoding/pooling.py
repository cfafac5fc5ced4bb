"""Search in both directions: each proposes hypotheses, and the other rescores them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, PAD
from weam_tf.decoding.ranking import rank, scores_of
from weam_tf.decoding.records import BANNED, Array, Arrays, Beams, Hypotheses, Request, possible
from weam_tf.settings.search import SearchOptions

# Upper bound on the float32 rounding error in a sum of probabilities.
MAX_ROUNDING_ERROR = 1e-4


class Decoder(Protocol):
    """One direction's decoder for a batch. Its arguments and results run from left to right."""

    @property
    def is_backward(self) -> bool:
        """Whether the network writes from right to left."""

    def propose(self, options: SearchOptions) -> Hypotheses:
        """Search the batch, and return this direction's hypotheses."""

    def rescore(self, ids: Array) -> Array:
        """Return the log-probabilities, `(batch, outputs)`, of `ids`, `(batch, outputs, time)`.

        Some of the outputs may be only padding.
        """


def search_both_directions(
    xp: Arrays,
    decoders: Sequence[Decoder],
    request: Request,
    options: SearchOptions,
    trim: bool,
    each: Callable[..., Any] = map,
) -> Hypotheses:
    """Search with one decoder, or with two, whose log-probabilities are then averaged.

    Args:
        decoders: One decoder, or a forward and a backward one. With sampling or prefixes, only the
            first proposes hypotheses.
        trim: Rescore no more positions than the longest output has, which XLA cannot do.
        each: Maps a function over the decoders, perhaps in threads.
    """
    if request.prefixes is not None and decoders[0].is_backward:
        raise InputError("This model writes from right to left, so it cannot take prefixes.")
    if len(decoders) == 1:
        return decoders[0].propose(options)
    proposers = decoders[: 1 if options.sample or request.prefixes is not None else 2]
    if len(proposers) == 2:
        options = for_each_direction(options)
    wide = dataclasses.replace(options, n_best=options.slots)
    proposed = list(each(lambda decoder: decoder.propose(wide), proposers))
    pool = xp.map_structure(lambda *each: xp.concat(each, axis=1), *proposed)
    beams = Beams(pool.ids, pool.lengths, pool.log_probabilities, pool.finished, pool.attention)
    ids = with_end_tokens(xp, pool, request.limits, trim)
    if len(proposers) == 1:
        kept, totals = pool.found, pool.log_probabilities + decoders[1].rescore(ids)
    else:
        kept, rescored = _rescored(xp, decoders, beams, ids, request, options)
        totals = pool.log_probabilities + rescored
    beams = beams._replace(log_probabilities=xp.where(kept, totals / 2, BANNED))
    return rank(xp, beams, request, options)


def for_each_direction(options: SearchOptions) -> SearchOptions:
    """Return the options of each of two directions, which share the beam if one answer is wanted.

    The likeliest answer is nearly always among the first few of one direction or the other.
    """
    if options.sample or options.n_best > 1 or options.length_rule != "none":
        return options
    return dataclasses.replace(options, beam_size=max(options.beam_size // 2, 1))


def with_end_tokens(xp: Arrays, found: Hypotheses, limits: Array, trim: bool) -> Array:
    """Return the hypotheses' ids, with the end token appended to those that finished.

    Args:
        limits: Each sentence's length limit. A sentence whose limit is 0 gets no end token.
        trim: Drop the padding beyond the longest hypothesis and its end token.
    """
    ids = xp.pad(found.ids, [[0, 0], [0, 0], [0, 1]])
    ids = ids[..., : xp.reduce_max(found.lengths) + 1] if trim else ids
    ended = found.finished & (limits[:, None] > 0)
    is_last = xp.range(xp.shape(ids)[-1]) == found.lengths[..., None]
    return xp.where(is_last & ended[..., None], END, ids)


def _rescored(
    xp: Arrays,
    decoders: Sequence[Decoder],
    pool: Beams,
    ids: Array,
    request: Request,
    options: SearchOptions,
) -> tuple[Array, Array]:
    """Return which outputs could rank among the best, and the other direction's log-probabilities.

    An output that both directions proposed needs no rescoring. Any other has at most the
    probability that the other direction's proposals leave over, which usually rules it out.
    """
    own, half = pool.log_probabilities, options.slots
    is_first = xp.range(2 * half) < half
    others = (is_first[:, None] != is_first) & possible(own)[:, None]
    twins = others & xp.reduce_all(ids[:, :, None] == ids[:, None], axis=-1)
    known = xp.reduce_any(twins, axis=-1)
    left = 1 - xp.reduce_sum(xp.where(others, xp.exp(own)[:, None], 0.0), axis=-1)
    at_most = xp.where(
        known,
        xp.reduce_max(xp.where(twins, own[:, None], BANNED), axis=-1),
        xp.log(xp.maximum(left, 0.0) + MAX_ROUNDING_ERROR),
    )
    kept = possible(own) & (is_first | ~known)
    best_case_scores = scores_of(
        xp, pool._replace(log_probabilities=(own + at_most) / 2), request.length_prior, options
    )
    known_scores, _ = xp.top_k(
        xp.where(kept & known & pool.finished, best_case_scores, BANNED), options.n_best
    )
    kept = kept & (best_case_scores >= known_scores[:, -1:])
    asked = xp.where((kept & ~known)[..., None], ids, PAD)
    rescored = xp.concat(
        [decoders[1].rescore(asked[:, :half]), decoders[0].rescore(asked[:, half:])], 1
    )
    return kept, xp.where(known, at_most, rescored)
