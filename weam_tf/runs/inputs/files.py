"""Reading a run's files. This needs no TensorFlow."""

import contextlib

from weam_tf.base.errors import InputError
from weam_tf.runs.settings import FileFlags
from weam_tf.text.aligned import are_aligned
from weam_tf.text.layout import Layout
from weam_tf.text.lines import encodings_for, uncompressed_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs


def layout_to_keep(pairs: Pairs) -> str | None:
    """Return the columns that `pairs` were read from, or None if they are simply the first two.

    That plain layout says nothing about another file, whose own layout is better detected afresh.
    """
    return None if pairs.columns == "1,2" else pairs.columns


def read_files(paths: tuple[str, ...], files: FileFlags, found: str | None = None) -> Pairs:
    """Read the pairs in a run's training, validation, related or test files.

    Args:
        paths: The files to read.
        files: The run's file settings, which give the columns, the delimiter and the encoding.
        found: The columns that were detected in the first training file. They are tried first,
            unless `files` gives the columns.
    """
    columns, delimiter, encoding = files.columns, files.delimiter, _encoding_of(paths, files)
    # Two aligned files have no columns. If the training files are aligned, the columns and the
    # delimiter may be meant for the validation files, and vice versa.
    others = [each for each in (files.train, files.valid, files.related) if each and each != paths]
    is_for_others = (columns or delimiter) and not all(_are_aligned(x, files) for x in others)
    if is_for_others and _are_aligned(paths, files):
        columns = delimiter = None
    if found and not columns:
        layout = Layout(uncompressed_name(files.train[0]).suffix, found)
        with contextlib.suppress(InputError):  # these files may have a layout of their own
            return layout.read(paths, "+" in found, None, delimiter, encoding)
    return read_pairs(*paths, columns=columns, delimiter=delimiter, encoding=encoding)


def _are_aligned(paths: tuple[str, ...], files: FileFlags) -> bool:
    return are_aligned(
        paths, encodings_for(len(paths), _encoding_of(paths, files)), files.delimiter
    )


def _encoding_of(paths: tuple[str, ...], files: FileFlags) -> str:
    """Return the part of `--encoding` that applies to `paths`.

    The flag may list an encoding for each training, validation and related file, in that order.
    """
    names, groups = files.encoding.split(","), [files.train, files.valid, files.related]
    if len(names) != sum(map(len, groups)):
        return files.encoding
    place = groups.index(paths) if paths in groups else 0  # test files are like training files
    start = sum(map(len, groups[:place]))
    return ",".join(names[start : start + len(groups[place])])
