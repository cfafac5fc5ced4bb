"""Reading pairs for a model, as its training file was read or as the model wrote them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from weam_tf.base.files import PathLike
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import text_of


class Layout(NamedTuple):
    """The columns and the delimiter hold for files of the format that the suffix names."""

    suffix: str = ".tsv"
    columns: str | None = None
    delimiter: str | None = None

    def pairs_of(
        self, given: PathLike | Pairs, reads_tags: bool, vocabulary: Collection[str] = ()
    ) -> Pairs:
        if isinstance(given, Pairs):
            return given
        return self.read([given], reads_tags, vocabulary=vocabulary)

    def read(
        self,
        paths: Sequence[PathLike],
        reads_tags: bool,
        columns: str | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        vocabulary: Collection[str] = (),
    ) -> Pairs:
        """Read the files as `read_pairs` does, with this layout unless `columns` are given.

        `vocabulary` holds the model's source tokens. They tell a lexicon that the model wrote from
        a file with the training file's columns, where those have the target first.
        """
        # The readers are slow to import, and seldom needed.
        from weam_tf.text.formats import have_one_format, read_file_of_pairs
        from weam_tf.text.reading import read_files
        from weam_tf.text.written_lexicons import own_columns

        def read_file(path: PathLike, given: Any, separator: str | None, encoding: str) -> Pairs:
            is_alike = have_one_format(path, f"train{self.suffix}")
            usual = (self.columns, self.delimiter) if is_alike else (None, None)
            if not given and not separator and (reads_tags or any(usual)):
                own = own_columns(path, encoding, *usual, frozenset(vocabulary), reads_tags)
                usual = (own, None) if own else usual
            return read_file_of_pairs(path, given or usual[0], separator or usual[1], encoding)

        pairs = read_files(paths, columns, delimiter, encoding, read_file)
        if columns is not None or reads_tags or "+" not in (pairs.columns or ""):
            return pairs
        # The model was trained without that column.
        plain = Pairs(map(text_of, pairs.sources), pairs.targets)
        plain.columns, plain.weights = pairs.columns, pairs.weights
        return plain
