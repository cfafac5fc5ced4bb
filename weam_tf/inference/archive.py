"""The file format of a `TextModel`: a Keras archive with one more member, in UTF-8 JSON."""

import json
import zipfile
from pathlib import Path

import keras

from weam_tf.base.errors import HOW_TO_IMPORT, InputError
from weam_tf.base.files import replacing
from weam_tf.base.versions import FORMAT_VERSION, check_not_newer
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.models import NetworkModel
from weam_tf.storage import stored_weights
from weam_tf.storage.model_file import MEMBER, description_of


def write(path: Path, graphs: Graphs, model: NetworkModel) -> None:
    """Save `model` atomically, with the tokenizers and the search's settings from `graphs`."""
    if path.suffix != ".keras":
        raise InputError(f"The file's name must end in .keras, and {path} does not.")
    description = {
        "format_version": FORMAT_VERSION,
        "source": tokenizer_kinds.to_json(graphs.source),
        "target": tokenizer_kinds.to_json(graphs.target),
        "max_source_length": graphs.max_source_length,
        "temperature": graphs.temperature,
        "ranks_by_raw_logits": graphs.ranks_by_raw_logits,
        "length_counts": graphs.length_prior and graphs.length_prior.counts,
    }
    with replacing(path) as partial:
        model.save(partial)
        with zipfile.ZipFile(partial, "a", zipfile.ZIP_DEFLATED) as archive:
            description["weights"] = stored_weights.list_places(model, archive)
            archive.writestr(MEMBER, json.dumps(description, ensure_ascii=False))


def read(path: Path) -> Graphs:
    """Load the model, the tokenizers and the search's settings from a file that `write` made."""
    description = description_of(path)
    check_not_newer(description["format_version"], path)
    try:
        model = _model(path, description)
    except (TypeError, ValueError) as error:
        # Keras wraps the cause once for each enclosing object.
        reason = (
            str(error).rpartition("Exception encountered: ")[2].partition(". ")[0][:200].rstrip(".")
        )
        if reason.startswith("Could not locate "):
            reason += f". {HOW_TO_IMPORT}"
        raise InputError(f"{path} cannot be loaded: {reason}.") from error
    counts = description["length_counts"]
    return Graphs(
        model,
        tokenizer_kinds.from_json(description["source"]),
        tokenizer_kinds.from_json(description["target"]),
        description["max_source_length"],
        description["temperature"],
        LengthPrior(counts) if counts else None,
        description.get("ranks_by_raw_logits", False),
    )


def _model(path: Path, description: dict) -> NetworkModel:
    with zipfile.ZipFile(path) as archive:
        config = json.loads(archive.read("config.json"))
        places = description.get("weights")
        plain_format_1 = description["format_version"] == 1 and config["class_name"] == "Seq2Seq"
        if not places and not plain_format_1:
            return keras.saving.load_model(path, safe_mode=True)
        model = keras.saving.deserialize_keras_object(config, safe_mode=True)
        if places:
            stored_weights.read(model, archive, places)
        else:
            stored_weights.read_format_1(model, archive)
        return model
