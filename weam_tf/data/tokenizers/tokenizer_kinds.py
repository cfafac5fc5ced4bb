"""Looking tokenizers up by name, and converting them to and from JSON."""

from typing import Any

import keras

from weam_tf.base.errors import HOW_TO_IMPORT, InputError
from weam_tf.data.tokenizers.counted import (
    CharTokenizer,
    LetterTokenizer,
    TextTokenizer,
    WordTokenizer,
)
from weam_tf.data.tokenizers.pretrained import PretrainedTokenizer
from weam_tf.data.tokenizers.sentencepiece import SentencePieceTokenizer
from weam_tf.data.tokenizers.tokenizer import Tokenizer
from weam_tf.data.tokenizers.wordpiece import WordPieceTokenizer

_CLASSES = (
    WordTokenizer,
    TextTokenizer,
    CharTokenizer,
    LetterTokenizer,
    SentencePieceTokenizer,
    WordPieceTokenizer,
)
KINDS: dict[str, Any] = {cls.kind: cls for cls in _CLASSES}
# The tokenizers in `KINDS` are learned from texts. A pretrained one comes with its checkpoint.
_BUILT_IN = {**KINDS, PretrainedTokenizer.kind: PretrainedTokenizer}


def to_json(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return a tokenizer's description as JSON data. A custom class must be registered."""
    cls = type(tokenizer)
    kind = tokenizer.kind if cls in _BUILT_IN.values() else keras.saving.get_registered_name(cls)
    if _class_of(kind) is not cls:
        raise InputError(
            f"To save {cls.__name__}, register it with keras.saving.register_keras_serializable."
        )
    names = "case", "tagged", "prompt", "strips_quotes"
    reading = {name: getattr(tokenizer, name) for name in names}
    if tokenizer.tagged:
        reading["tag_sets"] = list(tokenizer.tag_sets)
    return {"kind": kind, "config": tokenizer.get_config(), **reading}


def from_json(description: dict[str, Any]) -> Tokenizer:
    """Rebuild a tokenizer from the description that `to_json` returned."""
    cls = _class_of(description["kind"])
    if not (isinstance(cls, type) and issubclass(cls, Tokenizer)):
        raise InputError(f"The tokenizer {description['kind']} is unknown. {HOW_TO_IMPORT}.")
    # File format 2 had none of these keys.
    reading = {
        name: description[name] for name in description.keys() & {"case", "tagged", "prompt"}
    }
    tokenizer = cls.from_config(description["config"]).reading(**reading)
    # Release 0.3.0 recorded neither of these.
    tokenizer.strips_quotes = description.get("strips_quotes", False)
    tokenizer.tag_sets = tuple(description.get("tag_sets", ()))
    return tokenizer


def _class_of(kind: str) -> Any:
    return _BUILT_IN.get(kind) or keras.saving.get_registered_object(kind)


def for_runtime(tokenizer: Tokenizer) -> dict[str, Any]:
    """Return the description from which `tokenizer_of` builds the plain-Python equivalent.

    `tokenizer_of` is in `text.plain_subwords`. A custom tokenizer has no equivalent and is refused.
    """
    if type(tokenizer) not in _BUILT_IN.values():
        raise InputError(
            f"{type(tokenizer).__name__} is written in TensorFlow's operations, so only a "
            f"SavedModel can hold it."
        )
    description = to_json(tokenizer)
    config = description["config"].get("scheme", description["config"])
    if "controls" in config:
        config["controls"] = [config["tokens"][id] for id in config["controls"]]
    config = {name: x for name, x in config.items() if name not in ("words", "tokens")}
    own = {"config": config, "turkic": tokenizer.turkic, "vocabulary": tokenizer.vocabulary}
    return {**description, **own}
