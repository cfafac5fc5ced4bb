"""Answers that are looked up, and not computed."""

import collections
import math
import unicodedata
from collections.abc import Sequence
from typing import Any, Self

from weam_tf.answering.results import Hypothesis
from weam_tf.answering.windows import Batched
from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, PRETRAINED
from weam_tf.text.cleaning import clean, folded
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import check_tags, names_in_fixed_order, text_of

# Each answer with its share, commonest first.
Answers = Sequence[tuple[str, float]]
SAMPLE, LEAST_WEIGHT = 200, 1e-9


class Lexicon:
    """A source is found as it is spelt, or else in the case that the model's `source` folds to."""

    def __init__(self, answers: dict[str, Answers], source: Any) -> None:
        self.answers, self._source = answers, source

    @classmethod
    def of(cls, pairs: Pairs, source: Any) -> Self:
        _check_sides(pairs, source)
        if source.tagged:
            check_tags(pairs.sources, "The lexicon's entry")
        weights: dict[str, dict[str, float]] = collections.defaultdict(dict)
        folds: dict[str, str] = {}
        for place, (text, answer) in enumerate(pairs):
            if is_blank(text_of(text)) or not (answer := clean(answer)):
                continue
            key, *others = _keys(text, source)
            weight = max(pairs.weights.get(place, 1), LEAST_WEIGHT)
            weights[key][answer] = weights[key].get(answer, 0) + weight
            for other in others:
                folds.setdefault(other, key)
        if not weights:
            raise InputError("The lexicon has no entries.")
        answers = {key: _ranked(each) for key, each in weights.items()}
        return cls({fold: answers[key] for fold, key in folds.items()} | answers, source)

    def look_up(self, text: str, prefix: str = "") -> list[Hypothesis]:
        listed = next(filter(None, map(self.answers.get, _keys(text, self._source))), ())
        scores = {x: math.log(share) for x, share in listed if x.startswith(clean(prefix))}
        return [
            Hypothesis(answer, answer.split(), score, score, True, [], from_lexicon=True)
            for answer, score in scores.items()
        ]

    def before(self, search: Batched, most: int) -> Batched:
        """`search`, for only those texts that are not listed."""

        def either(numbers: Sequence[int], *columns: Sequence[str]) -> list[list[Hypothesis]]:
            found = [self.look_up(*row)[:most] for row in zip(*columns, strict=True)]
            if rest := [place for place, listed in enumerate(found) if not listed]:
                searched = search(*([each[i] for i in rest] for each in (numbers, *columns)))
                for place, hypotheses in zip(rest, searched, strict=True):
                    found[place] = hypotheses
            return found

        return either


def _keys(text: str, source: Any) -> list[str]:
    cleaned = clean(text_of(text) if source.tagged else text)
    forms = [cleaned, folded(cleaned, source.case, source.turkic)] if source.case else [cleaned]
    return [f"{x}\t{names_in_fixed_order(text)}" for x in forms] if source.tagged else forms


def _ranked(weights: dict[str, float]) -> Answers:
    total = sum(weights.values())
    return sorted(((x, weight / total) for x, weight in weights.items()), key=lambda x: -x[1])


def _check_sides(pairs: Pairs, source: Any) -> None:
    """A lexicon that was read the wrong way round would never answer, and nobody would be told."""
    if source.kind == PRETRAINED:  # its tokens need not be written in the text's letters
        return
    alphabet = _letters(" ".join(source.vocabulary[FIRST_WORD:]))
    spaced = slice(None, None, len(pairs) // SAMPLE + 1)
    sources, targets = (
        [_letters(text_of(text)) <= alphabet for text in side[spaced]]
        for side in (pairs.sources, pairs.targets)
    )
    if sum(targets) > max(10 * sum(sources), len(targets) / 2):
        raise InputError(
            f"The lexicon's answers are in the model's input alphabet, and its sources, such as "
            f"{pairs.sources[0][:40]!r}, are not. Say which is which with --columns."
        )


def _letters(text: str) -> set[str]:
    return set(unicodedata.normalize("NFD", text.lower())) - {" "}
