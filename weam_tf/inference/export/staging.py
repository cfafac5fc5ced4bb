"""Builds an export inside its destination folder, and moves the finished files into place.

The destination is never renamed or recreated. It therefore keeps its mode and its owner, and it
may be a mount point or a shell's working directory.
"""

import contextlib
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from weam_tf.base.files import PARTIAL, keep_mode
from weam_tf.base.interruption import signals_deferred, unwinding_on_termination


@contextlib.contextmanager
def staging_in(directory: Path) -> Iterator[Path]:
    """Yield a private folder in `directory`, which is removed even if a signal ends the process.

    Folders that had to be created for it are removed too, unless the block left something in them.
    """
    directory = directory.resolve()
    missing = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    scratch = directory / f"{PARTIAL}{uuid.uuid4().hex}"
    with unwinding_on_termination():
        try:
            scratch.mkdir(mode=0o700, parents=True)
            yield scratch
        finally:
            with signals_deferred():
                shutil.rmtree(scratch, ignore_errors=True)
                for folder in missing:
                    with contextlib.suppress(OSError):
                        folder.rmdir()


def replace_files(directory: Path, old_names: Sequence[str], staged: Path, index: str) -> None:
    """Move the old entries out of `directory` and the staged files in, or on an error neither.

    The file named `index` lists the others. It is the last to leave and the first to arrive, so
    that a later export recognizes whatever a killed process has left.
    """
    (retired := staged.with_name("retired")).mkdir()
    leaving = sorted(old_names, key=lambda name: name == index)
    arriving = sorted((file.name for file in staged.iterdir()), key=lambda name: name != index)
    for name in arriving:
        keep_mode(directory / name, staged / name)
    moves = [(directory / name, retired / name) for name in leaving]
    moves += [(staged / name, directory / name) for name in arriving]
    with signals_deferred(), contextlib.ExitStack() as undo:
        for source, destination in moves:
            source.rename(destination)
            undo.callback(destination.rename, source)
        undo.pop_all()
