"""Storing nested JSON values and NumPy arrays in one file, without pickle."""

import json
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.files import replacing
from weam_tf.base.versions import FORMAT_VERSION, check_not_newer

CHECKPOINT = "checkpoint.npz"
# An empty file that exists from a NaN until the next checkpoint. While it exists, the run may
# resume with another learning rate.
DIVERGED = "diverged"


def write_state(path: Path, state: dict[str, Any]) -> None:
    """Write JSON values, arrays and variables to an .npz file, replacing it atomically."""
    arrays: list[Any] = []

    def set_aside(value: Any) -> dict[str, int]:
        arrays.append(value)  # a variable is read only when its turn comes to be written
        return {"__array__": len(arrays) - 1}

    text = json.dumps({"format_version": FORMAT_VERSION, **state}, default=set_aside)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, *arrays, state=np.frombuffer(text.encode(), np.uint8), allow_pickle=False)


def read_state(path: Path, only: Collection[str] | None = None) -> dict[str, Any]:
    """Return the state that `write_state` wrote. A damaged or newer file raises `InputError`.

    If `only` names some keys, the arrays under the others are not read, and stay as placeholders.
    """
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as members:

            def put_back(value: dict[str, Any]) -> Any:
                return members[f"arr_{value['__array__']}"] if "__array__" in value else value

            state = json.loads(members["state"].tobytes())
            wanted = {key: x for key, x in state.items() if only is None or key in only}
            state |= json.loads(json.dumps(wanted), object_hook=put_back)
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise InputError(f"{path} is truncated or damaged.") from None
    check_not_newer(state["format_version"], path)
    return state


def check_same(
    what: Path,
    before: dict[str, Any],
    now: dict[str, Any],
    brought_up_to_date: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    advice: str = "Use the same settings and data, or another folder.",
) -> None:
    """Raise `InputError`, naming the first differences, unless two descriptions of a run match.

    Args:
        what: The run's folder, for the message.
        before: The stored description.
        now: The description of the run that is about to resume.
        brought_up_to_date: A function that adds to `before` the keys that an older release did not
            store, with the values that it used.
        advice: The last sentence of the message.
    """
    old, new = _leaves(json.loads(json.dumps(before))), _leaves(json.loads(json.dumps(now)))
    if old != new:
        old = _leaves(json.loads(json.dumps(brought_up_to_date(before))))
    changes = [
        f"{name} was {old.get(name)} and is now {new.get(name)}"
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]
    if changes:
        raise InputError(f"{what} holds a different run: {'; '.join(changes[:3])}. {advice}")


def _leaves(description: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten a description to dotted keys, leaving out those that may differ in the same run."""
    leaves = {}
    for key, value in description.items():
        if isinstance(value, dict):
            leaves.update(_leaves(value, prefix if key == "config" else f"{prefix}{key}."))
        # Keras numbers its objects' names by how many it has made. A pretrained model's licence is
        # known only if the Hub can be reached.
        elif key not in ("name", "module", "shared_object_id", "licence"):
            leaves[prefix + key] = value
    return leaves
