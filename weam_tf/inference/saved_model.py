"""A SavedModel for stock TF Serving. docs/serving.md lists its signatures."""

import dataclasses
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from weam_tf.ids import PAD, UNKNOWN
from weam_tf.inference.graphs import Graphs, Tensors
from weam_tf.search.options import SearchOptions


def write(directory: Path, graphs: Graphs, options: SearchOptions, xla: bool) -> Path:
    graphs = dataclasses.replace(graphs, model=graphs.model.for_inference())
    root = tf.Module()
    root.weights = [variable.value for variable in graphs.model.variables]
    root.resources = [graphs.source.resources(), graphs.target.resources()]
    signatures = _signatures(graphs, options, xla)

    # A server polls the folder for numbers, so a version appears whole, by renaming.
    directory.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=directory))
    try:
        tf.saved_model.save(
            root,
            str(scratch / "model"),
            signatures,
            tf.saved_model.SaveOptions(experimental_custom_gradients=False),
        )
        versions = [int(path.name) for path in directory.iterdir() if path.name.isdecimal()]
        return (scratch / "model").rename(directory / str(max(versions, default=0) + 1))
    finally:
        shutil.rmtree(scratch)


def _signatures(graphs: Graphs, options: SearchOptions, xla: bool) -> dict[str, Any]:
    best = dataclasses.replace(options, n_best=1)
    several = options if options.n_best > 1 else dataclasses.replace(options, n_best=options.slots)

    def numbers(batch: tf.Tensor) -> tf.Tensor | None:
        """A server samples anew for each request."""
        if options.sample or options.sample_latent:
            return tf.random.uniform(tf.shape(batch)[:1], maxval=2**31 - 1, dtype=tf.int32)
        return None

    def generate(text: tf.Tensor, options: SearchOptions) -> Tensors:
        found = graphs.search_texts(text, options, numbers=numbers(text), xla=xla)
        return {
            "text": found["text"],
            "score": found["scores"],
            "log_probability": found["log_probabilities"],
            "finished": found["finished"],
            "truncated": found["truncated"],
        }

    def serving_default(text: tf.Tensor) -> Tensors:
        found = generate(text, best)
        return {name: x if name == "truncated" else x[:, 0] for name, x in found.items()}

    def n_best(text: tf.Tensor) -> Tensors:
        return generate(text, several)

    def score(source: tf.Tensor, target: tf.Tensor) -> Tensors:
        scored = graphs.score_texts(source, target)
        return {n: scored[n] for n in ("log_probability", "token_log_probabilities", "truncated")}

    def token_ids(ids: tf.Tensor) -> Tensors:
        truncated = tf.reduce_any(ids[:, graphs.max_source_length :] != PAD, axis=1)
        ids = tf.pad(ids, [[0, 0], [0, 1]])[:, : graphs.max_source_length]
        ids = tf.where((ids >= 0) & (ids < graphs.source.vocabulary_size), ids, UNKNOWN)
        found = graphs.search_ids(ids, best, numbers(ids), xla=xla)
        return {
            "ids": found.ids[:, 0, : tf.reduce_max(tf.pad(found.lengths, [[0, 1], [0, 0]]))],
            "length": found.lengths[:, 0],
            "score": found.scores[:, 0],
            "truncated": truncated,
        }

    def traced(function: Callable[..., Tensors], *specs: tf.TensorSpec) -> Any:
        return tf.function(function, autograph=False).get_concrete_function(*specs)

    def strings(name: str) -> tf.TensorSpec:
        return tf.TensorSpec([None], tf.string, name)

    return {
        "serving_default": traced(serving_default, strings("text")),
        "n_best": traced(n_best, strings("text")),
        "score": traced(score, strings("source"), strings("target")),
        "token_ids": traced(token_ids, tf.TensorSpec([None, None], tf.int32, "ids")),
    }
