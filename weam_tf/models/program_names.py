"""Names for traced functions that are the same in every process.

XLA's cache on disk finds a program by the names of its functions. TensorFlow numbers the names from
a counter that every tensor and every thread advances, so a resumed run would always miss the cache.
"""

import collections
import functools
import hashlib
import itertools
from collections.abc import Callable
from typing import Any

from weam_tf.base.compiler import has_cache
from weam_tf.ops.private import numbering_functions

# How often each label has been used. Two functions of one process must not share a name.
_uses: collections.Counter[str] = collections.Counter()


def with_stable_names(function: Callable[..., Any], *label: object) -> Callable[..., Any]:
    """Wrap `function` so that the functions it traces get names derived from `label`.

    Without a compilation cache, `function` is returned unchanged.
    """
    if not has_cache():
        return function
    _uses[key := repr(label)] += 1
    digest = hashlib.sha256(f"{key} {_uses[key]}".encode()).digest()
    numbers = itertools.count(int.from_bytes(digest[:7]))

    @functools.wraps(function)
    def named(*arguments: Any) -> Any:
        with numbering_functions(numbers):
            return function(*arguments)

    return named
