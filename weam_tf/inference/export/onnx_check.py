"""Compares an ONNX export with its model on random texts, since a converter can fail silently."""

import contextlib
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from weam_tf.answering.onnx.exported_model import ExportedModel
from weam_tf.answering.onnx.texts import padded
from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, PAD
from weam_tf.decoding import arrays
from weam_tf.decoding.pooling import with_end_tokens
from weam_tf.inference.graphs.decoder import token_scores
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.settings.search import SearchOptions

LENGTHS = (1, 2, 3, 5, 7, 10)  # of the random texts, in tokens
LONGEST_OUTPUT = 12  # tokens
COMMON_WORDS = 2000  # the texts are drawn from the ids below this
# Tolerances in nats for each token.
EXACT = 5e-3  # for the largest error, with float32 weights
QUANTIZED = 0.25  # for the mean error, with 8-bit weights


def check(export: ExportedModel, graphs: Graphs, quantized: bool) -> None:
    """Raise `InputError` unless the export tokenizes, searches and scores as `graphs` does."""
    random = np.random.default_rng(0)
    for plain, ours in ((export.target, graphs.target), (export.source, graphs.source)):
        words = min(ours.vocabulary_size, COMMON_WORDS)
        rows = [random.integers(FIRST_WORD, words, n).tolist() for n in LENGTHS]
        texts = [text.decode() for text in ours.decode(padded(rows)).numpy()]
        tokens = [[x.decode() for x in row] for row in ours.split(texts).to_list()]
        if list(map(plain.split, texts)) != tokens:
            raise _failed("its tokenizer splits a text differently from the model's")

    source = padded(rows)[:, : graphs.max_source_length]
    options = SearchOptions(beam_size=3, max_length=LONGEST_OUTPUT)
    try:
        found = export.search_ids(source, options)
        ids = with_end_tokens(arrays, found, np.ones(len(source)), trim=True)[:, 0]
        scores = export.token_scores(source, ids)
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise _failed(str(error)[:300]) from error
    network, lengths = graphs.model.network, np.maximum((ids != PAD).sum(1), 1)
    with _without_tf32():
        wanted = token_scores(
            network, tf.constant(source), tf.constant(ids), graphs.temperature
        ).numpy()
    by_search = np.where(found.found, found.log_probabilities, 0)[:, 0] - wanted.sum(1)
    errors = np.abs(np.concatenate([(scores - wanted)[ids != PAD], by_search / lengths]))
    if not (errors.mean() <= QUANTIZED if quantized else errors.max() <= EXACT):
        raise _failed(f"a log-probability is off by {errors.max():.3f}")


@contextlib.contextmanager
def _without_tf32() -> Iterator[None]:
    """Turn off TF32, by which a GPU rounds float32 products' inputs to 10 bits.

    That rounding would use up the tolerance.
    """
    was_enabled = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was_enabled)


def _failed(reason: str) -> InputError:
    return InputError(
        f"The ONNX export does not answer as the model does, so it was not kept: {reason}. "
        f"A SavedModel needs no conversion."
    )
