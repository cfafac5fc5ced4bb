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
    import filelock  # here, because it is slow to import and the small install lacks it

    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another process is training in {lock_file.parent}.") from None
    try:
        yield
    finally:
        lock.release()
