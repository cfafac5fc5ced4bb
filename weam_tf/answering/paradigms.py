"""Whole inflection tables, from the sets of tags that a model's training had."""

import csv
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from weam_tf.base.errors import InputError
from weam_tf.text.cleaning import clean
from weam_tf.text.formats.columns import Columns
from weam_tf.text.layout import Layout
from weam_tf.text.tags import tag_set, tags_of, text_of

log = logging.getLogger(__name__)


class Form(NamedTuple):
    """One row of an inflection table. The fields are in UniMorph's order."""

    lemma: str
    form: str
    tags: str


def paradigms(model: Any, lemmas: Iterable[str], **options: Any) -> Iterator[Form]:
    """Yield each lemma's form for every set of tags that the model's training had.

    Args:
        model: A model with tags, as `weam_tf.load` returns it.
        lemmas: Each may be followed by a tab and tags, such as `N`. It then gets only the sets that
            hold those tags.
        **options: The options of `model.stream`.
    """
    if isinstance(lemmas, str):
        raise InputError("Expected a list of texts, not one string.")
    if not model.source.tagged:
        raise InputError("A paradigm needs a model that was trained with tags.")
    if not model.source.tag_sets:
        raise InputError(
            "This model has no record of its sets of tags: it is from release 0.3.0 or earlier, or "
            "its training had too many. Train or fine-tune it again, or give each source its tags."
        )
    cells, echoed = itertools.tee(_cells(lemmas, model.source.tag_sets))
    # The model's own warnings would count rows of the table, and not the caller's lines.
    results = model.stream((f"{x}\t{tags}" for _, x, tags in cells), warn=False, **options)

    def forms() -> Iterator[Form]:
        warned = 0
        for found, (number, lemma, tags) in zip(results, echoed, strict=True):
            is_whole = bool(found) and found[0].finished and not found[0].truncated
            form = found[0].text if is_whole else ""
            if not form and number != warned:
                warned = number
                log.warning(
                    f"The model cannot give some forms of line {number}, so they are empty."
                )
            yield Form(lemma, form, tags)

    return forms()


def write_forms(forms: Iterable[Form], layout: Layout, stream: TextIO) -> None:
    """Write the rows with the columns and the delimiter of a model's training file.

    Where those columns are not three numbers, the rows are in UniMorph's layout.
    """
    places: Sequence[Any] = Columns.parse(layout.columns).all if layout.columns else ()
    is_plain = len(places) == len(Form._fields) and all(isinstance(x, int) for x in places)
    order = sorted(range(len(Form._fields)), key=places.__getitem__ if is_plain else None)
    rows = ([form[field] for field in order] for form in forms)
    delimiter = layout.delimiter or ("," if layout.suffix == ".csv" else "\t")
    if is_plain and len(delimiter) == 1 and not delimiter.isspace():
        csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(rows)
    else:
        stream.writelines("\t".join(row) + "\n" for row in rows)


def _cells(lemmas: Iterable[str], sets: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the lemma and the tags of each row of the tables."""
    known = {tags: tag_set(tags) for tags in sets}
    for number, line in enumerate(lemmas, start=1):
        if lemma := clean(text_of(line)):
            wanted = tag_set(tags_of(line))
            fitting = [tags for tags, tokens in known.items() if wanted <= tokens]
            if not fitting:
                log.warning(f"Line {number} gets no rows: no set of tags has {tags_of(line)!r}.")
            yield from ((number, lemma, tags) for tags in fitting)
