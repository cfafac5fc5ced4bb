"""Rewriting a word model's input in the characters that the model was trained on.

A model that cannot copy would pronounce its unknown token as if it were a letter, so it is never
given one. `inference.graphs.normalizer` applies this file's tables and patterns in a SavedModel.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from weam_tf.base.ids import FIRST_WORD
from weam_tf.text.cleaning import clean, compiled, folded, replace_each, words_of
from weam_tf.text.splitting import HANGUL_SYLLABLE, IN_STRAIGHT_QUOTES
from weam_tf.text.tags import OPENING

# Characters that people type for one another. The first that a model knows stands for the rest.
APOSTROPHES = "'\u2019\u02bc\u2018\u02bb\u00b4`\u2032\u02b9\u201b\uff07\ua78c\u055a\u05f3"
HYPHENS = "-\u2010\u2011\u2013\u2012\u2212\u058a\u05be\ufe63\uff0d"
# These open a quotation, which an apostrophe closes.
OPENING_QUOTES = "\u2018\u201a\u201b`"
WITHOUT_QUOTES = r"\1 \2 \3"
# Unicode counts these as punctuation, but they stand for words, as in `AT&T` and `C#`.
SPOKEN_MARKS = "#%&@\u00a7\u00b6\u2030\u2031\u066a"
INVISIBLE = r"[\p{Cf}\p{Default_Ignorable_Code_Point}]"
# The compatibility characters that only change a shape. Others, such as ™ and ², add a meaning.
OTHER_SHAPE = r"[\pL\pP\p{Nd}\p{Decomposition_Type=Wide}]"
# Canonical combining classes of accents, and of the optional vowel points of Hebrew and Arabic.
# The marks of other classes, such as Indic and Thai vowel signs, are letters of the word.
ACCENT_CLASSES = frozenset([*range(10, 37), *range(200, 255)])


class Reading(NamedTuple):
    """A text as the model is given it."""

    text: str | None  # None if some of it cannot be read
    unknown: list[str]  # the tokens that were replaced by a guess, or that cannot be read


class Normalizer:
    """The rules for one model's unknown characters.

    Args:
        source: The source's tokenizer, in TensorFlow or in plain Python.

    Attributes:
        by_symbol: Whether the source's tokens are symbols between spaces, such as phones.
        knows_spaces: Whether training had spaces. If not, each word is answered by itself.
        strips_quotes: Whether `'word'` is a word in quotes, though the model knows apostrophes.
        quotes: Replacements that remove single quotes around words.
        breaks: A pattern for punctuation that adds no sound, and separates words.
        edges: A pattern for the unknown punctuation at either end of a text.
        only_marks: A pattern for a text with nothing but apostrophes and hyphens.
    """

    def __init__(self, source: Any) -> None:
        self.case, self.turkic, self.tagged = source.case, source.turkic, source.tagged
        self.by_symbol = source.kind == "word"
        self.tokens = frozenset(
            token for token in source.vocabulary[FIRST_WORD:] if not token.startswith(OPENING)
        )
        self._characters = frozenset("".join(self.tokens) + " " * self.by_symbol)
        self.knows_spaces = " " in self._characters
        self._splits_accents = source.kind == "letter"
        self._splits_hangul = not self.by_symbol and not re.search(
            HANGUL_SYLLABLE, "".join(self._characters)
        )
        self._variants = {
            variant: next(filter(self._knows_characters, family), family[0])
            for family in (APOSTROPHES, HYPHENS)
            for variant in family
        }
        self._apostrophe = self._variants[APOSTROPHES[0]]

        # These patterns mean the same to TensorFlow and to the `regex` package.
        known = _escaped("".join(sorted(self._characters)))
        self.breaks = rf"[^\PP{known}{_escaped(SPOKEN_MARKS + APOSTROPHES)}]+"
        edge = rf"(?: |[^\PP{known}{_escaped(SPOKEN_MARKS)}])+"
        self.edges = f"^{edge}|{edge}$"
        self.only_marks = f"[ {_escaped(APOSTROPHES + HYPHENS)}]*"
        self.quotes = _quote_rules("".join(x for x in OPENING_QUOTES if x not in self._characters))
        self.strips_quotes = source.strips_quotes and "'" in self._characters
        self.quotes += [(IN_STRAIGHT_QUOTES, WITHOUT_QUOTES)] * self.strips_quotes

    def is_plain(self, cleaned: str) -> bool:
        """Return whether a cleaned text goes to the model as it is."""
        is_quoted = self.strips_quotes and compiled(IN_STRAIGHT_QUOTES).search(cleaned)
        return not is_quoted and self.knows(cleaned)

    def knows(self, text: str) -> bool:
        """Return whether the model knows every token of a cleaned text."""
        if self.by_symbol:
            return self.tokens.issuperset(self._pieces(text))
        return self._knows_characters(text)

    def equivalent(self, character: str) -> str:
        """Return the plain form of an unknown character, which is empty for an invisible one."""
        if self._knows_characters(character):
            return character
        if character in self._variants:
            return self._variants[character]
        if compiled(INVISIBLE).match(character):
            return ""
        plain = unicodedata.normalize("NFKC", character)
        if plain == character or not compiled(OTHER_SHAPE).match(character):
            return character
        return "".join(map(self.equivalent, plain))

    def nearest(self, token: str) -> str | None:
        """Return what a token is read as: itself, or its other case, or its letter without accents.

        The result is empty for an unknown accent or apostrophe, and None if nothing can stand in.
        """
        if self.knows(token):
            return token
        if token == self._apostrophe:
            return ""
        if self.by_symbol:
            return None
        apart = unicodedata.normalize("NFD", token)
        with_known_accents = "".join(x for x in apart if not _is_accent(x) or self.knows(x))
        bare = "".join(x for x in apart if not _is_accent(x))
        forms = (token, with_known_accents, bare)
        return next(filter(self.knows, (y for x in forms for y in (x, x.swapcase()))), None)

    def standardized(self, text: str) -> str:
        """Return a cleaned text with each character replaced by its `equivalent`."""
        text = unicodedata.normalize("NFC", text)
        return clean(text.translate({ord(x): self.equivalent(x) for x in set(text)}))

    def stripped(self, text: str) -> str:
        """Return a standardised text without the quotes and unknown punctuation around it."""
        return replace_each(self._unquoted(text), (self.edges, ""))

    def words(self, text: str, is_listed: Callable[[str], bool] | None = None) -> Iterator[str]:
        """Yield the words of a text, without unknown punctuation.

        Args:
            is_listed: Says whether a lexicon has what stands between two spaces, such as
                `black-bird` or `Mr.`. That is then kept whole.
        """
        for chunk in words_of(self._unquoted(text)):
            if is_listed and is_listed(chunk):
                yield chunk
                continue
            for word in words_of(replace_each(chunk, (self.breaks, " "))):
                if self.knows_spaces or not compiled(self.only_marks).fullmatch(word):
                    yield word

    def read(self, text: str) -> Reading:
        """Rewrite a text without tags as one input of the model."""
        if self.is_plain(cleaned := clean(text)):
            return Reading(text, [])
        joined = (" " if self.knows_spaces else "").join(self.words(text))
        if compiled(self.only_marks).fullmatch(joined):
            return Reading(None, [x for x in self._pieces(cleaned) if not self.knows(x)])
        pieces = self._pieces(joined)
        nearest = {piece: self.nearest(piece) for piece in set(pieces)}
        unknown = [piece for piece in pieces if nearest[piece] != piece]
        rewritten = (" " if self.by_symbol else "").join(nearest[x] or "" for x in pieces)
        if None in nearest.values() or compiled(self.only_marks).fullmatch(rewritten):
            return Reading(None, unknown)
        return Reading(clean(rewritten), unknown)

    def _unquoted(self, text: str) -> str:
        return self.standardized(replace_each(text, *self.quotes))

    def _pieces(self, text: str) -> list[str]:
        text = folded(text, self.case, self.turkic)
        return words_of(text) if self.by_symbol else list(text)

    def _knows_characters(self, text: str) -> bool:
        text = folded(text, self.case, self.turkic)
        if self._splits_accents:
            text = unicodedata.normalize("NFD", text)
        elif self._splits_hangul and not text.isascii():
            text = re.sub(HANGUL_SYLLABLE, lambda x: unicodedata.normalize("NFD", x[0]), text)
        return self._characters.issuperset(text)


def _is_accent(character: str) -> bool:
    return unicodedata.combining(character) in ACCENT_CLASSES


def _escaped(characters: str) -> str:
    """Return the characters as they stand inside a pattern's square brackets."""
    return "".join(f"\\{x}" if x in string.punctuation else x for x in characters)


def _quote_rules(opening: str) -> list[tuple[str, str]]:
    """Return the replacements that remove quotations begun by one of the `opening` quotes.

    Quotes are told from apostrophes by standing in a pair, outside the letters of a word.
    """
    if not opening:
        return []
    quoted = rf"(^|[^\pL\pM])[{opening}]([^{opening}]*)['{opening}" + "\u2019]" + r"($|[^\pL\pM])"
    # Two quotations may share the space between them, and matches cannot overlap.
    return [(quoted, WITHOUT_QUOTES)] * 2
