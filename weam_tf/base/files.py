"""Writing files so that a crash leaves either the old one or the new one."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

PathLike = str | os.PathLike[str]
# The prefix of a file or folder that is still being written.
PARTIAL = ".partial-"


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it when the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL + path.name)
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        keep_mode(path, partial)
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def keep_mode(old: Path, new: Path) -> None:
    """Give a file the permissions of the one that it is about to replace, if there is one."""
    if old.is_file():
        shutil.copymode(old, new)


def write_text(path: PathLike, text: str) -> None:
    """Write `text` to `path` atomically, in UTF-8."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_lines(lines: Iterable[str], out: PathLike | TextIO) -> None:
    """Write lines to a text stream, or atomically and in UTF-8 to a path."""
    if isinstance(out, str | os.PathLike):
        with replacing(out) as path, path.open("w", encoding="utf-8", newline="\n") as file:
            write_lines(lines, file)
    else:
        out.writelines(f"{line}\n" for line in lines)
