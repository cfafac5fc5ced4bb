"""Writing an ONNX export, which `answering.onnx` describes and loads."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx

from weam_tf.answering.answer_tables import sorted_lines
from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.onnx.exported_model import ExportedModel, check_supported
from weam_tf.answering.onnx.folder import (
    ALIASES,
    LEXICON,
    MANIFEST,
    SIDES,
    WEIGHTS,
    Folder,
    fingerprint,
)
from weam_tf.answering.onnx.manifest import with_checksum
from weam_tf.base.errors import InputError
from weam_tf.base.files import PARTIAL
from weam_tf.base.versions import ONNX_FORMAT_VERSION
from weam_tf.data.tokenizers.tokenizer_kinds import for_runtime
from weam_tf.inference.export.onnx_check import check
from weam_tf.inference.export.onnx_editing import merge_additions, store, without_last_output
from weam_tf.inference.export.onnx_graphs import graphs_of
from weam_tf.inference.export.onnx_lstm import whole_lstms
from weam_tf.inference.export.quantizing import quantize
from weam_tf.inference.export.staging import replace_files, staging_in
from weam_tf.inference.graphs.decoder import directions
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.networks.direction import is_backward
from weam_tf.settings.search import SearchOptions
from weam_tf.text.layout import Layout

# Smaller tensors stay in their graph, and do not go to the file of weights.
MIN_EXTERNAL_BYTES = 1024
# A system puts these in a folder that its user takes to be empty, such as a new volume.
FILE_SYSTEM_ENTRIES = {"lost+found", ".DS_Store"}


def write(
    directory: Path,
    graphs: Graphs,
    options: SearchOptions,
    lexicon: Lexicon | None,
    layout: Layout,
    quantized: bool,
) -> Path:
    """Convert and check the model, put its files in `directory`, and return that path.

    Args:
        directory: An empty or missing folder, or an earlier export, which is replaced.
        options: The export's default search options.
        lexicon: The answers that the export looks up, if any.
        layout: How the model's files of pairs are laid out.
        quantized: Whether to store 8-bit weights.
    """
    check_supported(options)
    graphs.bounds().check(options, attention=False)
    _earlier_export_in(directory)  # refuse the folder before the slow conversion
    documents = {f"{side}.json": for_runtime(getattr(graphs, side)) for side in SIDES}
    tables = {LEXICON: lexicon.answers, ALIASES: lexicon.aliases} if lexicon else {}

    with staging_in(directory) as scratch:
        (partial := scratch / "new").mkdir()
        for name, document in documents.items():
            _write_json(partial / name, document)
        for name, table in tables.items():
            (partial / name).write_bytes(sorted_lines(table))
        manifest = {
            "format_version": ONNX_FORMAT_VERSION,
            "directions": _write_graphs(partial, graphs, quantized),
            "files": {file.name: fingerprint(file) for file in sorted(partial.iterdir())},
            "quantized": quantized,
            "layout": layout._asdict(),
            **_search(graphs, options),
        }
        _write_json(partial / MANIFEST, with_checksum(manifest))
        check(ExportedModel(Folder(partial)), graphs, quantized)
        earlier = [name for name in _earlier_export_in(directory) if name != scratch.name]
        replace_files(directory, earlier, partial, index=MANIFEST)
    return directory


def _earlier_export_in(directory: Path) -> list[str]:
    """List what a new export replaces, and refuse a folder that holds anything else."""
    if directory.is_file():
        raise InputError(f"{directory} is a file. Choose another folder.")
    names = {path.name for path in directory.glob("*")} - FILE_SYSTEM_ENTRIES
    own = {name for name in names if name.startswith(PARTIAL)}  # left by a killed export
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        own |= {MANIFEST, *json.loads((directory / MANIFEST).read_bytes())["files"]}
    if others := sorted(names - own):
        raise InputError(
            f"{directory} holds {others[0]}, which is no part of an ONNX export. Choose another "
            f"folder."
        )
    return sorted(names)


def _search(graphs: Graphs, options: SearchOptions) -> dict[str, Any]:
    """Return the manifest's entries that describe the model and its search."""
    network, bounds, usual = graphs.model.network, graphs.bounds(), vars(SearchOptions())
    usual["length_rule"] = None  # always stored, since its default depends on the model
    chosen = {name: x for name, x in vars(options).items() if x != usual[name]}
    return {
        "origin": network.origin and dict(network.origin),
        "weights": network.count_params(),
        "options": chosen,
        "max_source_length": graphs.max_source_length,
        "attends": network.attends,
        "spare_ids": network.spare_ids,
        "sizes": graphs.sizes()._asdict(),
        "never": np.flatnonzero(bounds.forbidden).tolist(),
        "blank": np.flatnonzero(bounds.blank).tolist(),
        "calibration": bounds.calibration,
        "length_counts": graphs.length_prior and graphs.length_prior.counts,
    }


def _write_graphs(folder: Path, graphs: Graphs, quantized: bool) -> list[dict[str, Any]]:
    """Write each direction's graphs and the weights, and return the manifest's `directions`."""
    listed, offsets = [], dict[bytes, int]()
    # Only plain products can be quantised.
    with (
        (folder / WEIGHTS).open("wb") as weights,
        (contextlib.nullcontext if quantized else whole_lstms)(),
    ):
        for network in directions(graphs.model.network):
            name = "backward" if is_backward(network) else "forward"
            for part, model in graphs_of(network, graphs.temperature):
                merge_additions(model.graph)
                if quantized:
                    quantize(model.graph)
                for tensor in model.graph.initializer:
                    _move(tensor, weights, offsets)
                if part == "step" and network.attends:
                    (folder / f"{name}-attend.onnx").write_bytes(model.SerializeToString())
                    model = without_last_output(model)
                (folder / f"{name}-{part}.onnx").write_bytes(model.SerializeToString())
            contexts = sum(x.name.startswith("context") for x in model.graph.input)
            listed.append({"name": name, "broadcasts": network.broadcasts, "contexts": contexts})
    return listed


def _move(tensor: onnx.TensorProto, weights: BinaryIO, offsets: dict[bytes, int]) -> None:
    """Move a large tensor to the file of weights, where graphs share one copy of equal data."""
    if len(tensor.raw_data) >= MIN_EXTERNAL_BYTES:
        digest = hashlib.sha256(tensor.raw_data).digest()
        offsets[digest] = store(tensor, weights, offsets.get(digest))


def _write_json(path: Path, document: Any) -> None:
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
