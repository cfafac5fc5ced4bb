"""Treebanks in CoNLL-U, as a table with a row for each word."""

import re
from collections.abc import Iterable, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import Columns
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.tables import Table
from weam_tf.text.lines import is_blank

# An id, five fields, the id of the head, and three more fields.
TOKEN = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){5}\t(?:\d+|_)(?:\t[^\t]*){3}")
# A comment, a range of words such as `2-3`, or an empty node such as `8.1`.
NOT_A_WORD = re.compile(r"#|\d+[-.]\d+\t")


def is_treebank(lines: Sequence[str]) -> bool:
    """Return whether the opening lines of a file are CoNLL-U."""
    rows = [line for line in lines if not is_blank(line) and not line.startswith("#")]
    return any("\t_" in row for row in rows) and all(map(TOKEN.fullmatch, rows))


def treebank_table(path: PathLike, lines: Iterable[str], columns: Columns | None) -> Table:
    """Return the treebank's word lines as a table, or raise `InputError` without `columns`."""
    if columns is None:
        raise InputError(
            f"{path} is a treebank in CoNLL-U. Say what to learn with --columns (columns= in "
            f"Python): 3+4+6,2 inflects a lemma, and 2+4,3 finds the lemma of a form."
        )
    # A blank line stands for one that is skipped, so that later rows keep their numbers.
    return Table(path, HeldLines("" if NOT_A_WORD.match(line) else line for line in lines), "\t")
