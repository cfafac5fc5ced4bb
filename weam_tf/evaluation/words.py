"""Telling words from sentences, which decides the default metrics and the error rate's tokens."""

import statistics
from collections.abc import Iterable

import regex

from weam_tf.evaluation.overlap import UNSPACED
from weam_tf.text.lines import is_blank

# Limits on the mean text of a list of words.
SINGLE_WORD = 1.5  # parts between spaces, for single words
FEW_WORDS = 3  # parts between spaces, for words or names
MAX_CHARACTERS = 40
MAX_SYMBOLS = 30  # letters or phones between spaces
MIN_SYMBOL_SHARE = 0.9  # of the tokens, which must look like letters or phones
# A phone or a letter: an ARPAbet name, or up to two letters with any diacritics, tones and signs.
_SIGNS = r"[\P{L}\p{Lm}]{0,4}"
_SYMBOL = regex.compile(rf"[A-Z]{{3}}\d?|{_SIGNS}(?:(?![{UNSPACED}])\pL{_SIGNS}){{0,2}}")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W{0,3}$")


class Texts:
    """The sources, or the references, of a test set."""

    def __init__(self, texts: Iterable[str | None]) -> None:
        self._texts = [text for text in texts if text and not is_blank(text)] or [""]
        self.words = statistics.fmean(len(text.split()) for text in self._texts)

    def are_short(self, words: float = FEW_WORDS) -> bool:
        """Whether they are words or names. A sentence in a script without spaces is neither."""
        characters = statistics.fmean(map(len, self._texts))
        return self.words <= words and characters <= MAX_CHARACTERS and not self._are_sentences()

    def are_single_words(self) -> bool:
        """Whether they are words with no spaces between their letters or phones."""
        return self.are_short(SINGLE_WORD) and not self.are_symbols()

    def are_symbols(self) -> bool:
        """Whether they are words with spaces between their letters or phones."""
        if not 1 < self.words <= MAX_SYMBOLS or self._are_sentences():
            return False
        tokens = (token for text in self._texts for token in text.split())
        return statistics.fmean(bool(_SYMBOL.fullmatch(x)) for x in tokens) >= MIN_SYMBOL_SHARE

    def _are_sentences(self) -> bool:
        return statistics.fmean(bool(_SENTENCE_END.search(text)) for text in self._texts) > 0.5
