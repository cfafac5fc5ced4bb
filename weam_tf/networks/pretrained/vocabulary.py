"""Builds a checkpoint's tokenizer from any of the files in which `transformers` keeps one."""

import base64
import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END as END_ID
from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.data.tokenizers.byte_pairs import BytePairs
from weam_tf.data.tokenizers.pretrained import PretrainedTokenizer
from weam_tf.data.tokenizers.unigram import Proto, Unigram
from weam_tf.networks.pretrained.checkpoint import Checkpoint
from weam_tf.networks.pretrained.files import Files
from weam_tf.networks.pretrained.tokenizer_check import check_tokenizer, steps_of
from weam_tf.text.splitting import byte_letters

PADDING = "<pad>"
END = "</s>"
BART_CONTROLS = ("<s>", PADDING, END, UNKNOWN_WORD, "<mask>")


def tokenizer_of(checkpoint: Checkpoint) -> PretrainedTokenizer:
    """Return the checkpoint's tokenizer, or raise `InputError` if it cannot be read."""
    with _reading(checkpoint.files):
        scheme = _scheme(checkpoint.files, checkpoint.config)
        special = [scheme.tokens.index(token) for token in (PADDING, END, UNKNOWN_WORD)]
    return PretrainedTokenizer(scheme, *special)


def check_same_ids(checkpoint: Checkpoint, tokenizer: PretrainedTokenizer) -> None:
    """Refuse a checkpoint whose own tokenizer does something that `tokenizer` does not."""
    opening = checkpoint.architecture.source_opening(checkpoint.config)
    with _reading(checkpoint.files):
        has_merges = "merges" in tokenizer.get_config()["scheme"]
        check_tokenizer(checkpoint.files, opening, tokenizer.original_ids[END_ID], has_merges)


@contextlib.contextmanager
def _reading(files: Files) -> Iterator[None]:
    """Turn the errors of parsing a tokenizer's files into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        DecodeError,
        tf.errors.OpError,
    ) as error:
        raise InputError(
            f"The tokenizer of {files.name} is damaged, or of another kind: {error}."
        ) from error


def _scheme(files: Files, config: Mapping[str, Any]) -> Unigram | BytePairs:
    """Read the subword model from the first supported format that the checkpoint has."""
    if whole := files.json("tokenizer.json"):
        model, added = whole["model"], sorted(whole["added_tokens"], key=lambda token: token["id"])
        if (kind := model.get("type", "BPE")) not in ("Unigram", "BPE"):
            raise InputError(f"The tokenizer of {files.name} is a {kind}, which is not supported.")
        if "merges" not in model:
            return _unigram(model, added, whole["normalizer"])
        ids = {**model["vocab"], **{token["content"]: token["id"] for token in added}}
        controls = [token["content"] for token in added if token["special"]]
        return _byte_pairs(ids, model["merges"], controls, config["vocab_size"])
    if path := files.find("spiece.model"):
        return Unigram.of_bytes(path.read_bytes())
    if (ids := files.json("vocab.json") or {}) and (path := files.find("merges.txt")):
        lines = path.read_text(encoding="utf-8").splitlines()
        merges = [line for line in lines if line and not line.startswith("#version")]
        controls = [token for token in BART_CONTROLS if token in ids]
        return _byte_pairs(ids, merges, controls, config["vocab_size"])
    named = {**config, **(files.json("tokenizer_config.json") or {})}
    if named.get("tokenizer_class") == "ByT5Tokenizer":
        return BytePairs([PADDING, END, UNKNOWN_WORD, *byte_letters()], [], [0, 1, 2])
    raise files.lacks("tokenizer.json", "Save its tokenizer beside its weights.")


def _byte_pairs(
    ids: Mapping[str, int], merges: list[Any], controls: list[str], rows: int
) -> BytePairs:
    """Build a byte-pair model, leaving out control tokens that have no embedding.

    `rows` is the number of embeddings. The BARTs for CNN and XSum have none for `<mask>`.
    """
    by_id = {id: token for token, id in ids.items() if id < rows or token not in controls}
    return BytePairs(
        [by_id[id] for id in range(len(by_id))],
        [merge if isinstance(merge, str) else " ".join(merge) for merge in merges],
        [ids[token] for token in controls if ids[token] < rows],
    )


def _unigram(model: Mapping[str, Any], added: list[dict[str, Any]], normalizer: Any) -> Unigram:
    """Rebuild the SentencePiece model that a `tokenizer.json` was converted from."""
    proto, kinds = Proto(), Proto.SentencePiece
    proto.trainer_spec.byte_fallback = falls_back = model.get("byte_fallback", False)
    kind_of = {f"<0x{byte:02X}>": kinds.BYTE for byte in range(256) if falls_back}
    kind_of |= {x["content"]: kinds.CONTROL if x["special"] else kinds.USER_DEFINED for x in added}
    kind_of[UNKNOWN_WORD] = kinds.UNKNOWN
    later = [(token["content"], 0.0) for token in added if token["id"] >= len(model["vocab"])]
    for piece, score in [*model["vocab"], *later]:
        proto.pieces.add(piece=piece, score=score, type=kind_of.get(piece, kinds.NORMAL))
    for step in steps_of(normalizer, "normalizers"):
        if rules := step.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = base64.b64decode(rules)
    return Unigram.of_bytes(proto.SerializeToString())
