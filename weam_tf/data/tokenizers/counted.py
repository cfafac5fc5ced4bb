"""Tokenizers whose vocabulary is counted from the text."""

import re
from collections.abc import Iterable
from typing import Any, Self

import tensorflow as tf
import tensorflow_text

from weam_tf.base.ids import JOINER, UNKNOWN_WORD
from weam_tf.data.tokenizers.tokenizer import Tokenizer, replace_each, unmark
from weam_tf.text.splitting import HANGUL_SYLLABLE, MARKS_APART, MARKS_TOGETHER, UNKNOWN_MARK


class WordTokenizer(Tokenizer):
    """Splits at white space, as the paper does. For text that is already tokenised.

    >>> tokenizer = WordTokenizer.from_texts(["a dog runs", "a cat"])
    >>> tokenizer.decode(tokenizer.encode(["a  fish runs"])).numpy()
    array([b'a <unk> runs'], dtype=object)
    """

    kind = "word"


class CharTokenizer(Tokenizer):
    """One token for each character, the space included.

    Args:
        words: The characters.
        jamo: Whether to decompose Hangul syllables into their letters, and recompose them in
            outputs. By default this is done unless `words` holds syllables.

    >>> CharTokenizer.from_texts(["한", "나"]).encode(["난"]).numpy()
    array([[4, 3, 6]], dtype=int32)
    """

    kind = "char"

    def __init__(self, words: Iterable[str], jamo: bool | None = None) -> None:
        super().__init__(words := list(words))
        self._jamo = not re.search(HANGUL_SYLLABLE, "".join(words)) if jamo is None else jamo

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        marked = tf.strings.regex_replace(cleaned, UNKNOWN_WORD, UNKNOWN_MARK)
        return unmark(tf.strings.unicode_split(self._taken_apart(marked), "UTF-8"))

    def _taken_apart(self, texts: tf.Tensor) -> tf.Tensor:
        if not self._jamo:
            return texts
        # Cleaning removed all control characters, so one is free to set the syllables apart.
        runs = tf.strings.split(
            tf.strings.regex_replace(texts, f"{HANGUL_SYLLABLE}+", "\x01\\0\x01"), "\x01"
        )
        hangul = tf.strings.regex_full_match(runs.flat_values, f"{HANGUL_SYLLABLE}+")
        letters = tensorflow_text.normalize_utf8(runs.flat_values, "NFD")
        runs = runs.with_flat_values(tf.where(hangul, letters, runs.flat_values))
        return tf.strings.reduce_join(runs, axis=-1)

    def ids_without_accents(self, tokens: tf.Tensor) -> tf.Tensor:
        """Return the id of each character after its accents are removed."""
        apart = tensorflow_text.normalize_utf8(tokens, "NFKD")
        return self.ids_of(tf.strings.regex_replace(apart, r"\pM", ""))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        texts = tf.strings.reduce_join(tokens, axis=-1)
        return tensorflow_text.normalize_utf8(texts, "NFC") if self._jamo else texts

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "jamo": self._jamo}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{"jamo": False, **config})  # the default of file format 1


class LetterTokenizer(CharTokenizer):
    """One token for each character, with each accent as a separate token.

    >>> LetterTokenizer.from_texts(["é", "a"]).encode(["á"]).row_lengths().numpy()
    array([2])
    """

    kind = "letter"

    def _taken_apart(self, texts: tf.Tensor) -> tf.Tensor:
        return tensorflow_text.normalize_utf8(texts, "NFD")

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return tensorflow_text.normalize_utf8(tf.strings.reduce_join(tokens, axis=-1), "NFC")


class TextTokenizer(Tokenizer):
    """Words and punctuation, for raw text. Joining the tokens gives the text back.

    A punctuation token has a joiner on each side where it touched its neighbour, so a word is the
    same token wherever it stands. Chinese and Japanese characters are separate tokens.

    >>> tokenizer = TextTokenizer.from_texts(["A dog (brown) runs."])
    >>> [token.decode() for token in tokenizer.split(["A (brown) dog."])[0].numpy()]
    ['A', '(￭', 'brown', '￭)', 'dog', '￭.']
    """

    kind = "text"

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        return unmark(tf.strings.split(replace_each(cleaned, *MARKS_APART)))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return replace_each(super().join(tokens), MARKS_TOGETHER)

    def spellings(self) -> list[str]:
        return [text.replace(JOINER, "") for text in super().spellings()]
