"""What each kind of token would do to the unseen texts of one side."""

import functools
import io
import re
import statistics
import unicodedata
from collections.abc import Iterable

import numpy as np

from weam_tf.runs.choosing.sample import Fit

SPELLED = ("char", "letter")
# Units are judged on a text's beginning, so that long texts take no longer.
OPENING = 600
# Larger units may lose this share of the texts more than characters do, and a few texts besides.
NEXT_TO_NOTHING, A_FEW_TEXTS = 0.02, 4
TRIAL_PIECES, TRIAL_CHARACTERS = 1000, 300_000
# Texts longer than this share of the others are strays.
USUAL = 0.995


def opening(text: str) -> str:
    return text if len(text) <= OPENING else text[:OPENING].rsplit(" ", 1)[0]


def letters(text: str) -> str:
    return unicodedata.normalize("NFD", text)


class TextStatistics:
    def __init__(self, texts: Iterable[str]) -> None:
        self._whole = list(dict.fromkeys(texts))
        self.texts = list(map(opening, self._whole))
        self.characters = statistics.fmean(map(len, self.texts))
        self.words = statistics.fmean(len(text.split()) for text in self.texts)
        self.by_word = Fit.of(self.texts, str.split)
        self.by_letter = Fit.of(self.texts, letters)
        self.by_character = Fit.of(self.texts, str)

    def spelled(self, copied: bool) -> str:
        """Accents are taken apart where that halves what must be learned, or saves texts.

        A character that is `copied` needs no saving.
        """
        apart, whole = self.by_letter, self.by_character
        saves = not copied and whole.lost - apart.lost > NEXT_TO_NOTHING
        return "letter" if saves or apart.kinds < whole.kinds / 2 else "char"

    @property
    def is_closed(self) -> bool:
        """Whether its words are symbols such as phones: as safe as characters, and as learnable."""
        if self.words < 1.5:
            return False
        if all(len(word) == 1 for text in self.texts for word in text.split()):
            return True
        words, characters = self.by_word, self.by_character
        allowed = NEXT_TO_NOTHING + min(A_FEW_TEXTS / len(self.texts), 2 * NEXT_TO_NOTHING)
        safe = words.unseen <= 0.05 and words.lost <= characters.lost + allowed
        return safe and words.scarce <= characters.scarce + 0.1

    @functools.cached_property
    def pieces_a_character(self) -> float:
        """In every other text, by a small subword vocabulary that is learned from the rest."""
        import sentencepiece

        texts = self.texts[: max(int(TRIAL_CHARACTERS / max(self.characters, 1)), 2)]
        seen, unseen, model = [x for x in texts[::2] if x], texts[1::2], io.BytesIO()
        if len(seen) < 2:
            return 1.0
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*seen, "a"]),  # it needs one letter that it does not reserve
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
        """About how many tokens of a kind the longest text takes that is no stray."""
        token = re.compile({"word": r"\S+", "text": r"\w+|\S"}.get(kind, "."))
        lengths = [len(token.findall(letters(text))) for text in self._whole]
        scale = 1.0 if kind in ("word", "text", *SPELLED) else self.pieces_a_character
        return scale * float(np.quantile(lengths, USUAL, method="lower"))
