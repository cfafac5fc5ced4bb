"""Checks that a checkpoint's tokenizer is supported. This module loads without TensorFlow.

This library implements the tokenizers of T5 and BART as they were published. A `tokenizer.json` can
describe many others, so each of its steps must be one that is known to give the same ids. The
private functions yield a phrase for each difference that they find.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.pretrained.files import Files

Json = Mapping[str, Any]

# The control tokens of T5 and BART. Typed in a text, they are ordinary text.
CONTROL = re.compile(r"<s>|</s>|<pad>|<unk>|<mask>|\u2581?<extra_id_\d+>")
SPACE_MARK = "\u2581"
# Options of a byte-pair model that change its tokens.
BYTE_PAIR_OPTIONS = ("dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")
SHOWN_TOKENS = 3  # the maximum number of added tokens that an error message lists


def check_tokenizer(files: Files, opening: list[int], end: int, has_merges: bool) -> None:
    """Raise `InputError`, naming each difference from the published tokenizers.

    Args:
        files: The checkpoint's files.
        opening: The ids that the network puts before a source.
        end: The id that the network puts after a source.
        has_merges: Whether the tokenizer is byte-level, as BART's is, and not SentencePiece.
    """
    whole, config = files.json("tokenizer.json") or {}, files.json("tokenizer_config.json") or {}
    differences = [
        *_added_token_differences(files, whole, config),
        *_config_differences(config, has_merges),
    ]
    if whole:
        differences += _model(whole["model"])
        differences += _normalizer(whole.get("normalizer"), has_merges)
        differences += (_byte_level_differences if has_merges else _metaspace_differences)(whole)
        differences += _post_processor_differences(whole.get("post_processor"), opening, end)
    if differences:
        raise InputError(
            f"The tokenizer of {files.name} has {' and '.join(dict.fromkeys(differences))}, which "
            f"is not supported. The model would get other ids than it was trained on."
        )


def steps_of(step: Json | None, key: str) -> list[Json]:
    """Return the steps of one stage of a tokenizer's pipeline, with nested sequences flattened.

    Args:
        step: The stage's entry in `tokenizer.json`, or None.
        key: The key under which a `Sequence` lists its steps, such as `"normalizers"`.
    """
    if step and step["type"] == "Sequence":
        return [each for inner in step[key] for each in steps_of(inner, key)]
    return [step] if step else []


def _added_token_differences(files: Files, whole: Json, config: Json) -> Iterator[str]:
    listed = [
        *whole.get("added_tokens", ()),
        *(config.get("added_tokens_decoder") or {}).values(),
        *(config.get("additional_special_tokens") or ()),
        *(() if whole else files.json("added_tokens.json") or ()),
    ]
    names = dict.fromkeys(x if isinstance(x, str) else x["content"] for x in listed)
    if own := [repr(name) for name in names if not CONTROL.fullmatch(name)]:
        yield f"added tokens ({', '.join(own[:SHOWN_TOKENS])}{', ...' * (len(own) > SHOWN_TOKENS)})"


def _config_differences(config: Json, has_merges: bool) -> Iterator[str]:
    if config.get("do_lower_case"):
        yield "do_lower_case"
    if config.get("add_prefix_space") is has_merges:
        yield f"add_prefix_space set to {str(has_merges).lower()}"


def _model(model: Json) -> Iterator[str]:
    """Yield the unsupported properties of the byte-pair or unigram model."""
    if "merges" in model:
        yield from (f"the option {name}" for name in BYTE_PAIR_OPTIONS if model.get(name))
    elif model["vocab"][model["unk_id"]][0] != "<unk>":
        yield "an unk_id that is not that of <unk>"


def _normalizer(normalizer: Json | None, has_merges: bool) -> Iterator[str]:
    """Yield the unsupported normalisation steps."""
    for step in steps_of(normalizer, "normalizers"):
        # Before splitting a text, this library applies NFC, strips it and collapses its spaces.
        collapses_spaces = step.get("pattern") == {"Regex": " {2,}"} and step["content"] in (
            " ",
            SPACE_MARK,
        )
        known = ("NFC", "Strip") if has_merges else ("NFC", "Strip", "Precompiled")
        if step["type"] not in known and not collapses_spaces:
            yield f"the normalizer {step['type']}"


def _byte_level_differences(whole: Json) -> Iterator[str]:
    steps = steps_of(whole.get("pre_tokenizer"), "pretokenizers")
    if (kinds := [step["type"] for step in steps]) != ["ByteLevel"]:
        yield _other_pre_tokenizer(kinds)
    elif steps[0].get("add_prefix_space"):
        yield "add_prefix_space set to true"
    elif not steps[0].get("use_regex", True):
        yield "use_regex set to false"


def _metaspace_differences(whole: Json) -> Iterator[str]:
    steps = steps_of(whole.get("pre_tokenizer"), "pretokenizers")
    kinds = [step["type"] for step in steps]
    if kinds not in (["Metaspace"], ["WhitespaceSplit", "Metaspace"]):
        yield _other_pre_tokenizer(kinds)
        return
    step, splits_first = steps[-1], len(steps) > 1
    if step["replacement"] != SPACE_MARK:
        yield f"the replacement {step['replacement']!r} for a space"
    if step.get("add_prefix_space") is False:
        yield "add_prefix_space set to false"
    # After a split at spaces, "first" would mark only the first word.
    scheme = step.get("prepend_scheme", "always")
    if scheme == "never" or (scheme == "first" and splits_first):
        yield f"prepend_scheme set to {scheme} (add_prefix_space)"
    pieces = (piece for piece, _ in whole["model"]["vocab"])
    if (splits_first or step.get("split", True)) and any(map(_spans_words, pieces)):
        yield "pieces that span words"


def _spans_words(piece: str) -> bool:
    return SPACE_MARK in piece.lstrip(SPACE_MARK)


def _other_pre_tokenizer(kinds: list[str]) -> str:
    return f"the pre-tokenizer {' + '.join(kinds)}" if kinds else "no pre-tokenizer"


def _post_processor_differences(
    processor: Json | None, opening: list[int], end: int
) -> Iterator[str]:
    ids: list[int | None] = [None]  # None stands for the text
    names = ["TEXT"]
    for step in steps_of(processor, "processors"):
        if step["type"] in ("RobertaProcessing", "BertProcessing"):
            ids = [step["cls"][1], *ids, step["sep"][1]]
            names = [step["cls"][0], *names, step["sep"][0]]
        elif step["type"] == "TemplateProcessing":
            parts = [x.get("SpecialToken", {}).get("id") for x in step["single"]]
            tokens = step["special_tokens"]
            ids = [id for x in parts for id in (tokens[x]["ids"] if x else ids)]
            names = [name for x in parts for name in ([x] if x else names)]
        elif step["type"] != "ByteLevel":  # ByteLevel only trims offsets
            yield f"the post-processor {step['type']}"
    if ids != [*opening, None, end]:
        yield f"a post-processor with other opening or closing tokens ({' '.join(names)})"
