"""A SavedModel for stock TF Serving. docs/shipping.md lists its signatures."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.onnx.folder import is_export
from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, PAD, UNKNOWN
from weam_tf.inference.export.saved_model_check import record_fingerprints
from weam_tf.inference.export.serving_warm_up import write_warm_up
from weam_tf.inference.export.staging import staging_in
from weam_tf.inference.graphs.answers import AnswerGraphs
from weam_tf.inference.graphs.lexicon_table import LexiconTable
from weam_tf.inference.graphs.normalizer import NormalizerTables
from weam_tf.inference.graphs.text_graphs import Graphs, Tensors
from weam_tf.ops import arrays
from weam_tf.server.interface import SIGNATURES, Declaration
from weam_tf.settings.search import SearchOptions


def write(
    directory: Path,
    graphs: Graphs,
    options: SearchOptions,
    lexicon: Lexicon | None,
    normalizer: Normalizer | None,
    xla: bool,
) -> Path:
    """Write the next numbered version of a SavedModel under `directory`, and return its path.

    Args:
        options: The search options, which are fixed in the SavedModel.
        lexicon: The answers that the SavedModel looks up, if any.
        normalizer: A word model's rules for unknown characters, if it has them.
        xla: Whether to compile the search with XLA.
    """
    root = tf.Module()
    root.weights = [variable.value for variable in graphs.model.variables]
    root.resources = [graphs.source.resources(), graphs.target.resources()]
    root.normalizer = normalizer and NormalizerTables(normalizer)
    root.lexicon = lexicon and LexiconTable(lexicon, graphs.source, root.normalizer)
    signatures = _signatures(graphs, options, root.lexicon, root.normalizer, xla)

    if is_export(directory):
        raise InputError(f"{directory} is an ONNX export. Add --format onnx, or choose another.")

    # A server polls the folder for new version numbers, so a version must appear whole, by
    # renaming.
    try:
        with staging_in(directory) as scratch:
            partial = scratch / "model"
            save_options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
            tf.saved_model.save(root, str(partial), signatures, save_options)
            write_warm_up(partial, _examples(graphs))
            record_fingerprints(partial)
            versions = [int(path.name) for path in directory.iterdir() if path.name.isdecimal()]
            return partial.rename(directory / str(max(versions, default=0) + 1))
    except tf.errors.OpError as error:
        reason = error.message.rpartition("; ")[2].partition(" [")[0].strip()
        raise OSError(f"Cannot write the export in {directory}: {reason}.") from error


def _examples(graphs: Graphs) -> dict[str, Tensors]:
    """Return a warm-up request for each signature."""
    ids = tf.constant([[FIRST_WORD, FIRST_WORD]])
    source, target = graphs.source.decode(ids), graphs.target.decode(ids)
    if graphs.source.tagged:
        source += "TAG"  # it ends in a tab, and any tag will do
    return {
        "serving_default": {"text": source},
        "n_best": {"text": source},
        "score": {"source": source, "target": target},
        "token_ids": {"ids": ids},
    }


def _signatures(
    graphs: Graphs,
    options: SearchOptions,
    lexicon: LexiconTable | None,
    normalizer: NormalizerTables | None,
    xla: bool,
) -> dict[str, Any]:
    best = dataclasses.replace(options, n_best=1)
    several = options if options.n_best > 1 else dataclasses.replace(options, n_best=options.slots)

    def numbers(batch: tf.Tensor) -> tf.Tensor | None:
        """Return random row numbers when sampling, so that each request samples anew."""
        if options.sample or options.sample_latent:
            return tf.random.uniform(tf.shape(batch)[:1], maxval=2**31 - 1, dtype=tf.int32)
        return None

    def search(texts: tf.Tensor, options: SearchOptions) -> Tensors:
        return graphs.search_texts(texts, options, numbers=numbers(texts), xla=xla)

    answering = AnswerGraphs(graphs, search, lexicon, normalizer)

    def serving_default(text: tf.Tensor) -> Tensors:
        answers = answering.answer(text, best)._asdict()
        return {name: x[:, 0] if x.shape.rank > 1 else x for name, x in answers.items()}

    def n_best(text: tf.Tensor) -> Tensors:
        return answering.answer(text, several)._asdict()

    def score(source: tf.Tensor, target: tf.Tensor) -> Tensors:
        scored, guessed = answering.score(source, target)
        unknown = arrays.count(scored["unknown"]) + arrays.count(scored["ids"] == UNKNOWN)
        return {**scored, "unknown": unknown + guessed}

    def token_ids(ids: tf.Tensor) -> Tensors:
        # A server that pads requests uses their first id, so the first 0 after a word ends a row.
        words_before = tf.cumsum(tf.cast(ids != PAD, tf.int32), axis=1)
        ended = tf.cumsum(tf.cast((ids == PAD) & (words_before > 0), tf.int32), axis=1) > 0
        ids = tf.where(ended, PAD, ids)
        truncated = tf.reduce_any(ids[:, graphs.max_source_length :] != PAD, axis=1)
        ids = tf.pad(ids, [[0, 0], [0, 1]])[:, : graphs.max_source_length]
        ids = tf.where((ids >= 0) & (ids < graphs.source.vocabulary_size), ids, UNKNOWN)
        found = graphs.search_ids(ids, best, numbers(ids), xla=xla)
        return {
            "ids": found.ids[:, 0, : tf.reduce_max(tf.pad(found.lengths, [[0, 1], [0, 0]]))],
            "length": found.lengths[:, 0],
            "score": found.scores[:, 0],
            "truncated": truncated,
            "unknown": arrays.count(ids == UNKNOWN),
        }

    functions: list[Callable[..., Tensors]] = [serving_default, n_best, score, token_ids]
    return {x.__name__: _traced(x, SIGNATURES[x.__name__]) for x in functions}


def _traced(function: Callable[..., Tensors], declared: Declaration) -> Any:
    """Trace a signature on its declared inputs, and keep its declared outputs."""

    @functools.wraps(function)  # keeps the arguments' names, so that they may be given in order
    def signature(*inputs: tf.Tensor) -> Tensors:
        outputs = function(*inputs)
        return {name: outputs[name] for name in declared.outputs}

    specs = [tf.TensorSpec([None] * x.rank, x.dtype, n) for n, x in declared.inputs.items()]
    return tf.function(signature, autograph=False).get_concrete_function(*specs)
