"""A file lock that keeps two processes from training in one folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from weam_tf.base.errors import InputError


@contextlib.contextmanager
def sole_writer(lock_file: Path) -> Iterator[None]:
    """Hold an exclusive lock during the block, or raise `InputError` if another process has it.

    The operating system frees the lock however this process ends.
    """
    import fcntl  # Windows lacks it, and must still be able to print the help

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with lock_file.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another process is training in {lock_file.parent}.") from None
        yield
