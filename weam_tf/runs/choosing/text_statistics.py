"""Statistics of one side of a corpus, which show how each kind of token would suit its texts."""

import functools
import io
import re
import statistics
import unicodedata
from collections.abc import Iterable

import numpy as np

from weam_tf.runs.choosing.sample import UnitCoverage

# The tokenizers that spell a text out character by character.
SPELLED = ("char", "letter")
# Units are measured on the beginning of each text only, so that long texts take no longer.
OPENING_CHARACTERS = 600
# A text is lost if it holds an unseen unit. Larger units may lose more texts than characters do:
# this share of the texts, and this number of texts besides.
LOST_SHARE_TOLERANCE = 0.02
LOST_TEXTS_TOLERANCE = 4
# Texts of spaced symbols have at least this many on average, of which at most this share is new.
MIN_SYMBOLS_PER_TEXT = 1.5
MAX_UNSEEN_SYMBOLS = 0.25
# A trial subword vocabulary shows how much subwords would shorten the texts.
TRIAL_PIECES = 1000  # its size, beyond the alphabet
TRIAL_CHARACTERS = 300_000  # the amount of text that it is learned from and tested on
# Texts that are longer than this quantile count as outliers.
USUAL_LENGTH_QUANTILE = 0.995


def opening(text: str) -> str:
    """Return a text's first `OPENING_CHARACTERS` at most, cut at a space where there is one."""
    return text if len(text) <= OPENING_CHARACTERS else text[:OPENING_CHARACTERS].rsplit(" ", 1)[0]


def letters(text: str) -> str:
    """Return the text with its accents split from their letters, in Unicode's form NFD."""
    return unicodedata.normalize("NFD", text)


class TextStatistics:
    """Lengths and vocabulary coverage of the sources, or of the targets, of a sample.

    Attributes:
        texts: The opening of each distinct text.
        characters: The mean number of characters in an opening.
        words: The mean number of words in an opening.
        by_word: The coverage by words.
        by_letter: The coverage by letters, with accents as separate units.
        by_character: The coverage by whole characters.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._whole = list(dict.fromkeys(texts))
        self.texts = list(map(opening, self._whole))
        self.characters = statistics.fmean(map(len, self.texts))
        self.words = statistics.fmean(len(text.split()) for text in self.texts)
        self.by_word = UnitCoverage.of(self.texts, str.split)
        self.by_letter = UnitCoverage.of(self.texts, letters)
        self.by_character = UnitCoverage.of(self.texts, str)

    def spelled(self, copied: bool) -> str:
        """Return the tokenizer to spell the texts out with: "letter" or "char".

        "letter" splits accents off. It is chosen if that halves the alphabet, or leaves clearly
        fewer texts with an unseen unit.

        Args:
            copied: Whether the model can copy characters, in which case unseen ones do no harm.
        """
        apart, whole = self.by_letter, self.by_character
        saves = not copied and whole.lost - apart.lost > LOST_SHARE_TOLERANCE
        return "letter" if saves or apart.kinds < whole.kinds / 2 else "char"

    @property
    def has_symbols(self) -> bool:
        """Whether the words recur as phones do, even if the texts are too few to hold them all."""
        return self.words >= MIN_SYMBOLS_PER_TEXT and self.by_word.unseen <= MAX_UNSEEN_SYMBOLS

    @property
    def is_closed(self) -> bool:
        """Whether the words are a closed set of symbols, such as phones.

        Such words are about as seldom unseen as characters are, and as easy to learn.
        """
        if self.words < MIN_SYMBOLS_PER_TEXT:
            return False
        if all(len(word) == 1 for text in self.texts for word in text.split()):
            return True
        words, characters = self.by_word, self.by_character
        allowed = LOST_SHARE_TOLERANCE + min(
            LOST_TEXTS_TOLERANCE / len(self.texts), 2 * LOST_SHARE_TOLERANCE
        )
        safe = words.unseen <= 0.05 and words.lost <= characters.lost + allowed
        return safe and words.scarce <= characters.scarce + 0.1

    @functools.cached_property
    def pieces_a_character(self) -> float:
        """The number of subword pieces per character in unseen text.

        A small vocabulary is learned from every second text, and tested on the others.
        """
        import sentencepiece

        texts = self.texts[: max(int(TRIAL_CHARACTERS / max(self.characters, 1)), 2)]
        seen, unseen, model = [x for x in texts[::2] if x], texts[1::2], io.BytesIO()
        if len(seen) < 2:
            return 1.0
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*seen, "a"]),  # the trainer needs one unreserved letter
            model_writer=model,
            model_type="bpe",
            vocab_size=self.by_character.kinds + TRIAL_PIECES,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            num_threads=1,
            minloglevel=2,
        )
        pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        return sum(len(pieces.encode(text)) for text in unseen) / max(sum(map(len, unseen)), 1)

    def longest_usual(self, kind: str) -> float:
        """Estimate the length, in tokens of one kind, of the longest text that is no outlier."""
        token = re.compile({"word": r"\S+", "text": r"\w+|\S"}.get(kind, "."))
        lengths = [len(token.findall(letters(text))) for text in self._whole]
        scale = 1.0 if kind in ("word", "text", *SPELLED) else self.pieces_a_character
        return scale * float(np.quantile(lengths, USUAL_LENGTH_QUANTILE, method="lower"))
