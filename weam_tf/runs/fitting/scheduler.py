"""Training a run's one model, or the members of its ensemble."""

import contextlib
import logging
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import keras

from weam_tf.base.interruption import Interruption
from weam_tf.base.limits import cores
from weam_tf.base.memory import check_fits
from weam_tf.callbacks.checkpoint import Checkpoint
from weam_tf.callbacks.logs import CSVLog
from weam_tf.callbacks.members_progress import MembersProgress
from weam_tf.callbacks.progress import Progress
from weam_tf.models import NetworkModel
from weam_tf.models.devices import is_chief
from weam_tf.models.shared_steps import SharedSteps
from weam_tf.runs.fitting.run_batches import RunBatches
from weam_tf.runs.fitting.run_setup import Setup, is_on_one_cpu
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings
from weam_tf.starting_points.starting_point import StartingPoint

# The copies of the weights that must fit in memory: the weights themselves, their gradient, Adam's
# two moments, and two each for validation and for saving.
COPIES = 8
# Short epochs share a checkpoint only as far as the run still writes this many.
MIN_CHECKPOINTS = 10

Callbacks = list[keras.callbacks.Callback]

log = logging.getLogger(__name__)


class Scheduler:
    """Trains each member of a run on the next idle worker that has the member's settings.

    A worker is a `Setup`. Members with equal settings share workers, and so their compiled steps.
    A member's result does not depend on how many members train at once.

    Args:
        settings: The run's settings.
        batches: The run's batches.
        start: What the members start from.

    Attributes:
        workers: The workers with the run's own settings, one for each member that trains at once.
    """

    def __init__(self, settings: Settings, batches: RunBatches, start: StartingPoint) -> None:
        weights = start.min_weights(settings.family, vars(settings), batches.data.sizes)
        check_fits(weights, COPIES, "to train")
        self._batches, self._start, data = batches, start, batches.data
        start.prepare(vars(settings), (data.source, data.target), data.train)
        is_concurrent = settings.family.trains_concurrently and is_on_one_cpu(batches.strategy)
        self._threads = min(settings.models, cores()) if is_concurrent else 1
        keras.utils.set_random_seed(settings.seed)
        self.workers, self._shared_steps = self._new_workers(settings)

    @property
    def setup(self) -> Setup:
        """The first worker, which has the run's settings."""
        return self.workers[0]

    def change_settings(self, settings: Settings) -> None:
        """Give every worker new settings, as `Setup.change_settings` allows."""
        has_new_decay = settings.weight_decay != self.setup.settings.weight_decay
        for worker in self.workers:
            worker.change_settings(settings)
        if has_new_decay and self._shared_steps:  # each worker now has a step of its own again
            self._shared_steps.retrace_update()
            for worker in self.workers:
                self._shared_steps.share_with(worker.model)

    def fit(
        self,
        folders: Sequence[RunFolder],
        verbose: int,
        on_trained: Callable[[int, NetworkModel], None] | None = None,
    ) -> None:
        """Train each member in its own folder.

        Args:
            folders: The folder of each member.
            verbose: 0 hides the progress display.
            on_trained: Called with each member's number and model, before the model is used again.
        """
        members = [self.setup.settings.of_member(number) for number in range(len(folders))]
        kinds = [members.index(settings) for settings in members]
        idle = {kind: self._idle_workers(members[kind]) for kind in dict.fromkeys(kinds)}
        interruption = Interruption()

        with self._progress(len(members), verbose) as progress_of:

            def fit_member(number: int) -> None:
                worker = idle[kinds[number]].get()
                # Without threads, the first worker is still as it was built: the first member.
                if number or self._threads > 1:
                    # Every new model draws its seeds from Python's global generator.
                    with worker.validation.scoring_lock:
                        worker.start_member(number)
                _fit(worker, folders[number], progress_of(number), interruption)
                if on_trained:
                    with worker.validation.scoring_lock:
                        on_trained(number, worker.model)
                idle[kinds[number]].put(worker)

            if self._threads == 1:  # stay in this thread, since a strategy belongs to its thread
                for number in range(len(members)):
                    fit_member(number)
            else:
                _run_in_threads(fit_member, _in_turns(kinds), self._threads, interruption)

    def _new_workers(self, settings: Settings) -> tuple[list[Setup], SharedSteps | None]:
        """Build a worker for each thread. Several workers share the first one's compiled steps."""
        first = Setup(settings, self._batches, self._start)
        if self._threads == 1:
            return [first], None
        workers, steps = [first], SharedSteps(first.model)
        for _ in range(self._threads - 1):
            workers.append(Setup(settings, self._batches, self._start, first.validation))
            steps.share_with(workers[-1].model)
        return workers, steps

    def _idle_workers(self, settings: Settings) -> queue.SimpleQueue[Setup]:
        """Return a queue of the workers for the members that have `settings`."""
        is_first = settings == self.setup.settings
        idle = queue.SimpleQueue[Setup]()
        for worker in self.workers if is_first else self._new_workers(settings)[0]:
            worker.validation.scoring_lock = self.setup.validation.scoring_lock
            idle.put(worker)
        return idle

    @contextlib.contextmanager
    def _progress(self, members: int, verbose: int) -> Iterator[Callable[[int], Callbacks]]:
        """Yield a function that returns the callbacks that show a member's progress."""

        def one_at_a_time(number: int) -> Callbacks:
            if members > 1:
                log.info(f"Member {number + 1} of {members}.")
            return [Progress()] if verbose else []

        if members == 1 or not self.setup.settings.family.trains_concurrently:
            yield one_at_a_time
            return
        is_shown = bool(verbose) and is_chief(self.setup.model)
        with MembersProgress(members, self.setup.steps, is_shown) as progress:
            yield lambda number: [progress.of_member(number)]


def _run_in_threads(
    fit_member: Callable[[int], None], order: list[int], threads: int, interruption: Interruption
) -> None:
    """Call `fit_member` with each number in `order`. A signal or an error stops all the members."""
    errors = []

    def fit_or_stop_all(number: int) -> None:
        try:
            if not interruption:
                fit_member(number)
        except BaseException as error:
            errors.append(error)
            interruption.ask()

    with interruption.caught(), ThreadPoolExecutor(threads) as executor:
        list(executor.map(fit_or_stop_all, order))
    if interruption:
        raise errors[0] if errors else interruption.as_exception()


def _in_turns(kinds: list[int]) -> list[int]:
    """Return the members' numbers in an order that alternates between their kinds.

    One kind of network then trains while another is being compiled.

    >>> _in_turns([0, 0, 2, 2, 0])
    [2, 0, 3, 1, 4]
    """
    return sorted(range(len(kinds)), key=lambda n: (kinds[:n].count(kinds[n]), -kinds[n]))


def _fit(setup: Setup, folder: RunFolder, progress: Callbacks, stop: Interruption) -> None:
    """Train one member in `folder`."""
    setup.validation.path = folder.model
    checkpoint = Checkpoint(folder.path, setup.settings.checkpoint_steps)
    checkpoint.interruption = stop
    # An epoch of a small corpus can be quicker than writing its checkpoint.
    epochs_within_steps = checkpoint.steps // len(setup.plan)
    checkpoint.every = max(min(epochs_within_steps, setup.epochs // MIN_CHECKPOINTS), 1)
    callbacks = [*setup.callbacks, CSVLog(folder.log), checkpoint, *progress]
    if setup.settings.tensorboard and is_chief(setup.model):
        callbacks.append(keras.callbacks.TensorBoard(folder.path / "logs", write_graph=False))
    epochs = range(1, setup.epochs + 1)
    validated = [n for n in epochs if n % setup.validation.every == 0 or n == epochs[-1]]
    if setup.settings.folds:  # picking an epoch by the held-out fold would flatter its score
        callbacks.remove(setup.validation)
    setup.model.fit(
        setup.batches,
        validation_data=None if setup.settings.folds else setup.run_batches.validation,
        validation_freq=validated,
        epochs=setup.epochs,
        callbacks=callbacks,
        verbose=0,
    )
