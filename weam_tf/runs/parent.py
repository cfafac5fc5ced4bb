"""The model that a run starts from, and what the run takes over from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.inference import load
from weam_tf.models import Method, NetworkModel, weight_names
from weam_tf.models.method import settings_for
from weam_tf.networks.ensemble import Ensemble
from weam_tf.networks.families import size_arguments
from weam_tf.networks.family import network_config
from weam_tf.objectives.named_methods import MethodFlags, settings_of
from weam_tf.runs.run_folder import TRAINING_DATA, RunFolder
from weam_tf.runs.settings import family_of
from weam_tf.settings.flags import as_flag


class Parent:
    """`contents` are the hashes of the new run's data."""

    def __init__(self, path: str, contents: Mapping[str, Any]) -> None:
        self.path = path
        self.translator = load(path)
        network = self.translator.model.network
        if isinstance(network, Ensemble):
            raise InputError(
                f"{path} is an ensemble. --init-from takes one model, such as its member-1."
            )
        self.family = family_of(type(network))
        folder = RunFolder(path if Path(path).is_dir() else Path(path).parent)
        record = folder.read_record() if folder.record.exists() else {}
        self._min_count = record.get("settings", {}).get("min_count", 1)
        self._same_data = record.get("contents", {}).get(TRAINING_DATA) == contents[TRAINING_DATA]

    def settings(self, given: Mapping[str, Any], automatic: bool) -> dict[str, Any]:
        """What the new run inherits. A `given` setting that it would have to ignore is refused."""
        source, target = self.translator.source, self.translator.target
        fixed = {
            "network": self.family.name,
            "tokenizer": source.kind,
            "target_tokenizer": target.kind,
            "shared_vocab": source.kind == target.kind and source.vocabulary == target.vocabulary,
            **self.family.settings_in(self.translator.model.network.get_config()),
            **({"tags": True} if source.tagged else {}),
        }
        changeable = {name: fixed.pop(name) for name in self.family.changeable if name in fixed}
        for name in (*fixed, "tokenizer_files", "subwords", "embeddings"):
            if given.get(name) not in (None, (), [], fixed.get(name)):
                has = f", which has {fixed[name]}" if name in fixed else ""
                raise InputError(f"{as_flag(name)} cannot be set: it comes from {self.path}{has}.")
        if not automatic:
            return {**fixed, "case": source.case or "keep"}
        return {
            **fixed,
            **changeable,
            **self._method(given),
            "min_count": self._min_count,
            # Words that the parent left out of this very data were left out on purpose.
            "add_words": not self._same_data,
        }

    def _method(self, given: Mapping[str, Any]) -> dict[str, Any]:
        theirs = settings_for(self.translator.model.method)
        if theirs is None and "method" not in given:
            raise InputError(f"{self.path} was trained by a method with no name. Give --method.")
        if theirs is None or given.get("method", theirs["method"]) != theirs["method"]:
            return {}
        if theirs.get("risk_start") and not given.keys() & {"method", *MethodFlags.names()}:
            return {}  # it was mostly teacher-forced, and new data needs that more than polish
        changed = given.keys() & MethodFlags.names()
        return theirs if changed <= set(settings_of(theirs["method"])) else {}

    def model(self, sizes: tuple[int, int], method: Method, **changes: Any) -> NetworkModel:
        """A copy, with fresh weights for the words by which the vocabularies have grown."""
        old, sides = self.translator.model, (self.translator.source, self.translator.target)
        if sizes == tuple(side.vocabulary_size for side in sides):
            return old.copy(method=method, **changes)
        config = old.get_config()
        config.update(dtype=changes["dtype"], method=keras.saving.serialize_keras_object(method))
        names = size_arguments(type(old.network))
        network_config(config).update(changes, **dict(zip(names, sizes, strict=True)))
        model = type(old).from_config(config)
        ours = weight_names.weights_of(model)
        for name, theirs in weight_names.values_of(weight_names.weights_of(old)).items():
            if name.startswith("network/") and theirs.ndim:
                ours[name].assign(_placed(theirs, ours[name].numpy(), old.network.spare_ids))
        return model


def _placed(old: np.ndarray, new: np.ndarray, spare: int) -> np.ndarray:
    """`new` with the values of `old`. Along an axis that has grown, the spare ids stay last."""
    places = [
        np.r_[: was - spare, now - spare : now] if was != now else np.arange(was)
        for was, now in zip(old.shape, new.shape, strict=True)
    ]
    new[np.ix_(*places)] = old
    return new
