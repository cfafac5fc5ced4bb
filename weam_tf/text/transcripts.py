"""Reading running text from files and folders."""

import codecs
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import check_encoding, iter_lines, opened

# As in git, a file is binary if it has a NUL character within this many bytes.
SAMPLE_BYTES = 8000
# The skipped files that the warning names.
MAX_NAMED_FILES = 3

log = logging.getLogger(__name__)


def read_transcripts(path: PathLike, *more: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Iterate over the lines of plain text files, in bounded memory.

    A line of over a million characters is given in several parts, which end at spaces.

    Args:
        path: A file, which may be compressed, or a folder. A folder is read with its subfolders.
            Its hidden files are left out, and so are binary files such as audio, with a warning.
        *more: Further files and folders.
        encoding: The encoding of all the files.
    """
    check_encoding(encoding)
    files = [file for each in (path, *more) for file in _text_files(Path(each), encoding)]
    return itertools.chain.from_iterable(_lines(file, encoding) for file in files)


def _lines(file: Path, encoding: str) -> Iterator[str]:
    with opened(file) as stream:
        yield from iter_lines(stream, str(file), encoding, wrap=True)


def _text_files(path: Path, encoding: str) -> list[Path]:
    if not path.is_dir():
        is_pipe = path.exists() and not path.is_file()  # sampling would consume it
        if not is_pipe and _is_binary(path, encoding):
            raise InputError(
                f"{path} is a binary file, and not text. If it is UTF-16, say so with --encoding "
                f"(encoding= in Python)."
            )
        return [path]
    texts: list[Path] = []
    binaries: list[Path] = []
    for file in _files_in(path, set()):
        (binaries if _is_binary(file, encoding) else texts).append(file)
    if binaries:
        names = ", ".join(map(str, binaries[:MAX_NAMED_FILES]))
        rest = f" and {others:,} more" if (others := len(binaries[MAX_NAMED_FILES:])) else ""
        log.warning(f"Binary files are not text, and are left out: {names}{rest}.")
    if not texts:
        raise InputError(f"The folder {path} {'has no text file' if binaries else 'is empty'}.")
    return texts


def _files_in(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the visible files under a folder. Links are followed, but to each folder only once."""
    seen.add(folder.resolve())
    for path in sorted(x for x in folder.iterdir() if not x.name.startswith(".")):
        if path.is_dir():
            yield from () if path.resolve() in seen else _files_in(path, seen)
        elif path.is_file() or not path.exists():  # a broken link gets its error when it is read
            yield path


def _is_binary(file: Path, encoding: str) -> bool:
    with opened(file) as stream:
        sample = stream.read(SAMPLE_BYTES)
    # Text in UTF-16 must not be skipped. Reading it gives an error that names --encoding.
    is_utf_16 = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not is_utf_16 and "\0" in sample.decode(encoding, errors="replace")
