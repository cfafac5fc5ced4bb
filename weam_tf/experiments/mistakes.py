"""Where a model's outputs differ from their references."""

import collections
import difflib
from collections.abc import Sequence
from typing import Any

from weam_tf.evaluation.overlap import Tokens, edit_distance
from weam_tf.text.tags import symbols_of

# The most entries in each of the report's lists.
MAX_WORST_OUTPUTS = 200
MAX_CONFUSIONS = 10
MAX_TAGS = 40


def worst(
    sources: Sequence[str], outputs: Sequence[Tokens], references: Sequence[Tokens]
) -> list[dict[str, Any]]:
    """Return the wrong outputs with the most edits for their reference's length, worst first.

    Each entry has the `source`, and `stretches`: the aligned `[output, reference]` spans of text.
    """
    pairs = list(zip(outputs, references, strict=True))
    # Adding 5 to each length keeps the shortest references from filling the list.
    rates = [edit_distance(ours, theirs) / (len(theirs) + 5) for ours, theirs in pairs]
    rows = sorted(filter(rates.__getitem__, range(len(rates))), key=lambda row: -rates[row])
    return [
        {
            "source": sources[row],
            "stretches": [list(map(" ".join, both)) for both in _stretches(*pairs[row])],
        }
        for row in rows[:MAX_WORST_OUTPUTS]
    ]


def confusions(outputs: Sequence[Tokens], references: Sequence[Tokens]) -> list[dict[str, Any]]:
    """Return the commonest replacements, insertions and deletions of one token.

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
        for (theirs, ours), times in counts.most_common(MAX_CONFUSIONS)
    ]


def by_tag(sources: Sequence[str], right: Sequence[bool]) -> list[dict[str, Any]]:
    """Count the words with each of the commonest tags, and how many of them are wrong.

    `right` says whether each source's output is correct. The highest error rate comes first.

    >>> by_tag(["a\\tN;PL", "b\\tN;SG"], [False, True])[:2]
    [{'tag': 'PL', 'words': 1, 'wrong': 1}, {'tag': 'N', 'words': 2, 'wrong': 1}]
    """
    tags = [dict.fromkeys(symbols_of(source)) for source in sources]
    words = collections.Counter(tag for own in tags for tag in own)
    wrong = collections.Counter(
        tag for own, is_right in zip(tags, right, strict=True) if not is_right for tag in own
    )
    rows = [{"tag": tag, "words": n, "wrong": wrong[tag]} for tag, n in words.most_common(MAX_TAGS)]
    return sorted(rows, key=lambda row: -wrong[row["tag"]] / words[row["tag"]])


def alignment(
    source: Sequence[str], output: Sequence[str], attention: Sequence[Sequence[float]]
) -> list[list[str]]:
    """Pair each source token with the output tokens that attend to it most.

    `attention` has the shape `(output tokens, source tokens)`.

    >>> alignment("ax", ["a", "k", "s"], [[1, 0], [0.2, 0.8], [0, 1]])
    [['a', 'a'], ['x', 'k s']]
    """
    written: list[list[str]] = [[] for _ in source]
    for token, weights in zip(output, attention, strict=True):
        written[max(range(len(source)), key=weights.__getitem__)].append(token)
    return [[token, " ".join(own)] for token, own in zip(source, written, strict=True)]


def _stretches(ours: Tokens, theirs: Tokens) -> list[tuple[Tokens, Tokens]]:
    """Split an output and its reference into aligned spans, each of which matches or differs."""
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return [(ours[a:b], theirs[c:d]) for _, a, b, c, d in changes]
