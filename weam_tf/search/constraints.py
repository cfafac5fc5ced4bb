"""Words that may not come next."""

import tensorflow as tf

from weam_tf.base.ids import END, PAD, UNKNOWN
from weam_tf.search.records import BANNED
from weam_tf.settings.search import SearchOptions

# A pretrained model may well begin with a control token and a space.
MOST_BLANKS = 3


def constrain(
    log_probabilities: tf.Tensor,
    ids: tf.Tensor,
    time: tf.Tensor,
    prefixes: tf.Tensor | None,
    options: SearchOptions,
    never: tf.Tensor | None = None,
) -> tf.Tensor:
    """`log_probabilities`, `(slots, batch, words)`, with banned words made impossible."""
    words = tf.range(tf.shape(log_probabilities)[-1])
    banned = (words == PAD) | ((words == END) & (time < options.min_length))
    if options.unknown == "ban":
        banned |= words == UNKNOWN
    if never is not None:
        banned |= never
    allowed = log_probabilities + tf.where(banned, BANNED, 0.0)
    if options.block_ngrams:
        allowed = _ban(allowed, _repeating_words(ids, time, options.block_ngrams))
    if prefixes is not None:
        forced = tf.pad(prefixes, [[0, 0], [0, time + 1]])[:, time, None]
        only_forced = tf.where(words == forced, log_probabilities, BANNED)
        allowed = tf.where(forced == PAD, allowed, only_forced)
    return allowed


def after_prefix(
    allowed: tf.Tensor, time: tf.Tensor, prefixes: tf.Tensor, banned: tf.Tensor
) -> tf.Tensor:
    just_ended = tf.math.count_nonzero(prefixes, axis=1, keepdims=True, dtype=tf.int32) == time
    return tf.where(just_ended & banned, BANNED, allowed)


def after_blank_start(
    allowed: tf.Tensor, ids: tf.Tensor, time: tf.Tensor, blank: tf.Tensor
) -> tf.Tensor:
    """After nothing but tokens that do not show, such as a lone space, one that does must come."""

    def early() -> tf.Tensor:
        first = ids[..., :MOST_BLANKS]
        shown = ~tf.gather(blank, first) & (tf.range(tf.shape(first)[-1]) < time)
        nothing = (blank & (time == MOST_BLANKS)) | (tf.range(tf.size(blank)) == END)
        return tf.where(~tf.reduce_any(shown, -1, keepdims=True) & nothing, BANNED, allowed)

    return tf.cond((time > 0) & (time <= MOST_BLANKS), early, lambda: allowed)


def _repeating_words(ids: tf.Tensor, time: tf.Tensor, n: int) -> tf.Tensor:
    """Each earlier word that followed the last n - 1 words, and padding in the other places."""
    positions = tf.range(tf.shape(ids)[-1])
    repeats = (positions >= n - 1) & (positions < time)
    for back in range(1, n):
        recent = tf.gather(ids, tf.maximum(time - back, 0), axis=-1)
        earlier = tf.gather(ids, tf.maximum(positions - back, 0), axis=-1)
        repeats &= earlier == recent[..., None]
    return tf.where(repeats, ids, PAD)


def _ban(log_probabilities: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    slots, batch, size = tf.unstack(tf.shape(log_probabilities))
    starts = tf.reshape(tf.range(slots * batch) * size, (slots, batch, 1))
    places = tf.reshape(starts + words, (-1, 1))
    flat = tf.tensor_scatter_nd_update(
        tf.reshape(log_probabilities, [-1]), places, tf.fill(tf.shape(places)[:1], BANNED)
    )
    return tf.reshape(flat, (slots, batch, size))
