"""Whether a model fits in memory, and how the process gets its memory."""

import atexit
import ctypes
import gc
import os
import platform

from weam_tf.base.errors import InputError
from weam_tf.base.limits import memory_bytes

MEGABYTE = 2**20
# The parameter numbers of glibc's `mallopt`.
M_TRIM_THRESHOLD = -1
M_TOP_PAD = -2
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8


def check_fits(weights: int, copies: int, purpose: str) -> None:
    """Raise `InputError` if a model needs more memory than the process may use.

    Args:
        weights: The number of weights in the model.
        copies: How many float32 copies of each weight are held at once.
        purpose: What the memory is for, as a phrase for the message.
    """
    needed, there = 4 * weights * copies, memory_bytes()
    if needed > there:
        raise InputError(
            f"A model of about {weights:,} weights needs at least {needed / 1e9:,.1f} GB "
            f"{purpose}, and {there / 1e9:,.1f} GB are available. Choose a smaller model, or lower "
            f"its width, layers or vocabulary."
        )


def pool_tensors() -> None:
    """Have TensorFlow reuse the memory of freed tensors, if it has not yet run an operation.

    A compiled step's scratch is one block, so large that glibc would map it anew for every step.
    """
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    # The pool would otherwise stop at 64 GB, whatever the machine has.
    os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", str(2**24))


def keep_freed_memory() -> None:
    """Stop glibc from handing back smaller scratch memory, only to fault it in again.

    The setting holds for the whole process, so only the command line calls this.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)
        libc.mallopt(M_TOP_PAD, 64 * MEGABYTE)
        libc.mallopt(M_TRIM_THRESHOLD, 256 * MEGABYTE)


def share_one_heap() -> None:
    """Have all threads allocate from one glibc heap, for the rest of the process.

    A server's short-lived threads would otherwise grow many heaps, each to its largest batch.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def hand_back_freed_memory() -> None:
    """Return freed memory to the operating system.

    glibc otherwise keeps what each thread has freed for that thread, and a compiler frees a lot.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def collect_often() -> None:
    """Have the garbage collector look often, and only at objects that are made from now on.

    A server's abandoned requests end in reference cycles, each of which may hold a large body.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(700, 10, 10)  # Python 3.11's defaults


def collect_less_often() -> None:
    """Make Python's garbage collector run less often, for the whole process.

    Importing and tracing make millions of long-lived objects, which it would keep scanning.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
