"""Folding text to one case, in TensorFlow operations."""

import tensorflow as tf
import tensorflow_text

from weam_tf.base.ids import UNKNOWN_WORD

# The letter by which a vocabulary shows that it is Turkic, and so has two kinds of i.
TURKIC = {"lower": "ı", "upper": "İ"}


def folded(texts: tf.Tensor, case: str, turkic: bool) -> tf.Tensor:
    """Return the texts in NFC, folded to `case`, which is `"lower"` or `"upper"`.

    With `turkic`, the dotted and the dotless i are different letters. `<unk>` keeps its case.
    """
    if case == "lower":
        texts = tf.strings.regex_replace(texts, "İ", "i")
        texts = tf.strings.regex_replace(texts, "I", "ı") if turkic else texts
        texts = tf.strings.lower(texts, "utf-8")
    else:
        texts = tf.strings.regex_replace(texts, "i", "İ") if turkic else texts
        texts = tf.strings.upper(texts, "utf-8")
        texts = tf.strings.regex_replace(texts, UNKNOWN_WORD.upper(), UNKNOWN_WORD)
    return tensorflow_text.normalize_utf8(texts, "NFC")
