"""Tokenizers whose vocabulary is counted from the text."""

import tensorflow as tf
import tensorflow_text

from weam_tf.data.tokenizer import UNKNOWN_MARK, UNKNOWN_WORD, Tokenizer, replace_each, unmark
from weam_tf.ids import JOINER


class WordTokenizer(Tokenizer):
    """Splits at white space, as the paper does. For text that is already tokenised.

    >>> tokenizer = WordTokenizer.from_texts(["a dog runs", "a cat"])
    >>> tokenizer.decode(tokenizer.encode(["a  fish runs"])).numpy()
    array([b'a <unk> runs'], dtype=object)
    """

    kind = "word"


class CharTokenizer(Tokenizer):
    """One token for each character, the space included."""

    kind = "char"

    @classmethod
    def _split(cls, cleaned: tf.Tensor) -> tf.RaggedTensor:
        marked = tf.strings.regex_replace(cleaned, UNKNOWN_WORD, UNKNOWN_MARK)
        return unmark(tf.strings.unicode_split(marked, "UTF-8"))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return tf.strings.reduce_join(tokens, axis=-1)


class LetterTokenizer(CharTokenizer):
    """Characters, with accents and the letters of a Hangul syllable as tokens of their own.

    >>> LetterTokenizer.from_texts(["한", "나"]).encode(["난"]).row_lengths().numpy()
    array([3])
    """

    kind = "letter"

    @classmethod
    def _split(cls, cleaned: tf.Tensor) -> tf.RaggedTensor:
        return super()._split(tensorflow_text.normalize_utf8(cleaned, "NFD"))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return tensorflow_text.normalize_utf8(super().join(tokens), "NFC")


class TextTokenizer(Tokenizer):
    """Words and punctuation, for raw text. Joining the tokens gives the text back.

    A mark remembers on which sides it touches its neighbours, so a word is one token wherever it
    stands. Chinese and Japanese characters are tokens of their own.

    >>> tokenizer = TextTokenizer.from_texts(["A dog (brown) runs."])
    >>> [token.decode() for token in tokenizer.split(["A (brown) dog."])[0].numpy()]
    ['A', '(￭', 'brown', '￭)', 'dog', '￭.']
    """

    kind = "text"

    @classmethod
    def _split(cls, cleaned: tf.Tensor) -> tf.RaggedTensor:
        alone = rf"[^\pL\pM\pN {UNKNOWN_MARK}]|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]"
        marked = replace_each(
            cleaned,
            (UNKNOWN_WORD, UNKNOWN_MARK),
            (JOINER, "\u25a0"),
            # Cleaning removed all control characters, so these two are free to bracket a mark.
            (rf"(?:{alone})\pM*", "\x01\\0\x02"),
            ("\x02\x01", "\x01"),
            ("^\x01|\x02$", ""),
            ("\x02? \x01?", " "),
            ("\x01", f" {JOINER}"),
            ("\x02", f"{JOINER} "),
        )
        return unmark(tf.strings.split(marked))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return tf.strings.regex_replace(super().join(tokens), f" ?{JOINER}[ {JOINER}]*", "")
