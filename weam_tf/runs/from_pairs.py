"""`weam train` for Python."""

import os
import tempfile
import time
from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.seeds import keeping_random_state
from weam_tf.data import Pairs
from weam_tf.inference import TextModel, load
from weam_tf.runs import run
from weam_tf.runs.choosing.implied import checked
from weam_tf.runs.fitting.run_setup import Setup
from weam_tf.runs.inputs.run_inputs import Inputs


def train(
    pairs: Pairs | None,
    valid: Pairs | None = None,
    *,
    out: PathLike | None = None,
    verbose: int = 2,
    **settings: Any,
) -> TextModel:
    """Train a model with settings chosen from the pairs, as `weam train` does.

    Args:
        pairs: It may be None where `steps=0` takes a pretrained model as it came.
        valid: The pairs that pick the best epoch. By default some of `pairs` are held out.
        out: A folder to keep the run in. The same call then carries on where it stopped.
        verbose: 0 hides the progress and the sample outputs.
        **settings: Those of `weam train`, with underscores, such as `minutes=5` or
            `pretrained="google-t5/t5-small"`.
            `network` takes a name, or your own `Network` subclass, whose arguments then join them.
    """
    with tempfile.TemporaryDirectory() as scratch, keeping_random_state():
        given = _checked({**settings, "out": out or scratch})
        run.train(given, verbose, (pairs, valid), name=None if out else "The model")
        return load(given["out"])


def prepare(pairs: Pairs, valid: Pairs | None = None, **settings: Any) -> Setup:
    """Choose and build all that `train` would, and leave `model.fit` to you."""
    started, given = time.monotonic(), _checked(settings)
    if given.get("ensemble", 1) > 1 or "out" in given:
        raise InputError("prepare builds one model and writes nothing. Use weam_tf.train.")
    if given.get("steps") == 0:
        raise InputError("prepare needs steps to plan. For a model as it came, use weam_tf.train.")
    inputs = Inputs.of_pairs(pairs, valid, given)
    with keeping_random_state():
        return run.new_setup(
            {**given, "ensemble": 1}, inputs, tf.distribute.get_strategy(), started
        )


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    if for_files := settings.keys() & {"train", "columns", "delimiter", "encoding"}:
        raise InputError(f"{min(for_files)} describes files. Give it to weam_tf.data.read_pairs.")
    given = {
        name: os.fspath(x) if isinstance(x, os.PathLike) else x for name, x in settings.items()
    }
    return checked(given)
