"""Reading pairs for a model, in the layout of its training file or of its own output."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from weam_tf.base.files import PathLike
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import text_of


class Layout(NamedTuple):
    """How a model's training file was read.

    Attributes:
        suffix: The training file's suffix. The other fields apply only to files of that format.
        columns: The training file's columns, in the syntax of `--columns`.
        delimiter: The training file's delimiter, as `--delimiter` gives it.
    """

    suffix: str = ".tsv"
    columns: str | None = None
    delimiter: str | None = None

    def pairs_of(
        self, given: PathLike | Pairs, reads_tags: bool, vocabulary: Collection[str] = ()
    ) -> Pairs:
        """Return `given` if it is already `Pairs`, or else read that file with `read`."""
        if isinstance(given, Pairs):
            return given
        return self.read([given], reads_tags, vocabulary=vocabulary)

    def read_target_first(self, pairs: Pairs) -> bool:
        """Return whether this layout has the target in column 1, and `pairs` were read by it."""
        return (self.columns or "").endswith(",1") and pairs.columns == self.columns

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

        Args:
            paths: Two aligned files, or any number of files of pairs.
            reads_tags: Whether the model reads tags. If it does not, a tag column is dropped unless
                `columns` are given.
            columns, delimiter, encoding: As in `read_pairs`.
            vocabulary: The model's source tokens. If the training file has the target first, they
                distinguish a file in that layout from a lexicon that the model wrote.
        """
        # The readers are slow to import, and seldom needed.
        from weam_tf.text.formats import have_one_format, read_file_of_pairs
        from weam_tf.text.reading import read_files
        from weam_tf.text.written_lexicons import own_columns

        def read_file(path: PathLike, given: Any, separator: str | None, encoding: str) -> Pairs:
            has_same_format = have_one_format(path, f"train{self.suffix}")
            usual = (self.columns, self.delimiter) if has_same_format else (None, None)
            if not given and not separator and (reads_tags or any(usual)):
                own = own_columns(path, encoding, *usual, frozenset(vocabulary), reads_tags)
                usual = (own, None) if own else usual
            return read_file_of_pairs(path, given or usual[0], separator or usual[1], encoding)

        pairs = read_files(paths, columns, delimiter, encoding, read_file)
        if columns is not None or reads_tags or "+" not in (pairs.columns or ""):
            return pairs
        # The model was trained without tags, so the tag column that was found is dropped.
        plain = Pairs(map(text_of, pairs.sources), pairs.targets)
        plain.columns, plain.weights = pairs.columns, pairs.weights
        return plain
