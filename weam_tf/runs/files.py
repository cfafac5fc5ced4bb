"""Reading a run's files. This needs no TensorFlow."""

import contextlib

from weam_tf.base.errors import InputError
from weam_tf.runs.settings import FileFlags
from weam_tf.text.formats import READERS
from weam_tf.text.lines import plain_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs


def layout_to_keep(pairs: Pairs) -> str | None:
    """The plainest says nothing about another file, which is better judged by itself."""
    return None if pairs.columns == "1,2" else pairs.columns


def read_files(paths: tuple[str, ...], files: FileFlags, found: str | None = None) -> Pairs:
    """`found` are the columns that the training file turned out to have."""
    columns, delimiter = files.columns, files.delimiter
    # With aligned training files, the layout may be that of the validation file, and the reverse.
    if len(paths) == 2 and 1 in (len(files.train), len(files.valid)):
        columns = delimiter = None
    encoding = _encoding_of(paths, files)
    if len(paths) == 1 and found and not columns and _same_format(paths[0], files.train[0]):
        with contextlib.suppress(InputError):  # it may well have a layout of its own
            return read_pairs(*paths, columns=found, delimiter=delimiter, encoding=encoding)
    return read_pairs(*paths, columns=columns, delimiter=delimiter, encoding=encoding)


def _same_format(*paths: str) -> bool:
    return len({READERS.get(plain_name(path).suffix) for path in paths}) == 1


def _encoding_of(paths: tuple[str, ...], files: FileFlags) -> str:
    """The names are those of the training files, and perhaps then of the validation files."""
    names, training = files.encoding.split(","), len(files.train)
    if len(names) != training + len(files.valid):
        return files.encoding
    return ",".join(names[training:] if paths == files.valid else names[:training])
