"""What `fit` and our callbacks ask of each other. An object has a hook by having its members."""

import contextlib
from typing import Any, Protocol, runtime_checkable

import keras

from weam_tf.settings.schedules import Schedule


@runtime_checkable
class Ordered(Protocol):
    """A callback that runs before those of a higher `order`. The others have 0."""

    order: int


@runtime_checkable
class WrapsFit(Protocol):
    """A callback that runs around the whole of `fit`, whose `arguments` it may change."""

    def around_fit(
        self, model: keras.Model, arguments: dict[str, Any]
    ) -> contextlib.AbstractContextManager[None]: ...


@runtime_checkable
class DrivesSchedules(Protocol):
    """A callback that sets the variables of the model's `schedules()`."""

    drives_schedules: bool


@runtime_checkable
class Stateful(Protocol):
    """A callback whose state, a nest of JSON values and arrays, is kept in checkpoints."""

    def get_state(self) -> dict[str, Any]: ...

    def set_state(self, state: dict[str, Any]) -> None: ...


@runtime_checkable
class Scheduled(Protocol):
    """A model with variables for `WarmUp` to drive."""

    def schedules(self) -> dict[str, Schedule]: ...
