"""Reading text a line at a time. Every reader in the library goes through `iter_lines`."""

import bz2
import codecs
import contextlib
import gzip
import io
import logging
import lzma
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import regex

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike

MAX_LINE_CHARACTERS = 1_000_000
COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# The suffixes that are refused, each with the end of its error message.
ARCHIVES = {
    **dict.fromkeys((".zip", ".7z", ".tar", ".tgz", ".zst"), "an archive. Unpack it first"),
    **dict.fromkeys((".xls", ".ods"), "a spreadsheet. Save it as .xlsx or CSV first"),
}
# Matches a space, control, joiner, direction mark, filler or variation selector. The pattern is
# also used in TensorFlow's regular expressions.
INVISIBLE = r"[\p{Z}\p{Cc}\p{Cf}" + "\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]"

_BLANK = regex.compile(f"{INVISIBLE}*")

log = logging.getLogger(__name__)


def is_blank(text: str) -> bool:
    """Return whether the text has no visible character."""
    # Most texts begin with visible ASCII or a lower-case letter, which is quick to test for.
    return not ("!" <= text < "~" or text[:1].islower()) and _BLANK.fullmatch(text) is not None


def normalized_spaces(text: str) -> str:
    """Return the text in NFC with single spaces.

    Texts that differ only in ways that a tokenizer ignores then compare equal.
    """
    return " ".join(unicodedata.normalize("NFC", text).split())


def printable(text: str) -> str:
    """Replace the characters that would control a terminal or break XML with U+FFFD."""
    return regex.sub(r"[\p{Cc}\p{Cs}\ufffe\uffff]", "\ufffd", text)


def uncompressed_name(path: PathLike) -> Path:
    """Return the file's name in lower case, without a compression suffix such as `.gz`."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("") if name.suffix in COMPRESSIONS else name


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file as a binary stream, decompressed if its name ends in `.gz`, `.bz2` or `.xz`."""
    if kind := ARCHIVES.get(uncompressed_name(path).suffix):
        raise InputError(f"{path} is {kind}.")
    try:
        with COMPRESSIONS.get(Path(path).suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error


def read_lines(
    path: PathLike, encoding: str = "utf-8", longest: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Yield the lines of a text file, which may be compressed. `iter_lines` has the details."""
    if uncompressed_name(path).suffix in (".xlsx", ".xlsm"):
        raise InputError(f"{path} is a spreadsheet, which is read only as a file of pairs.")
    with opened(path) as stream:
        yield from iter_lines(stream, str(path), encoding, longest)


def iter_lines(
    stream: IO[bytes],
    name: str,
    encoding: str = "utf-8",
    longest: int = MAX_LINE_CHARACTERS,
    wrap: bool = False,
) -> Iterator[str]:
    """Yield the lines of a binary stream, without line endings or a byte order mark.

    A carriage return ends a line only if no line feed ends the first line.

    Args:
        stream: The bytes to read. The stream is left open.
        name: What messages call the stream.
        encoding: The encoding of the text.
        longest: The maximum characters in a line. A longer line is truncated, with a warning.
        wrap: Yield a longer line in parts that end at spaces, and lose none of it.
    """
    check_encoding(encoding)
    # Bad bytes are let through here and refused below, where their line is known.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
    number, readline, carried = 1, text.readline, ""
    try:
        while line := carried + readline(longest + 1 - len(carried)):
            carried = ""
            if number == 1 and not line.endswith("\n") and "\r" in line.rstrip():
                whole = io.StringIO(line + text.read(), newline=None)
                readline, line = whole.readline, whole.readline(longest + 1)
            line.encode()
            if "\0" in line:
                raise InputError(
                    f"{name}, line {number}, has a NUL character. If it is UTF-16, say so with "
                    f"--encoding (encoding= in Python)."
                )
            if len(line) > longest and not line.endswith("\n"):
                if wrap:
                    end = line.rfind(" ") + 1 or longest
                    yield line[:end].removeprefix("\ufeff")
                    carried = line[end:]
                    continue
                log.warning(f"{name}, line {number}: cut to {longest:,} characters.")
                while (rest := readline(longest)) and not rest.endswith("\n"):
                    pass
            yield line[:longest].removeprefix("\ufeff").rstrip("\r\n")
            number += 1
    except UnicodeError:
        raise InputError(
            f"{name}, line {number}, is not {encoding} text. Name its encoding with --encoding "
            f"(encoding= in Python), such as cp1252 or utf-16."
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def check_encoding(encoding: str) -> None:
    """Raise `InputError` unless Python knows an encoding of this name."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}.") from None


def encodings_for(files: int, encoding: str) -> list[str]:
    """Return the encoding of each file.

    Args:
        files: The number of files.
        encoding: One name for all files, or one for each file, separated by commas.
    """
    names = [name.strip() for name in encoding.split(",")]
    if len(names) not in (1, files):
        raise InputError(f"Give --encoding one name, or one for each file, not {encoding!r}.")
    return names * (files // len(names))


def aligned_length(files: Mapping[str, Sequence[str]]) -> int:
    """Return the number of aligned lines, or raise `InputError` if the files differ in length.

    `files` maps each file's name to its lines. Extra blank lines at the end of a file are ignored.
    """
    shortest = min(map(len, files.values()))
    if not all(is_blank(lines[i]) for lines in files.values() for i in range(shortest, len(lines))):
        counts = " but ".join(f"{name} has {len(lines)} lines" for name, lines in files.items())
        raise InputError(f"The files are not aligned: {counts}.")
    return shortest
