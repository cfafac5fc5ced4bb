"""Choosing each slot's next hypothesis: its parent slot, its word and its log-probability."""

from weam_tf.base.ids import PAD
from weam_tf.decoding.records import BANNED, Array, Arrays, Beams
from weam_tf.settings.search import SearchOptions

# The parent slots, the words and the total log-probabilities, each `(slots, batch)`.
Choice = tuple[Array, Array, Array]


def best_continuations(
    xp: Arrays, log_probabilities: Array, beams: Beams, closed: Array, options: SearchOptions
) -> Choice:
    """Take one step of beam search.

    Closed hypotheses keep a slot each, and the likeliest continuations fill the other slots.

    Args:
        log_probabilities: The next word's, `(slots, batch, words)`.
        closed: Which hypotheses have finished or reached their length limit, `(slots, batch)`.
    """
    gains, words = xp.best_words(log_probabilities, options.beam_size)
    width = xp.shape(gains)[-1]
    stay = xp.where(xp.range(width) == 0, 0.0, BANNED)
    totals = beams.log_probabilities[..., None] + xp.where(closed[..., None], stay, gains)
    words = xp.where(closed[..., None], PAD, words)
    if options.prune is not None:
        best = xp.reduce_max(xp.where(closed[..., None], BANNED, totals), (0, 2), keepdims=True)
        totals = xp.where(closed[..., None] | (totals >= best - options.prune), totals, BANNED)
    ranks = xp.where(closed[..., None] & (stay == 0), 1.0, totals)

    def by_sentence(x: Array) -> Array:
        return xp.reshape(xp.transpose(x, [1, 0, 2]), (-1, options.beam_size * width))

    _, chosen = xp.top_k(by_sentence(ranks), options.beam_size)
    words, totals = (xp.gather(by_sentence(x), chosen, batch_dims=1) for x in (words, totals))
    return xp.transpose(chosen // width), xp.transpose(words), xp.transpose(totals)


def sampled_continuations(
    xp: Arrays,
    log_probabilities: Array,
    beams: Beams,
    closed: Array,
    keys: Array,
    options: SearchOptions,
) -> Choice:
    """Draw each open hypothesis's next word, by the Gumbel-max trick.

    `keys` holds a random key for each sentence. The rest is as in `best_continuations`.
    """
    slots = xp.broadcast_to(xp.range(options.slots)[:, None], xp.shape(closed))
    draws = xp.uniform(xp.derive(keys, slots), [xp.shape(log_probabilities)[-1]])
    noisy = _truncated(xp, log_probabilities, options) - xp.log(-xp.log(draws))
    words = xp.argmax(noisy, axis=-1, output_type=xp.int32)
    gains = xp.gather(log_probabilities, words, batch_dims=2)
    return (
        slots,
        xp.where(closed, PAD, words),
        beams.log_probabilities + xp.where(closed, 0.0, gains),
    )


def _truncated(xp: Arrays, log_probabilities: Array, options: SearchOptions) -> Array:
    """Apply the temperature, and then the margin, top-k and top-p in turn."""
    best = xp.reduce_max(log_probabilities, axis=-1, keepdims=True)
    logits = (log_probabilities - best) / options.temperature
    logits = xp.where(log_probabilities > BANNED / 2, logits, BANNED)
    if options.margin is not None:
        logits = xp.where((logits > -options.margin) | (logits == 0), logits, BANNED)
    if options.top_k is None and options.top_p is None:
        return logits
    size = xp.shape(logits)[-1]
    ordered, _ = xp.top_k(logits, xp.minimum(options.top_k or size, size))
    if options.top_p is not None:
        mass_before = xp.cumsum(xp.softmax(ordered), axis=-1, exclusive=True)
        ordered = xp.where(mass_before < options.top_p, ordered, 0)
    return xp.where(logits >= xp.reduce_min(ordered, axis=-1, keepdims=True), logits, BANNED)
