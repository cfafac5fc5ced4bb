"""Tokenizers by name, and as JSON."""

from typing import Any

from weam_tf.data.subword_tokenizers import SentencePieceTokenizer, WordPieceTokenizer
from weam_tf.data.tokenizer import Tokenizer
from weam_tf.data.word_tokenizers import CharTokenizer, TextTokenizer, WordTokenizer
from weam_tf.errors import InputError

_CLASSES = (WordTokenizer, TextTokenizer, CharTokenizer, SentencePieceTokenizer, WordPieceTokenizer)
KINDS: dict[str, Any] = {cls.kind: cls for cls in _CLASSES}


def to_json(tokenizer: Tokenizer) -> dict[str, Any]:
    if type(tokenizer) not in _CLASSES:
        raise InputError(f"Only built-in tokenizers can be saved, not {type(tokenizer).__name__}.")
    return {"kind": tokenizer.kind, "config": tokenizer.get_config()}


def from_json(description: dict[str, Any]) -> Tokenizer:
    return KINDS[description["kind"]].from_config(description["config"])
