"""Subword tokenizers, through keras-nlp, which is slow to import and so imported on first use."""

import base64
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import tensorflow as tf

from weam_tf.data.pairs import Texts
from weam_tf.data.tokenizer import (
    UNKNOWN_MARK,
    UNKNOWN_WORD,
    Tokenizer,
    alphabet_of,
    chunks,
    clean,
    replace_each,
    unmark,
)
from weam_tf.errors import InputError
from weam_tf.files import PathLike
from weam_tf.ids import FIRST_WORD, JOINER
from weam_tf.lines import read_lines

DEFAULT_SIZE = 8000
MAX_TRAINING_SENTENCES = 200_000


class SentencePieceTokenizer(Tokenizer):
    """SentencePiece subwords, for raw text in any script.

    Args:
        model: The bytes of a SentencePiece `.model` file.
    """

    kind = "sentencepiece"

    def __init__(self, model: bytes) -> None:
        import keras_nlp

        pieces = keras_nlp.tokenizers.SentencePieceTokenizer(model, dtype="string")
        super().__init__(pieces.get_vocabulary())
        self._model = model
        self._pieces = pieces
        names = [f"<0x{byte:02X}>" for byte in range(256)]
        self._bytes = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(names, [bytes([b]) for b in range(256)]), ""
        )

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], min_count: int = 1, vocabulary_size: int | None = None
    ) -> Self:
        """Train a unigram model of at most `vocabulary_size` ids. `min_count` has no effect."""
        import sentencepiece

        model = io.BytesIO()
        try:
            # Not keras-nlp's trainer: its fixed options turn rare letters and digits into the
            # unknown word, rewrite Chinese punctuation, and refuse a small corpus.
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(_sample(texts)),
                model_writer=model,
                vocab_size=(vocabulary_size or DEFAULT_SIZE) - FIRST_WORD + 1,
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                bos_id=-1,
                eos_id=-1,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
            raise InputError(f"SentencePiece cannot learn this vocabulary. {reason}") from error
        return cls(model.getvalue())

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Use a SentencePiece `.model` file."""
        try:
            return cls(Path(path).read_bytes())
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            raise InputError(f"{path} cannot be read as a SentencePiece model.") from error

    def split(self, texts: Sequence[str] | tf.Tensor) -> tf.RaggedTensor:
        marked = tf.strings.regex_replace(clean(texts), UNKNOWN_WORD, UNKNOWN_MARK)
        return unmark(_in_graph(self._pieces.tokenize, marked))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        # A model with byte fallback spells a rare character as pieces such as `<0xE2>`.
        raw = self._bytes.lookup(tokens.flat_values)
        tokens = tokens.with_flat_values(tf.where(raw == "", tokens.flat_values, raw))
        text = tf.strings.unicode_transcode(tf.strings.reduce_join(tokens, -1), "UTF-8", "UTF-8")
        return clean(tf.strings.regex_replace(text, "\u2581", " "))

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        return [character for character in alphabet_of(texts) if character != UNKNOWN_MARK]

    def _with_tokens(self, tokens: list[str]) -> Self:
        from sentencepiece import sentencepiece_model_pb2 as proto

        model = proto.ModelProto.FromString(self._model)  # type: ignore[attr-defined]
        least = min(piece.score for piece in model.pieces)
        for token in tokens:
            model.pieces.add(piece=token, score=least)
        return type(self)(model.SerializeToString())

    def resources(self) -> list[Any]:
        return [*super().resources(), self._bytes, self._pieces]

    def get_config(self) -> dict[str, Any]:
        return {"model": base64.b64encode(self._model).decode()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(base64.b64decode(config["model"]))


class WordPieceTokenizer(Tokenizer):
    """WordPiece subwords of the words between spaces, so that punctuation stays attached.

    Args:
        words: The pieces.
        continuation: The prefix of a piece that continues a word.
    """

    kind = "wordpiece"

    def __init__(self, words: Iterable[str], continuation: str = JOINER) -> None:
        import keras_nlp

        super().__init__(words)
        self._continuation = continuation
        self._pieces = keras_nlp.tokenizers.WordPieceTokenizer(
            self.vocabulary[FIRST_WORD - 1 :],
            split=False,
            suffix_indicator=continuation,
            oov_token=UNKNOWN_WORD,
            dtype="string",
        )

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], min_count: int = 1, vocabulary_size: int | None = None
    ) -> Self:
        """Learn at most `vocabulary_size` ids. `min_count` has no effect."""
        import keras_nlp

        sentences = tf.data.Dataset.from_tensor_slices(tf.constant(_sample(texts), tf.string))
        pieces = keras_nlp.tokenizers.compute_word_piece_vocabulary(
            sentences.batch(10_000).map(lambda batch: _words(batch).flat_values),
            (vocabulary_size or DEFAULT_SIZE) - FIRST_WORD + 1,
            split=False,
            suffix_indicator=JOINER,
            reserved_tokens=[UNKNOWN_WORD],
        )
        return cls(pieces)

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Use a BERT-style `vocab.txt`: one piece a line, with `##` before continuations."""
        return cls(filter(None, map(str.strip, read_lines(path))), continuation="##")

    def split(self, texts: Sequence[str] | tf.Tensor) -> tf.RaggedTensor:
        return _in_graph(self._pieces.tokenize, _words(clean(texts)))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return replace_each(super().join(tokens), (rf"(^| )\Q{self._continuation}\E", ""))

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        return [mark + x for x in alphabet_of(texts) for mark in ("", self._continuation)]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "continuation": self._continuation}


def _words(cleaned: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.split(tf.strings.regex_replace(cleaned, JOINER, "\u25a0"))


def _in_graph(tokenize: Any, inputs: Any) -> tf.RaggedTensor:
    """Called eagerly, keras-nlp would tokenize in Python and return lists."""
    if not tf.executing_eagerly():
        return tokenize(inputs)
    return tf.function(tokenize, autograph=False).get_concrete_function(inputs)(inputs)


def _sample(texts: Iterable[str]) -> list[str]:
    """Cleaned sentences, evenly spaced through a corpus that is too large to learn from whole."""
    texts = texts if isinstance(texts, Texts) else Texts(t for c in chunks(texts) for t in c)
    spaced = texts[:: max(1, math.ceil(len(texts) / MAX_TRAINING_SENTENCES))]
    cleaned = (text.decode().replace(UNKNOWN_WORD, " ") for text in clean(spaced).numpy())
    if sample := [text for text in cleaned if text.strip()]:
        return sample
    raise InputError("The vocabulary is empty: there is no text.")
