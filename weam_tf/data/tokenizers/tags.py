"""A source's tags as tokens, in TensorFlow operations."""

import tensorflow as tf

from weam_tf.text.tags import BYTE_WEIGHTS, CLOSING, MAX_TAG_CHARACTERS, OPENING, PARTS_APART


def is_tag(tokens: tf.Tensor) -> tf.Tensor:
    """Return whether each token is a tag's."""
    return tf.strings.substr(tokens, 0, len(OPENING)) == OPENING


def names_of(tokens: tf.RaggedTensor) -> tf.RaggedTensor:
    """Return the name in each tag's token, such as `PL` for `<tag PL>`."""
    return tf.strings.regex_replace(tokens, f"^{OPENING}(.*){CLOSING}$", r"\1")


def parted(sources: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Split each source at its first tab, and return the texts and the lists of tags."""
    tags = tf.strings.regex_replace(sources, r"^[^\t]*\t?", "")
    texts = tf.strings.regex_replace(sources, r"(?s)\t.*", "")
    return texts, tf.strings.substr(tags, 0, MAX_TAG_CHARACTERS, unit="UTF8_CHAR")


def tag_tokens(tags: tf.Tensor) -> tf.RaggedTensor:
    """Return each row's distinct tags as tokens. A tag in brackets is prefixed with its parent.

    >>> [token.decode() for token in tag_tokens(tf.constant(["N;PL;PSS(2,PL)"]))[0].numpy()]
    ['<tag N>', '<tag PL>', '<tag PSS>', '<tag PSS(2)>', '<tag PSS(PL)>']
    """
    for pattern, replacement in PARTS_APART:
        tags = tf.strings.regex_replace(tags, pattern, replacement)
    parts = tf.strings.split(tags)
    rows, names = parts.value_rowids(), tf.strings.regex_replace(parts.values, "[()]", "")
    owners, owned = _owners(parts)
    owners = tf.gather(names, owners)
    full = tf.where(owned & (owners != ""), owners + "(" + names + ")", names)

    rows, full = rows[names != ""], full[names != ""]
    distinct, numbers = tf.unique(tf.strings.as_string(rows) + " " + full)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(full)), numbers, tf.size(distinct))
    tokens = OPENING + tf.gather(full, first) + CLOSING
    return tf.RaggedTensor.from_value_rowids(
        tokens, tf.gather(rows, first), parts.nrows(), validate=False
    )


def in_order(tokens: tf.RaggedTensor, ids: tf.Tensor) -> tf.RaggedTensor:
    """Sort each row of tokens by `ids`, so that the order in which tags were typed is ignored.

    `ids` has one integer for each of `tokens.values`.
    """
    keys = tokens.value_rowids() * 2**32 + tf.cast(ids, tf.int64)
    return tokens.with_values(tf.gather(tokens.values, _sorting(keys)))


def names_in_fixed_order(tokens: tf.RaggedTensor) -> tf.Tensor:
    """Return each row's tag names, space-separated, in an order independent of the typed one."""
    codes = tf.io.decode_raw(tokens.values, tf.uint8, fixed_length=len(BYTE_WEIGHTS))
    weights = tf.reduce_sum(tf.cast(codes, tf.int64) * BYTE_WEIGHTS, axis=-1)
    return tf.strings.reduce_join(names_of(in_order(tokens, weights)), axis=-1, separator=" ")


def _owners(parts: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the index of each part's parent tag, and whether the part has a parent.

    The parent is the last part before it that opened a bracket to its depth.
    """
    opens = tf.cast(tf.strings.regex_full_match(parts.values, r".*\("), tf.int64)
    before = tf.cumsum(opens - tf.cast(parts.values == ")", tf.int64), exclusive=True)
    depth = before - tf.gather(before, tf.gather(parts.row_starts(), parts.value_rowids()))
    size = tf.size(opens, tf.int64)
    places = tf.range(size)
    openers = tf.concat([[-1], ((depth + 1) * size + places)[(opens > 0) & (depth >= 0)]], 0)
    openers = tf.gather(openers, _sorting(openers))
    found = tf.searchsorted(openers, tf.maximum(depth, 0) * size + places) - 1
    return tf.gather(openers, found) % tf.maximum(size, 1), depth > 0


def _sorting(keys: tf.Tensor) -> tf.Tensor:
    """Return the indices that sort `keys`. `tf.argsort` cannot take an empty list of integers."""
    return tf.math.top_k(-keys, tf.size(keys)).indices
