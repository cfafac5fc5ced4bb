"""Recognising what `--format lexicon` and `lexiconp` write, where other columns are expected.

Such a file has the source first, then any tags, and the answer last, whatever the layout of the
model's training file was.
"""

import itertools
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from weam_tf.base.files import PathLike
from weam_tf.text.formats import is_delimited
from weam_tf.text.formats.columns import Columns, ColumnsLike
from weam_tf.text.formats.entries import PROBABILITY_CELL
from weam_tf.text.formats.headers import SEARCH_ROWS, header_with, unasked_header
from weam_tf.text.formats.held_lines import SAMPLE_LINES
from weam_tf.text.formats.kinds import share
from weam_tf.text.formats.lexicons import weighted_lexicon
from weam_tf.text.formats.tables import rows_of
from weam_tf.text.lexicon_notation import is_marked_as_tags
from weam_tf.text.lines import read_lines
from weam_tf.text.tags import tag_tokens

# The columns of a written lexicon, without tags and with them.
PLAIN_COLUMNS = "1,2"
TAGGED_COLUMNS = "1+2,3"


def own_columns(
    path: PathLike,
    encoding: str,
    columns: ColumnsLike | None,
    delimiter: str | None,
    vocabulary: Collection[str] = (),
    has_tags: bool | None = None,
) -> str | None:
    """Return the columns of a written lexicon, or None if the file may have the expected layout.

    Args:
        path: The file to inspect.
        encoding: The file's encoding.
        columns: The expected columns, if any are known.
        delimiter: The expected delimiter, if it is not the format's usual one.
        vocabulary: The source tokens of the model, which show the column that is its input.
        has_tags: Whether the model reads tags. By default, whether `columns` name any.
    """
    if not is_delimited(path) or not Path(path).is_file():  # sampling would consume a pipe
        return None
    expected = Columns.parse(columns) if columns else None
    has_tags = bool(expected and expected.tags) if has_tags is None else has_tags
    numbered = list(itertools.islice(rows_of(read_lines(path, encoding)), SAMPLE_LINES))
    rows, top = [cells for _, cells in numbered], numbered[:SEARCH_ROWS]
    if unasked_header(top, rows) or (
        expected and expected.names and header_with(expected.names, top)
    ):
        return None
    own = TAGGED_COLUMNS if has_tags else PLAIN_COLUMNS
    if has_tags and all(len(x) == 4 and PROBABILITY_CELL.fullmatch(x[2]) for x in rows):
        # The tags and the probability each have a column, as release 0.3.0 wrote them.
        rows, own = [[*cells[:2], cells[3]] for cells in rows], "1+2,4"
    if lexicon := weighted_lexicon(rows):
        rows = [entry for cells in rows for entry in lexicon.entries(cells)]
    width = 3 if has_tags else 2
    fitting = [cells[:width] for cells in rows if all(cells[:width]) and not any(cells[width:])]
    fitting = [cells for cells in fitting if len(cells) == width]
    if 2 * len(fitting) <= len(rows):
        return None
    sides = list(zip(*fitting, strict=True))
    if has_tags and _tags_rank(sides[1], vocabulary) <= _tags_rank(sides[2], vocabulary):
        return None

    # The expected layout may fit these rows too, with its source in another column.
    is_possible = expected and not expected.names and delimiter in (None, "space", "tab", "\t")
    if expected and is_possible and expected.source != 1 and set(expected.tags) <= {2}:
        places = [int(column) for column in expected.all]
        if max(places) <= width + bool(lexicon):
            first, last = (_share_known(sides[place], vocabulary) for place in (0, -1))
            if first <= last:
                return None
    return own


def _tags_rank(cells: Sequence[str], vocabulary: Collection[str]) -> tuple[float, ...]:
    """Return a key that is higher for the column that is likelier to hold the tags."""
    tokens = [token for cell in cells for token in tag_tokens(f"\t{cell}")]
    return (
        round(share(vocabulary.__contains__, tokens)),
        round(share(is_marked_as_tags, cells)),
        -len(set(cells)),
        share(lambda cell: " " not in cell, cells),
        share(str.isupper, cells),
    )


def _share_known(texts: Sequence[str], vocabulary: Collection[str]) -> float:
    """Return the share of the texts whose characters all occur in the vocabulary."""
    alphabet = _characters("".join(token for token in vocabulary if not token.startswith("<")))
    return round(share(lambda text: _characters(text) <= alphabet, texts), 1)


def _characters(text: str) -> set[str]:
    return set(unicodedata.normalize("NFD", text.lower())) - {" "}
