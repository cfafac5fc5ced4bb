"""`--steps 0`: saving a pretrained model as a run, without training it."""

import logging
from collections.abc import Mapping
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.memory import check_fits
from weam_tf.inference import TextModel
from weam_tf.models import Method
from weam_tf.models.building import new_model
from weam_tf.networks.pretrained.family import PRETRAINED_FAMILY as FAMILY
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings, settings_from

# The copies of the weights that must fit in memory: the model, and those that saving makes.
COPIES = 3

log = logging.getLogger(__name__)


def save_untrained(given: Mapping[str, Any], folder: RunFolder) -> Settings:
    """Save the pretrained model that `given` names in `folder`, and return the run's settings."""
    limit = {"max_length": FAMILY.longest(given)}
    settings = settings_from({**FAMILY.implied_by(given), **limit, **given})
    values = vars(settings)
    with folder.claimed(chief=True):
        if folder.record.exists() and folder.recorded_values()["steps"] != 0:
            raise InputError(f"{folder.path} holds a run that trains. Choose another --out.")
        target = FAMILY.tokenizer(values)
        sizes = (target.vocabulary_size,) * 2
        check_fits(FAMILY.weights(values, sizes), COPIES, "to save")
        method, arguments = Method.named("teacher-forcing"), FAMILY.arguments(values)
        model = new_model(FAMILY.network_class(), sizes, method, "float32", **arguments)
        FAMILY.fill(model.network, values)
        case = None if settings.case == "keep" else settings.case
        source = target.reading(case, settings.tags, settings.prompt or "")
        folder.write_record(settings, {}, model.network.origin)
        TextModel(model, source, target, settings.max_length).save(folder.model)
    log.info(f"Saved {given['pretrained']} as it came, with no training.")
    return settings
