"""The model that a run starts from, and what the run takes over from it."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.inference import load
from weam_tf.models import Method, NetworkModel, Seq2Seq, weight_names
from weam_tf.models.method import settings_for
from weam_tf.networks.ensemble import Ensemble, Pool
from weam_tf.networks.families import size_arguments
from weam_tf.networks.family import network_config
from weam_tf.networks.lstm.network import LSTMNetwork
from weam_tf.networks.lstm.two_way import TwoWayLSTM
from weam_tf.networks.network import Network
from weam_tf.networks.transducer.network import Transducer
from weam_tf.objectives.named_methods import MethodFlags, settings_of
from weam_tf.runs.run_folder import TRAINING_DATA, RunFolder
from weam_tf.runs.settings import family_of
from weam_tf.settings.flags import as_flag

# The networks of a run with `lstm_members`.
MIXED = [Transducer, TwoWayLSTM]


class Parent:
    """`contents` are the hashes of the new run's data."""

    def __init__(self, path: str, contents: Mapping[str, Any]) -> None:
        self.path = path
        self.translator = load(path)
        self._members = _members_of(self.translator.model, path)
        self.family = family_of(type(self._members[0].network))
        self.rate = self.family.tuning_rate(self._members[0].network.get_config())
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
            **self.family.settings_in(self._members[0].network.get_config()),
            **({"tags": True} if source.tagged else {}),
            **({"lstm_members": True} if _kinds(self._members) == MIXED else {}),
        }
        changeable = {name: fixed.pop(name) for name in self.family.changeable if name in fixed}
        only_when_new = "tokenizer_files", "subwords", "byte_pairs", "embeddings", "lstm_members"
        for name in (*fixed, *only_when_new):
            if given.get(name) not in (None, (), [], fixed.get(name)):
                has = f", which has {fixed[name]}" if name in fixed else ""
                raise InputError(f"{as_flag(name)} cannot be set: it comes from {self.path}{has}.")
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

    def _method(self, given: Mapping[str, Any]) -> dict[str, Any]:
        theirs = settings_for(self._members[0].method)
        if theirs is None and "method" not in given:
            raise InputError(f"{self.path} was trained by a method with no name. Give --method.")
        if theirs is None or given.get("method", theirs["method"]) != theirs["method"]:
            return {}
        # These were mostly teacher forcing, which new data needs more than polish or a short cut.
        nearly_forced = theirs.get("risk_start") or theirs["method"] == "sampled-softmax"
        if nearly_forced and not given.keys() & {"method", *MethodFlags.names()}:
            return {}
        changed = given.keys() & MethodFlags.names()
        return theirs if changed <= set(settings_of(theirs["method"])) else {}

    def model(
        self, member: int, kind: type, sizes: tuple[int, int], method: Method, **changes: Any
    ) -> NetworkModel:
        """A copy, with fresh weights for the words by which the vocabularies have grown."""
        old = self._members[member % len(self._members)]
        if type(old.network) is not kind:
            alike = [each for each in self._members if type(each.network) is kind]
            old = alike[member % len(alike)]
        sides = self.translator.source, self.translator.target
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


def _members_of(model: NetworkModel, path: str) -> list[NetworkModel]:
    """The model itself, or those of an ensemble, with the two directions taking turns."""
    if not isinstance(joined := model.network, Ensemble):
        return [model]
    ways = [joined.members, joined.backward.members if isinstance(joined, Pool) else []]
    networks = [x for turn in itertools.zip_longest(*ways) for x in turn if x is not None]

    def shape(network: Network) -> tuple[type, dict[str, Any]]:
        return type(network), {**network.get_config(), "name": None}

    # The joined model does not know how its members were trained.
    first_member = RunFolder(path).members(2)[0].model
    method = (load(first_member).model if first_member.is_file() else model).method
    members = [_model_of(network, method) for network in networks]
    is_mixed = _kinds(members) == MIXED
    first = {type(x): x if is_mixed else networks[0] for x in reversed(networks)}
    if any(shape(x) != shape(first[type(x)]) or isinstance(x, Ensemble) for x in networks):
        raise InputError(f"{path} joins models that differ. Give --init-from one of them.")
    return members


def _model_of(network: Network, method: Method) -> NetworkModel:
    plain = NetworkModel(network, method)
    if type(network) is not LSTMNetwork:
        return plain
    model = Seq2Seq(**network.arguments(), method=method)
    model.take_weights(plain)
    return model


def _kinds(members: list[NetworkModel]) -> list[type]:
    return list(dict.fromkeys(type(member.network) for member in members))


def _placed(old: np.ndarray, new: np.ndarray, spare: int) -> np.ndarray:
    """`new` with the values of `old`. Along an axis that has grown, the spare ids stay last."""
    places = [
        np.r_[: was - spare, now - spare : now] if was != now else np.arange(was)
        for was, now in zip(old.shape, new.shape, strict=True)
    ]
    new[np.ix_(*places)] = old
    return new
