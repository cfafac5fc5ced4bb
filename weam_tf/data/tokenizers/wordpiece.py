"""WordPiece. keras-nlp learns the pieces; it is slow to import and so imported on first use."""

import logging
import re
from collections.abc import Iterable
from typing import Any, Self

import tensorflow as tf
import tensorflow_text

from weam_tf.base.errors import InputError, check_choice
from weam_tf.base.files import PathLike
from weam_tf.base.ids import FIRST_WORD, JOINER, UNKNOWN_WORD
from weam_tf.data.tokenizers.subwords import Sample, default_size
from weam_tf.data.tokenizers.tokenizer import (
    Tokenizer,
    alphabet_of,
    chunks,
    clean,
    replace_each,
    unmark,
)
from weam_tf.text.lines import MAX_LINE_CHARACTERS, read_lines
from weam_tf.text.splitting import BERT_APART, BERT_CLEANING, BERT_TOGETHER, IN_WORD, UNKNOWN_MARK

# keras-nlp's learner drops a word of more than 50 characters, such as a Chinese sentence.
_LONG_WORD = re.compile(r"\S{51,}")

log = logging.getLogger(__name__)


class WordPieceTokenizer(Tokenizer):
    """WordPiece subwords of the words between spaces, so that punctuation stays attached.

    Args:
        words: The pieces.
        continuation: The prefix of a piece that continues a word.
        bert: `cased` splits off punctuation and Chinese characters, as BERT does.
            `uncased` also folds case and accents.
        max_word_bytes: A longer word is unknown.
    """

    kind = "wordpiece"

    def __init__(
        self,
        words: Iterable[str],
        continuation: str = JOINER,
        bert: str | None = None,
        max_word_bytes: int = 4 * MAX_LINE_CHARACTERS,
    ) -> None:
        super().__init__(words)
        if bert is not None:
            check_choice("bert", bert, ("cased", "uncased"))
        self._continuation, self._bert, self._max_word_bytes = continuation, bert, max_word_bytes
        self._continuing = rf"\Q{continuation}\E{IN_WORD}.*"
        self._pieces = tensorflow_text.FastWordpieceTokenizer(
            self.vocabulary[FIRST_WORD - 1 :],
            suffix_indicator=continuation,
            max_bytes_per_word=max_word_bytes,
            token_out_type=tf.string,
            unknown_token=UNKNOWN_WORD,
            no_pretokenization=True,
        )

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], min_count: int = 1, vocabulary_size: int | None = None
    ) -> Self:
        """Learn at most `vocabulary_size` ids, or more if it takes more to spell `texts`.

        `min_count` has no effect.
        """
        import keras_nlp

        sample = Sample.of(texts)
        letters = _letters_of(sample.corpus)
        size = vocabulary_size or default_size(len(letters))
        sentences = [_LONG_WORD.sub(_split_long_word, sentence) for sentence in sample.sentences]
        batches = tf.data.Dataset.from_tensor_slices(tf.constant(sentences)).batch(10_000)
        learned = keras_nlp.tokenizers.compute_word_piece_vocabulary(
            batches.map(lambda batch: _words(batch).flat_values),
            size - FIRST_WORD + 1,
            split=False,
            suffix_indicator=JOINER,
            reserved_tokens=[UNKNOWN_WORD],
        )
        return cls(_with_all_letters(letters, learned, size))

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Use a BERT `vocab.txt`: one piece a line, with `##` before continuations.

        It is taken to be uncased if no piece has a capital.
        """
        pieces = list(map(str.strip, read_lines(path)))
        for number, piece in enumerate(pieces, start=1):
            if re.search("[ \t]", piece):
                raise InputError(
                    f"{path}, line {number}, is {piece[:40]!r}, but a WordPiece vocabulary has one "
                    f"piece a line. For SentencePiece, give its .model file."
                )
        ordinary = (piece for piece in pieces if not re.fullmatch(r"\[.+\]|<.+>", piece))
        cased = any(piece != piece.lower() for piece in ordinary)
        return cls(filter(None, pieces), "##", "cased" if cased else "uncased")

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        words = unmark(_words(self._prepared(cleaned)))
        pieces = self._pieces.tokenize(words.flat_values)
        # An unknown word keeps its spelling, for copying and for prefixes.
        whole = tf.gather(words.flat_values, pieces.value_rowids())
        spelt = tf.where(pieces.flat_values == UNKNOWN_WORD, whole, pieces.flat_values)
        return tf.RaggedTensor.from_row_splits(
            spelt, tf.gather(pieces.row_splits, words.row_splits), validate=False
        )

    def _prepared(self, cleaned: tf.Tensor) -> tf.Tensor:
        if not self._bert:
            return cleaned
        texts = replace_each(cleaned, *BERT_CLEANING)
        if self._bert == "uncased":
            apart = tensorflow_text.normalize_utf8(tf.strings.lower(texts, "utf-8"), "NFD")
            texts = tf.strings.regex_replace(apart, r"\p{Mn}", "")
        return replace_each(texts, BERT_APART)

    def spellings(self) -> list[str]:
        return [text.removeprefix(f" {self._continuation}") for text in super().spellings()]

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        texts = replace_each(super().join(tokens), (rf"(^| )\Q{self._continuation}\E", ""))
        if not self._bert:
            return texts
        return tensorflow_text.normalize_utf8(replace_each(texts, *BERT_TOGETHER), "NFC")

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        prepared = self._prepared(clean(alphabet_of(texts))).numpy()
        alphabet = set(b"".join(prepared).decode()) - {" ", UNKNOWN_MARK}
        return [mark + x for x in sorted(alphabet) for mark in ("", self._continuation)]

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "continuation": self._continuation,
            "bert": self._bert,
            "max_word_bytes": self._max_word_bytes,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{"max_word_bytes": 100, **config})  # as in format 1


def _words(cleaned: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.split(tf.strings.regex_replace(cleaned, JOINER, "\u25a0"))


def _split_long_word(word: re.Match[str]) -> str:
    return re.sub("(.{8})", r"\1 ", word[0])


def _letters_of(texts: Iterable[str]) -> list[str]:
    """Return the one-character pieces that are needed to spell the texts."""
    first: set[str] = set()
    later: set[str] = set()
    for chunk in chunks(text.replace(UNKNOWN_WORD, " ") for text in texts):
        words = [word.decode() for word in tf.unique(_words(clean(chunk)).flat_values).y.numpy()]
        first.update(word[0] for word in words)
        later.update(*(word[1:] for word in words))
    return sorted(first | {JOINER + character for character in later})


def _with_all_letters(letters: list[str], learned: list[str], size: int) -> list[str]:
    """Return the learned pieces together with all of `letters`.

    The learner keeps only 1,000 characters. The other characters replace its rarest pieces.
    """
    pieces = [piece for piece in dict.fromkeys([*learned, *letters]) if piece != UNKNOWN_WORD]
    needed = set(letters)
    if (room := size - FIRST_WORD - len(needed)) < 0:
        log.warning(f"WordPiece needs {size - room:,} ids to spell the text, and not {size:,}.")
    if len(pieces) < len(learned):
        return pieces
    dropped = set([piece for piece in pieces if piece not in needed][max(room, 0) :])
    return [piece for piece in pieces if piece not in dropped]
