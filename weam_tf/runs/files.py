"""Reading a run's files, and other files as the run read its own. This needs no TensorFlow."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import FileFlags
from weam_tf.storage.model_file import description_of, model_files
from weam_tf.text.formats import READERS
from weam_tf.text.lines import plain_name
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs
from weam_tf.text.tags import text_of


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


def read_for_model(
    model: str,
    paths: Sequence[str],
    columns: str | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Pairs:
    """Pairs to test a run or a model file on. One file has by default the columns of its run."""
    if len(paths) > 2:
        raise InputError("Give one file of pairs, or two aligned files, after the runs.")
    path, told = Path(model), columns is not None
    folder = RunFolder(path if path.is_dir() else path.parent)
    if len(paths) == 1 and path in (folder.path, folder.model) and folder.record.exists():
        own = FileFlags.picked_from(folder.recorded_values())
        like = next((each[0] for each in (own.train, own.valid) if len(each) == 1), "pairs.tsv")
        if _same_format(paths[0], like):
            columns, delimiter = columns or own.columns, delimiter or own.delimiter
    pairs = read_pairs(*paths, columns=columns, delimiter=delimiter, encoding=encoding)
    if told or "+" not in (pairs.columns or "") or _reads_tags(path):
        return pairs
    # The model was trained without that column.
    plain = Pairs(map(text_of, pairs.sources), pairs.targets)
    plain.columns = pairs.columns
    return plain


def _same_format(*paths: str) -> bool:
    return len({READERS.get(plain_name(path).suffix) for path in paths}) == 1


def _reads_tags(model: Path) -> bool:
    description = description_of(model_files(model)[0])
    return description["source"].get("tagged", False)


def _encoding_of(paths: tuple[str, ...], files: FileFlags) -> str:
    """The names are those of the training files, and perhaps then of the validation files."""
    names, training = files.encoding.split(","), len(files.train)
    if len(names) != training + len(files.valid):
        return files.encoding
    return ",".join(names[training:] if paths == files.valid else names[:training])
