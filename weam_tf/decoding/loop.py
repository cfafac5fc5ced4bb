"""The one loop behind greedy search, beam search and sampling."""

from typing import Any, NamedTuple

from weam_tf.base.ids import END, PAD
from weam_tf.decoding.choices import best_continuations, sampled_continuations
from weam_tf.decoding.constraints import after_blank_start, after_prefix, constrain
from weam_tf.decoding.ranking import rank
from weam_tf.decoding.records import (
    BANNED,
    Array,
    Arrays,
    Beams,
    Hypotheses,
    Request,
    Step,
    possible,
)
from weam_tf.settings.search import SearchOptions


class _Batch(NamedTuple):
    """A subset of the sentences under search. Each tensor has the sentences on its second axis."""

    sentences: Array  # (1, batch)
    beams: Beams
    state: Any = ()


def search(
    xp: Arrays,
    step: Step,
    state: Any,
    request: Request,
    options: SearchOptions,
    longest: int | Array,
    attention_size: int | Array | None = None,
    shrink: bool = True,
) -> Hypotheses:
    """Decode a batch, and return the best hypotheses or the samples of each sentence.

    Args:
        xp: The module of array operations.
        step: The decoder's step function, which `records.Step` describes.
        state: The decoder's first state, whose tensors lead with the axes `(options.slots, batch)`.
        request: Each sentence's length limit, random key and constraints.
        longest: The length of the padded results, at least 1 and at least every limit.
        attention_size: The source length, if the attention weights are wanted.
        shrink: Take sentences out of the batch as they end. XLA cannot, as its shapes are fixed.
    """
    attend = attention_size is not None
    beams = _empty(xp, request, options, longest, attention_size)
    active = _Batch(xp.range(xp.size(request.limits))[None], beams, state)
    ended = _select(xp, active._replace(state=()), xp.zeros([0], xp.int32))

    def is_open(time: Array, batch: _Batch) -> Array:
        in_time = time < xp.gather(request.limits, batch.sentences)
        return possible(batch.beams.log_probabilities) & ~batch.beams.finished & in_time

    def body(time: Array, active: _Batch, ended: _Batch) -> tuple[Array, _Batch, _Batch]:
        if shrink:
            going = xp.reduce_any(is_open(time, active), axis=0)
            active, ended = xp.cond(
                xp.reduce_all(going),
                lambda: (active, ended),
                lambda: _move_ended(xp, active, ended, going),
            )
        closed = possible(active.beams.log_probabilities) & ~is_open(time, active)
        return time + 1, _advance(xp, step, active, closed, time, request, options, attend), ended

    _, active, ended = xp.while_batch_shrinks(
        lambda time, active, _: xp.reduce_any(is_open(time, active)),
        body,
        (xp.constant(0, xp.int32), active, ended),
    )
    everything = _concat(xp, ended, active._replace(state=()))
    beams = _select(xp, everything, xp.argsort(everything.sentences[0])).beams
    return rank(xp, xp.map_structure(xp.swap_first_axes, beams), request, options)


def _empty(
    xp: Arrays, request: Request, options: SearchOptions, longest: Any, attention_size: Any
) -> Beams:
    shape = [options.slots, xp.size(request.limits)]
    # A beam starts with one hypothesis, or its slots would all choose the same words.
    starts = xp.range(options.slots)[:, None] < (options.slots if options.sample else 1)
    attention_shape = [0, 0] if attention_size is None else [longest, attention_size]
    return Beams(
        ids=xp.zeros([*shape, longest], xp.int32),
        lengths=xp.zeros(shape, xp.int32),
        log_probabilities=xp.where(starts, xp.zeros(shape), BANNED),
        finished=xp.zeros(shape, xp.int32) == request.limits,
        attention=xp.zeros(shape + attention_shape),
        log_normalizers=() if request.calibration is None else xp.zeros(shape),
    )


def _advance(
    xp: Arrays,
    step: Step,
    batch: _Batch,
    closed: Array,
    time: Array,
    request: Request,
    options: SearchOptions,
    attend: bool,
) -> _Batch:
    """Add one word to each hypothesis that is not closed."""
    sentences, beams = batch.sentences[0], batch.beams
    last = xp.where(time == 0, END, xp.gather(beams.ids, xp.maximum(time - 1, 0), axis=-1))
    allowed, state, attention = step(last, batch.state, sentences, time)
    if request.calibration is not None:
        allowed, beams = _uncalibrated(xp, allowed, beams, closed, request.calibration)
    prefixes = None if request.prefixes is None else xp.gather(request.prefixes, sentences)
    allowed = constrain(xp, allowed, beams.ids, time, prefixes, options, request.forbidden)
    if request.blank is not None:
        allowed = after_blank_start(xp, allowed, beams.ids, time, request.blank)
    if request.banned_after_prefix is not None:
        banned = xp.gather(request.banned_after_prefix, sentences)
        allowed = after_prefix(xp, allowed, time, prefixes, banned)
    if options.sample:
        keys = xp.derive(xp.gathered(request.keys, sentences), time)
        parents, words, totals = sampled_continuations(xp, allowed, beams, closed, keys, options)
    else:
        parents, words, totals = best_continuations(xp, allowed, beams, closed, options)
        if options.beam_size > 1:
            beams, state, attention = xp.follow_parents((beams, state, attention), parents)

    is_word = (words != PAD) & (words != END)
    here = is_word[..., None] & (xp.range(xp.shape(beams.ids)[-1]) == time)
    if attend:
        weights = xp.where(here[..., None], attention[:, :, None], beams.attention)
        beams = beams._replace(attention=weights)
    beams = beams._replace(
        ids=xp.where(here, words[..., None], beams.ids),
        lengths=beams.lengths + xp.cast(is_word, xp.int32),
        log_probabilities=xp.maximum(totals, BANNED),
        finished=beams.finished | (words == END),
    )
    following = _Batch(batch.sentences, beams, state)
    return xp.shaped_like(following, batch)


def _uncalibrated(
    xp: Arrays, log_probabilities: Array, beams: Beams, closed: Array, temperature: Array
) -> tuple[Array, Beams]:
    """Undo the temperature of calibrated log-probabilities, and renormalise them.

    The beams add up the normalisers, from which `rank` recovers the calibrated log-probabilities.
    """
    logits = temperature * log_probabilities
    log_normalizers = xp.log(xp.reduce_sum(xp.exp(logits), axis=-1))
    totals = beams.log_normalizers + xp.where(closed, 0.0, log_normalizers)
    return logits - log_normalizers[..., None], beams._replace(log_normalizers=totals)


def _move_ended(xp: Arrays, active: _Batch, ended: _Batch, going: Array) -> tuple[_Batch, _Batch]:
    """Move the sentences that are no longer `going` from the active batch to the ended one."""
    leaving = _select(xp, active._replace(state=()), xp.places_of(~going))
    return _select(xp, active, xp.places_of(going)), _concat(xp, ended, leaving)


def _select(xp: Arrays, batch: _Batch, places: Array) -> _Batch:
    return xp.map_structure(lambda x: xp.gather(x, places, axis=1), batch)


def _concat(xp: Arrays, first: _Batch, second: _Batch) -> _Batch:
    return xp.map_structure(lambda *both: xp.concat(both, axis=1), first, second)
