"""A new run's settings: from its flags, else from its starting point, else from its data."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from weam_tf.base.ids import PRETRAINED
from weam_tf.base.limits import cores
from weam_tf.data import Pairs
from weam_tf.models.precision import suited_precision
from weam_tf.networks.families import default_family
from weam_tf.networks.task import Task
from weam_tf.objectives.feeds.options import MarginOptions
from weam_tf.objectives.options import COSTS
from weam_tf.runs.choosing import weight_decay
from weam_tf.runs.choosing.implied import implied_by, preset_method
from weam_tf.runs.choosing.measured import SampleStatistics
from weam_tf.runs.choosing.reading import case_of, has_tags
from weam_tf.runs.choosing.sample import Sample
from weam_tf.runs.inputs.files import layout_to_keep
from weam_tf.runs.settings import SUBWORDS, Settings, family_of, settings_from
from weam_tf.settings.flags import as_flags
from weam_tf.starting_points.starting_point import StartingPoint
from weam_tf.text.lines import normalized_spaces
from weam_tf.text.tags import symbols_of, text_of

# The settings that `--preset auto` starts from, whatever the data.
ALWAYS = {
    "method": "teacher-forcing",
    "validations": 10,
    "valid_pairs": 2000,
    "select": "score-and-loss",
}
# Repeated pairs take the place of epochs, but not in a corpus so small that it fills only a few
# batches. Repeats are therefore counted as if there were at least this many distinct pairs.
MIN_PAIRS_FOR_REPEATS = 100
# With fewer sentence pairs than this, the run suggests a pretrained model.
FEW_SENTENCES = 20_000
# With at most this many pairs of words and their sounds, the run suggests `--pretrained words`.
FEW_WORDS = 500
# Under minimum risk training, the share of a new model's steps that are teacher-forced first.
RISK_START = 0.9
# With `--related`, a run is this many times as long.
RELATED_LENGTH_RATIO = 2
# A check trains at most this many members for each fold, which is one for each direction.
MAX_MEMBERS_PER_FOLD = 2

log = logging.getLogger(__name__)


def choose(
    given: Mapping[str, Any],
    pairs: Pairs,
    start: StartingPoint,
    replicas: int,
    has_related: bool = False,
) -> Settings:
    """Return a new run's settings, and log where they came from.

    A given setting overrides an inherited one, which overrides one that other flags imply, which
    overrides one chosen from the data.

    Args:
        given: The settings that the user gave.
        pairs: The training pairs.
        start: What the model starts from.
        replicas: The number of devices that train in sync.
        has_related: Whether the run learns from related pairs first.
    """
    automatic = given.get("preset", "auto") == "auto"
    inherited = start.inherited_settings(given, automatic)
    family = start.family or family_of(given.get("network", Settings.network))
    implied = implied_by(given, family, inherited.get("method") or preset_method(given))
    fixed = {**implied, **inherited, **given}

    sample = Sample.of(pairs)
    tags = fixed.get("tags", "+" in (pairs.columns or "") or has_tags(sample))
    chosen: dict[str, Any] = {"tags": tags}
    if automatic:
        chosen |= suited_settings(sample, len(pairs), {**fixed, "tags": tags}, start, has_related)
        family = family_of(chosen["network"])
        if given.get("epochs") or given.get("steps"):
            del chosen["epochs"]
    values = {"columns": layout_to_keep(pairs), **chosen, **fixed}
    if values.get("method") == "minimum-risk":
        metric = values.get("metric", Settings.metric)
        values.setdefault("cost", metric if metric in COSTS else "bleu")
        values["risk_start"] = given.get(
            "risk_start", 0.0 if given.get("init_from") else RISK_START
        )
    if values.get("method", Settings.method) == "m-weam":
        # A record without this setting is from a release whose margin was fixed.
        values.setdefault("start_margin", MarginOptions.start_margin)
    values["preset"] = "auto" if automatic else "paper"
    if not values.get("precision"):
        width = start.width(family, vars(settings_from(values))) if automatic else None
        values["precision"] = suited_precision(replicas, width, family.supports_float16)
    settings = settings_from(values)

    if inherited:
        log.info(f"From {start.name}: {as_flags(vars(settings), inherited.keys() - given.keys())}")
    if automatic:
        # With `--minutes`, the epochs and the ensemble's size are settled after a step is timed.
        not_logged = fixed.keys() | ({"epochs", "ensemble"} if settings.minutes else set())
        log.info(f"Chosen from the data: {as_flags(vars(settings), chosen.keys() - not_logged)}")
    if by_flags := as_flags(vars(settings), implied.keys() - inherited.keys() - given.keys()):
        log.info(f"Your flags imply {by_flags}.")
    return settings


def suited_settings(
    sample: Sample,
    listed: int,
    fixed: Mapping[str, Any],
    start: StartingPoint,
    has_related: bool = False,
) -> dict[str, Any]:
    """Return a value for each setting that is chosen from the data.

    Args:
        sample: The sample of the training pairs.
        listed: The number of training pairs, counting repeats.
        fixed: The settings that are already decided, which must include `tags`. The chosen values
            are made to suit them.
        start, has_related: As in `choose`.
    """
    text = text_of if fixed["tags"] else str
    pairs = [
        (normalized_spaces(text(source)), normalized_spaces(target))
        for source, target in sample.pairs
    ]
    max_tags = max(len(symbols_of(source)) for source, _ in sample.pairs) if fixed["tags"] else 0
    measured = SampleStatistics(pairs, sample.distinct)
    measured.natural = start.tokenizer_kinds(measured.natural, measured.target.has_symbols)
    has_pretrained_tokenizer = fixed.get("tokenizer") == PRETRAINED
    source, target = kinds = (
        measured.natural if has_pretrained_tokenizer else measured.tokenizers(fixed)
    )
    files = fixed.get("tokenizer_files", ())
    can_share = source == target and (isinstance(files, str) or len(files) < 2)
    can_share &= fixed.get("shared_vocab", True)
    # A user who gives `--epochs` means passes over the pairs as listed, repeats included.
    weighs_repeats = fixed.get("weigh_repeats", measured.is_spelling() and not fixed.get("epochs"))
    repeats = 1 if weighs_repeats else max(listed / max(sample.distinct, MIN_PAIRS_FOR_REPEATS), 1)
    is_running_text = weighs_repeats and listed > 2 * sample.distinct
    task = measured.task(kinds, can_share, repeats, is_running_text, fixed["tags"])
    is_new = not fixed.get("init_from")
    if fixed.get("minutes") and is_new and not tf.config.get_visible_devices("GPU"):
        task = dataclasses.replace(task, minutes=fixed["minutes"], cores=cores())
    family = family_of(fixed["network"]) if "network" in fixed else default_family(task, fixed)
    values = {
        "network": family.name,
        "weigh_repeats": weighs_repeats,
        "tokenizer": source,
        "target_tokenizer": None if target == source else target,
        "case": case_of(pairs, sample.distinct),
        "shared_vocab": can_share and source == "sentencepiece",
        "max_length": measured.length_limit(kinds, max_tags),
        "metric": measured.metric(kinds, task),
        **ALWAYS,
        **family.defaults_for(task, fixed),
    }
    if files or "vocab_size" in fixed or not set(kinds) & set(SUBWORDS):
        values.pop("subwords", None)
    if files or "sentencepiece" not in kinds:
        values.pop("byte_pairs", None)
    if has_pretrained_tokenizer:
        values["target_tokenizer"] = None
    elif "network" not in fixed:
        _suggest_pretrained_model(task)
    values |= start.changed_defaults(task, values, fixed)
    if fixed.get("folds") and values.get("ensemble", 1) > MAX_MEMBERS_PER_FOLD:
        values |= {"ensemble": MAX_MEMBERS_PER_FOLD, "lstm_members": False}
    length = {"epochs": values["epochs"] * (RELATED_LENGTH_RATIO if has_related else 1)}
    if family.scales_weight_decay:
        values["weight_decay"] = weight_decay.for_flags(task, values, {**length, **fixed})
    return values | length


def _suggest_pretrained_model(task: Task) -> None:
    """Name the pretrained model that suits a small corpus, if there is one."""
    if not task.spelling and task.pairs < FEW_SENTENCES:
        log.info("With so few sentences, --pretrained google-t5/t5-small may do better in English.")
    # Pairs whose sides share an alphabet, such as inflections, are unlike those of pretraining.
    elif task.in_order and not task.can_copy and task.pairs <= FEW_WORDS:
        log.info("With so few words, --pretrained words is likely to make fewer mistakes.")
