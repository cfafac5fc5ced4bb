"""What a tokenizer does to a text before it splits it, in plain Python."""

import functools
import unicodedata

import regex

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.text.lines import is_blank
from weam_tf.text.splitting import LIKE_A_SPACE

compiled = functools.cache(regex.compile)


def replace_each(text: str, *rules: tuple[str, str]) -> str:
    """Apply each `(pattern, replacement)` rule to the text in turn."""
    for pattern, replacement in rules:
        text = compiled(pattern).sub(replacement, text)
    return text


def words_of(text: str) -> list[str]:
    """Split the text at plain spaces, and drop the empty strings."""
    return list(filter(None, text.split(" ")))


def clean(text: str) -> str:
    """Return the text in NFC with single plain spaces, or `""` if nothing in it is visible."""
    text = unicodedata.normalize("NFC", text)
    if not text.isprintable():  # the pattern matches nothing printable, and takes far longer
        text = compiled(LIKE_A_SPACE).sub(" ", text)
    return "" if is_blank(text) else " ".join(text.split())


def folded(text: str, case: str | None, turkic: bool) -> str:
    """Return the text in NFC, folded to one case. `<unk>` is never put in upper case.

    Args:
        text: The text to fold.
        case: `"lower"`, `"upper"`, or None to keep the text's case.
        turkic: Whether the dotted and the dotless i are different letters, as in Turkish.
    """
    if case == "lower":
        text = text.replace("İ", "i").replace("I", "ı" if turkic else "I").lower()
    elif case == "upper":
        text = text.replace("i", "İ" if turkic else "i").upper()
        text = text.replace(UNKNOWN_WORD.upper(), UNKNOWN_WORD)
    return unicodedata.normalize("NFC", text)
