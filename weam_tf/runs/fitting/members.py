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
    """Train each member of the run in its own folder, concurrently if the family allows that.

    A member's result does not depend on how many members train at once.

    Args:
        setup: The run's setup.
        members: The folder of each member. A run without an ensemble has one.
        verbose: 0 hides the progress display.
    """
    if len(members) > 1 and setup.settings.family.side_by_side:
        shown = bool(verbose) and is_chief(setup.model)
        with MembersProgress(len(members), setup.steps, shown) as progress:
            _fit_concurrently(setup, members, progress)
        return
    for number, member in enumerate(members):
        if len(members) > 1:
            log.info(f"Member {number + 1} of {len(members)}.")
        if number:
            setup.start_member(number)
        _fit(setup, member, [Progress()] * bool(verbose), Interruption())


def _fit_concurrently(
    setup: Setup, members: Sequence[RunFolder], progress: MembersProgress
) -> None:
    """Train the members in threads, each member on the next idle worker of its kind."""
    kinds = [is_lstm(setup.settings, number) for number in range(len(members))]
    # Keras names objects by numbering them as they are made, and the compile cache depends on those
    # names. A new run builds its main workers before the LSTMs' workers, so a resumed run must keep
    # that order.
    workers = [setup.workers, setup.for_lstm_members().workers if any(kinds) else []]
    idle = [queue.SimpleQueue[Setup]() for _ in workers]
    for waiting, each in zip(idle, workers, strict=True):
        list(map(waiting.put, each))
    interruption, errors = Interruption(), []

    def fit(number: int) -> None:
        worker = idle[kinds[number]].get()
        # The lock is needed because every model draws its seeds from Python's global generator.
        with worker.validation.scoring_lock:
            worker.start_member(number)
        _fit(worker, members[number], [progress.of_member(number)], interruption)
        idle[kinds[number]].put(worker)

    def fit_or_stop_all(number: int) -> None:
        try:
            if not interruption:
                fit(number)
        except BaseException as error:
            errors.append(error)
            interruption.ask()

    if len(setup.workers) == 1:  # stay in this thread, since a strategy belongs to its thread
        for number in range(len(members)):
            fit(number)
        return
    with interruption.caught(), ThreadPoolExecutor(len(setup.workers)) as threads:
        list(threads.map(fit_or_stop_all, _in_turns(kinds)))
    if interruption:
        raise errors[0] if errors else interruption.as_exception()


def _in_turns(kinds: list[bool]) -> list[int]:
    """Return the members' numbers in an order that alternates between LSTMs and the others.

    One kind of network then trains while the other is being compiled.

    >>> _in_turns([False, False, True, True, False])
    [2, 0, 3, 1, 4]
    """
    return sorted(range(len(kinds)), key=lambda n: (kinds[:n].count(kinds[n]), not kinds[n]))


def _fit(
    setup: Setup, folder: RunFolder, shown: list[keras.callbacks.Callback], stop: Interruption
) -> None:
    """Train one member in `folder`, with the progress callbacks `shown`."""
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
