"""Where a model's outputs differ from their references."""

import collections
import difflib
from collections.abc import Sequence
from typing import Any

from weam_tf.evaluation.overlap import Tokens, edit_distance
from weam_tf.text.tags import symbols_of

WORST, CONFUSIONS, TAGS = 5, 10, 40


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


def by_tag(sources: Sequence[str], right: Sequence[bool]) -> list[dict[str, Any]]:
    """For the commonest tags, the words that have one and how many are wrong. The worst is first.

    >>> by_tag(["a\\tN;PL", "b\\tN;SG"], [False, True])[:2]
    [{'tag': 'PL', 'words': 1, 'wrong': 1}, {'tag': 'N', 'words': 2, 'wrong': 1}]
    """
    tags = [dict.fromkeys(symbols_of(source)) for source in sources]
    words = collections.Counter(tag for own in tags for tag in own)
    wrong = collections.Counter(
        tag for own, is_right in zip(tags, right, strict=True) if not is_right for tag in own
    )
    rows = [{"tag": tag, "words": n, "wrong": wrong[tag]} for tag, n in words.most_common(TAGS)]
    return sorted(rows, key=lambda row: -wrong[row["tag"]] / words[row["tag"]])


def alignment(
    source: Sequence[str], output: Sequence[str], attention: Sequence[Sequence[float]]
) -> list[list[str]]:
    """Each source token, with the output tokens that attend to it most.

    >>> alignment("ax", ["a", "k", "s"], [[1, 0], [0.2, 0.8], [0, 1]])
    [['a', 'a'], ['x', 'k s']]
    """
    written: list[list[str]] = [[] for _ in source]
    for token, weights in zip(output, attention, strict=True):
        written[max(range(len(source)), key=weights.__getitem__)].append(token)
    return [[token, " ".join(own)] for token, own in zip(source, written, strict=True)]


def _stretches(ours: Tokens, theirs: Tokens) -> list[tuple[Tokens, Tokens]]:
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return [(ours[a:b], theirs[c:d]) for _, a, b, c, d in changes]
