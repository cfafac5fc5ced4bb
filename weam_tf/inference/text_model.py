import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.ids import DEFAULT_MAX_LENGTH, MAX_LENGTH, SPELLING_KINDS
from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.corpus import Corpus, check_shared
from weam_tf.export import saved_model
from weam_tf.graphs import calibration
from weam_tf.graphs.budget import searches_within_budget
from weam_tf.graphs.text_graphs import Graphs
from weam_tf.inference import notices
from weam_tf.inference.joining import read_together
from weam_tf.inference.results import Hypothesis, Score, hypotheses_of, score_of
from weam_tf.inference.windows import Row, map_rows
from weam_tf.models import NetworkModel
from weam_tf.models.precision import has_bfloat16
from weam_tf.search.length_prior import LengthPrior
from weam_tf.settings.search import SearchOptions
from weam_tf.storage import archive
from weam_tf.storage.model_file import model_files
from weam_tf.text.lines import is_blank
from weam_tf.text.tags import with_tags_checked

BATCH_SIZE = 64
MAX_CALIBRATION_PAIRS = 500
# Each set of options has its own graph. The latest so many are kept.
MOST_GRAPHS = 16
FAST = "mixed_bfloat16"

log = logging.getLogger(__name__)


class TextModel:
    """A `Seq2Seq` or any other `NetworkModel`, with its tokenizers: text in, text out.

    Args:
        max_source_length: Longer inputs are cut to this many tokens, with a warning.

    Attributes:
        model: The Keras model. Its current weights are used at every call.
        temperature: Divides the logits in search and scoring; see `calibrate`.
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
        self.length_prior: LengthPrior | None = None
        self._loaded_fast = False
        self._functions: dict[Any, Any] = {}

    def generate(self, texts: Iterable[str], **options: Any) -> list[str]:
        """The best output for each text. It takes the options of `search`."""
        return [found[0].text if found else "" for found in self.stream(texts, **options)]

    def search(self, texts: Iterable[str], **options: Any) -> list[list[Hypothesis]]:
        """Up to `n_best` hypotheses for each text, best first. It takes the options of `stream`."""
        return list(self.stream(texts, **options))

    def stream(
        self,
        texts: Iterable[str],
        *,
        prefixes: Iterable[str] | None = None,
        attention: bool = False,
        input_noise: float | None = None,
        batch_size: int = BATCH_SIZE,
        window: int | None = None,
        warn: bool = True,
        **options: Any,
    ) -> Iterator[list[Hypothesis]]:
        """`search`, lazily and in bounded memory.

        Args:
            prefixes: For each text, the words that its output must start with.
            attention: Give each hypothesis its weights, `(tokens, source tokens)`.
            input_noise: Deviation of Gaussian noise on the decoder's inputs, to test robustness.
            batch_size: The most texts searched at once. A wide beam or vocabulary makes it fewer.
            window: Texts read ahead, to be sorted by length. 1 answers each before the next.
            warn: Log the lines that hold something unknown, or whose output was cut.
            **options: `beam_size`, `sample` and the others in docs/search.md.
        """
        search_options = SearchOptions.from_mapping(options)
        noisy = input_noise is not None

        def graph(graphs: Graphs, numbers: Any, noise: Any, texts: Any, forced: Any = None) -> Any:
            return graphs.search_texts(
                texts,
                search_options,
                numbers=numbers,
                prefixes=forced,
                noise=noise if noisy else None,
                attention=attention,
            )

        columns = [texts] if prefixes is None else [texts, prefixes]
        key = (dataclasses.replace(search_options, seed=0), attention, noisy)
        most = searches_within_budget(
            self.model.network, search_options.slots, self.max_source_length
        )
        draws = (input_noise or 0.0, search_options.seed)
        rows = self._run(key, graph, columns, min(batch_size, most), window, *draws)
        if warn:
            spelled = self.source.kind in SPELLING_KINDS
            rows = notices.of_cut_outputs(notices.of_unknown(rows, spelled))
        return (hypotheses_of(row, attention) for row in rows)

    def score(
        self, sources: Iterable[str], targets: Iterable[str], batch_size: int = BATCH_SIZE
    ) -> list[Score]:
        """The log-probability of each target given its source, end token included."""

        def graph(graphs: Graphs, _numbers: Any, _noise: Any, *texts: Any) -> Any:
            return graphs.score_texts(*texts)

        return list(map(score_of, self._run("score", graph, [sources, targets], batch_size)))

    def calibrate(self, pairs: Pairs) -> float:
        """Set and return the `temperature` that best fits held-out pairs."""
        self.temperature = calibration.best_temperature(self.losses_by_temperature(pairs))
        return self.temperature

    def losses_by_temperature(self, pairs: Pairs) -> np.ndarray:
        def graph(graphs: Graphs, _numbers: Any, _noise: Any, *texts: Any) -> Any:
            outputs = graphs.logits(*texts)
            return {"losses": calibration.losses_by_temperature(outputs["logits"], outputs["ids"])}

        if not len(pairs):
            raise InputError("There are no pairs to calibrate on.")
        spaced = slice(None, None, -(-len(pairs) // MAX_CALIBRATION_PAIRS))
        rows = self._run("calibrate", graph, [pairs.sources[spaced], pairs.targets[spaced]], 16)
        return np.sum([row["losses"] for row in rows], axis=0, dtype=float)

    def count_lengths(self, pairs: Pairs) -> None:
        """Learn the length prior from training pairs. It also widens the default length limit."""
        corpus = Corpus.encode(pairs, self.source, self.target, self.max_source_length)
        self.length_prior = LengthPrior.count(corpus.source.lengths, corpus.target.lengths)

    def save(self, path: PathLike, *, optimizer: bool = False) -> None:
        """Write one `.keras` file, atomically, in float32 and without the optimizer.

        With `optimizer`, it keeps that and the precision, so that the loaded model can `fit` on.
        """
        if optimizer and not self.model.compiled:
            raise InputError("The model has no optimizer to save: it was not compiled.")
        graphs = self._graphs(self.temperature)
        archive.write(Path(path), graphs, self.model if optimizer else self.model.for_inference())

    def export(
        self, directory: PathLike, *, xla: bool = False, fast: bool = False, **options: Any
    ) -> Path:
        """Write the next numbered SavedModel under `directory`, for TF Serving; return its path.

        `options` are those of `search` that docs/search.md lists. With `fast` it multiplies in
        bfloat16, which the server's processor must have to gain by it. A model that
        was loaded in the fast mode is exported in it.
        """
        search_options = SearchOptions.from_mapping(options)
        fast |= self._loaded_fast
        model = self.model.copy(dtype=FAST) if fast else self.model.for_inference()
        graphs = dataclasses.replace(self._graphs(self.temperature), model=model)
        return saved_model.write(Path(directory), graphs, search_options, xla)

    def forget_graphs(self) -> None:
        self._functions = {}

    def _graphs(self, temperature: Any) -> Graphs:
        parts = (self.model, self.source, self.target, self.max_source_length)
        return Graphs(*parts, temperature, self.length_prior)

    def _run(
        self,
        key: Any,
        graph: Callable[..., Any],
        columns: Sequence[Iterable[str]],
        batch_size: int,
        window: int | None = None,
        noise: float = 0.0,
        seed: int = 0,
    ) -> Iterator[dict[str, Any]]:
        """Run `graph`, which is traced once for all shapes, over the rows of `columns`."""
        if any(isinstance(column, str) for column in columns):
            raise InputError("Expected a list of texts, not one string.")
        key = (key, len(columns), self.max_source_length, self.length_prior)
        function = self._functions.pop(key, None) or self._traced(graph, len(columns))
        self._functions = dict([*self._functions.items(), (key, function)][-MOST_GRAPHS:])
        temperature, deviation = tf.constant(float(self.temperature)), tf.constant(float(noise))

        def run(numbers: tf.Tensor, *texts: tf.Tensor) -> Any:
            return function(temperature, tf.constant(seed), numbers, deviation, *texts)

        limit = f"{self.max_source_length} source tokens"
        if len(columns) > 1:
            limit += f" and {MAX_LENGTH} target tokens"
        if self.source.tagged:
            columns = [with_tags_checked(columns[0], "Line"), *columns[1:]]
        return notices.of_cut_inputs(map_rows(run, _rows(columns), batch_size, window), limit)

    def _traced(self, graph: Callable[..., Any], columns: int) -> Any:
        def with_graphs(temperature: tf.Tensor, seed: tf.Tensor, *inputs: tf.Tensor) -> Any:
            return graph(dataclasses.replace(self._graphs(temperature), seed=seed), *inputs)

        scalar, strings = tf.TensorSpec([]), tf.TensorSpec([None], tf.string)
        specs = [scalar, tf.TensorSpec([], tf.int32), tf.TensorSpec([None], tf.int32), scalar]
        traced = tf.function(with_graphs, autograph=False)
        return traced.get_concrete_function(*specs, *[strings] * columns)


def _rows(columns: Sequence[Iterable[str]]) -> Iterator[Row]:
    missing: Any = object()
    for number, row in enumerate(itertools.zip_longest(*columns, fillvalue=missing)):
        if not any(text is missing for text in row):
            yield row
        elif not all(text is missing or (isinstance(text, str) and is_blank(text)) for text in row):
            raise InputError(f"The two lists of texts are not aligned: one ends after {number}.")
        elif row[0] is not missing:  # only one of the files ends in blank lines
            yield ("",) * len(row)


def load(path: PathLike, *more: PathLike, fast: bool = False) -> TextModel:
    """Open a run's folder, or a file that `TextModel.save` wrote.

    Several, with the same tokenizers, make an ensemble, which averages their probabilities.
    With `fast` it multiplies in bfloat16 if this machine can, and a few outputs may differ.
    """
    files = [file for each in (path, *more) for file in model_files(Path(each))]
    graphs = read_together(files) if files[1:] else archive.read(files[0])
    if fast and has_bfloat16():
        graphs = dataclasses.replace(graphs, model=graphs.model.copy(dtype=FAST))
    elif fast:
        log.warning("The fast mode needs bfloat16, which this machine lacks. It is left off.")
    loaded = TextModel(graphs.model, graphs.source, graphs.target, graphs.max_source_length)
    loaded.temperature, loaded.length_prior = graphs.temperature, graphs.length_prior
    loaded._loaded_fast = fast and has_bfloat16()
    return loaded
