"""The tokenizers of `data.tokenizers` in plain Python. A property test holds the two equal."""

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
    """Splits at spaces. The other kinds build on it."""

    # With subwords: a pattern for the tokens that carry on the word before them.
    continuing: str | None = None

    def __init__(self, description: Mapping[str, Any]) -> None:
        self.kind, self.config = description["kind"], description["config"]
        self.case, self.turkic = description["case"], description["turkic"]
        self.tagged, self.prompt = description["tagged"], description["prompt"]
        self.strips_quotes = description.get("strips_quotes", False)  # 0.3.0 did not record it
        self.vocabulary: list[str] = description["vocabulary"]
        self.vocabulary_size = len(self.vocabulary)
        # The control tokens are left out: typed in a text, they are ordinary words.
        self.ids = {token: id for id, token in enumerate(self.vocabulary) if id >= FIRST_WORD}

    def read(self, text: str, limit: int) -> tuple[list[str], bool]:
        """At most `limit` tokens, and whether the text was cut."""
        text, tab, listed = text.partition("\t") if self.tagged else (text, "", "")
        short = text[: limit * CHARACTERS_PER_TOKEN]
        tokens = self.split(short + tab + listed)
        return tokens[:limit], len(tokens) > limit or short != text

    def split(self, text: str) -> list[str]:
        cleaned = clean(tags.text_of(text) if self.tagged else text)
        cleaned = folded(cleaned, self.case, self.turkic) if self.case else cleaned
        return self.split_tagged(cleaned, text) if self.tagged else self.split_prompted(cleaned)

    def split_tagged(self, cleaned: str, source: str) -> list[str]:
        return sorted(tags.tag_tokens(source), key=self.id_of) + self.split_prompted(cleaned)

    def split_prompted(self, cleaned: str) -> list[str]:
        prompted = clean(f"{self.prompt} {cleaned}") if self.prompt and cleaned else cleaned
        return self.split_clean(prompted)

    def split_clean(self, cleaned: str) -> list[str]:
        return words_of(cleaned)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)

    def id_of(self, token: str) -> int:
        return self.ids.get(token, UNKNOWN)

    def guess(self, token: str) -> int:
        """The id that an unknown token of a source is read as."""
        return UNKNOWN

    def continues_word(self, token: str) -> bool:
        return bool(self.continuing and compiled(self.continuing).fullmatch(token))


class Characters(Words):
    def split_clean(self, cleaned: str) -> list[str]:
        text = self.taken_apart(cleaned.replace(UNKNOWN_WORD, UNKNOWN_MARK))
        return unmarked(list(text)) if UNKNOWN_MARK in text else list(text)

    def taken_apart(self, text: str) -> str:
        if not self.config["jamo"]:
            return text
        return compiled(HANGUL_SYLLABLE).sub(lambda x: unicodedata.normalize("NFD", x[0]), text)

    def join(self, tokens: Sequence[str]) -> str:
        text = "".join(tokens)
        return unicodedata.normalize("NFC", text) if self.config["jamo"] else text

    def guess(self, token: str) -> int:
        return self.id_of(replace_each(unicodedata.normalize("NFKD", token), (r"\pM", "")))


class Letters(Characters):
    def taken_apart(self, text: str) -> str:
        return unicodedata.normalize("NFD", text)

    def join(self, tokens: Sequence[str]) -> str:
        return unicodedata.normalize("NFC", "".join(tokens))


class WordsAndMarks(Words):
    def split_clean(self, cleaned: str) -> list[str]:
        return unmarked(words_of(replace_each(cleaned, *MARKS_APART)))

    def join(self, tokens: Sequence[str]) -> str:
        return replace_each(" ".join(tokens), MARKS_TOGETHER)


def unmarked(tokens: list[str]) -> list[str]:
    return [token.replace(UNKNOWN_MARK, UNKNOWN_WORD) for token in tokens]
