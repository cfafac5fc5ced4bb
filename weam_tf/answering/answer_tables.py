"""The two ways in which a lexicon holds its answers: in a dictionary, or in an export's file."""

import bisect
import collections
import json
from collections.abc import Iterator, Mapping, Sequence

from weam_tf.text.cleaning import clean

# Each answer with its share, commonest first.
Answers = Sequence[tuple[str, float]]
AnswerTable = Mapping[str, Answers]

_encode = json.JSONEncoder(ensure_ascii=False).encode


class CountedAnswers(AnswerTable):
    """Collects weighted answers, and cleans and ranks a source's only when it is looked up."""

    def __init__(self) -> None:
        # Most sources have one answer of weight 1. A bare string holds that in far less memory.
        self._listed: dict[str, str | dict[str, float]] = {}

    def add(self, source: str, answer: str, weight: float) -> None:
        """Add to the weight of one answer."""
        if weight == 1 and source not in self._listed:
            self._listed[source] = answer
            return
        weights = self._listed[source] = _as_weights(self._listed.get(source, {}))
        weights[answer] = weights.get(answer, 0) + weight

    def __getitem__(self, source: str) -> Answers:
        if isinstance(listed := self._listed[source], str):
            return [(clean(listed), 1.0)]
        weights: dict[str, float] = collections.defaultdict(float)
        for answer, weight in listed.items():
            weights[clean(answer)] += weight
        total = sum(weights.values())
        return sorted(((x, weight / total) for x, weight in weights.items()), key=lambda x: -x[1])

    def __contains__(self, source: object) -> bool:
        return source in self._listed

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


class SortedAnswers(AnswerTable):
    """Finds a source by binary search in a file's bytes, so that loading parses nothing.

    Args:
        content: What `sorted_lines` returned.
    """

    def __init__(self, content: bytes) -> None:
        self._content = content

    def __getitem__(self, source: str) -> Answers:
        opening = f"[{_encode(source)},".encode()
        place = bisect.bisect_left(range(len(self._content)), opening, key=self._line_around)
        if not self._content.startswith(opening, place):
            raise KeyError(source)
        return list(map(tuple, json.loads(self._line_around(place))[1]))

    def __iter__(self) -> Iterator[str]:
        return (json.loads(line)[0] for line in self._content.splitlines())

    def __len__(self) -> int:
        return self._content.count(b"\n")

    def _line_around(self, place: int) -> bytes:
        content = self._content
        return content[content.rfind(b"\n", 0, place) + 1 : content.find(b"\n", place)]


def sorted_lines(table: AnswerTable) -> bytes:
    """Return a line of JSON for each source and its answers, in the order of their bytes."""
    return b"".join(sorted(f"{_encode(entry)}\n".encode() for entry in table.items()))


def _as_weights(listed: str | dict[str, float]) -> dict[str, float]:
    return {listed: 1.0} if isinstance(listed, str) else listed
