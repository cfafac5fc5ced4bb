"""The training sample and the default vocabulary size that the subword tokenizers share."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, UNKNOWN_WORD
from weam_tf.data.tokenizers.tokenizer import chunks, clean
from weam_tf.text.pairs import Texts

DEFAULT_SIZE = 8000  # ids in a subword vocabulary
# With a large alphabet, the default size grows to leave room for this many longer pieces.
MIN_LONGER_PIECES = 1000
MAX_TRAINING_SENTENCES = 200_000


class Sample(NamedTuple):
    """Cleaned `sentences`, evenly spaced through a corpus, together with the whole `corpus`."""

    sentences: list[str]
    corpus: Texts

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Sample at most `MAX_TRAINING_SENTENCES` of the texts."""
        texts = texts if isinstance(texts, Texts) else Texts(t for c in chunks(texts) for t in c)
        spaced = texts[:: max(1, math.ceil(len(texts) / MAX_TRAINING_SENTENCES))]
        cleaned = (text.decode().replace(UNKNOWN_WORD, " ") for text in clean(spaced).numpy())
        if not (sentences := [text for text in cleaned if text.strip()]):
            raise InputError("The vocabulary is empty: there is no text.")
        return cls(sentences, texts)


def default_size(letters: int) -> int:
    """Return the default vocabulary size for an alphabet of `letters` characters."""
    return max(DEFAULT_SIZE, FIRST_WORD + letters + MIN_LONGER_PIECES)
