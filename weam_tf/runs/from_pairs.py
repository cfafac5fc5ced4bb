"""The Python counterparts of `weam train`: `weam_tf.train` and `weam_tf.prepare`."""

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
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.fitting.run_setup import Setup
from weam_tf.runs.inputs.run_inputs import Inputs


def train(
    pairs: Pairs | None,
    valid: Pairs | None = None,
    *,
    related: Pairs | None = None,
    out: PathLike | None = None,
    verbose: int = 2,
    **settings: Any,
) -> TextModel:
    """Train a model with settings chosen from the pairs, as `weam train` does.

    Args:
        pairs: The training pairs. They may be None if `steps=0`, which saves a pretrained model
            unchanged.
        valid: The pairs that pick the best epoch. By default some of `pairs` are held out.
        related: Pairs to learn from first, such as a related language's lexicon.
        out: A folder to keep the run in. Repeating the call then resumes the run.
        verbose: 0 hides the progress and the sample outputs.
        **settings: The flags of `weam train`, with underscores, such as `minutes=5` or
            `pretrained="google-t5/t5-small"`. `network` takes a name or your own `Network`
            subclass, whose arguments then become settings too.
    """
    with tempfile.TemporaryDirectory() as scratch, keeping_random_state():
        given = checked_settings({**settings, "out": out or scratch})
        name = None if out else "The model"
        run.train(given, verbose, (pairs, valid, related), name=name, converts=bool(out))
        return load(given["out"])


def prepare(
    pairs: Pairs, valid: Pairs | None = None, *, related: Pairs | None = None, **settings: Any
) -> Setup:
    """Choose the settings and build the model as `train` would, and leave `model.fit` to you.

    Args:
        pairs: The training pairs.
        valid: The pairs that pick the best epoch. By default some of `pairs` are held out.
        related: As in `train`.
        **settings: As in `train`, except that `out`, `steps=0` and an ensemble are refused.
    """
    started, given = time.monotonic(), checked_settings(settings)
    if given.get("ensemble", 1) > 1 or "out" in given:
        raise InputError("prepare builds one model and writes nothing. Use weam_tf.train.")
    if "folds" in given:
        raise InputError("folds is a setting of weam check.")
    if given.get("steps") == 0:
        raise InputError(
            "prepare cannot take steps=0. To save a model unchanged, use weam_tf.train."
        )
    inputs = Inputs.of_pairs(pairs, valid, related, given)
    with keeping_random_state():
        strategy = tf.distribute.get_strategy()
        return run.new_run({**given, "ensemble": 1}, inputs, strategy, started).setup


def checked_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Check settings given from Python, refusing those that describe training files."""
    if for_files := settings.keys() & {"train", "columns", "delimiter", "encoding"}:
        raise InputError(f"{min(for_files)} describes files. Give it to weam_tf.data.read_pairs.")
    given = {
        name: os.fspath(x) if isinstance(x, os.PathLike) else x for name, x in settings.items()
    }
    return checked_flags(given)
