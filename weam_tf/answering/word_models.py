"""Telling a model of words, such as a pronunciation model, from a model of sentences.

The answer rests on what every release has saved: the tokenizers and the training pairs' lengths.
"""

from typing import Any

from weam_tf.decoding.length_prior import LengthPrior

CHARACTER_KINDS = ("char", "letter")
MAX_MEAN_TOKENS = 30
# A side that is split at spaces holds phones or syllables, and not words, if its vocabulary is no
# larger than this.
MAX_SYMBOLS = 2000
# Two sides with more characters than this are sentences in a script such as Chinese.
MAX_ALPHABET = 300


def is_word_model(source: Any, target: Any, lengths: LengthPrior | None) -> bool:
    """Return whether a model reads or writes short texts letter by letter.

    Args:
        source: The source's tokenizer, in TensorFlow or in plain Python.
        target: The target's tokenizer.
        lengths: The lengths of the training pairs, if the model has counted them.
    """
    others = [side for side in (source, target) if side.kind not in CHARACTER_KINDS]
    if not others:
        has_alphabet = min(source.vocabulary_size, target.vocabulary_size) <= MAX_ALPHABET
    else:
        has_alphabet = len(others) == 1 and _holds_symbols(others[0])
    if not has_alphabet:
        return False
    if lengths is None:
        return source.kind in CHARACTER_KINDS and " " not in source.vocabulary
    return max(lengths.means) <= MAX_MEAN_TOKENS


def _holds_symbols(tokenizer: Any) -> bool:
    return tokenizer.kind == "word" and tokenizer.vocabulary_size <= MAX_SYMBOLS
