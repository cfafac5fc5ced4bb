"""Search over a user's own step function, with the user's own numbering of ids."""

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
    """Run greedy search, beam search or sampling, eagerly or inside a `tf.function`.

    Args:
        step: Takes the last ids, `(rows,)`, and the state. Returns logits, `(rows, words)`, and
            the next state, whose shapes must stay the same.
        state: A nest of tensors that lead with the batch axis. Search repeats and reorders their
            rows, so all that belongs to a sentence, such as an encoder's output, goes in here.
        max_length: The maximum number of steps.
        start: The first id that `step` is given, or one for each sentence.
        end: The id that ends an output.
        padding: An id that is never chosen, and fills the results. With None, `end` fills them.
        **options: `beam_size`, `sample` and the others in docs/search.md.

    Returns:
        The `Hypotheses` of each sentence, best first.

    >>> def count_down(ids, state):
    ...     return 9 * tf.one_hot(state, 5), state - 1
    >>> search(count_down, tf.constant([4, 2]), max_length=4, beam_size=2).ids[:, 0].numpy()
    array([[4, 3, 2, 0],
           [2, 0, 0, 0]], dtype=int32)
    """
    settings = SearchOptions.from_mapping({**options, "max_length": max_length})
    if settings.unknown != "keep" or settings.sample_latent or settings.length_rule == "prior":
        raise InputError("unknown, sample_latent and the prior length rule need a TextModel.")
    if not tf.nest.flatten(state):
        raise InputError("The state needs at least one tensor, to give the batch its size.")
    initial_state = in_each_slot(state, settings.slots)
    batch = tf.shape(tf.nest.flatten(initial_state)[0])[1]
    starts = tf.broadcast_to(tf.cast(start, tf.int32), [batch])

    # The search loop reserves the ids below FIRST_WORD, so the caller's ids are shifted past them.
    def shifted_step(ids: tf.Tensor, state: Any, sentences: tf.Tensor, time: tf.Tensor) -> Any:
        ids = tf.where(ids < FIRST_WORD, end, ids - FIRST_WORD)
        ids = tf.where(time == 0, tf.gather(starts, sentences), ids)
        logits, state = step(as_rows(ids), as_rows(state))
        state = tf.nest.pack_sequence_as(initial_state, tf.nest.flatten(state))
        logits = _with_reserved_ids(tf.cast(logits, tf.float32), end, padding)
        return *as_slots((tf.nn.log_softmax(logits), state), settings.slots), ()

    keys = random_bits.derive(settings.seed, tf.range(batch))
    request = Request(tf.fill([batch], max_length), keys)
    found = loop.search(arrays, shifted_step, initial_state, request, settings, max_length)
    fill_id = end if padding is None else padding
    return found._replace(ids=tf.where(found.ids == PAD, fill_id, found.ids - FIRST_WORD))


def _with_reserved_ids(logits: tf.Tensor, end: int, padding: int | None) -> tf.Tensor:
    """Prepend the search loop's reserved ids to the logits.

    The logit of `end` moves to the loop's own end id. The other reserved ids, `padding` and the
    original `end` are banned.
    """
    words = tf.range(tf.shape(logits)[-1])
    is_word = (words != end) & (words != (end if padding is None else padding))
    reserved = tf.where(tf.range(FIRST_WORD) == END, logits[:, end, None], BANNED)
    return tf.maximum(tf.concat([reserved, tf.where(is_word, logits, BANNED)], axis=-1), BANNED)
