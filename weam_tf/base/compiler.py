"""Settings that shorten XLA's compilation on a CPU: cheaper optimisation and a disk cache.

Both settings hold for the whole process.
"""

import contextlib
import hashlib
import importlib.metadata
import os
import re
import shutil
from pathlib import Path
from typing import BinaryIO

from weam_tf.base.limits import cores

# A step's time goes to matrix products and simple loops, so less optimisation does not slow it.
FAST_COMPILE_FLAGS = "--xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true"
MAX_CACHE_BYTES = 500_000_000  # the limit on the size of the cache
# The cache is used only if its disk has more free space than this.
MIN_FREE_BYTES = 2_000_000_000
CACHE_FLAG = "--tf_xla_persistent_cache_directory"
# The protobuf tags of a stored program's three fields: its key, its HLO and its machine code.
FIELD_TAGS = (0x0A, 0x12, 0x1A)
PROCESSOR = Path("/proc/cpuinfo")


def compile_sooner() -> None:
    """Turn on cheaper optimisation and the disk cache, unless the machine has an NVIDIA GPU.

    This must run before TensorFlow is imported. Flags that the user has set stay as they are.
    """
    if shutil.which("nvidia-smi"):  # neither has been tried on a GPU
        return
    os.environ.setdefault("XLA_FLAGS", FAST_COMPILE_FLAGS)
    with contextlib.suppress(OSError, RuntimeError, ImportError):
        if folder := _cache():
            os.environ.setdefault("TF_XLA_FLAGS", f'{CACHE_FLAG}="{folder}"')


def has_cache() -> bool:
    """Whether XLA keeps this process's compiled programs on disk."""
    return CACHE_FLAG in os.environ.get("TF_XLA_FLAGS", "")


def _cache() -> Path | None:
    """Prepare and return the cache's folder, or return None if there is no safe one.

    XLA fails a step whose program it cannot store, so the folder must be writable and have room.
    """
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "weam_tf")
    if not (root := os.environ.get("WEAM_CACHE", str(usual))) or re.search(r'["\\]', root):
        return None
    folder = Path(root, "xla", _machine()).absolute()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    # The folder holds machine code, so no other user may be able to write to it.
    is_own = folder.stat().st_uid == os.getuid() and not folder.stat().st_mode & 0o022
    if not is_own or not os.access(folder, os.W_OK):
        return None
    for file in folder.glob("*.pb"):
        if not _is_whole(file):  # XLA would fail the step instead of compiling it again
            file.unlink(missing_ok=True)
    _trim(folder.parent)
    return folder if shutil.disk_usage(folder).free > MIN_FREE_BYTES else None


def _machine() -> str:
    """Return a hash of the processor, TensorFlow's version, the core count and XLA's flags.

    Compiled code depends on all of these, and XLA's own cache key leaves them out.
    """
    features = re.findall(r"^(?:model name|flags|Features).*", PROCESSOR.read_text(), re.M)
    version = importlib.metadata.version("tensorflow")
    facts = sorted(set(features)), version, cores(), os.environ["XLA_FLAGS"]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _is_whole(program: Path) -> bool:
    """Whether the file has all its fields and ends where the last one does."""
    with program.open("rb") as file:
        for tag in FIELD_TAGS:
            if _read_varint(file) != tag or not (length := _read_varint(file)):
                return False
            file.seek(length, os.SEEK_CUR)
        return file.tell() == program.stat().st_size


def _read_varint(file: BinaryIO) -> int:
    """Read one of protobuf's integers, of up to five bytes. The end of the file gives 0."""
    number = 0
    for shift in range(0, 35, 7):
        byte = int.from_bytes(file.read(1))
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _trim(root: Path) -> None:
    """Delete the oldest programs until the cache is within its size limit."""
    size = 0
    for file in sorted(root.glob("*/*.pb"), key=lambda file: -file.stat().st_mtime):
        if (size := size + file.stat().st_size) > MAX_CACHE_BYTES:
            file.unlink()
