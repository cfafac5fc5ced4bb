"""Where a model's outputs differ from their references."""

import collections
import difflib
from collections.abc import Sequence
from typing import Any

from weam_tf.evaluation.overlap import Tokens, edit_distance

WORST, CONFUSIONS = 5, 10


def worst(
    sources: Sequence[str], outputs: Sequence[Tokens], references: Sequence[Tokens]
) -> list[dict[str, Any]]:
    """The outputs with the most edits for their length, each as `[ours, theirs]` stretches."""
    pairs = list(zip(outputs, references, strict=True))
    # The added tokens keep the shortest references from filling the list.
    rates = [edit_distance(ours, theirs) / (len(theirs) + 5) for ours, theirs in pairs]
    rows = sorted(filter(rates.__getitem__, range(len(rates))), key=lambda row: -rates[row])
    return [
        {
            "source": sources[row],
            "stretches": [list(map(" ".join, both)) for both in _stretches(*pairs[row])],
        }
        for row in rows[:WORST]
    ]


def confusions(outputs: Sequence[Tokens], references: Sequence[Tokens]) -> list[dict[str, Any]]:
    """The commonest replacements, insertions and deletions of one token.

    >>> confusions([["a", "x", "c"], ["x"]], [["a", "b", "c"], ["b"]])
    [{'reference': 'b', 'output': 'x', 'times': 2}]
    """
    counts = collections.Counter(
        ("".join(theirs), "".join(ours))
        for pair in zip(outputs, references, strict=True)
        for ours, theirs in _stretches(*pair)
        if ours != theirs and max(len(ours), len(theirs)) == 1
    )
    return [
        {"reference": theirs, "output": ours, "times": times}
        for (theirs, ours), times in counts.most_common(CONFUSIONS)
    ]


def _stretches(ours: Tokens, theirs: Tokens) -> list[tuple[Tokens, Tokens]]:
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return [(ours[a:b], theirs[c:d]) for _, a, b, c, d in changes]
