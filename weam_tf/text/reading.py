"""Reading pairs from files."""

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats import read_file_of_pairs
from weam_tf.text.formats.columns import ColumnsLike
from weam_tf.text.lines import aligned_length, encodings_for
from weam_tf.text.pairs import Pairs, Texts
from weam_tf.text.segments import read_texts


def read_pairs(
    path: PathLike,
    target_path: PathLike | None = None,
    *,
    columns: ColumnsLike | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Pairs:
    """Read two aligned files, or one file of pairs. docs/files.md lists the formats.

    Args:
        columns: The source's and the target's column: numbers from 1, names in a header row, JSON
            keys or TMX languages. `(2, 1)` is `"2,1"`, and `"1+3,2"` adds the tags in column 3 to
            the source, after a tab. By default they are found. The result's `columns` reads
            another file of the same layout in the same way.
        delimiter: What separates the columns, if it is not the format's usual character.
        encoding: Of the text. Two files may have one each: `"cp1252,utf-8"`.
    """
    if target_path is None:
        return read_file_of_pairs(path, columns, delimiter, *encodings_for(1, encoding))
    if columns or delimiter:
        raise InputError("Columns and a delimiter describe one file of pairs, not two files.")
    sources, targets = map(Texts, map(read_texts, (path, target_path), encodings_for(2, encoding)))
    length = aligned_length({str(path): sources, str(target_path): targets})
    sources.truncate(length)
    targets.truncate(length)
    return Pairs(sources, targets)
