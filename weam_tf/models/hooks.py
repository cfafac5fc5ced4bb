"""The protocols by which `fit`, models and callbacks find each other's features.

An object supports a protocol by having its members, and need not inherit from it.
"""

import contextlib
from typing import Any, Protocol, runtime_checkable

import keras

from weam_tf.settings.schedules import Schedule


@runtime_checkable
class Ordered(Protocol):
    """A callback that runs before callbacks of a higher `order`. The default order is 0."""

    order: int


@runtime_checkable
class WrapsFit(Protocol):
    """A callback that runs around the whole of `fit`, whose `arguments` it may change."""

    def around_fit(
        self, model: keras.Model, arguments: dict[str, Any]
    ) -> contextlib.AbstractContextManager[None]:
        """Return a context manager that is entered before `fit` and left after it."""


@runtime_checkable
class DrivesSchedules(Protocol):
    """A callback that sets the variables of the model's `schedules()`."""

    drives_schedules: bool


@runtime_checkable
class Stateful(Protocol):
    """A callback whose state, a nest of JSON values and arrays, is kept in checkpoints."""

    def get_state(self) -> dict[str, Any]:
        """Return the state to save in a checkpoint."""

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state that `get_state` returned."""


@runtime_checkable
class Scheduled(Protocol):
    """A model with variables for `WarmUp` to drive."""

    def schedules(self) -> dict[str, Schedule]:
        """Return each variable with its function of progress, by its name in the logs."""
