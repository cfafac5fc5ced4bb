"""A byte buffer that moves to a temporary file as it grows, so a corpus need not fit in memory."""

import mmap
import tempfile
import weakref
from typing import IO, Any

MAX_BYTES_IN_MEMORY = 2**26  # bytes


class Spool:
    """A growing sequence of bytes, held in memory while small and then in a temporary file."""

    def __init__(self, data: Any = b"") -> None:
        self.size = 0
        self._held = bytearray()
        self._file: IO[bytes] | None = None
        self.extend(data)

    def extend(self, data: bytes | bytearray | memoryview) -> None:
        """Append `data`."""
        self.size += len(data)
        if self._file is None and self.size <= MAX_BYTES_IN_MEMORY:
            self._held += data
            return
        try:
            (self._file or self._moved_to_file()).write(data)
        except OSError as error:
            error.filename = tempfile.gettempdir()
            raise

    def truncate(self, size: int) -> None:
        """Keep only the first `size` bytes."""
        self.size = size
        del self._held[size:]
        if self._file:
            self._file.seek(size)

    def view(self) -> bytearray | mmap.mmap:
        """Return the bytes without copying them.

        The pages read from a file take memory until the view is dropped, so keep no view for long.
        """
        if self._file is None or not self.size:
            return self._held
        self._file.flush()
        return mmap.mmap(self._file.fileno(), self.size, access=mmap.ACCESS_READ)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Spool, (bytes(self.view()),)

    def _moved_to_file(self) -> IO[bytes]:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
        weakref.finalize(self, self._file.close)
        self._file.write(self._held)
        self._held = bytearray()
        return self._file
