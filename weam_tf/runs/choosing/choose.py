"""A new run's settings: from its flags, else from its parent, else from its data."""

import logging
import math
from collections.abc import Mapping
from typing import Any

from weam_tf.data import Pairs
from weam_tf.models.precision import suited_precision
from weam_tf.objectives.options import COSTS
from weam_tf.runs.choosing.corpus_statistics import Statistics
from weam_tf.runs.choosing.rules import suited_settings
from weam_tf.runs.parent import Parent
from weam_tf.runs.settings import LENGTHS, Settings, as_flags, implied_by

# A trained model needs less, and forgets less.
FINE_TUNING_EPOCHS = 20
# Minimum risk polishes a trained model, and one of its steps costs as much as several others.
RISK_RATE, RISK_START, RISK_COST = 3e-4, 0.9, 10

log = logging.getLogger(__name__)


def choose(
    given: Mapping[str, Any], pairs: Pairs, parent: Parent | None, replicas: int
) -> Settings:
    automatic = given.get("preset", "auto") == "auto"
    inherited = parent.settings(given, automatic) if parent else {}
    chosen: dict[str, Any] = {}
    if automatic:
        chosen = suited_settings(Statistics.of(pairs), given)
        if parent:
            chosen["epochs"] = min(chosen["epochs"], FINE_TUNING_EPOCHS)
            chosen.update(learning_rate=Settings.learning_rate, subwords=None)
        if parent and {**inherited, **given}.get("method") == "minimum-risk":
            chosen.update(learning_rate=RISK_RATE, epochs=math.ceil(chosen["epochs"] / RISK_COST))
        if any(given.get(name) for name in LENGTHS):
            del chosen["epochs"]
    values = {**chosen, **implied_by(given), **inherited, **given}
    if values.get("method") == "minimum-risk":
        metric = values.get("metric", Settings.metric)
        values.setdefault("cost", metric if metric in COSTS else "bleu")
        values["risk_start"] = given.get("risk_start", 0.0 if parent else RISK_START)
    values["preset"] = "auto" if automatic else "paper"
    if not values.get("precision"):
        width = values.get("width", Settings.width)
        values["precision"] = suited_precision(replicas, width if automatic else None)
    settings = Settings.from_mapping(values)
    if parent:
        log.info(f"From {parent.path}: {as_flags(settings, inherited.keys() - given.keys())}")
    if automatic:
        own = chosen.keys() - inherited.keys() - given.keys()
        log.info(f"Chosen from the data: {as_flags(settings, own)}")
    return settings
