"""`--steps 0`: saving a pretrained model as a run, without training it."""

import logging
from collections.abc import Mapping
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.memory import check_fits
from weam_tf.inference import TextModel
from weam_tf.models import Method
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings, family_of, settings_from
from weam_tf.starting_points.pretrained_checkpoint import PretrainedCheckpoint
from weam_tf.starting_points.starting_point import sizes_of

# The copies of the weights that must fit in memory: the model, and those that saving makes.
COPIES = 3

log = logging.getLogger(__name__)


def save_untrained(given: Mapping[str, Any], folder: RunFolder) -> Settings:
    """Save the pretrained model that `given` names in `folder`, and return the run's settings."""
    start = PretrainedCheckpoint(given["pretrained"], given.get("revision"))
    family = family_of(given["network"])
    settings = settings_from({**family.implied_by(given), "max_length": start.max_length, **given})
    values = {**vars(settings), "precision": "float32"}
    with folder.claimed(chief=True):
        if folder.record.exists() and folder.recorded_values()["steps"] != 0:
            raise InputError(f"{folder.path} holds a run that trains. Choose another --out.")
        tokenizers = start.tokenizers()
        check_fits(start.min_weights(family, values, sizes_of(tokenizers)), COPIES, "to save")
        model = start.model(family, values, tokenizers, Method.named("teacher-forcing"), member=0)
        case = None if settings.case == "keep" else settings.case
        source = tokenizers[0].reading(case, settings.tags, settings.prompt or "")
        folder.write_record(settings, {}, model.network.origin)
        TextModel(model, source, tokenizers[1], settings.max_length).save(folder.model)
    log.info(f"Saved {start.name} with no training.")
    return settings
