"""A SavedModel, as `weam serve` calls it."""

from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_text  # noqa: F401 (it registers the tokenizers' operations)

from weam_tf.base.errors import InputError
from weam_tf.decoding.records import possible
from weam_tf.inference.export.saved_model_check import files_belong_together, fingerprints
from weam_tf.server.interface import Spec
from weam_tf.server.page import Description
from weam_tf.server.signatures import ANSWERS, Columns, Served, Signature


def served_from(path: Path) -> Served:
    """Load the SavedModel at `path` for the server, or raise `InputError` if it is damaged."""
    try:
        before = fingerprints(path)
        loaded = tf.saved_model.load(str(path))
        if not files_belong_together(path) or fingerprints(path) != before:
            raise ValueError("Its files come from different exports.")
        signatures = {name: _signature(loaded, name) for name in loaded.signatures}
        ranked = signatures["n_best"]
    except (OSError, KeyError, ValueError, tf.errors.OpError) as error:
        raise InputError(f"{path} is truncated or damaged, or is not our SavedModel.") from error

    def answers(inputs: Columns) -> Columns:
        found = ranked.run(inputs)
        rows = (dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True))
        return {ANSWERS: list(map(_hypotheses, rows))}

    version = int(path.name) if path.name.isdecimal() else 1
    description = Description(tagged=_needs_tags(ranked))
    return Served(signatures, Signature(ranked.inputs, {}, answers), description, version)


def _needs_tags(signature: Signature) -> bool:
    try:
        signature.run({"text": ["a"]})
    except InputError:
        return True
    return False


def _signature(loaded: Any, name: str) -> Signature:
    def run(inputs: Columns) -> Columns:
        try:
            outputs = loaded.signatures[name](**{n: tf.constant(x) for n, x in inputs.items()})
        except tf.errors.InvalidArgumentError as error:
            if "needs a tab and tags" not in error.message:
                raise
            raise InputError("This model needs a tab and tags after each text.") from None
        return {name: _decoded(x.numpy().tolist()) for name, x in outputs.items()}

    function = loaded.signatures[name]
    sides = function.structured_input_signature[1], function.structured_outputs
    inputs, outputs = (
        {n: Spec(x.dtype.name, x.shape.rank) for n, x in each.items()} for each in sides
    )
    return Signature(inputs, outputs, run)


def _decoded(values: Any) -> Any:
    if isinstance(values, list):
        return list(map(_decoded, values))
    return values.decode() if isinstance(values, bytes) else values


def _hypotheses(row: dict[str, Any]) -> list[dict[str, Any]]:
    """List a row's hypotheses. An unreadable text keeps its one empty hypothesis, to say why."""
    unreadable = row.get("unreadable", False)  # exports of release 0.3.0 lack this output
    return [
        {name: x[place] if isinstance(x, list) else x for name, x in row.items()}
        for place, score in enumerate(row["score"])
        if possible(score) or (unreadable and place == 0)
    ]
