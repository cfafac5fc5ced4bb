"""Which references each output is scored against."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.text.lines import is_blank, normalized_spaces

References = Sequence[str | None] | Sequence[Sequence[str | None]]
# Lists that are each aligned with the outputs. None marks an output with no reference in a list.
ReferenceSets = list[list[str | None]]

# A source's targets beyond this number are not used as references.
MAX_REFERENCES = 32


def composed(text: str) -> str:
    """Return the text with its accents composed (Unicode NFC)."""
    return unicodedata.normalize("NFC", text)


def given_sets(hypotheses: Sequence[str], references: References) -> ReferenceSets:
    """Check the types and lengths of the texts, and return the references as a list of lists."""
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
    """Compose the references, and replace blank ones by None, as they would excuse short outputs.

    An output with no reference at all keeps an empty one, as it does in sacrebleu.
    """
    sets = [[None if x is None or is_blank(x) else composed(x) for x in each] for each in sets]
    for place, texts in enumerate(zip(*sets, strict=True)):
        if not any(texts):
            sets[0][place] = ""
    return sets


def by_output(sets: ReferenceSets) -> list[list[str]]:
    """Regroup the references into one list for each output, leaving out None."""
    return [[text for text in texts if text is not None] for texts in zip(*sets, strict=True)]


def grouped_by_source(pairs: Iterable[tuple[str, str]]) -> tuple[list[int], ReferenceSets]:
    """Return the first row of each distinct source, and all its targets as references."""
    groups: dict[str, tuple[int, dict[str, None]]] = {}
    for place, (source, target) in enumerate(pairs):
        _, targets = groups.setdefault(normalized_spaces(source), (place, {}))
        targets[target] = None
    lists = [list(targets) for _, targets in groups.values()]
    most = min(max(map(len, lists)), MAX_REFERENCES)
    sets = [[texts[i] if i < len(texts) else None for texts in lists] for i in range(most)]
    return [place for place, _ in groups.values()], sets
