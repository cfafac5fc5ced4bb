"""What a tokenizer does to a text before it splits it, in plain Python."""

import functools
import unicodedata

import regex

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.text.lines import is_blank
from weam_tf.text.splitting import LIKE_A_SPACE

compiled = functools.cache(regex.compile)


def replace_each(text: str, *rules: tuple[str, str]) -> str:
    for pattern, replacement in rules:
        text = compiled(pattern).sub(replacement, text)
    return text


def words_of(text: str) -> list[str]:
    return list(filter(None, text.split(" ")))


def clean(text: str) -> str:
    """Composed accents, and single plain spaces between words. Nothing visible gives nothing."""
    text = compiled(LIKE_A_SPACE).sub(" ", unicodedata.normalize("NFC", text))
    return "" if is_blank(text) else " ".join(words_of(text))


def folded(text: str, case: str | None, turkic: bool) -> str:
    if case == "lower":
        text = text.replace("İ", "i").replace("I", "ı" if turkic else "I").lower()
    elif case == "upper":
        text = text.replace("i", "İ" if turkic else "i").upper()
        text = text.replace(UNKNOWN_WORD.upper(), UNKNOWN_WORD)
    return unicodedata.normalize("NFC", text)
