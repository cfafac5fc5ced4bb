"""Counts the test sources that a run was trained on. This module loads without TensorFlow."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.storage.model_file import RUN_DATA, RUN_MODEL
from weam_tf.storage.state_file import read_state
from weam_tf.text.pairs import source_keys

# The entry of a run's data that holds the hashes of its training sources.
SOURCE_HASHES = "source_hashes"


def hashes_of(sources: Iterable[str]) -> np.ndarray:
    """Return the distinct hashes of some sources, whose spacing makes no difference."""
    return np.unique(source_keys(sources, seed=0))


def count_in_training(model: Path, sources: Iterable[str]) -> tuple[int, int] | None:
    """Return how many of the distinct sources a run trained on, and how many there are.

    The result is None if `model` has no record of them, as an export or an older run has not.
    """
    run = model.parent if model.name == RUN_MODEL else model
    try:
        state = read_state(run / RUN_DATA, only=[SOURCE_HASHES])
    except (OSError, InputError):
        return None
    if state.get(SOURCE_HASHES) is None:
        return None
    hashes = hashes_of(sources)
    return int(np.isin(hashes, state[SOURCE_HASHES]).sum()), len(hashes)


def described_overlap(seen: int, total: int) -> str:
    """Return the message that `seen` of the `total` test sources were in training."""
    if not seen:
        return f"None of the {total:,} test sources was in training."
    return (
        f"Training had {seen:,} of the {total:,} test sources, so new sources are likely to score "
        f"lower."
    )
