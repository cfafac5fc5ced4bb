"""The one loop behind greedy search, beam search and sampling."""

from typing import Any, NamedTuple

import tensorflow as tf

from weam_tf.base.ids import END, PAD
from weam_tf.ops import random_bits
from weam_tf.search.choices import best_continuations, sampled_continuations
from weam_tf.search.constraints import after_blank_start, after_prefix, constrain
from weam_tf.search.ranking import rank
from weam_tf.search.records import BANNED, Beams, Hypotheses, Request, Step, possible
from weam_tf.search.slots import as_rows
from weam_tf.settings.search import SearchOptions


class _Batch(NamedTuple):
    """Some of the sentences. Each tensor has them on its second axis."""

    sentences: tf.Tensor  # (1, batch)
    beams: Beams
    state: Any = ()


def search(
    step: Step,
    state: Any,
    request: Request,
    options: SearchOptions,
    longest: int | tf.Tensor,
    attention_size: int | tf.Tensor | None = None,
    shrink: bool = True,
) -> Hypotheses:
    """Search from `state`, whose tensors lead with the axes `(options.slots, batch)`.

    Args:
        longest: The length of the padded results, at least 1 and at least every limit.
        attention_size: The source length, if the attention weights are wanted.
        shrink: Take sentences out of the batch as they end. XLA cannot, as its shapes are fixed.
    """
    attend = attention_size is not None
    beams = _empty(request, options, longest, attention_size)
    active = _Batch(tf.range(tf.size(request.limits))[None], beams, state)
    ended = _select(active._replace(state=()), tf.zeros([0], tf.int32))

    def is_open(time: tf.Tensor, batch: _Batch) -> tf.Tensor:
        in_time = time < tf.gather(request.limits, batch.sentences)
        return possible(batch.beams.log_probabilities) & ~batch.beams.finished & in_time

    def body(time: tf.Tensor, active: _Batch, ended: _Batch) -> tuple[tf.Tensor, _Batch, _Batch]:
        if shrink:
            going = tf.reduce_any(is_open(time, active), axis=0)
            active, ended = tf.cond(
                tf.reduce_all(going), lambda: (active, ended), lambda: _retire(active, ended, going)
            )
        closed = possible(active.beams.log_probabilities) & ~is_open(time, active)
        return time + 1, _advance(step, active, closed, time, request, options, attend), ended

    loop_variables = (tf.constant(0), active, ended)
    _, active, ended = tf.while_loop(
        lambda time, active, _: tf.reduce_any(is_open(time, active)),
        body,
        loop_variables,
        tf.nest.map_structure(_any_batch, loop_variables),
    )
    everything = _concat(ended, active._replace(state=()))
    beams = _select(everything, tf.argsort(everything.sentences[0])).beams
    return rank(tf.nest.map_structure(_batch_major, beams), request.length_prior, options)


def _empty(request: Request, options: SearchOptions, longest: Any, attention_size: Any) -> Beams:
    shape = [options.slots, tf.size(request.limits)]
    # A beam starts with one hypothesis, or its slots would all choose alike.
    starts = tf.range(options.slots)[:, None] < (options.slots if options.sample else 1)
    attention_shape = [0, 0] if attention_size is None else [longest, attention_size]
    return Beams(
        ids=tf.zeros([*shape, longest], tf.int32),
        lengths=tf.zeros(shape, tf.int32),
        log_probabilities=tf.where(starts, tf.zeros(shape), BANNED),
        finished=tf.broadcast_to(request.limits == 0, shape),
        attention=tf.zeros(shape + attention_shape),
    )


def _advance(
    step: Step,
    batch: _Batch,
    closed: tf.Tensor,
    time: tf.Tensor,
    request: Request,
    options: SearchOptions,
    attend: bool,
) -> _Batch:
    """Add one word to each hypothesis that is not closed."""
    sentences, beams = batch.sentences[0], batch.beams
    last = tf.where(time == 0, END, tf.gather(beams.ids, tf.maximum(time - 1, 0), axis=-1))
    logits, state, attention = step(last, batch.state, sentences, time)
    prefixes = None if request.prefixes is None else tf.gather(request.prefixes, sentences)
    allowed = tf.nn.log_softmax(logits)
    allowed = constrain(allowed, beams.ids, time, prefixes, options, request.never)
    if request.blank is not None:
        allowed = after_blank_start(allowed, beams.ids, time, request.blank)
    if request.banned_after_prefix is not None:
        banned = tf.gather(request.banned_after_prefix, sentences)
        allowed = after_prefix(allowed, time, prefixes, banned)
    if options.sample:
        keys = random_bits.derive(random_bits.gathered(request.keys, sentences), time)
        parents, words, totals = sampled_continuations(allowed, beams, closed, keys, options)
    else:
        parents, words, totals = best_continuations(allowed, beams, closed, options)
        if options.beam_size > 1:
            places = parents * tf.size(sentences) + tf.range(tf.size(sentences))
            beams, state, attention = tf.nest.map_structure(
                lambda x: _follow(x, places), (beams, state, attention)
            )

    is_word = (words != PAD) & (words != END)
    here = is_word[..., None] & (tf.range(tf.shape(beams.ids)[-1]) == time)
    if attend:
        weights = tf.where(here[..., None], attention[:, :, None], beams.attention)
        beams = beams._replace(attention=weights)
    beams = beams._replace(
        ids=tf.where(here, words[..., None], beams.ids),
        lengths=beams.lengths + tf.cast(is_word, tf.int32),
        log_probabilities=tf.maximum(totals, BANNED),
        finished=beams.finished | (words == END),
    )
    following = _Batch(batch.sentences, beams, state)
    return tf.nest.map_structure(lambda x, y: tf.ensure_shape(x, _any_batch(y)), following, batch)


def _follow(x: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Not `gather_nd`, which lacks GPU kernels for these types."""
    return x if 0 in x.shape.as_list() else tf.gather(as_rows(x), places)


def _retire(active: _Batch, ended: _Batch, going: tf.Tensor) -> tuple[_Batch, _Batch]:
    leaving = _select(active._replace(state=()), tf.where(~going)[:, 0])
    return _select(active, tf.where(going)[:, 0]), _concat(ended, leaving)


def _select(batch: _Batch, places: tf.Tensor) -> _Batch:
    return tf.nest.map_structure(lambda x: tf.gather(x, places, axis=1), batch)


def _concat(first: _Batch, second: _Batch) -> _Batch:
    return tf.nest.map_structure(lambda *both: tf.concat(both, axis=1), first, second)


def _any_batch(x: tf.Tensor) -> tf.TensorShape:
    return tf.TensorShape([None if axis == 1 else size for axis, size in enumerate(x.shape)])


def _batch_major(x: tf.Tensor) -> tf.Tensor:
    return tf.transpose(x, [1, 0, *range(2, x.shape.rank)])
