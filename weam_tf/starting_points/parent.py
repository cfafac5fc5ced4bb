"""A trained model as a starting point, for `--init-from`."""

import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.inference import load
from weam_tf.models import Method, NetworkModel, weight_names
from weam_tf.models.building import model_of
from weam_tf.models.method import settings_for
from weam_tf.networks.ensemble import Ensemble, Pool
from weam_tf.networks.families import size_arguments
from weam_tf.networks.family import Family, Values, network_config
from weam_tf.networks.task import Task
from weam_tf.objectives.named_methods import MethodFlags, settings_of
from weam_tf.settings.flags import as_flag
from weam_tf.starting_points.starting_point import (
    StartingPoint,
    Tokenizers,
    sizes_of,
    tag_arguments,
)
from weam_tf.storage.model_file import RUN_MODEL, RUN_RECORD, TRAINING_DATA, member_path, record_of

# A trained model needs fewer epochs, and with fewer it forgets less of what it knew.
MAX_EPOCHS = 20
# Minimum risk training refines a model that is already trained, and its steps are expensive.
RISK_LEARNING_RATE_RATIO = 0.3  # relative to the usual learning rate for fine-tuning
RISK_STEP_COST = 10  # relative to an ordinary step; the epochs are divided by it
# The settings that describe how to make a new model, and that a parent makes pointless.
ONLY_WHEN_NEW = ("tokenizer_files", "subwords", "byte_pairs", "embeddings", "lstm_members")


class Parent(StartingPoint):
    """The model or ensemble that a new run fine-tunes.

    Args:
        path: The parent's run folder or model file.
        contents: The hashes of the new run's inputs.
        family_of: Returns the family of a network's class.
    """

    family: Family
    fixes_directions = True

    def __init__(self, path: str, contents: Values, family_of: Callable[[type], Family]) -> None:
        self.name = path
        self._translator = load(path)
        self._members = _members_of(self._translator.model, path)
        kinds = dict.fromkeys(type(member.network) for member in self._members)
        self.family, *others = map(family_of, kinds)
        mixture = self.family.settings_of_mixture([x.name for x in others]) if others else {}
        if mixture is None or len(_shapes(self._members)) > len(kinds):
            raise InputError(f"{path} joins models that differ. Give --init-from one of them.")
        self._mixture = mixture
        run = Path(path) if Path(path).is_dir() else Path(path).parent
        record = record_of(run) if (run / RUN_RECORD).exists() else {}
        self._min_count = record.get("settings", {}).get("min_count", 1)
        self._same_data = record.get("contents", {}).get(TRAINING_DATA) == contents[TRAINING_DATA]

    def inherited_settings(self, given: Values, automatic: bool) -> dict[str, Any]:
        """Return the parent's network and tokenizers as settings.

        Under the preset `auto`, the run also inherits the method, the ensemble's size and the
        network's changeable options.
        """
        source, target = self._translator.source, self._translator.target
        fixed = {
            "network": self.family.name,
            "tokenizer": source.kind,
            "target_tokenizer": target.kind,
            "shared_vocab": source.kind == target.kind and source.vocabulary == target.vocabulary,
            **self.family.settings_in(self._members[0].network.get_config()),
            **({"tags": True} if source.tagged else {}),
            **self._mixture,
        }
        changeable = {name: fixed.pop(name) for name in self.family.changeable if name in fixed}
        for name in (*fixed, *ONLY_WHEN_NEW):
            if given.get(name) not in (None, (), [], fixed.get(name)):
                has = f", which has {fixed[name]}" if name in fixed else ""
                raise InputError(f"{as_flag(name)} cannot be set: it comes from {self.name}{has}.")
        if source.prompt:
            fixed["prompt"] = source.prompt  # which a flag may still change
        if not automatic:
            return {**fixed, "case": source.case or "keep"}
        return {
            **fixed,
            **changeable,
            **self._method(given),
            "min_count": self._min_count,
            "ensemble": len(self._members),
            # Words that the parent left out of this very data were left out on purpose.
            "add_words": not self._same_data,
        }

    def _method(self, given: Values) -> dict[str, Any]:
        """Return the parent's method and its settings, or {} if the run is not to inherit them."""
        theirs = settings_for(self._members[0].method)
        if theirs is None and "method" not in given:
            raise InputError(f"{self.name} was trained by a method with no name. Give --method.")
        if theirs is None or given.get("method", theirs["method"]) != theirs["method"]:
            return {}
        # Minimum risk with a late start and sampled softmax are mostly teacher forcing. New data
        # needs plain teacher forcing more than the former's final tuning or the latter's speed.
        nearly_forced = theirs.get("risk_start") or theirs["method"] == "sampled-softmax"
        if nearly_forced and not given.keys() & {"method", *MethodFlags.names()}:
            return {}
        changed = given.keys() & MethodFlags.names()
        return theirs if changed <= set(settings_of(theirs["method"])) else {}

    def changed_defaults(self, task: Task, chosen: Values, given: Values) -> dict[str, Any]:
        epochs = min(chosen["epochs"], MAX_EPOCHS)
        rate = self.family.fine_tuning_rate(self._members[0].network.get_config())
        if given.get("method") == "minimum-risk":
            epochs, rate = math.ceil(epochs / RISK_STEP_COST), RISK_LEARNING_RATE_RATIO * rate
        return {
            "epochs": epochs,
            "learning_rate": rate,
            "subwords": None,
            **({"lstm_members": False} if "lstm_members" in chosen else {}),
            "max_length": max(chosen["max_length"], self._translator.max_source_length),
            # Case is folded only if neither the parent's data nor the new data makes use of it.
            "case": chosen["case"] if chosen["case"] == self._translator.source.case else "keep",
        }

    def tokenizers(self) -> Tokenizers:
        return self._translator.source, self._translator.target

    def model(
        self, family: Family, settings: Values, tokenizers: Tokenizers, method: Method, member: int
    ) -> NetworkModel:
        """Return a copy of the parent's member, with fresh weights for any newly added words."""
        old, kind = self._members[member % len(self._members)], family.network_class()
        if type(old.network) is not kind:
            alike = [each for each in self._members if type(each.network) is kind]
            old = alike[member % len(alike)]
        changes = {name: settings[name] for name in family.changeable}
        changes |= {"dtype": settings["precision"], **tag_arguments(family, tokenizers)}
        if (sizes := sizes_of(tokenizers)) == sizes_of(self.tokenizers()):
            return old.copy(method=method, **changes)
        config = old.get_config()
        config.update(dtype=changes["dtype"], method=keras.saving.serialize_keras_object(method))
        names = size_arguments(type(old.network))
        network_config(config).update(changes, **dict(zip(names, sizes, strict=True)))
        model = type(old).from_config(config)
        ours = weight_names.weights_of(model)
        for name, theirs in weight_names.values_of(weight_names.weights_of(old)).items():
            if name.startswith("network/") and theirs.ndim:
                ours[name].assign(_copied_into(theirs, ours[name].numpy(), old.network.spare_ids))
        return model


def _members_of(model: NetworkModel, path: str) -> list[NetworkModel]:
    """Return an ensemble's members with the two directions alternating, or else `[model]`."""
    if not isinstance(joined := model.network, Ensemble):
        return [model]
    directions = [joined.members, joined.backward.members if isinstance(joined, Pool) else []]
    networks = [x for turn in itertools.zip_longest(*directions) for x in turn if x is not None]
    if any(isinstance(network, Ensemble) for network in networks):
        raise InputError(f"{path} joins ensembles. Give --init-from one of them.")
    # The joined model does not know how its members were trained.
    first_member = member_path(Path(path), 0) / RUN_MODEL
    method = (load(first_member).model if first_member.is_file() else model).method
    return [model_of(network, method) for network in networks]


def _shapes(members: list[NetworkModel]) -> list[dict[str, Any]]:
    """Return the distinct classes and configs of the members' networks."""
    shapes = [{**x.network.get_config(), "name": type(x.network)} for x in members]
    return [shape for number, shape in enumerate(shapes) if shape not in shapes[:number]]


def _copied_into(old: np.ndarray, new: np.ndarray, spare: int) -> np.ndarray:
    """Copy `old` into `new` and return it. On an axis that has grown, the spare ids stay last."""
    places = [
        np.r_[: was - spare, now - spare : now] if was != now else np.arange(was)
        for was, now in zip(old.shape, new.shape, strict=True)
    ]
    new[np.ix_(*places)] = old
    return new
