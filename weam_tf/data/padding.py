"""Pairs as two padded matrices of token ids, in their original order."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import MAX_LENGTH
from weam_tf.data.corpus import EncodedTexts, chunks_of, encode_sides
from weam_tf.data.tokenizers.tokenizer import Tokenizer
from weam_tf.text.pairs import Pairs


def padded_ids(
    pairs: Pairs, source: Tokenizer, target: Tokenizer, *, copy: bool = False
) -> dict[str, np.ndarray]:
    """Return `{"source": ids, "target": ids}` with a row for each pair, in order, for `predict`.

    All rows are padded to the longest, so `batches` is the faster way to train. The arguments mean
    what they do in `batches`.

    >>> from weam_tf.data import WordTokenizer
    >>> pairs = Pairs(["a b", "c"], ["x", "y z"])
    >>> padded_ids(pairs, *map(WordTokenizer.from_texts, (pairs.sources, pairs.targets)))["target"]
    array([[3, 1, 0],
           [4, 5, 1]], dtype=int32)
    """
    if not len(pairs):
        raise InputError("There are no pairs.")
    parts = chunks_of(pairs, source)
    sources, targets = zip(*(encode_sides(x, source, target, copy) for x in parts), strict=True)
    return {"source": _matrix(sources, end=False), "target": _matrix(targets, end=True)}


def _matrix(encoded: Sequence[tf.RaggedTensor], end: bool) -> np.ndarray:
    lengths = np.concatenate([ids.row_lengths() for ids in encoded])
    if lengths.max() > MAX_LENGTH:
        raise InputError(f"Pair {lengths.argmax() + 1} is over the limit of {MAX_LENGTH:,} tokens.")
    # An extra id keeps the array from being empty, which `take` refuses, if every text is empty.
    ids = np.concatenate([*(ids.flat_values for ids in encoded), [0]])
    shape = (len(lengths), max(int(lengths.max()) + end, 1))
    return EncodedTexts.of(ids, lengths).padded(np.arange(len(lengths)), shape, end)
