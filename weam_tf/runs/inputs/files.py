"""Reading a run's files. This needs no TensorFlow."""

import contextlib

from weam_tf.base.errors import InputError
from weam_tf.runs.settings import FileFlags
from weam_tf.text.aligned import are_aligned
from weam_tf.text.layout import Layout
from weam_tf.text.lines import encodings_for, plain_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs


def layout_to_keep(pairs: Pairs) -> str | None:
    """The plainest says nothing about another file, which is better judged by itself."""
    return None if pairs.columns == "1,2" else pairs.columns


def read_files(paths: tuple[str, ...], files: FileFlags, found: str | None = None) -> Pairs:
    """`found` are the columns that the first training file turned out to have."""
    columns, delimiter, encoding = files.columns, files.delimiter, _encoding_of(paths, files)
    # With aligned training files, the layout may be that of the validation files, and the reverse.
    others = [each for each in (files.train, files.valid) if each and each != paths]
    is_for_others = (columns or delimiter) and not all(_are_aligned(x, files) for x in others)
    if is_for_others and _are_aligned(paths, files):
        columns = delimiter = None
    if found and not columns:
        layout = Layout(plain_name(files.train[0]).suffix, found)
        with contextlib.suppress(InputError):  # they may well have a layout of their own
            return layout.read(paths, "+" in found, None, delimiter, encoding)
    return read_pairs(*paths, columns=columns, delimiter=delimiter, encoding=encoding)


def _are_aligned(paths: tuple[str, ...], files: FileFlags) -> bool:
    return are_aligned(
        paths, encodings_for(len(paths), _encoding_of(paths, files)), files.delimiter
    )


def _encoding_of(paths: tuple[str, ...], files: FileFlags) -> str:
    """The names are those of the training files, and perhaps then of the validation files."""
    names, training = files.encoding.split(","), len(files.train)
    if len(names) != training + len(files.valid):
        return files.encoding
    return ",".join(names[training:] if paths == files.valid else names[:training])
