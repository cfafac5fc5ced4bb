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
ARCHIVES = {
    **dict.fromkeys((".zip", ".7z", ".tar", ".tgz", ".zst"), "an archive. Unpack it first"),
    **dict.fromkeys((".xls", ".ods"), "a spreadsheet. Save it as .xlsx or CSV first"),
}
# Spaces, controls, joiners, direction marks, fillers and variation selectors. TensorFlow's regular
# expressions read this too.
INVISIBLE = r"[\p{Z}\p{Cc}\p{Cf}" + "\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]"

_BLANK = regex.compile(f"{INVISIBLE}*")

log = logging.getLogger(__name__)


def is_blank(text: str) -> bool:
    # The comparison settles most texts, at a fraction of the pattern's cost.
    return not "!" <= text < "~" and _BLANK.fullmatch(text) is not None


def squeezed(text: str) -> str:
    """The same for texts that a tokenizer cannot tell apart by their accents or spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def printable(text: str) -> str:
    """Without the characters that would steer a terminal or break XML."""
    return regex.sub(r"[\p{Cc}\p{Cs}\ufffe\uffff]", "\ufffd", text)


def plain_name(path: PathLike) -> Path:
    """The file's name in lower case, without the ending of its compression."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("") if name.suffix in COMPRESSIONS else name


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file, unpacked if it ends in `.gz`, `.bz2` or `.xz`."""
    if kind := ARCHIVES.get(plain_name(path).suffix):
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
    if plain_name(path).suffix in (".xlsx", ".xlsm"):
        raise InputError(f"{path} is a spreadsheet, which is read only as a file of pairs.")
    with opened(path) as stream:
        yield from iter_lines(stream, str(path), encoding, longest)


def iter_lines(
    stream: IO[bytes], name: str, encoding: str = "utf-8", longest: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Lines without their endings or a byte order mark. A CR ends one only where no LF does."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}.") from None
    # Bad bytes are let through here and refused below, where their line is known.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
    number, readline = 1, text.readline
    try:
        while line := readline(longest + 1):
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


def encodings_for(files: int, encoding: str) -> list[str]:
    """`encoding` is one name for all files, or one for each, separated by commas."""
    names = [name.strip() for name in encoding.split(",")]
    if len(names) not in (1, files):
        raise InputError(f"Give --encoding one name, or one for each file, not {encoding!r}.")
    return names * (files // len(names))


def aligned_length(files: Mapping[str, Sequence[str]]) -> int:
    """How many lines the files have. Some may have more, if those are blank."""
    least = min(map(len, files.values()))
    if not all(is_blank(lines[i]) for lines in files.values() for i in range(least, len(lines))):
        counts = " but ".join(f"{name} has {len(lines)} lines" for name, lines in files.items())
        raise InputError(f"The files are not aligned: {counts}.")
    return least
