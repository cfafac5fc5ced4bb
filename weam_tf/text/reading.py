"""Reading pairs from files."""

import contextlib
import itertools
from collections.abc import Callable, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.aligned import are_aligned, read_aligned
from weam_tf.text.formats import have_one_format, read_file_of_pairs
from weam_tf.text.formats.columns import ColumnsLike
from weam_tf.text.lines import encodings_for
from weam_tf.text.pairs import Pairs
from weam_tf.text.written_lexicons import own_columns

# Reads one file of pairs, given its path, its columns, its delimiter and its encoding.
FileReader = Callable[[PathLike, ColumnsLike | None, str | None, str], Pairs]


def read_pairs(
    path: PathLike,
    target_path: PathLike | None = None,
    *more: PathLike,
    columns: ColumnsLike | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Pairs:
    """Read two aligned files, or any number of files of pairs. docs/files.md lists the formats.

    Args:
        path: A file of pairs, or the sources of two aligned files.
        target_path: The targets of the sources in `path`, or a second file of pairs.
        *more: Further files of pairs. Their formats may differ.
        columns: The source's and the target's column: numbers from 1, names in a header row, JSON
            keys or TMX languages. `(2, 1)` is `"2,1"`, and `"1+3,2"` adds the tags in column 3 to
            the source, after a tab. By default they are detected. The result's `columns` reads
            another file of the first file's layout in the same way.
        delimiter: What separates the columns, if it is not the format's usual character.
        encoding: The text encoding. Each file may have its own: `"cp1252,utf-8"`.
    """
    paths = [path, *([] if target_path is None else [target_path]), *more]
    return read_files(paths, columns, delimiter, encoding)


def read_files(
    paths: Sequence[PathLike],
    columns: ColumnsLike | None,
    delimiter: str | None,
    encoding: str,
    read_file: FileReader = read_file_of_pairs,
) -> Pairs:
    """Read files as `read_pairs` does, with `read_file` as the reader of each file of pairs."""
    encodings = encodings_for(len(paths), encoding)
    if len(paths) == 1:
        return read_file(paths[0], columns, delimiter, encodings[0])
    if delimiter != "space" and are_aligned(paths, encodings, delimiter):
        if columns or delimiter:
            raise InputError(
                f"Columns and a delimiter describe files of pairs, but {paths[0]} and {paths[1]} "
                f"seem to be aligned files of one text a line."
            )
        return read_aligned(paths, encodings)

    # A plain lexicon may stand beside the files that the given layout describes.
    lexicon_columns = [
        (columns or delimiter) and own_columns(x, name, columns, delimiter)
        for x, name in zip(paths, encodings, strict=True)
    ]
    if all(lexicon_columns):
        lexicon_columns = [None] * len(paths)
    parts: list[Pairs] = []
    for path, name, found in zip(paths, encodings, lexicon_columns, strict=True):
        if found:
            parts.append(read_file_of_pairs(path, found, None, name))
        elif parts and not columns and have_one_format(path, paths[0]):
            parts.append(_read_like_first(parts[0], read_file, path, delimiter, name))
        else:
            parts.append(read_file(path, columns, delimiter, name))
    return _concatenated(paths, parts)


def _read_like_first(
    first: Pairs, read_file: FileReader, path: PathLike, delimiter: str | None, encoding: str
) -> Pairs:
    """Read a later file, with the first file's columns if it is too small to show its own."""
    try:
        pairs = read_file(path, None, delimiter, encoding)
    except InputError:
        if first.columns in (None, "1,2"):
            raise
        return read_file(path, first.columns, delimiter, encoding)
    if _has_tags(first) and not _has_tags(pairs):
        with contextlib.suppress(InputError):  # `_concatenated` reports the missing tags
            return read_file(path, first.columns, delimiter, encoding)
    return pairs


def _has_tags(pairs: Pairs) -> bool:
    return len(pairs) > 0 and "\t" in pairs.sources[0]


def _concatenated(paths: Sequence[PathLike], parts: Sequence[Pairs]) -> Pairs:
    by_tags = {_has_tags(part): path for path, part in zip(paths, parts, strict=True) if len(part)}
    if len(by_tags) > 1:
        raise InputError(
            f"{by_tags[True]} has tags, but {by_tags[False]} has none. Give them to every file, or "
            f"choose the columns with --columns."
        )
    sides = ([part.sources for part in parts], [part.targets for part in parts])
    pairs = Pairs(*map(itertools.chain.from_iterable, sides))
    pairs.columns = next((part.columns for part in parts if len(part)), None)
    starts = itertools.accumulate(map(len, parts), initial=0)
    pairs.weights = {
        start + place: weight
        for start, part in zip(starts, parts, strict=False)
        for place, weight in part.weights.items()
    }
    return pairs
