"""Pairs from a translation catalogue (PO or XLIFF), without its unfinished entries."""

import collections
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import Columns
from weam_tf.text.formats.records import Record, record_pairs
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """One message of a catalogue, with its translation."""

    source: str
    target: str
    flaw: str = ""  # why it is skipped, such as "fuzzy"


def catalogue_pairs(path: PathLike, entries: Iterable[Entry], columns: Columns | None) -> Pairs:
    """Return the pairs of the usable entries, and warn of how many were skipped and why."""
    flaws: collections.Counter[str] = collections.Counter()

    def records() -> Iterator[Record]:
        for number, (source, target, flaw) in enumerate(entries, start=1):
            if flaw or is_blank(source) or is_blank(target):
                flaws["untranslated" if is_blank(target) else flaw or "with no source"] += 1
            else:
                yield number, {"source": source, "target": target}

    pairs = record_pairs(path, records(), columns, "entry")
    pairs.columns = str(columns) if columns else None
    counts = ", ".join(f"{count:,} {flaw}" for flaw, count in sorted(flaws.items()))
    if not pairs:
        raise InputError(f"{path} has no translated entry{counts and f': {counts}'}.")
    if flaws:
        total = flaws.total()
        log.warning(f"{path}: skipped {total:,} of {total + len(pairs):,} entries: {counts}.")
    return pairs
