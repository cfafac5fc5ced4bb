"""Reading pairs from files."""

from collections.abc import Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats import read_file_of_pairs
from weam_tf.text.lines import aligned_length, encodings_for
from weam_tf.text.pairs import Pairs, Texts
from weam_tf.text.segments import read_texts


def read_pairs(
    path: PathLike,
    target_path: PathLike | None = None,
    *,
    columns: Sequence[int | str] | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Pairs:
    """Read two aligned files, or one file of pairs. docs/data.md lists the formats.

    Args:
        columns: The source's and the target's column: numbers from 1, names in a header row, JSON
            keys or TMX languages. The default is those named `source` and `target`, or else the
            first two.
        delimiter: What separates the columns, if it is not the format's usual character.
        encoding: Of the text. Two files may have one each: `"cp1252,utf-8"`.
    """
    if target_path is None:
        pairs = Pairs([], [])
        for source, target in read_file_of_pairs(
            path, columns, delimiter, *encodings_for(1, encoding)
        ):
            pairs.sources.append(source)
            pairs.targets.append(target)
        return pairs
    if columns or delimiter:
        raise InputError("Columns and a delimiter describe one file of pairs, not two files.")
    sources, targets = map(Texts, map(read_texts, (path, target_path), encodings_for(2, encoding)))
    length = aligned_length({str(path): sources, str(target_path): targets})
    sources.truncate(length)
    targets.truncate(length)
    return Pairs(sources, targets)
