"""Search for anyone's step function, with anyone's ids."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, FIRST_WORD, PAD
from weam_tf.decoding import loop
from weam_tf.decoding.records import BANNED, Hypotheses, Request
from weam_tf.ops import arrays, random_bits
from weam_tf.ops.slots import as_rows, as_slots, in_each_slot
from weam_tf.settings.search import SearchOptions


def search(
    step: Callable[[tf.Tensor, Any], tuple[tf.Tensor, Any]],
    state: Any,
    *,
    max_length: int,
    start: int | tf.Tensor = END,
    end: int = END,
    padding: int | None = PAD,
    **options: Any,
) -> Hypotheses:
    """Greedy search, beam search or sampling. It runs eagerly or inside a `tf.function`.

    Args:
        step: From the last ids, `(rows,)`, and the state to logits, `(rows, words)`, and the next
            state, whose shapes must stay the same.
        state: A nest of tensors that lead with the batch axis. Search repeats and reorders their
            rows, so all that belongs to a sentence, such as an encoder's output, goes in here.
        max_length: The most steps.
        start: The first id that `step` is given, or one for each sentence.
        end: The id that ends an output.
        padding: An id that is never chosen, and fills the results. With None, `end` fills them.
        **options: `beam_size`, `sample` and the others in docs/search.md.

    >>> def count_down(ids, state):
    ...     return 9 * tf.one_hot(state, 5), state - 1
    >>> search(count_down, tf.constant([4, 2]), max_length=4, beam_size=2).ids[:, 0].numpy()
    array([[4, 3, 2, 0],
           [2, 0, 0, 0]], dtype=int32)
    """
    chosen = SearchOptions.from_mapping({**options, "max_length": max_length})
    if chosen.unknown != "keep" or chosen.sample_latent or chosen.length_rule == "prior":
        raise InputError("unknown, sample_latent and the prior length rule need a TextModel.")
    if not tf.nest.flatten(state):
        raise InputError("The state needs at least one tensor, to give the batch its size.")
    first = in_each_slot(state, chosen.slots)
    batch = tf.shape(tf.nest.flatten(first)[0])[1]
    starts = tf.broadcast_to(tf.cast(start, tf.int32), [batch])

    # The loop has reserved ids of its own, so in it the caller's ids come after those.
    def shifted_step(ids: tf.Tensor, state: Any, sentences: tf.Tensor, time: tf.Tensor) -> Any:
        ids = tf.where(ids < FIRST_WORD, end, ids - FIRST_WORD)
        ids = tf.where(time == 0, tf.gather(starts, sentences), ids)
        logits, state = step(as_rows(ids), as_rows(state))
        state = tf.nest.pack_sequence_as(first, tf.nest.flatten(state))
        logits = _shifted(tf.cast(logits, tf.float32), end, padding)
        return *as_slots((tf.nn.log_softmax(logits), state), chosen.slots), ()

    keys = random_bits.derive(chosen.seed, tf.range(batch))
    request = Request(tf.fill([batch], max_length), keys)
    found = loop.search(arrays, shifted_step, first, request, chosen, max_length)
    filling = end if padding is None else padding
    return found._replace(ids=tf.where(found.ids == PAD, filling, found.ids - FIRST_WORD))


def _shifted(logits: tf.Tensor, end: int, padding: int | None) -> tf.Tensor:
    words = tf.range(tf.shape(logits)[-1])
    is_word = (words != end) & (words != (end if padding is None else padding))
    reserved = tf.where(tf.range(FIRST_WORD) == END, logits[:, end, None], BANNED)
    return tf.maximum(tf.concat([reserved, tf.where(is_word, logits, BANNED)], axis=-1), BANNED)
