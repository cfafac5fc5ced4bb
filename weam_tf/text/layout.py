"""Reading a file of pairs as a model's training file was read."""

from collections.abc import Sequence
from typing import NamedTuple

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import plain_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import text_of


class Layout(NamedTuple):
    """The columns and the delimiter hold for files of the format that the suffix names."""

    suffix: str = ".tsv"
    columns: str | None = None
    delimiter: str | None = None

    def pairs_of(self, given: PathLike | Pairs, reads_tags: bool) -> Pairs:
        return given if isinstance(given, Pairs) else self.read([given], reads_tags)

    def read(
        self,
        paths: Sequence[PathLike],
        reads_tags: bool,
        columns: str | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8",
    ) -> Pairs:
        from weam_tf.text.formats import READERS  # slow to import, and seldom needed
        from weam_tf.text.reading import read_pairs

        if len(paths) > 2:
            raise InputError("Give one file of pairs, or two aligned files, after the runs.")
        told = columns is not None
        if len(paths) == 1 and READERS.get(plain_name(paths[0]).suffix) == READERS.get(self.suffix):
            columns, delimiter = columns or self.columns, delimiter or self.delimiter
        pairs = read_pairs(*paths, columns=columns, delimiter=delimiter, encoding=encoding)
        if told or reads_tags or "+" not in (pairs.columns or ""):
            return pairs
        # The model was trained without that column.
        plain = Pairs(map(text_of, pairs.sources), pairs.targets)
        plain.columns = pairs.columns
        return plain
