"""Constraints on the next word: length, banned words, repeated n-grams and forced prefixes."""

from weam_tf.base.ids import END, PAD, UNKNOWN
from weam_tf.decoding.records import BANNED, Array, Arrays
from weam_tf.settings.search import SearchOptions

# The most blank tokens that may begin an output. A pretrained model may well begin with a control
# token and a space.
MAX_LEADING_BLANKS = 3


def constrain(
    xp: Arrays,
    log_probabilities: Array,
    ids: Array,
    time: Array,
    prefixes: Array | None,
    options: SearchOptions,
    forbidden: Array | None = None,
) -> Array:
    """Return `log_probabilities`, `(slots, batch, words)`, with banned words made impossible.

    A NumPy array may be overwritten, because a copy of a large vocabulary's scores is slow.

    Args:
        ids: The hypotheses so far, `(slots, batch, longest limit)`.
        time: The position of the word that is being chosen.
        prefixes: The padded ids that each output must start with, `(batch, time)`.
        forbidden: A boolean mask, `(words,)`, of the ids that no output may hold.
    """
    words = xp.range(xp.shape(log_probabilities)[-1])
    banned = (words == PAD) | ((words == END) & (time < options.min_length))
    if options.unknown == "ban":
        banned |= words == UNKNOWN
    if forbidden is not None:
        banned |= forbidden
    if prefixes is not None:
        forced = xp.pad(prefixes, [[0, 0], [0, time + 1]])[:, time, None]
        only_forced = xp.where(words == forced, log_probabilities, BANNED)
    allowed = xp.ban(log_probabilities, banned, BANNED)
    if options.block_ngrams:
        allowed = _ban_each(xp, allowed, _repeating_words(xp, ids, time, options.block_ngrams))
    return allowed if prefixes is None else xp.where(forced == PAD, allowed, only_forced)


def after_prefix(xp: Arrays, allowed: Array, time: Array, prefixes: Array, banned: Array) -> Array:
    """Rule out the `banned` words, `(batch, words)`, at the first position after each prefix."""
    just_ended = xp.count(prefixes != PAD)[:, None] == time
    return xp.where(just_ended & banned, BANNED, allowed)


def after_blank_start(xp: Arrays, allowed: Array, ids: Array, time: Array, blank: Array) -> Array:
    """Make each output show something, by constraining those that hold only blank tokens so far.

    A blank token, such as a lone space, shows nothing. Such a hypothesis may not end, and once it
    has the most blank tokens allowed, its next token must be visible.
    """

    def early() -> Array:
        first = ids[..., :MAX_LEADING_BLANKS]
        shown = ~xp.gather(blank, first) & (xp.range(xp.shape(first)[-1]) < time)
        nothing = (blank & (time == MAX_LEADING_BLANKS)) | (xp.range(xp.size(blank)) == END)
        return xp.ban_in_rows(allowed, ~xp.reduce_any(shown, -1), nothing, BANNED)

    return xp.cond((time > 0) & (time <= MAX_LEADING_BLANKS), early, lambda: allowed)


def _repeating_words(xp: Arrays, ids: Array, time: Array, n: int) -> Array:
    """Return each earlier word that followed the last n - 1 words, and padding elsewhere."""
    positions = xp.range(xp.shape(ids)[-1])
    repeats = (positions >= n - 1) & (positions < time)
    for back in range(1, n):
        recent = xp.gather(ids, xp.maximum(time - back, 0), axis=-1)
        earlier = xp.gather(ids, xp.maximum(positions - back, 0), axis=-1)
        repeats = repeats & (earlier == recent[..., None])
    return xp.where(repeats, ids, PAD)


def _ban_each(xp: Arrays, log_probabilities: Array, words: Array) -> Array:
    slots, batch, size = (xp.shape(log_probabilities)[axis] for axis in range(3))
    starts = xp.reshape(xp.range(slots * batch) * size, (slots, batch, 1))
    flat = xp.put(xp.reshape(log_probabilities, [-1]), xp.reshape(starts + words, [-1]), BANNED)
    return xp.reshape(flat, (slots, batch, size))
