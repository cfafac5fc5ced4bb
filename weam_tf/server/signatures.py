"""Computes the serving signatures with any model that can search and score."""

import dataclasses
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from weam_tf.answering.answerer import BATCH_SIZE, Answerer
from weam_tf.answering.onnx.texts import padded
from weam_tf.answering.results import ABOUT_THE_SOURCE, Hypothesis
from weam_tf.base.ids import PAD, UNKNOWN
from weam_tf.decoding.records import BANNED
from weam_tf.server.costs import words_per_batch
from weam_tf.server.interface import DEFAULT, IDS, RANKED, SIGNATURES, TEXT, Spec
from weam_tf.server.page import Description
from weam_tf.settings.search import RunningTextOptions, SearchOptions
from weam_tf.text.tags import check_tags

# Values by the name of their input or output. Each list has an entry for each row of the batch.
Columns = dict[str, list[Any]]

ANSWERS = "answers"
# Stands in where a search found fewer hypotheses than the response needs.
MISSING = Hypothesis("", [], BANNED, BANNED, False, [])
# An alignment grows with the square of a text's length. The page gets none for a longer text, or
# with more weights.
MAX_ALIGNED_CHARACTERS = 500
MAX_ALIGNMENT_WEIGHTS = 10_000


class Signature(NamedTuple):
    """One serving signature: its inputs and outputs, and the function that computes a batch."""

    inputs: Mapping[str, Spec]
    outputs: Mapping[str, Spec]
    run: Callable[[Columns], Columns]
    # Raises `InputError` for a whole request, before its rows are sorted into batches.
    check: Callable[[Columns], None] = lambda inputs: None


class Served(NamedTuple):
    """Everything that the server needs of a model."""

    signatures: Mapping[str, Signature]
    # For the page. Each text gets a list of what `Hypothesis.as_json` gives.
    answers: Signature
    description: Description = Description()
    version: int = 1


def served_from(model: Answerer, given: Mapping[str, Any]) -> Served:
    """Build the signatures of `model`, with the `given` options for search and running text.

    Each signature runs once here, so that a bad option is refused at once and the first client does
    not wait.
    """
    search = {name: x for name, x in given.items() if name not in RunningTextOptions.names()}
    calls = _Calls(model, model.search_options(search), RunningTextOptions.picked_from(given))
    signatures = {
        DEFAULT: Signature(*SIGNATURES[DEFAULT], calls.best, calls.check),
        "n_best": Signature(*SIGNATURES["n_best"], calls.n_best, calls.check),
        "score": Signature(*SIGNATURES["score"], calls.score, calls.check),
        "token_ids": Signature(*SIGNATURES["token_ids"], calls.token_ids),
    }
    answers = Signature({"text": TEXT}, {}, calls.answers, calls.check)
    served = Served(signatures, answers, Description.of(model, calls.running_text.is_on))
    for signature in (*signatures.values(), served.answers):
        signature.run({name: [[PAD] if x == IDS else ""] for name, x in signature.inputs.items()})
    return served


@dataclasses.dataclass(frozen=True)
class _Calls:
    model: Answerer
    options: SearchOptions
    running_text: RunningTextOptions

    def check(self, inputs: Columns) -> None:
        if self.model.source.tagged:
            check_tags(inputs.get("source") or inputs["text"], "Line")

    def best(self, inputs: Columns) -> Columns:
        rows = [found or [MISSING] for found in self._search(inputs["text"], 1)]
        return {name: [getattr(x[0], name) for x in rows] for name in RANKED} | _source_columns(
            rows
        )

    def n_best(self, inputs: Columns) -> Columns:
        found = self._search(inputs["text"], self._most)
        rows = [[*x, *[MISSING] * (self._most - len(x))] for x in found]
        return {
            n: [[getattr(x, n) for x in row] for row in rows] for n in RANKED
        } | _source_columns(rows)

    def answers(self, inputs: Columns) -> Columns:
        # A lookup of the whole line would lose the punctuation of running text.
        texts, lexicon = inputs["text"], None if self.running_text.is_on else self.model.lexicon
        # A search would cut a listed text's answers to the number of hypotheses.
        rows = [lexicon.look_up(text) if lexicon else [] for text in texts]
        for is_short in (True, False):
            places = [
                place
                for place, text in enumerate(texts)
                if not rows[place] and (len(text) <= MAX_ALIGNED_CHARACTERS) == is_short
            ]
            attention = is_short and self.model.attends
            found = self._search([texts[place] for place in places], self._most, attention)
            for place, hypotheses in zip(places, found, strict=True):
                rows[place] = hypotheses
        return {ANSWERS: [list(map(self._for_page, found)) for found in rows]}

    def score(self, inputs: Columns) -> Columns:
        scores = self.model.score(inputs["source"], inputs["target"], warn=False)
        return {
            "log_probability": [x.log_probability for x in scores],
            "token_log_probabilities": [x.token_log_probabilities for x in scores],
            "truncated": [x.truncated for x in scores],
            "unknown": [len(x.unknown) for x in scores],
        }

    def token_ids(self, inputs: Columns) -> Columns:
        limit, size = self.model.max_source_length, self.model.source.vocabulary_size
        whole = list(map(_until_padding, inputs["ids"]))
        rows = [[id if 0 <= id < size else UNKNOWN for id in row[:limit]] for row in whole]
        outputs: Columns = {"ids": [], "length": [], "score": []}
        for start in range(0, len(rows), BATCH_SIZE):
            found = self.model.search_ids(
                padded(rows[start : start + BATCH_SIZE]), self._reseeded_options(1)
            )
            for ids, length, score in zip(found.ids, found.lengths, found.scores, strict=True):
                outputs["ids"].append(ids[0, : length[0]].tolist())
                outputs["length"].append(int(length[0]))
                outputs["score"].append(float(score[0]))
        return {
            **outputs,
            "truncated": [len(row) > limit for row in whole],
            "unknown": [row.count(UNKNOWN) for row in rows],
        }

    def _for_page(self, found: Hypothesis) -> dict[str, Any]:
        if found.attention is not None and found.attention.size > MAX_ALIGNMENT_WEIGHTS:
            found = dataclasses.replace(found, attention=None)
        left_out = self.model.attends and bool(found.source_tokens) and found.attention is None
        return {**found.as_json(), "alignment_left_out": left_out}

    @property
    def _most(self) -> int:
        return self.options.n_best if self.options.n_best > 1 else self.options.slots

    def _reseeded_options(self, most: int) -> SearchOptions:
        """Return options for `most` hypotheses, reseeded so that each request samples anew."""
        return dataclasses.replace(self.options, n_best=most, seed=random.getrandbits(31))

    def _search(
        self, texts: list[str], most: int, attention: bool = False
    ) -> list[list[Hypothesis]]:
        options = vars(self._reseeded_options(most)) | vars(self.running_text)
        size = words_per_batch(texts)
        # With a window of one batch, the search holds one batch at a time, in the queue's thread.
        return self.model.search(
            texts, attention=attention, batch_size=size, window=size, warn=False, **options
        )


def _source_columns(rows: Sequence[Sequence[Hypothesis]]) -> Columns:
    """Return the outputs that describe each row's source, with its unknown tokens as a count."""
    noted = {name: [getattr(row[0], name) for row in rows] for name in ABOUT_THE_SOURCE}
    return {**noted, "unknown": list(map(len, noted["unknown"]))}


def _until_padding(ids: list[int]) -> list[int]:
    """Cut a row of ids at the first 0 after a word."""
    start = ids.index(next(filter(None, ids), PAD))
    return ids[: [*ids, PAD].index(PAD, start)]
