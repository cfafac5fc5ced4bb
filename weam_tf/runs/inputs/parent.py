"""The trained model that `--init-from` names, and what a new run inherits from it."""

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

# The network classes of an ensemble that was trained with `lstm_members`.
MIXED_NETWORKS = [Transducer, TwoWayLSTM]


class Parent:
    """The model or ensemble that a new run fine-tunes.

    Args:
        path: The parent's run folder or model file.
        contents: The hashes of the new run's inputs.

    Attributes:
        translator: The parent's `TextModel`.
        family: The family of its first member's network.
        rate: The learning rate that the family recommends for fine-tuning.
    """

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
        """Return the settings that the new run inherits.

        Args:
            given: The settings that the user gave.
            automatic: Whether the preset is `auto`. The run then also inherits the method, the
                ensemble's size and the network's changeable options.

        Raises:
            InputError: If a given setting conflicts with the parent, and would have to be ignored.
        """
        source, target = self.translator.source, self.translator.target
        fixed = {
            "network": self.family.name,
            "tokenizer": source.kind,
            "target_tokenizer": target.kind,
            "shared_vocab": source.kind == target.kind and source.vocabulary == target.vocabulary,
            **self.family.settings_in(self._members[0].network.get_config()),
            **({"tags": True} if source.tagged else {}),
            **({"lstm_members": True} if _network_types(self._members) == MIXED_NETWORKS else {}),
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
        """Return the parent's method and its settings, or {} if the run is not to inherit them."""
        theirs = settings_for(self._members[0].method)
        if theirs is None and "method" not in given:
            raise InputError(f"{self.path} was trained by a method with no name. Give --method.")
        if theirs is None or given.get("method", theirs["method"]) != theirs["method"]:
            return {}
        # Minimum risk with a late start and sampled softmax are mostly teacher forcing. New data
        # needs plain teacher forcing more than the former's final tuning or the latter's speed.
        nearly_forced = theirs.get("risk_start") or theirs["method"] == "sampled-softmax"
        if nearly_forced and not given.keys() & {"method", *MethodFlags.names()}:
            return {}
        changed = given.keys() & MethodFlags.names()
        return theirs if changed <= set(settings_of(theirs["method"])) else {}

    def model(
        self, member: int, kind: type, sizes: tuple[int, int], method: Method, **changes: Any
    ) -> NetworkModel:
        """Return a copy of a parent's member, with fresh weights for any newly added words.

        Args:
            member: The number of the new run's member, counted from 0.
            kind: The class of the network to copy, since an ensemble may mix two.
            sizes: The new run's source and target vocabulary sizes.
            method: The method that the copy trains by.
            **changes: The copy's `dtype`, and any arguments of the network to change.
        """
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
                ours[name].assign(_copied_into(theirs, ours[name].numpy(), old.network.spare_ids))
        return model


def _members_of(model: NetworkModel, path: str) -> list[NetworkModel]:
    """Return an ensemble's members with the two directions alternating, or else `[model]`."""
    if not isinstance(joined := model.network, Ensemble):
        return [model]
    directions = [joined.members, joined.backward.members if isinstance(joined, Pool) else []]
    networks = [x for turn in itertools.zip_longest(*directions) for x in turn if x is not None]

    def shape(network: Network) -> tuple[type, dict[str, Any]]:
        return type(network), {**network.get_config(), "name": None}

    # The joined model does not know how its members were trained.
    first_member = RunFolder(path).members(2)[0].model
    method = (load(first_member).model if first_member.is_file() else model).method
    members = [_model_of(network, method) for network in networks]
    is_mixed = _network_types(members) == MIXED_NETWORKS
    first = {type(x): x if is_mixed else networks[0] for x in reversed(networks)}
    if any(shape(x) != shape(first[type(x)]) or isinstance(x, Ensemble) for x in networks):
        raise InputError(f"{path} joins models that differ. Give --init-from one of them.")
    return members


def _model_of(network: Network, method: Method) -> NetworkModel:
    """Wrap a network in a model, which for the LSTM is a `Seq2Seq`."""
    plain = NetworkModel(network, method)
    if type(network) is not LSTMNetwork:
        return plain
    model = Seq2Seq(**network.arguments(), method=method)
    model.take_weights(plain)
    return model


def _network_types(members: list[NetworkModel]) -> list[type]:
    """Return the distinct network classes, in order of first appearance."""
    return list(dict.fromkeys(type(member.network) for member in members))


def _copied_into(old: np.ndarray, new: np.ndarray, spare: int) -> np.ndarray:
    """Copy `old` into `new` and return it. On an axis that has grown, the spare ids stay last."""
    places = [
        np.r_[: was - spare, now - spare : now] if was != now else np.arange(was)
        for was, now in zip(old.shape, new.shape, strict=True)
    ]
    new[np.ix_(*places)] = old
    return new
