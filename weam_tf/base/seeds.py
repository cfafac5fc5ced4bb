"""Protects the calling program's global random generators."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def keeping_random_state() -> Iterator[None]:
    """Restore the global random states of Python and NumPy after the block.

    Keras seeds those generators, and the calling program has its own use for them.
    """
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
