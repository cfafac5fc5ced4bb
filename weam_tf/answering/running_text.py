"""Splitting running text into the words that a word model or its lexicon answers."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.normalizer import APOSTROPHES, HYPHENS, SPOKEN_MARKS, Normalizer
from weam_tf.text.cleaning import clean, compiled, folded, replace_each

# A chunk is what stands between two spaces. The words of this many recent short ones are kept.
CACHED_CHUNKS = 2**16
MAX_CACHED_CHARACTERS = 50
# Anything but punctuation. Digits and symbols stay in their word, so `mp3` is not read as `mp`.
LETTER = rf"(?:[^\pP{regex.escape(HYPHENS)}]|[{regex.escape(SPOKEN_MARKS)}])"
APOSTROPHE = f"[{regex.escape(APOSTROPHES)}]"
HYPHEN = f"[{regex.escape(HYPHENS)}]"
# As in Unicode's word boundaries (UAX 29), `don't` and `3.14` are not split. Those boundaries are
# not used as they are, since they split Thai and Chinese words at every letter.
SIMPLE_WORD = rf"{LETTER}+(?:(?:{APOSTROPHE}|(?<=\d)\pP(?=\d)){LETTER}+)*"


class Word(NamedTuple):
    """A word's spelling in a lexicon, and its place in the text."""

    spelling: str
    start: int
    end: int


class WordSplitter:
    """Finds the words of running text, by what one model and its lexicon know.

    The input of a plain search is a word, so `Normalizer.words` keeps all the punctuation that the
    model knows. Here a full stop after a word is punctuation even if a training word had one.

    Args:
        normalizer: The model's rules for unknown characters.
        lexicon: The listed words, which are kept whole with any punctuation that they have.
    """

    def __init__(self, normalizer: Normalizer, lexicon: Lexicon | None) -> None:
        self.normalizer, self._lexicon = normalizer, lexicon
        # An apostrophe at a word's edge may be a letter, as in `'n` and `po'`.
        edge = f"{APOSTROPHE}?" if normalizer.knows(normalizer.equivalent("'")) else ""
        part = f"{edge}{SIMPLE_WORD}{edge}"
        known = "".join(regex.findall(r"\pP", "".join(sorted(normalizer.tokens))))
        self._part = compiled(part)
        self._compound = compiled(f"{part}(?:[{regex.escape(HYPHENS + known)}]{part})*")
        self._cached_split = functools.lru_cache(CACHED_CHUNKS)(lambda *x: [*self._split_chunk(*x)])

    def words(self, text: str, tags: str = "") -> Iterator[Word]:
        """Yield the words of a text, with their places in `clean(text)`.

        Args:
            text: One line, without its tags.
            tags: The line's tags with the tab before them, if the model reads tags.
        """
        offset = 0
        # Each quote is replaced by one space, so the words keep their places.
        for chunk in replace_each(clean(text), *self.normalizer.quotes).split(" "):
            split = self._cached_split if len(chunk) <= MAX_CACHED_CHARACTERS else self._split_chunk
            for spelling, start, end in split(chunk, tags):
                yield Word(spelling, offset + start, offset + end)
            offset += len(chunk) + 1

    def _split_chunk(self, chunk: str, tags: str) -> Iterable[Word]:
        compounds = list(self._compound.finditer(chunk))
        spans = [(0, len(chunk))]
        if compounds:
            # An entry may have a mark on either side, as `Mr.` and `[noise]` do.
            first, last = compounds[0].start(), compounds[-1].end()
            spans += itertools.product(
                (max(first - 1, 0), first), (min(last + 1, len(chunk)), last)
            )
        for start, end in dict.fromkeys(spans):
            if spelling := self._listed(chunk[start:end], tags):
                return [Word(spelling, start, end)]
        words = (word for compound in compounds for word in self._split_compound(compound, tags))
        is_marks = compiled(self.normalizer.only_marks).fullmatch
        return (word for word in words if not is_marks(word.spelling))

    def _split_compound(self, compound: regex.Match[str], tags: str) -> Iterable[Word]:
        """Return a compound whole, unless only its parts are listed or can be read."""
        whole = self._word(compound, tags)
        parts = list(self._part.finditer(compound.string, *compound.span()))
        if len(parts) == 1 or self._listed(compound[0], tags):
            return [whole]
        joiners = "".join(
            compound.string[x.end() : y.start()] for x, y in itertools.pairwise(parts)
        )
        knows_joiners = self.normalizer.knows(self.normalizer.standardized(joiners))
        if knows_joiners and not all(self._listed(part[0], tags) for part in parts):
            return [whole]
        return (self._word(part, tags) for part in parts)

    def _word(self, found: regex.Match[str], tags: str) -> Word:
        rules = self.normalizer
        plain = folded(rules.standardized(found[0]), rules.case, rules.turkic)
        return Word(self._listed(found[0], tags) or plain, *found.span())

    def _listed(self, text: str, tags: str) -> str | None:
        """Return the spelling under which the lexicon lists a text with its punctuation."""
        if not self._lexicon:
            return None
        rules, look_up = self.normalizer, self._lexicon.look_up
        spellings = [text, rules.standardized(text)]
        # The first word of a sentence has a capital, even where a model keeps case.
        if rules.case or text in (text.capitalize(), text.upper()):
            spellings += [folded(x, "lower", rules.turkic) for x in spellings]
        if not (found := next((x for x in spellings if self._lexicon.lists(x + tags)), None)):
            return None
        # A word is spelt in the model's case, unless the lexicon tells the two apart.
        usual = folded(found, rules.case, rules.turkic)
        return usual if usual == found or look_up(usual + tags) == look_up(found + tags) else found


def punctuation_between(text: str, words: list[Word]) -> list[str]:
    """Return the punctuation and spaces of a text before, between and after its `words`.

    The hyphen between the parts of a compound counts as a space.
    """
    text = clean(text)
    ends, starts = [0, *(x.end for x in words)], [*(x.start for x in words), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    gaps[1:-1] = [" " if compiled(HYPHEN).fullmatch(gap) else gap for gap in gaps[1:-1]]
    return gaps
