"""Tokenizers by name, and as JSON."""

from typing import Any

import keras

from weam_tf.data.sentencepiece_tokenizer import SentencePieceTokenizer
from weam_tf.data.tokenizer import Tokenizer
from weam_tf.data.word_tokenizers import (
    CharTokenizer,
    LetterTokenizer,
    TextTokenizer,
    WordTokenizer,
)
from weam_tf.data.wordpiece_tokenizer import WordPieceTokenizer
from weam_tf.errors import InputError

_CLASSES = (
    WordTokenizer,
    TextTokenizer,
    CharTokenizer,
    LetterTokenizer,
    SentencePieceTokenizer,
    WordPieceTokenizer,
)
KINDS: dict[str, Any] = {cls.kind: cls for cls in _CLASSES}


def to_json(tokenizer: Tokenizer) -> dict[str, Any]:
    cls = type(tokenizer)
    kind = tokenizer.kind if cls in _CLASSES else keras.saving.get_registered_name(cls)
    if _class_of(kind) is not cls:
        raise InputError(
            f"To save {cls.__name__}, register it with keras.saving.register_keras_serializable."
        )
    return {"kind": kind, "config": tokenizer.get_config()}


def from_json(description: dict[str, Any]) -> Tokenizer:
    cls = _class_of(description["kind"])
    if not (isinstance(cls, type) and issubclass(cls, Tokenizer)):
        raise InputError(
            f"The tokenizer {description['kind']} is unknown. Import the module that registers it "
            f"before loading."
        )
    return cls.from_config(description["config"])


def _class_of(kind: str) -> Any:
    return KINDS.get(kind) or keras.saving.get_registered_object(kind)
