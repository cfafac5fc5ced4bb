"""`weam check` and `weam_tf.check`: from flags and pairs to a trained model for each fold."""

import dataclasses
import logging
import tempfile
import time
from collections.abc import Mapping
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.seeds import keeping_random_state
from weam_tf.checking.fold_models import FoldModels
from weam_tf.checking.judging import judged
from weam_tf.checking.result import Check
from weam_tf.runs import run
from weam_tf.runs.from_pairs import checked_settings
from weam_tf.runs.inputs.holding_out import folds_of
from weam_tf.runs.inputs.run_inputs import Inputs
from weam_tf.runs.run_folder import RunFolder
from weam_tf.settings.flags import as_flag
from weam_tf.text.pairs import Pairs

# With this many sources or fewer, holding out a quarter would lower the score by several points.
FEW_SOURCES = 500
FOLDS_FOR_FEW = 8
FOLDS = 4
MIN_SOURCES_PER_FOLD = 2
# The settings that pick an epoch. A check takes the last one, and holds every pair out once.
UNUSED = ("valid", "valid_pairs", "validations", "patience", "select")

log = logging.getLogger(__name__)


def check(
    pairs: Pairs,
    *,
    related: Pairs | None = None,
    out: PathLike | None = None,
    verbose: int = 2,
    **settings: Any,
) -> Check:
    """Cross-validate, as `weam check` does, and return the score and the ranked pairs.

    Args:
        pairs: The pairs to check.
        related, out, verbose: As in `train`.
        **settings: As in `train`, and `folds`.
    """
    with tempfile.TemporaryDirectory() as scratch, keeping_random_state():
        given = checked_settings({**settings, "out": out or scratch})
        inputs = Inputs.of_pairs(pairs, None, related, given)
        return judged(*trained_folds(given, inputs, verbose))


def trained_folds(
    given: Mapping[str, Any], inputs: Inputs, verbose: int
) -> tuple[FoldModels, Pairs]:
    """Train or resume the models of a check in the folder `given["out"]`.

    Returns:
        The models, and the pairs that they were trained on.
    """
    started, folder = time.monotonic(), RunFolder(given["out"])
    _refuse_unsuitable(given)
    if unused := [as_flag(name) for name in UNUSED if given.get(name)]:
        log.info(f"A check holds out each pair in turn, so it does not use {' or '.join(unused)}.")
    pairs, _ = inputs.read()
    given = {name: value for name, value in given.items() if name not in UNUSED}
    given = {**folder.starting_weights(), **given, "folds": _fold_count(pairs, given.get("folds"))}
    inputs = dataclasses.replace(inputs, read=lambda: (pairs, None))
    with run.opened(given, inputs, folder, started) as scheduler:
        return FoldModels(scheduler, folder, verbose), pairs


def _refuse_unsuitable(given: Mapping[str, Any]) -> None:
    if given.get("teacher"):
        raise InputError("A check takes no --teacher, whose answers would replace your own.")
    if given.get("steps") == 0:
        raise InputError("A check must train. To score a model as it is, use weam score.")
    if str(given.get("metric")).startswith("distinct"):
        raise InputError("A check needs a --metric that compares the answers with your own.")


def _fold_count(pairs: Pairs, given: int | None) -> int:
    """Return the number of folds, or raise `InputError` if the pairs are too few for them."""
    sources = int(folds_of(pairs, len(pairs), 0).max()) + 1
    folds = given or (FOLDS_FOR_FEW if sources <= FEW_SOURCES else FOLDS)
    if sources < MIN_SOURCES_PER_FOLD * folds:
        fewer = sources // MIN_SOURCES_PER_FOLD
        advice = f"Give more pairs, or --folds {fewer}." if fewer > 1 else "Give more pairs."
        raise InputError(
            f"{folds} folds need at least {MIN_SOURCES_PER_FOLD * folds} different sources, and "
            f"there are {sources}. {advice}"
        )
    return folds
