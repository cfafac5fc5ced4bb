"""Reading text a line at a time. Every reader in the library goes through `iter_lines`."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from weam_tf.errors import InputError
from weam_tf.files import PathLike

MAX_LINE_CHARACTERS = 1_000_000

log = logging.getLogger(__name__)


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a file, which is gzip if it ends in `.gz`."""
    path = Path(path)
    if path.suffix.lower() in (".zip", ".xlsx"):
        advice = "Unpack it first." if path.suffix.lower() == ".zip" else "Save it as CSV first."
        raise InputError(f"{path} is a zip archive. {advice}")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield from iter_lines(stream, str(path), encoding)  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error


def iter_lines(stream: IO[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Lines without their endings or a byte order mark. Only LF ends a line."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}.") from None
    # Bad bytes are let through here and refused below, where their line is known.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
    number = 1
    try:
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            line.encode()
            if "\0" in line:
                raise InputError(
                    f"{name}, line {number}, has a NUL character. If it is UTF-16, say so with "
                    f"--encoding (encoding= in Python)."
                )
            if number == 1 and not line.endswith("\n") and "\r" in line.rstrip():
                log.warning(f"{name} is one line: it has CR line endings, and only LF ends a line.")
            if len(line) > MAX_LINE_CHARACTERS and not line.endswith("\n"):
                log.warning(f"{name}, line {number}: cut to {MAX_LINE_CHARACTERS:,} characters.")
                while (rest := text.readline(MAX_LINE_CHARACTERS)) and not rest.endswith("\n"):
                    pass
            yield line[:MAX_LINE_CHARACTERS].removeprefix("\ufeff").rstrip("\r\n")
            number += 1
    except UnicodeError:
        raise InputError(
            f"{name}, line {number}, is not {encoding} text. Name its encoding with --encoding "
            f"(encoding= in Python), such as cp1252 or utf-16."
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def check_aligned(line_counts: dict[str, int]) -> None:
    if len(set(line_counts.values())) > 1:
        counts = " but ".join(f"{name} has {count} lines" for name, count in line_counts.items())
        raise InputError(f"The files are not aligned: {counts}.")
