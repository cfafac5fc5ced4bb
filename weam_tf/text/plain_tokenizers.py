"""The word and character tokenizers in plain Python.

A property test checks that they agree with the TensorFlow ones in `data.tokenizers`.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from weam_tf.base.ids import FIRST_WORD, UNKNOWN, UNKNOWN_WORD
from weam_tf.text import tags
from weam_tf.text.cleaning import clean, compiled, folded, replace_each, words_of
from weam_tf.text.splitting import (
    CHARACTERS_PER_TOKEN,
    HANGUL_SYLLABLE,
    MARKS_APART,
    MARKS_TOGETHER,
    UNKNOWN_MARK,
)


class Words:
    """Splits text at spaces. This is the base class of the other plain-Python tokenizers.

    Args:
        description: The settings and vocabulary, as `tokenizer_kinds.for_runtime` returns them.
    """

    # For subword tokenizers: a pattern that matches the tokens that continue the previous word.
    continuing: str | None = None

    def __init__(self, description: Mapping[str, Any]) -> None:
        self.kind, self.config = description["kind"], description["config"]
        self.case, self.turkic = description["case"], description["turkic"]
        self.tagged, self.prompt = description["tagged"], description["prompt"]
        # Release 0.3.0 recorded neither of these.
        self.strips_quotes = description.get("strips_quotes", False)
        self.tag_sets = tuple(description.get("tag_sets", ()))
        self.vocabulary: list[str] = description["vocabulary"]
        self.vocabulary_size = len(self.vocabulary)
        # The control tokens are left out: typed in a text, they are ordinary words.
        self.ids = {token: id for id, token in enumerate(self.vocabulary) if id >= FIRST_WORD}

    def read(self, text: str, limit: int) -> tuple[list[str], bool]:
        """Return at most `limit` tokens of the text, and whether the text was truncated."""
        text, tab, listed = text.partition("\t") if self.tagged else (text, "", "")
        short = text[: limit * CHARACTERS_PER_TOKEN]
        tokens = self.split(short + tab + listed)
        return tokens[:limit], len(tokens) > limit or short != text

    def split(self, text: str) -> list[str]:
        """Clean and case-fold a text, and return its tokens, known or not. Tags come first."""
        cleaned = clean(tags.text_of(text) if self.tagged else text)
        cleaned = folded(cleaned, self.case, self.turkic) if self.case else cleaned
        return self.split_tagged(cleaned, text) if self.tagged else self.split_prompted(cleaned)

    def split_tagged(self, cleaned: str, source: str) -> list[str]:
        """Return the tokens of the tags in `source`, followed by those of its `cleaned` text."""
        return sorted(tags.tag_tokens(source), key=self.id_of) + self.split_prompted(cleaned)

    def split_prompted(self, cleaned: str) -> list[str]:
        """Return the tokens of a cleaned text, after the prompt. An empty text gets no prompt."""
        prompted = clean(f"{self.prompt} {cleaned}") if self.prompt and cleaned else cleaned
        return self.split_clean(prompted)

    def split_clean(self, cleaned: str) -> list[str]:
        """Return the tokens of a cleaned text. Subclasses override this."""
        return words_of(cleaned)

    def join(self, tokens: Sequence[str]) -> str:
        """Return the text that the tokens spell."""
        return " ".join(tokens)

    def id_of(self, token: str) -> int:
        """Return the token's id, or `UNKNOWN` if the vocabulary lacks it."""
        return self.ids.get(token, UNKNOWN)

    def guess(self, token: str) -> int:
        """Return the id to use for a source token that the vocabulary lacks."""
        return UNKNOWN

    def continues_word(self, token: str) -> bool:
        """Return whether the token is a subword that continues the previous word."""
        return bool(self.continuing and compiled(self.continuing).fullmatch(token))


class Characters(Words):
    """The plain-Python equivalent of `CharTokenizer`."""

    def split_clean(self, cleaned: str) -> list[str]:
        text = self.taken_apart(cleaned.replace(UNKNOWN_WORD, UNKNOWN_MARK))
        return unmarked(list(text)) if UNKNOWN_MARK in text else list(text)

    def taken_apart(self, text: str) -> str:
        """Decompose Hangul syllables into jamo, if the tokenizer is set to do so."""
        if not self.config["jamo"]:
            return text
        return compiled(HANGUL_SYLLABLE).sub(lambda x: unicodedata.normalize("NFD", x[0]), text)

    def join(self, tokens: Sequence[str]) -> str:
        text = "".join(tokens)
        return unicodedata.normalize("NFC", text) if self.config["jamo"] else text

    def guess(self, token: str) -> int:
        """Return the id of the character without its accents."""
        return self.id_of(replace_each(unicodedata.normalize("NFKD", token), (r"\pM", "")))


class Letters(Characters):
    """The plain-Python equivalent of `LetterTokenizer`."""

    def taken_apart(self, text: str) -> str:
        """Decompose accented letters as well as Hangul syllables."""
        return unicodedata.normalize("NFD", text)

    def join(self, tokens: Sequence[str]) -> str:
        return unicodedata.normalize("NFC", "".join(tokens))


class WordsAndMarks(Words):
    """The plain-Python equivalent of `TextTokenizer`."""

    def split_clean(self, cleaned: str) -> list[str]:
        return unmarked(words_of(replace_each(cleaned, *MARKS_APART)))

    def join(self, tokens: Sequence[str]) -> str:
        return replace_each(" ".join(tokens), MARKS_TOGETHER)


def unmarked(tokens: list[str]) -> list[str]:
    """Put `<unk>` back in place of the mark that stood for it during splitting."""
    return [token.replace(UNKNOWN_MARK, UNKNOWN_WORD) for token in tokens]
