"""Keeps prefixes, copied words and n-best lists right when tokens are smaller than words."""

import tensorflow as tf

from weam_tf.base.ids import FIRST_WORD, PAD, SPELLING_KINDS
from weam_tf.data import Tokenizer
from weam_tf.data.tokenizers.tags import is_tag
from weam_tf.decoding.records import BANNED, Hypotheses
from weam_tf.text.splitting import IN_WORD


def banned_after_prefixes(target: Tokenizer, prefixes: tf.Tensor, spare: int) -> tf.Tensor | None:
    """Return a mask, `(batch, words)`, of the ids that would extend each prefix's last word.

    The result is None if the tokenizer has no tokens that continue a word.

    Args:
        prefixes: Padded tokens, `(batch, time)`.
        spare: The number of a copying model's ids after its vocabulary's.
    """
    continuing = target.continues_word(target.tokens_of(tf.range(target.vocabulary_size)))
    if continuing is None:
        return None
    texts = target.join(tf.ragged.boolean_mask(prefixes, prefixes != ""))
    ends_in_word = tf.strings.regex_full_match(texts, f".*{IN_WORD}")
    return ends_in_word[:, None] & tf.pad(continuing[FIRST_WORD:], [[FIRST_WORD, spare]])


def to_copy(source: Tokenizer, target: Tokenizer, tokens: tf.Tensor) -> tf.Tensor:
    """Return the text that replaces an unknown word that attends to each padded source token."""
    spells = target.kind in SPELLING_KINDS
    continuing = source.continues_word(tokens)
    if source.kind == target.kind and (spells or continuing is None):
        return tokens
    flat = tf.reshape(tokens, [-1])
    starts = tf.ones_like(flat, tf.bool)
    if continuing is not None and not spells:
        in_word = tf.strings.regex_full_match(tokens, f".*{IN_WORD}|\u2581")
        continuing &= tf.pad(in_word & ~is_tag(tokens), [[0, 0], [1, 0]])[:, :-1]
        starts = tf.reshape(~continuing, [-1])
    word_of = tf.cumsum(tf.cast(starts, tf.int64)) - 1
    words = source.join(tf.RaggedTensor.from_value_rowids(flat, word_of, validate=False))
    return tf.reshape(tf.gather(words, word_of), tf.shape(tokens))


def copyable(words: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
    """Return which source positions hold text to copy, shaped to mask attention weights."""
    shows = ~tf.strings.regex_full_match(words, "[ \u2581]*")
    return (shows & ~is_tag(tokens))[:, None, None]


def distinct(
    found: Hypotheses, text: tf.Tensor, tokens: tf.Tensor, most: int
) -> tuple[Hypotheses, tf.Tensor, tf.Tensor]:
    """Return the best `most` hypotheses, dropping any whose text repeats a better one's."""
    places = tf.range(tf.shape(text)[1])
    same = (text[:, :, None] == text[:, None]) & (places[:, None] > places)
    kept = found.found & ~tf.reduce_any(same, axis=-1)
    order = tf.math.top_k(tf.cast(kept, tf.int32), most).indices  # ties keep their order
    found = found._replace(
        ids=tf.where(kept[..., None], found.ids, PAD),
        lengths=tf.where(kept, found.lengths, 0),
        log_probabilities=tf.where(kept, found.log_probabilities, BANNED),
        scores=tf.where(kept, found.scores, BANNED),
        finished=kept & found.finished,
        found=kept,
    )
    return tf.nest.map_structure(
        lambda x: tf.gather(x, order, batch_dims=1), (found, tf.where(kept, text, ""), tokens)
    )
