"""`weam train`: from flags to a trained run, through `model.fit`."""

import contextlib
import dataclasses
import gc
import importlib.util
import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.memory import hand_back_freed_memory
from weam_tf.callbacks.checkpoint import has_finished, saved_precision
from weam_tf.callbacks.logs import write_mean
from weam_tf.data import Pairs
from weam_tf.inference import load
from weam_tf.inference.onnx_cache import read_cache, write_cache
from weam_tf.models.devices import default_strategy, is_chief
from weam_tf.models.precision import suited_precision
from weam_tf.networks.families import FAMILIES
from weam_tf.runs.choosing import weight_decay
from weam_tf.runs.choosing.choose import choose
from weam_tf.runs.fitting.reporting import log_score, log_setup
from weam_tf.runs.fitting.run_batches import RunBatches
from weam_tf.runs.fitting.run_setup import Setup
from weam_tf.runs.fitting.scheduler import Scheduler
from weam_tf.runs.fitting.time_estimate import TimeEstimate, in_words
from weam_tf.runs.fitting.untrained import save_untrained
from weam_tf.runs.inputs.run_data import RunData
from weam_tf.runs.inputs.run_inputs import Inputs
from weam_tf.runs.inputs.start import starting_point
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings

# A run takes at least this many steps, however small `--minutes` is.
MIN_STEPS = 20
# A run that is expected to take longer than this suggests a shorter one with `--minutes`.
LONG_RUN_MINUTES = 10
# The share of a run's steps that train on the pairs of `--related`.
RELATED_SHARE = 0.5

log = logging.getLogger(__name__)


def train(
    given: Mapping[str, Any],
    verbose: int = 2,
    pairs: tuple[Pairs | None, Pairs | None, Pairs | None] | None = None,
    started: float | None = None,
    name: str | None = None,
    converts: bool = True,
) -> Settings:
    """Train or resume the run in the folder `given["out"]`, and return its settings.

    Args:
        given: The settings that the user gave. The others are chosen, or read from the run's
            record.
        verbose: 0 hides the progress display.
        pairs: The training, validation and related pairs. By default they are read from the files
            that `given` names.
        started: The `time.monotonic` value from which `--minutes` counts. The default is now.
        name: What to call the model when reporting its score.
        converts: Whether to leave an ONNX copy of the finished model, for the commands.
    """
    started = time.monotonic() if started is None else started
    folder = RunFolder(given["out"])
    if given.get("folds"):
        raise InputError("folds is a setting of weam check.")
    if given.get("steps") == 0:
        settings = save_untrained(given, folder)
        converts = converts and _is_convertible(settings)
    else:
        given = {**folder.starting_weights(), **given}
        inputs = Inputs.of_pairs(*pairs, given) if pairs else Inputs.of_files(given)
        with opened(given, inputs, folder, started) as scheduler:
            settings, chief = scheduler.setup.settings, is_chief(scheduler.setup.model)
            converts = converts and chief and _is_convertible(settings)
            scheduler.fit(folder.members(settings.ensemble), verbose)
            score = scheduler.setup.validation.best
            if settings.ensemble > 1 and chief:
                # Small networks are converted at once, as the copy saves tracing a slow search.
                converts_now = converts and settings.family.trains_concurrently
                score = _join_and_score(scheduler.setup, folder, converts_now)
                converts = converts and not converts_now
            if score is not None:
                log_score(scheduler.setup, score, name or f"The model in {folder.path}")
        del scheduler  # the converter needs the memory
    if converts:
        gc.collect()
        hand_back_freed_memory()
        with folder.claimed(chief=True):
            write_cache(folder.path)
    return settings


def _is_convertible(settings: Settings) -> bool:
    """Whether the run may have an ONNX copy, which would not follow changes to a user's code."""
    return settings.network in FAMILIES


@contextlib.contextmanager
def opened(
    given: Mapping[str, Any], inputs: Inputs, folder: RunFolder, started: float
) -> Iterator[Scheduler]:
    """Begin or resume the run in `folder`, and yield its scheduler while the folder is locked.

    The arguments are as in `new_run`.
    """
    strategy = default_strategy()
    if given.get("tensorboard") and not importlib.util.find_spec("tensorboard"):
        raise InputError("--tensorboard needs the tensorboard package: pip install tensorboard.")
    try:
        with folder.claimed(is_chief(strategy)):
            if folder.record.exists():
                scheduler = _resumed_run(given, inputs, folder, strategy)
            else:
                scheduler = new_run(given, inputs, strategy, started)
            setup = scheduler.setup
            # The record is written last, so that a mistake in the input files does not tie the
            # folder to them.
            if is_chief(strategy) and not folder.record.exists():
                folder.write_record(setup.settings, inputs.contents, setup.model.network.origin)
            if is_chief(strategy) and not folder.data.exists():
                setup.data.save(folder.data)
            with _recording_time(folder, setup, started):
                yield scheduler
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise ConnectionError(
            "Lost contact with another worker. Start all of them again to carry on."
        ) from error
    except tf.errors.ResourceExhaustedError as error:
        raise MemoryError(
            "Training ran out of memory. Try a new run with a lower --batch-tokens or --max-length."
        ) from error


@contextlib.contextmanager
def _recording_time(folder: RunFolder, setup: Setup, started: float) -> Iterator[None]:
    """Add the time since `started` to the run's total, if the block wrote a checkpoint."""

    def checkpoint_times() -> list[int]:
        paths = [member.checkpoint for member in folder.members(setup.settings.models)]
        return [path.stat().st_mtime_ns for path in paths if path.exists()]

    before = checkpoint_times()
    try:
        yield
    finally:
        if is_chief(setup.model) and checkpoint_times() != before:
            with contextlib.suppress(OSError):  # a full disk has its own message
                folder.add_seconds(time.monotonic() - started)


def new_run(
    given: Mapping[str, Any], inputs: Inputs, strategy: tf.distribute.Strategy, started: float
) -> Scheduler:
    """Choose a new run's settings, prepare its data and build its model.

    Args:
        given: The settings that the user gave.
        inputs: The run's pairs and their hashes.
        strategy: The distribution strategy to build the model under.
        started: The `time.monotonic` value from which `--minutes` counts.
    """
    replicas = strategy.num_replicas_in_sync
    if given.get("minutes") and replicas > 1:
        raise InputError("--minutes works on one device. On several, give --epochs or --steps.")
    start = starting_point(given, inputs.contents)
    pairs, valid = inputs.read()
    related = inputs.read_related(pairs)
    if given.get("related_steps") and not related:
        raise InputError("--related-steps needs --related.")
    settings = choose(given, pairs, start, replicas, bool(related))
    data = RunData.prepare(settings, pairs, valid, start.tokenizers(), related)
    del pairs, related  # free a large corpus before the compiler needs the memory
    scheduler = Scheduler(settings, RunBatches(settings, data, strategy), start)
    hand_back_freed_memory()
    log_setup(scheduler.setup)
    if replicas == 1 and (settings.minutes or settings.preset == "auto"):
        usual_steps = scheduler.setup.steps
        is_size_fixed = settings.init_from or settings.folds or "ensemble" in given
        _plan_time(scheduler, started, members_are_free=not is_size_fixed)
        if settings.family.scales_weight_decay and "weight_decay" not in given:
            _fit_weight_decay(scheduler, usual_steps)
    if data.related:
        _plan_related_steps(scheduler)
    return scheduler


def _resumed_run(
    given: Mapping[str, Any], inputs: Inputs, folder: RunFolder, strategy: tf.distribute.Strategy
) -> Scheduler:
    """Rebuild an existing run's setup, and record a permitted new length or learning rate."""
    before, settings = folder.settings_to_resume(given, inputs.contents)
    start = starting_point(vars(settings), inputs.contents)
    if folder.data.exists():
        data = RunData.load(folder.data, settings.copies)
    else:
        pairs, valid = inputs.read()
        related = inputs.read_related(pairs)
        data = RunData.prepare(settings, pairs, valid, start.tokenizers(), related)
    # Format 1 did not record a precision that the device chose.
    precision = (
        settings.precision
        or saved_precision(folder.path)
        or suited_precision(strategy.num_replicas_in_sync, None)
    )
    resumed = dataclasses.replace(settings, precision=precision)
    scheduler = Scheduler(resumed, RunBatches(resumed, data, strategy), start)
    setup = scheduler.setup

    longer = setup.steps > before.steps_for(len(setup.plan))
    if longer and all(has_finished(member.path) for member in folder.members(settings.models)):
        if is_chief(strategy):
            folder.change_settings(settings)
    else:
        folder.check_same_length(before, settings)
    if settings.learning_rate != before.learning_rate and is_chief(strategy):
        folder.change_rate(settings)
    log_setup(setup)
    return scheduler


def _plan_time(scheduler: Scheduler, started: float, members_are_free: bool) -> None:
    """Log how long the run will take, after fitting its length to `--minutes` if that is given.

    If `members_are_free`, the size of an ensemble is fitted to the time as well.
    """
    setup, settings = scheduler.setup, scheduler.setup.settings
    models = [worker.model for worker in scheduler.workers]
    estimate = TimeEstimate.of(models, setup.plan, len(setup.data.valid), settings)
    members, spent = settings.models, time.monotonic() - started
    if settings.minutes:
        seconds = 60 * settings.minutes - spent
        if members_are_free and members > 1:
            members = estimate.members_within(seconds, setup.steps)
        if (steps := estimate.steps_within(seconds, members)) < MIN_STEPS:
            log.warning(
                f"--minutes {settings.minutes:g} is too short: loading and compiling take that "
                f"long. The run takes {MIN_STEPS} steps."
            )
        steps, ensemble = max(steps, MIN_STEPS), members // (settings.folds or 1)
        scheduler.change_settings(
            dataclasses.replace(settings, epochs=None, steps=steps, ensemble=ensemble)
        )
    total = spent + estimate.seconds(setup.steps, members)
    each, shorter = f" for each of {members} members" * (members > 1), ""
    if not settings.minutes and total > 60 * LONG_RUN_MINUTES:
        minutes = round(total / 60 / 3)
        if share := round(100 * estimate.steps_within(60 * minutes - spent, members) / setup.steps):
            shorter = f" In another folder, --minutes {minutes} would do about {share}% of that."
    log.info(
        f"With {setup.steps:,} steps{each}, the run will take about {in_words(total)} in all."
        f"{shorter}"
    )


def _fit_weight_decay(scheduler: Scheduler, usual_steps: int) -> None:
    """Adjust the weight decay to the number of steps that the run will actually take."""
    setup = scheduler.setup
    decay = weight_decay.for_minutes(setup.settings, usual_steps, setup.steps)
    if decay != setup.settings.weight_decay:
        log.info(f"For that many steps, the run takes --weight-decay {decay:g}.")
        scheduler.change_settings(dataclasses.replace(setup.settings, weight_decay=decay))


def _plan_related_steps(scheduler: Scheduler) -> None:
    """Fix the number of steps on related pairs. It is recorded, so a longer run keeps it."""
    setup = scheduler.setup
    steps = setup.settings.related_steps
    steps = int(RELATED_SHARE * setup.steps) if steps is None else steps
    if steps >= setup.steps:
        raise InputError(f"--related-steps must be less than the run's {setup.steps:,} steps.")
    log.info(f"The first {steps:,} steps train on the related pairs.")
    scheduler.change_settings(dataclasses.replace(setup.settings, related_steps=steps))


def _join_and_score(setup: Setup, folder: RunFolder, converts: bool) -> float:
    """Save the members as one model, and return its validation score.

    If `converts`, the model's ONNX copy is made first, and gives the score.
    """
    members = folder.members(setup.settings.ensemble)
    setup.validation.release_graphs()
    gc.collect()
    hand_back_freed_memory()
    write_mean(folder.log, [member.log for member in members])
    ensemble = load(*(member.path for member in members))
    ensemble.save(folder.model)
    if converts:
        write_cache(folder.path)
    return setup.validation.score_of(read_cache(folder.path) or ensemble)
