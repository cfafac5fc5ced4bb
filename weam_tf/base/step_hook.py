"""A function that is called between decoder steps, by which a server pauses or stops a search."""

import contextvars
from collections.abc import Callable

# The function may block, or raise an exception. Code that starts threads must hand it on.
step_hook: contextvars.ContextVar[Callable[[], None]] = contextvars.ContextVar(
    "step_hook", default=lambda: None
)
