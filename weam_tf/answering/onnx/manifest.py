"""Detects damage to an ONNX export's manifest, which in turn vouches for the other files."""

import json
import zlib
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.ids import SPARE_IDS
from weam_tf.settings.search import SearchOptions

CHECKSUM = "checksum"
# The entries that loading a model does not check, since only `weam info` reads them.
DESCRIPTIVE = {"quantized", "weights", "origin"}


def with_checksum(manifest: dict[str, Any]) -> dict[str, Any]:
    """Add the CRC-32 of the other entries. Their order and the file's spacing do not affect it."""
    entries = {key: value for key, value in manifest.items() if key != CHECKSUM}
    return {**entries, CHECKSUM: zlib.crc32(json.dumps(entries, sort_keys=True).encode())}


def is_intact(manifest: dict[str, Any]) -> bool:
    """Return whether a manifest matches its checksum or, if it has none, has plausible values."""
    if CHECKSUM in manifest:
        return manifest[CHECKSUM] == with_checksum(manifest)[CHECKSUM]
    return _has_possible_values(manifest)


def _has_possible_values(manifest: dict[str, Any]) -> bool:
    """Check what can be checked in a manifest of release 0.3.0, which has no checksum."""
    try:
        SearchOptions.from_mapping(manifest["options"])
    except InputError:
        return False
    counts = manifest["length_counts"] or []
    lengths = [(source, target) for source, target, _ in counts]
    return (
        manifest.keys() >= DESCRIPTIVE
        and manifest["format_version"] == 1
        and manifest["max_source_length"] > 0
        and manifest["spare_ids"] in (0, SPARE_IDS)
        and all(source > 0 and pairs > 0 for source, _, pairs in counts)
        and lengths == sorted(set(lengths))
    )
