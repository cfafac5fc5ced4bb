"""SentencePiece with its own ids, as T5 has it."""

import base64
from collections.abc import Iterable
from typing import Any, Self

import tensorflow as tf
import tensorflow_text
from sentencepiece import sentencepiece_model_pb2

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.data.tokenizers.sentencepiece import characters_for, with_pieces
from weam_tf.data.tokenizers.tokenizer import unmark
from weam_tf.text.splitting import CONTINUING_PIECE, UNKNOWN_MARK

Proto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]


class Unigram:
    """The SentencePiece scheme of a `PretrainedTokenizer`.

    Args:
        model: The contents of a SentencePiece `.model` file, in base 64.
    """

    continuing = CONTINUING_PIECE

    def __init__(self, model: str) -> None:
        self._model = base64.b64decode(model)
        self.tokens = [piece.piece for piece in Proto.FromString(self._model).pieces]
        self.resource = tensorflow_text.SentencepieceTokenizer(self._model, out_type=tf.string)

    @classmethod
    def of_bytes(cls, model: bytes) -> Self:
        """Build from the raw bytes of a `.model` file."""
        return cls(base64.b64encode(model).decode())

    def spellings(self) -> list[bytes]:
        """Return the bytes of text that each token stands for."""

        def spelling(piece: Any) -> bytes:
            if piece.type == piece.BYTE:  # such as <0xE2>
                return bytes.fromhex(piece.piece[3:5])
            return piece.piece.replace("\u2581", " ").encode() * (piece.type != piece.CONTROL)

        return list(map(spelling, Proto.FromString(self._model).pieces))

    def split(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        """Return the tokens of each cleaned text, with shape `(batch, None)`."""
        marked = tf.strings.regex_replace(cleaned, UNKNOWN_WORD, UNKNOWN_MARK)
        return unmark(self.resource.tokenize(marked))

    def characters_of(self, texts: Iterable[str]) -> list[str]:
        """Return the characters of `texts` that need a token of their own."""
        return characters_for(self._model, (text.replace(UNKNOWN_WORD, " ") for text in texts))

    def with_tokens(self, tokens: list[str]) -> Self:
        """Return a copy with `tokens` appended to the vocabulary."""
        return self.of_bytes(with_pieces(self._model, tokens))

    def get_config(self) -> dict[str, Any]:
        return {"model": base64.b64encode(self._model).decode()}
