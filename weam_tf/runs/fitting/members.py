"""Fitting a run's one model, or the members of its ensemble."""

import logging
import queue
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import keras

from weam_tf.base.interruption import Interruption
from weam_tf.callbacks.checkpoint import Checkpoint
from weam_tf.callbacks.logs import CSVLog
from weam_tf.callbacks.members_progress import MembersProgress
from weam_tf.callbacks.progress import Progress
from weam_tf.models.devices import is_chief
from weam_tf.runs.fitting.run_setup import Setup
from weam_tf.runs.lstm_members import is_lstm
from weam_tf.runs.run_folder import RunFolder

log = logging.getLogger(__name__)


def fit_members(setup: Setup, members: Sequence[RunFolder], verbose: int) -> None:
    """A member comes out the same however many train at once."""
    if len(members) > 1 and setup.settings.family.side_by_side:
        shown = bool(verbose) and is_chief(setup.model)
        with MembersProgress(len(members), setup.steps, shown) as progress:
            _side_by_side(setup, members, progress)
        return
    for number, member in enumerate(members):
        if len(members) > 1:
            log.info(f"Member {number + 1} of {len(members)}.")
        if number:
            setup.start_member(number)
        _fit(setup, member, [Progress()] * bool(verbose), Interruption())


def _side_by_side(setup: Setup, members: Sequence[RunFolder], progress: MembersProgress) -> None:
    kinds = [is_lstm(setup.settings, number) for number in range(len(members))]
    # Keras numbers objects as they are made, and the compile cache sees those names. A new run has
    # made the first kind's workers already, so a resumed run must make them first too.
    workers = [setup.workers, setup.of_lstms().workers if any(kinds) else []]
    free = [queue.SimpleQueue[Setup]() for _ in workers]
    for waiting, each in zip(free, workers, strict=True):
        list(map(waiting.put, each))
    interruption, endings = Interruption(), []

    def fit(number: int) -> None:
        worker = free[kinds[number]].get()
        with worker.validation.twin_in_use:  # a model's seeds come from Python's one generator
            worker.start_member(number)
        _fit(worker, members[number], [progress.of_member(number)], interruption)
        free[kinds[number]].put(worker)

    def fit_or_stop_all(number: int) -> None:
        try:
            if not interruption:
                fit(number)
        except BaseException as ending:
            endings.append(ending)
            interruption.ask()

    if len(setup.workers) == 1:  # a strategy belongs to its thread
        for number in range(len(members)):
            fit(number)
        return
    with interruption.caught(), ThreadPoolExecutor(len(setup.workers)) as threads:
        list(threads.map(fit_or_stop_all, _in_turns(kinds)))
    if interruption:
        raise endings[0] if endings else interruption.as_exception()


def _in_turns(kinds: list[bool]) -> list[int]:
    """The members' numbers. One kind trains while the other is being compiled.

    >>> _in_turns([False, False, True, True, False])
    [2, 0, 3, 1, 4]
    """
    return sorted(range(len(kinds)), key=lambda n: (kinds[:n].count(kinds[n]), not kinds[n]))


def _fit(
    setup: Setup, folder: RunFolder, shown: list[keras.callbacks.Callback], stop: Interruption
) -> None:
    setup.validation.path = folder.model
    checkpoint = Checkpoint(folder.path, setup.settings.checkpoint_steps)
    checkpoint.interruption = stop
    callbacks = [*setup.callbacks, CSVLog(folder.log), checkpoint, *shown]
    if setup.settings.tensorboard and is_chief(setup.model):
        callbacks.append(keras.callbacks.TensorBoard(folder.path / "logs", write_graph=False))
    epochs = range(1, setup.epochs + 1)
    setup.model.fit(
        setup.batches,
        validation_data=setup.held_out,
        validation_freq=[n for n in epochs if n % setup.validation.every == 0 or n == epochs[-1]],
        epochs=setup.epochs,
        callbacks=callbacks,
        verbose=0,
    )
