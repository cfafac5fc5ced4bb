"""Less waiting for XLA on a CPU. Both settings hold for the whole process."""

import contextlib
import hashlib
import importlib.metadata
import os
import re
import shutil
from pathlib import Path

from weam_tf.base.limits import cores

# A step's time goes to products and to loops that are simple already, so it gets no slower.
QUICKER = "--xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true"
MOST_BYTES, LEAST_FREE_BYTES = 500_000_000, 2_000_000_000
PROCESSOR = Path("/proc/cpuinfo")


def compile_sooner() -> None:
    """Call it before TensorFlow is imported. Flags that the user has set stay as they are."""
    if shutil.which("nvidia-smi"):  # neither has been tried on a GPU
        return
    os.environ.setdefault("XLA_FLAGS", QUICKER)
    with contextlib.suppress(OSError, RuntimeError, ImportError):
        if folder := _cache():
            os.environ.setdefault("TF_XLA_FLAGS", f'--tf_xla_persistent_cache_directory="{folder}"')


def _cache() -> Path | None:
    """XLA fails a step whose program it cannot store, so the folder must surely take one."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "weam_tf")
    if not (root := os.environ.get("WEAM_CACHE", str(usual))) or re.search(r'["\\]', root):
        return None
    folder = Path(root, "xla", _machine()).absolute()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    # It holds machine code, which nobody else may be able to write.
    is_own = folder.stat().st_uid == os.getuid() and not folder.stat().st_mode & 0o022
    if not is_own or not os.access(folder, os.W_OK):
        return None
    _trim(folder.parent)
    return folder if shutil.disk_usage(folder).free > LEAST_FREE_BYTES else None


def _machine() -> str:
    """XLA's own key leaves out all that its code was compiled for."""
    features = re.findall(r"^(?:model name|flags|Features).*", PROCESSOR.read_text(), re.M)
    version = importlib.metadata.version("tensorflow")
    facts = sorted(set(features)), version, cores(), os.environ["XLA_FLAGS"]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _trim(root: Path) -> None:
    """The oldest programs go first."""
    size = 0
    for file in sorted(root.glob("*/*.pb"), key=lambda file: -file.stat().st_mtime):
        if (size := size + file.stat().st_size) > MOST_BYTES:
            file.unlink()
