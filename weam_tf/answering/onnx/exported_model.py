"""`ExportedModel`, which searches and scores with an ONNX export in ONNX Runtime and NumPy."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from weam_tf.answering.answerer import BATCH_SIZE, Answerer
from weam_tf.answering.lexicon import Lexicon
from weam_tf.answering.onnx import texts
from weam_tf.answering.onnx.decoder import DirectionGraphs, OnnxDecoder
from weam_tf.answering.onnx.folder import MANIFEST, SIDES, Folder
from weam_tf.answering.onnx.texts import TokenizedText, padded
from weam_tf.answering.results import Hypothesis, Score
from weam_tf.answering.windows import Batched
from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, FIRST_WORD, UNKNOWN
from weam_tf.decoding import arrays
from weam_tf.decoding.bounds import Bounds
from weam_tf.decoding.budget import Sizes
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.pooling import for_each_direction, search_both_directions
from weam_tf.decoding.records import Hypotheses
from weam_tf.settings.search import SearchOptions
from weam_tf.text.plain_subwords import tokenizer_of

# Batches get this many times less than the usual memory budget. Each operation passes over all the
# logits, which is quicker while they stay in the processor's cache.
BUDGET_DIVISOR = 4
# The default number of hypotheses in a batch, at which the fixed cost of a step matters little.
HYPOTHESES_PER_BATCH = 512


class ExportedModel(Answerer):
    """An ONNX export. It answers as its `TextModel` does, and needs no TensorFlow."""

    def __init__(self, folder: Folder) -> None:
        try:
            self._read(folder, folder.manifest)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError):
            raise folder.damaged(MANIFEST) from None

    def _read(self, folder: Folder, manifest: dict[str, Any]) -> None:
        self.source, self.target = (tokenizer_of(folder.read(f"{x}.json")) for x in SIDES)
        self.max_source_length, self.attends = manifest["max_source_length"], manifest["attends"]
        self.layout, self.options = folder.layout, manifest["options"]
        self._spare_ids, self._held = manifest["spare_ids"], Sizes(**manifest["sizes"])
        self._directions = [DirectionGraphs(folder, **each) for each in manifest["directions"]]
        masks = np.zeros((2, self.target.vocabulary_size + self._spare_ids), bool)
        masks[0, manifest["never"]] = masks[1, manifest["blank"]] = True
        prior = LengthPrior(counts) if (counts := manifest["length_counts"]) else None
        limits, calibration = (self.max_source_length, prior), manifest.get("calibration")
        self._bounds = Bounds(*limits, masks[0], masks[1], self.attends, calibration)
        self.length_prior, self.copies = prior, bool(self._spare_ids)
        answers, aliases = folder.lexicon_tables()
        if answers:
            self.lexicon = Lexicon(answers, self.source, self.normalizer, aliases)

    def stream(self, texts: Iterable[str], **options: Any) -> Iterator[list[Hypothesis]]:  # type: ignore[override]
        """As `TextModel.stream`, but by default a narrower beam gets larger batches."""
        chosen = self.search_options({n: options[n] for n in SearchOptions.names() if n in options})
        slots = (for_each_direction(chosen) if self._directions[1:] else chosen).slots
        return super().stream(
            texts, **{"batch_size": max(HYPOTHESES_PER_BATCH // slots, BATCH_SIZE), **options}
        )

    def search_ids(
        self,
        source: np.ndarray,
        options: SearchOptions,
        numbers: Sequence[int] | None = None,
        prefixes: Sequence[TokenizedText] = (),
        attention: bool = False,
    ) -> Hypotheses:
        """Search from one batch of padded source ids.

        Args:
            numbers: The sentences' positions in the whole input, which key their random draws.
            prefixes: What each output must start with.
            attention: Whether to keep the attention weights.
        """
        keys = None
        if options.sample:
            keys = arrays.derive(options.seed, numbers or range(len(source)))
        forced = banned = None
        if prefixes:
            forced = padded([prefix.ids for prefix in prefixes])
            in_word = np.array([texts.ends_in_word(self.target, x.tokens) for x in prefixes])
            banned = in_word[:, None] & self._continuing if self.target.continuing else None
        request = self._bounds.request(arrays, source, options, keys, forced, banned)
        longest = max(int(request.limits.max()), 1)
        decoders = [
            OnnxDecoder(each, source, longest, request, attention) for each in self._directions
        ]
        with ThreadPoolExecutor(len(decoders)) as threads:
            return search_both_directions(arrays, decoders, request, options, True, threads.map)

    def token_scores(self, source: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Return the log-probability of each of the padded `ids`, averaged over the directions."""
        decoders = [OnnxDecoder(each, source, ids.shape[1]) for each in self._directions]
        return np.mean([decoder.token_scores(ids[:, None])[:, 0] for decoder in decoders], axis=0)

    def _sizes(self) -> Sizes:
        return self._held._replace(position=BUDGET_DIVISOR * self._held.position)

    def _searching(
        self, options: SearchOptions, columns: int, attention: bool, noise: float | None
    ) -> Batched:
        check_supported(options, noise)
        self._bounds.check(options, attention)
        # The whole beam is ranked, since several of its hypotheses may spell the same text.
        deduplicates = options.n_best > 1 and not options.sample
        wider = dataclasses.replace(options, n_best=options.slots) if deduplicates else options

        def search(numbers: Sequence[int], lines: Sequence[str], starts: Sequence[str] = ()) -> Any:
            sources = self._sources(lines)
            prefixes = self._targets(starts, sources) if starts else []
            ids, attends = padded([x.ids for x in sources]), attention or options.unknown == "copy"
            found, results = self.search_ids(ids, wider, numbers, prefixes, attends), []
            rows = zip(*(x.tolist() for x in found[:-1]), found.attention, strict=True)
            for place, (source, row) in enumerate(zip(sources, rows, strict=True)):
                forced = prefixes[place].tokens if prefixes else []
                each = list(self._hypotheses(row, source, forced, options, attention))
                results.append(_distinct(each)[: options.n_best] if deduplicates else each)
            return results

        return search

    def _hypotheses(
        self,
        row: Any,
        source: TokenizedText,
        forced: list[str],
        options: SearchOptions,
        attention: bool,
    ) -> Iterator[Hypothesis]:
        for ids, length, log_probability, score, finished, found, weights in zip(*row, strict=True):
            if not found:
                continue
            tokens = texts.tokens_of_ids(self.target, ids[:length], source)
            for place, id in enumerate(ids[:length] if options.unknown == "copy" else ()):
                if id == UNKNOWN:
                    tokens[place] = texts.copied(
                        self.source, self.target, source.tokens, weights[place]
                    )
            # A forced word keeps its spelling even if it is not in the vocabulary.
            tokens[: len(forced)] = forced[:length]
            yield Hypothesis(
                self.target.join(tokens),
                tokens,
                log_probability,
                score,
                finished,
                source.tokens,
                weights[:length, : len(source.tokens)] if attention else None,
                source.unknown,
                source.truncated,
            )

    def _scoring(self) -> Batched:
        def score(_numbers: Sequence[int], lines: Sequence[str], outputs: Sequence[str]) -> Any:
            targets = self._targets(outputs, sources := self._sources(lines))
            ids = padded([x.ids for x in sources]), padded([[*x.ids, END] for x in targets])
            return [
                Score(
                    float(row.sum()),
                    target.tokens,
                    row[: len(target.ids) + 1].tolist(),
                    source.unknown + target.unknown,
                    source.truncated or target.truncated,
                )
                for source, target, row in zip(
                    sources, targets, self.token_scores(*ids), strict=True
                )
            ]

        return score

    def _sources(self, lines: Sequence[str]) -> list[TokenizedText]:
        limit = self.max_source_length
        return [texts.read_source(self.source, line, limit, self.copies) for line in lines]

    def _targets(
        self, lines: Sequence[str], sources: Sequence[TokenizedText]
    ) -> list[TokenizedText]:
        return [texts.read_target(self.target, *each) for each in zip(lines, sources, strict=True)]

    @functools.cached_property
    def _continuing(self) -> np.ndarray:
        words = map(self.target.continues_word, self.target.vocabulary[FIRST_WORD:])
        return np.pad(list(words), (FIRST_WORD, self._spare_ids))


def check_supported(options: SearchOptions, noise: float | None = None) -> None:
    """Raise `InputError` for latent sampling or input noise, which an export has no inputs for."""
    if options.sample_latent or noise is not None:
        name = "sample_latent (--sample-latent)" if options.sample_latent else "input_noise"
        raise InputError(f"An ONNX export cannot do {name}. Use the run itself.")


def _distinct(found: list[Hypothesis]) -> list[Hypothesis]:
    """Drop each hypothesis whose text repeats a better one's."""
    first: dict[str, Hypothesis] = {}
    for hypothesis in found:
        first.setdefault(hypothesis.text, hypothesis)
    return list(first.values())
