"""What `weam info` says of an ONNX export."""

from collections.abc import Iterable, Mapping
from typing import Any

from weam_tf.answering.onnx.folder import SIDES, Folder
from weam_tf.settings.flags import as_flags
from weam_tf.text.tags import OPENING, name_of, tag_set


def export_summary(folder: Folder) -> dict[str, str]:
    """Return the facts that `weam info` prints about an export, by their headings."""
    manifest, sides = folder.manifest, {side: folder.read(f"{side}.json") for side in SIDES}
    size = sum(file["bytes"] for file in manifest["files"].values())
    directions = " and ".join(each["name"] for each in manifest["directions"])
    options = {name.removesuffix("_size"): x for name, x in manifest["options"].items()}
    facts = {
        "Model": f"an ONNX export in format {manifest['format_version']}, "
        f"{manifest['weights']:,} weights in {8 if manifest['quantized'] else 32} bits, "
        f"{size / 1e6:.1f} MB",
        "Vocabulary": ", ".join(
            f"{each['kind']} {side} of {len(each['vocabulary']):,} ids"
            for side, each in sides.items()
        ),
        "Input": f"up to {manifest['max_source_length']:,} tokens"
        + ", with tags after a tab" * sides["source"]["tagged"],
        **described_tags(sides["source"], sides["source"]["vocabulary"]),
        "Search": f"{directions}, {as_flags(options, options) or 'with the default options'}",
    }
    if manifest["origin"]:
        facts["Pretrained"] = described_origin(manifest["origin"])
    if spellings := len(folder.lexicon_tables()[0]):
        facts["Lexicon"] = f"{spellings:,} spellings"
    return facts


def described_origin(origin: dict[str, Any]) -> str:
    """Describe the pretrained checkpoint behind a model: its name, revision and licence."""
    at = f" at {origin['revision']}" if origin["revision"] else ""
    return f"{origin['model']}{at}; licence: {origin['licence']}"


def described_tags(source: Mapping[str, Any], vocabulary: Iterable[str]) -> dict[str, str]:
    """Return what `weam info` says of a model's tags, given its source tokenizer's description."""
    tokens = {x for x in vocabulary if x.startswith(OPENING)}
    tokens = tokens.union(*map(tag_set, sets := source.get("tag_sets", ())))
    names = " ".join(sorted(map(name_of, tokens)))
    return {"Tags": names + f", in {len(sets):,} sets" * bool(sets)} if names else {}
