"""`TextModel`, which joins a Keras model to its tokenizers to search, score, save and export."""

import dataclasses
import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from weam_tf.answering.answerer import Answerer
from weam_tf.answering.windows import Batched, map_rows
from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.ids import DEFAULT_MAX_LENGTH
from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import Corpus, check_shared
from weam_tf.decoding.budget import Sizes
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.records import Hypotheses
from weam_tf.inference import archive
from weam_tf.inference.export import saved_model
from weam_tf.inference.graphs import calibration
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.inference.joining import read_together
from weam_tf.inference.rows import hypotheses_of, rows_of, score_of
from weam_tf.models import NetworkModel
from weam_tf.models.precision import has_bfloat16
from weam_tf.settings.export import ExportOptions
from weam_tf.settings.search import SearchOptions

TEXTS = tf.TensorSpec([None], tf.string)
IDS = tf.TensorSpec([None, None], tf.int32)
MAX_CALIBRATION_PAIRS = 500
# Calibration holds several tables with a row of logits for each position of a batch.
CALIBRATION_BATCH = 16  # the most pairs in a batch
CALIBRATION_LOGITS = 150_000  # the limit on the batch size times the vocabulary size
# Each set of options has its own traced graph. This many of the most recently used are kept.
MAX_CACHED_GRAPHS = 16
FAST = "mixed_bfloat16"  # the dtype policy of the fast mode

log = logging.getLogger(__name__)
# A server calls one model from several threads, and a graph that got lost would be traced again.
_functions_lock = threading.RLock()


class TextModel(Answerer):
    """A `Seq2Seq` or any other `NetworkModel`, with its tokenizers: text in, text out.

    Args:
        max_source_length: Longer inputs are cut to this many tokens, with a warning.

    Attributes:
        model: The Keras model. Its current weights are used at every call.
        temperature: Divides the logits in search and scoring; see `calibrate`.
        ranks_by_raw_logits: Whether beam search ranks its hypotheses without the temperature. It
            is on after the margin loss, where that gives better outputs.
    """

    def __init__(
        self,
        model: NetworkModel,
        source: Tokenizer,
        target: Tokenizer,
        max_source_length: int = DEFAULT_MAX_LENGTH,
    ) -> None:
        sides = [
            ("source", source, model.network.source_vocabulary_size),
            ("target", target, model.network.embeddings.shape[0] - model.network.spare_ids),
        ]
        for side, tokenizer, size in sides:
            if size not in (None, tokenizer.vocabulary_size):
                raise InputError(
                    f"The {side} tokenizer has {tokenizer.vocabulary_size:,} ids, but the model "
                    f"has {size:,}."
                )
        if model.network.spare_ids:
            check_shared(source, target)
        self.model = model
        self.source = source
        self.target = target
        self.max_source_length = max_source_length
        self.temperature = 1.0
        self.ranks_by_raw_logits = model.method.has_margin_loss
        self.length_prior: LengthPrior | None = None
        self._loaded_fast = False
        self._functions: dict[Any, Any] = {}

    @property
    def attends(self) -> bool:  # type: ignore[override]
        """Whether the network has attention weights."""
        return self.model.network.attends

    @property
    def copies(self) -> bool:  # type: ignore[override]
        """Whether the network can copy unknown words from the source."""
        return bool(self.model.network.spare_ids)

    def calibrate(self, pairs: Pairs) -> float:
        """Set and return the `temperature` that best fits held-out pairs."""
        self.temperature = calibration.best_temperature(self.losses_by_temperature(pairs))
        return self.temperature

    def losses_by_temperature(self, pairs: Pairs) -> np.ndarray:
        """Return the total loss on an even sample of `pairs` at each trial temperature."""

        def graph(graphs: Graphs, _numbers: Any, _noise: Any, *texts: Any) -> Any:
            outputs = graphs.logits(*texts)
            return calibration.losses_by_temperature(outputs["logits"], outputs["ids"])

        if not len(pairs):
            raise InputError("There are no pairs to calibrate on.")
        spaced = slice(None, None, -(-len(pairs) // MAX_CALIBRATION_PAIRS))
        run = self._function("calibrate", graph, [TEXTS] * 2)
        columns = [pairs.sources[spaced], pairs.targets[spaced]]
        size = min(CALIBRATION_BATCH, max(CALIBRATION_LOGITS // self.target.vocabulary_size, 1))
        rows = map_rows(lambda *batch: list(run(*batch).numpy()), self._rows(columns), size)
        return np.sum(list(rows), axis=0, dtype=float)

    def count_lengths(self, pairs: Pairs) -> None:
        """Learn the length prior from training pairs. It also widens the default length limit."""
        corpus = Corpus.encode(pairs, self.source, self.target, self.max_source_length)
        self.length_prior = LengthPrior.count(corpus.source.lengths, corpus.target.lengths)

    def save(self, path: PathLike, *, optimizer: bool = False) -> None:
        """Write one `.keras` file, atomically, in float32 and without the optimizer.

        With `optimizer`, the file keeps the optimizer and the precision, so that `fit` can go on.
        """
        if optimizer and not self.model.compiled:
            raise InputError("The model has no optimizer to save: it was not compiled.")
        graphs = self._graphs(self.temperature)
        archive.write(Path(path), graphs, self.model if optimizer else self.model.for_inference())

    def export(
        self,
        directory: PathLike,
        *,
        format: str = "savedmodel",
        xla: bool = False,
        fast: bool = False,
        quantize: bool = False,
        lexicon: PathLike | Pairs | None = None,
        **options: Any,
    ) -> Path:
        """Write the model for use without weam_tf or without TensorFlow, and return its path.

        Args:
            format: `"savedmodel"` writes the next version under `directory`, for TF Serving.
                `"onnx"` writes `directory` itself, which `weam_tf.load` opens.
            xla: Compile a SavedModel's search.
            fast: Have a SavedModel multiply in bfloat16, which the server's processor must have to
                gain by it. A model that was loaded in the fast mode is exported that way too.
            quantize: Give an ONNX export 8-bit weights.
            lexicon: Pairs that the export holds and looks up. By default, those given to `load`.
            **options: The search options that docs/search.md lists.
        """
        ExportOptions(format, xla, fast, quantize)
        chosen = self.search_options(options)
        listed = self.lexicon if lexicon is None else self.lexicon_of(lexicon)
        fast |= self._loaded_fast and format != "onnx"
        model = self.model.copy(dtype=FAST) if fast else self.model.for_inference()
        graphs = dataclasses.replace(self._graphs(self.temperature), model=model)
        if format != "onnx":
            return saved_model.write(Path(directory), graphs, chosen, listed, self.normalizer, xla)
        from weam_tf.inference.export import onnx_folder  # slow to import

        return onnx_folder.write(Path(directory), graphs, chosen, listed, self.layout, quantize)

    def search_ids(self, source: np.ndarray, options: SearchOptions) -> Hypotheses:
        def graph(graphs: Graphs, numbers: Any, _noise: Any, ids: Any) -> Any:
            return graphs.search_ids(ids, options, numbers)

        key = ("ids", dataclasses.replace(options, seed=0))
        run = self._function(key, graph, [IDS], seed=options.seed)
        return tf.nest.map_structure(np.asarray, run(range(len(source)), source))

    def forget_graphs(self) -> None:
        """Drop the cached graphs, so that the next call traces a new one."""
        self._functions = {}

    def _graphs(self, temperature: Any) -> Graphs:
        parts = (self.model, self.source, self.target, self.max_source_length)
        return Graphs(*parts, temperature, self.length_prior, self.ranks_by_raw_logits)

    def _sizes(self) -> Sizes:
        return self._graphs(self.temperature).sizes()

    def _searching(
        self, options: SearchOptions, columns: int, attention: bool, noise: float | None
    ) -> Batched:
        def graph(graphs: Graphs, numbers: Any, scale: Any, texts: Any, forced: Any = None) -> Any:
            return graphs.search_texts(
                texts,
                options,
                numbers=numbers,
                prefixes=forced,
                noise=None if noise is None else scale,
                attention=attention,
            )

        key = (dataclasses.replace(options, seed=0), attention, noise is None)
        run = self._function(key, graph, [TEXTS] * columns, noise or 0.0, options.seed)
        return lambda *batch: [hypotheses_of(row, attention) for row in rows_of(run(*batch))]

    def _scoring(self) -> Batched:
        def graph(graphs: Graphs, _numbers: Any, _noise: Any, *texts: Any) -> Any:
            return graphs.score_texts(*texts)

        run = self._function("score", graph, [TEXTS] * 2)
        return lambda *batch: list(map(score_of, rows_of(run(*batch))))

    def _function(
        self,
        key: Any,
        graph: Callable[..., Any],
        columns: Sequence[tf.TensorSpec],
        noise: float = 0.0,
        seed: int = 0,
    ) -> Callable[..., Any]:
        """Return a function that runs `graph` on a batch's row numbers and columns.

        The graph is traced once for all shapes, and cached under `key`.
        """
        key = key, len(columns), self.max_source_length, self.length_prior, self.ranks_by_raw_logits
        with _functions_lock:
            function = self._functions.pop(key, None) or self._traced(graph, columns)
            self._functions = dict([*self._functions.items(), (key, function)][-MAX_CACHED_GRAPHS:])
        temperature, deviation = tf.constant(float(self.temperature)), tf.constant(float(noise))

        def run(numbers: Sequence[int], *inputs: Any) -> Any:
            numbered = tf.constant(list(numbers), tf.int32)
            return function(
                temperature, tf.constant(seed), numbered, deviation, *map(tf.constant, inputs)
            )

        return run

    def _traced(self, graph: Callable[..., Any], columns: Sequence[tf.TensorSpec]) -> Any:
        def with_graphs(temperature: tf.Tensor, seed: tf.Tensor, *inputs: tf.Tensor) -> Any:
            return graph(dataclasses.replace(self._graphs(temperature), seed=seed), *inputs)

        scalar = tf.TensorSpec([])
        specs = [scalar, tf.TensorSpec([], tf.int32), tf.TensorSpec([None], tf.int32), scalar]
        return tf.function(with_graphs, autograph=False).get_concrete_function(*specs, *columns)


def read_text_model(files: Sequence[Path], fast: bool) -> TextModel:
    """Load one model file, or several as an ensemble. `fast` uses bfloat16 where available."""
    graphs = read_together(files) if files[1:] else archive.read(files[0])
    if fast and has_bfloat16():
        graphs = dataclasses.replace(graphs, model=graphs.model.copy(dtype=FAST))
    elif fast:
        log.warning("The fast mode needs bfloat16, which this machine lacks. It is left off.")
    loaded = TextModel(graphs.model, graphs.source, graphs.target, graphs.max_source_length)
    loaded.temperature, loaded.length_prior = graphs.temperature, graphs.length_prior
    loaded.ranks_by_raw_logits = graphs.ranks_by_raw_logits
    loaded._loaded_fast = fast and has_bfloat16()
    return loaded
