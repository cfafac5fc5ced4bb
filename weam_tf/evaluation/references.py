"""Which references each output is scored against."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.text.lines import is_blank, squeezed

References = Sequence[str | None] | Sequence[Sequence[str | None]]
# Lists that are each aligned with the outputs. None is where one has no reference.
ReferenceSets = list[list[str | None]]

MOST_REFERENCES = 32


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def given_sets(hypotheses: Sequence[str], references: References) -> ReferenceSets:
    if isinstance(hypotheses, str) or isinstance(references, str):
        raise InputError("Expected lists of texts, not one string.")
    if not len(hypotheses):
        raise InputError("There are no hypotheses to score.")
    first: Any = next(iter(references), None)
    several = isinstance(first, Iterable) and not isinstance(first, str)
    sets: ReferenceSets = list(map(list, references if several else [references]))  # type: ignore[arg-type]
    for each in sets:
        if len(each) != len(hypotheses):
            raise InputError(f"There are {len(hypotheses)} hypotheses but {len(each)} references.")
    for texts, allowed in [(hypotheses, (str,)), *((each, (str, type(None))) for each in sets)]:
        for number, text in enumerate(texts, start=1):
            if not isinstance(text, allowed):
                raise InputError(f"Text {number} is {type(text).__name__}, not a string.")
    return sets


def cleaned(sets: ReferenceSets) -> ReferenceSets:
    """Composed, and without blanks, which would excuse any short output.

    An output with no reference at all keeps an empty one, as it does in sacrebleu.
    """
    sets = [[None if x is None or is_blank(x) else composed(x) for x in each] for each in sets]
    for place, texts in enumerate(zip(*sets, strict=True)):
        if not any(texts):
            sets[0][place] = ""
    return sets


def by_output(sets: ReferenceSets) -> list[list[str]]:
    return [[text for text in texts if text is not None] for texts in zip(*sets, strict=True)]


def grouped_by_source(pairs: Iterable[tuple[str, str]]) -> tuple[list[int], ReferenceSets]:
    """Where each source is first listed, and all its targets as references."""
    groups: dict[str, tuple[int, dict[str, None]]] = {}
    for place, (source, target) in enumerate(pairs):
        _, targets = groups.setdefault(squeezed(source), (place, {}))
        targets[target] = None
    lists = [list(targets) for _, targets in groups.values()]
    most = min(max(map(len, lists)), MOST_REFERENCES)
    sets = [[texts[i] if i < len(texts) else None for texts in lists] for i in range(most)]
    return [place for place, _ in groups.values()], sets
