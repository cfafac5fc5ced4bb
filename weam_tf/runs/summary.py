"""A summary of a run or a model file, read without TensorFlow."""

import collections
import dataclasses
import io
import json
import math
import statistics
import zipfile
from pathlib import Path
from typing import Any

import h5py

from weam_tf.answering.onnx.summary import described_origin, described_tags
from weam_tf.base.ids import UNKNOWN
from weam_tf.evaluation.intervals import ACCURACY, described_accuracy
from weam_tf.networks.families import FAMILIES
from weam_tf.networks.family import network_config
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import CHOSEN, FileFlags, Settings, settings_class
from weam_tf.settings.flags import as_flags
from weam_tf.storage.model_file import RUN_MODEL, description_of, members_so_far
from weam_tf.storage.state_file import read_state
from weam_tf.text.lines import normalized_spaces


def summary(path: Path) -> dict[str, str]:
    """Describe a run's folder or a model file, as a line of text for each heading."""
    folder = RunFolder(path)
    facts = _of_run(folder) if folder.record.is_file() else {}
    model = path / RUN_MODEL if path.is_dir() else path
    if members := members_so_far(path):
        return {"Model": f"an unfinished ensemble: {members} exist", **facts}
    if facts and not model.exists():
        return {**facts, "Model": "none yet; the first validation writes it"}
    return {**_of_model(model, with_shape=not facts), **facts}


def _of_model(path: Path, with_shape: bool) -> dict[str, str]:
    """Describe a model file. `with_shape` adds the flags that give its network's shape."""
    description = description_of(path)
    with zipfile.ZipFile(path) as archive:
        model = json.loads(archive.read("config.json"))
        weights = _count_weights(archive.read("model.weights.h5"))
    joined = network_config(model["config"])
    if members := joined.get("members", []) + joined.get("backward", {}).get("members", []):
        model = json.loads(members[0]) if isinstance(members[0], str) else members[0]  # format 2
    network, config = model["config"].get("network", model), network_config(model["config"])
    sides = [
        f"{description[side]['kind']} {side}"
        + (f" of {size:,} ids" if (size := config.get(f"{side}_vocabulary_size")) else "")
        for side in ("source", "target")
    ]
    facts = {
        "Model": f"{f'an ensemble of {len(members)}, ' * bool(members)}{weights:,} weights, "
        f"{path.stat().st_size / 1e6:.1f} MB, format {description['format_version']}",
        "Vocabulary": ", ".join(sides),
        **described_tags(description["source"], description["source"]["config"].get("words", ())),
    }
    if origin := config.get("origin"):
        facts["Pretrained"] = described_origin(origin)
    if with_shape:
        facts["Settings"] = _network_flags(network, config)
    return facts


def _network_flags(network: dict[str, Any], config: dict[str, Any]) -> str:
    """Return the flags that describe a network.

    `network` is in Keras's serialised form. A `Seq2Seq` is described as the LSTM that it holds.
    """
    family_by_class = {family.network.partition(":")[2]: family for family in FAMILIES.values()}
    family_by_class["Seq2Seq"] = FAMILIES["lstm"]
    if family := family_by_class.get(network["registered_name"].removeprefix("weam_tf>")):
        values = {"network": family.name, **vars(family.options.picked_from(config))}
        return as_flags(values, values)
    return f"--network {network['registered_name']}"


def _count_weights(stored: bytes) -> int:
    """Count the weights in an HDF5 file's bytes, leaving out scalars and the optimizer's state."""
    sizes = []

    def record_size(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape and not name.startswith("optimizer"):
            sizes.append(math.prod(item.shape))

    with h5py.File(io.BytesIO(stored), "r") as file:
        file.visititems(record_size)
    return sum(sizes)


def _of_run(folder: RunFolder) -> dict[str, str]:
    """Describe a run's data, progress, best score and settings."""
    values = folder.recorded_values()
    if values["steps"] == 0:
        return {"Training": "none; the pretrained model was saved unchanged"}
    settings, family = Settings.picked_from(values), FAMILIES.get(values["network"])
    facts = {"Data": " ".join(settings.train) or "pairs from Python"}
    if data := read_state(folder.data) if folder.data.exists() else None:
        facts.update(_of_data(data, facts["Data"], bool(family and family.copies(values))))
    members = folder.members(settings.models)
    states = [read_state(x.checkpoint) if x.checkpoint.exists() else None for x in members]
    facts["Training"] = _progress_of_all(states, folder.model.exists())
    if any(member.diverged.exists() for member in members):
        facts["Training"] += ", at a NaN"
    if seconds := folder.seconds():
        facts["Training"] += f", in {seconds / 60:.1f} minutes"
    if scores := [best for state in states if (best := _best(state)) is not None]:
        facts["Best score"] = _of_scores(scores, settings, data)
    fields = dataclasses.fields(settings_class(family) if family else Settings)
    at_default = {x.name for x in fields if values[x.name] == x.default}
    at_default -= {"network", *CHOSEN, *(family.chosen if family else ())}
    shown = values.keys() - at_default - set(FileFlags.names()) | {
        "init_from",
        "embeddings",
        "columns",
        "related",
    }
    return {**facts, "Settings": as_flags(values, shown)}


def _of_data(data: dict[str, Any], name: str, copy: bool) -> dict[str, str]:
    """Describe the cached data: how many pairs it has, and its share of unknown tokens."""
    source, lengths, target, *_ = data["train"]
    shares = [f"{(ids == UNKNOWN).mean():.1%}" for ids in (source, target)]
    return {
        "Data": f"{name}: {len(lengths):,} training and {len(data['valid'][0]):,} validation pairs",
        "Unknown": f"{shares[0]} of the source's tokens and {shares[1]} of the target's"
        + ", besides those that it copies" * copy,
    }


def _of_scores(scores: list[float], settings: Settings, data: dict[str, Any] | None) -> str:
    """Describe the best validation score of each member that has one."""
    text = f"{', '.join(f'{score:.2f}' for score in scores)} {settings.metric} on validation"
    text += ", by member" * (settings.ensemble > 1)
    if not data or settings.metric != ACCURACY:
        return text
    count = len(set(map(normalized_spaces, data["valid"][0])))
    accuracy = described_accuracy(statistics.fmean(scores), count)
    return f"{text} ({'on average ' * (len(scores) > 1)}{accuracy})"


def _progress_of_all(states: list[dict[str, Any] | None], has_model: bool) -> str:
    """Describe a run's progress, given each member's checkpoint or None."""
    counts = collections.Counter(map(_progress, states))
    if len(states) == 1 or (has_model and len(counts) == 1):
        return next(iter(counts))
    by_member = "; ".join(f"{count} of {len(states)} members: {x}" for x, count in counts.items())
    return f"incomplete ({by_member})"


def _progress(state: dict[str, Any] | None) -> str:
    if state is None:
        return "no checkpoint yet"
    epochs = state["description"]["epochs"]
    return "finished" if state["epoch"] >= epochs else f"{state['epoch']} of {epochs} epochs done"


def _best(state: dict[str, Any] | None) -> float | None:
    """Return the best validation score in a checkpoint, if there is one."""
    return next((x["best"] for x in (state or {}).get("callbacks", ()) if "best" in x), None)
