"""The model that a run starts from, and what the run takes over from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras

from weam_tf.base.errors import InputError
from weam_tf.inference import load
from weam_tf.models import Method, Seq2Seq, weight_names
from weam_tf.models.method import settings_for
from weam_tf.networks.lstm.options import DROPOUTS, NetworkFlags
from weam_tf.objectives.named_methods import MethodFlags, settings_of
from weam_tf.runs.run_folder import TRAINING_DATA, RunFolder

SHAPE = tuple(name for name in NetworkFlags.names() if name not in DROPOUTS)


class Parent:
    """`contents` are the hashes of the new run's data."""

    def __init__(self, path: str, contents: Mapping[str, Any]) -> None:
        self.path = path
        self.translator = load(path)
        if not isinstance(self.translator.model, Seq2Seq):
            raise InputError(
                f"{path} is an ensemble or a network of its own. --init-from takes one Seq2Seq, "
                f"such as an ensemble's member-1."
            )
        folder = RunFolder(path if Path(path).is_dir() else Path(path).parent)
        record = folder.read_record() if folder.record.exists() else {}
        self._min_count = record.get("settings", {}).get("min_count", 1)
        self._same_data = record.get("contents", {}).get(TRAINING_DATA) == contents[TRAINING_DATA]

    def settings(self, given: Mapping[str, Any], automatic: bool) -> dict[str, Any]:
        """What the new run inherits. A `given` setting that it would have to ignore is refused."""
        config, source, target = (
            self.translator.model.get_config(),
            self.translator.source.kind,
            self.translator.target.kind,
        )
        fixed = {name: config[name] for name in SHAPE}
        fixed.update(tokenizer=source, target_tokenizer=target)
        fixed.update(shared_vocab=config["share_embeddings"])
        for name in (*fixed, "tokenizer_files", "subwords", "embeddings"):
            if given.get(name) not in (None, (), [], fixed.get(name)):
                has = f", which has {fixed[name]}" if name in fixed else ""
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} cannot be set: it comes from {self.path}{has}.")
        if not automatic:
            return fixed
        return {
            **fixed,
            **{name: config[name] for name in DROPOUTS},
            **self._method(given),
            "max_length": self.translator.max_source_length,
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

    def model(self, sizes: tuple[int, int], method: Method, **changes: Any) -> Seq2Seq:
        """A copy, with fresh embeddings for the words by which the vocabularies have grown."""
        old, spare = self.translator.model, self.translator.model.network.spare_ids
        if sizes == (
            self.translator.source.vocabulary_size,
            self.translator.target.vocabulary_size,
        ):
            return old.copy(method=method, **changes)
        config = {
            **old.get_config(),
            **changes,
            "method": keras.saving.serialize_keras_object(method),
        }
        config["source_vocabulary_size"], config["target_vocabulary_size"] = sizes
        model = Seq2Seq.from_config(config)
        ours = weight_names.weights_of(model)
        for name, theirs in weight_names.values_of(weight_names.weights_of(old)).items():
            if not name.startswith("network/") or not theirs.ndim:
                continue
            values = ours[name].numpy()
            kept = len(theirs) - (spare if values.shape != theirs.shape else 0)
            values[:kept] = theirs[:kept]
            values[len(values) - len(theirs) + kept :] = theirs[kept:]
            ours[name].assign(values)
        return model
