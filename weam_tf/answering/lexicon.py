"""A lexicon, whose listed answers are looked up and not computed by the model."""

import functools
import itertools
import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Self

from weam_tf.answering.answer_tables import Answers, AnswerTable, CountedAnswers
from weam_tf.answering.normalizer import Normalizer
from weam_tf.answering.results import Hypothesis
from weam_tf.answering.windows import Batched
from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD, PRETRAINED
from weam_tf.text.cleaning import clean, folded
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import check_tags, names_in_fixed_order, text_of

# The number of entries by which a lexicon's direction and case are judged.
SAMPLE_SIZE = 200
# The floor on an entry's weight, which keeps its log-probability finite.
MIN_WEIGHT = 1e-9
# With a smaller share of words in lower case, a lexicon's capitals tell no words apart.
MIN_LOWER_CASE_SHARE = 0.1


class Lexicon:
    """Sources with their listed answers.

    A source is found as it is spelt, or else as the model's `normalizer` rewrites it. For a model
    that folds its input to one case, it may also have more capitals than its entry, as in a spell
    checker: `The` finds `the`, but `us` does not find `US`.

    Args:
        answers: By the source's cleaned text, with a tab and its sorted tags if the model has tags.
        source: The model's tokenizer for sources.
        normalizer: The model's rules for unknown characters, if it has them.
        aliases: The answers under other spellings of the sources, which are tried second. By
            default they are derived from `answers`.
    """

    def __init__(
        self,
        answers: AnswerTable,
        source: Any,
        normalizer: Normalizer | None = None,
        aliases: AnswerTable | None = None,
    ) -> None:
        self.answers, self._source, self._normalizer = answers, source, normalizer
        self.aliases = self._derived_aliases() if aliases is None else aliases

    @classmethod
    def of(cls, pairs: Pairs, source: Any, normalizer: Normalizer | None = None) -> Self:
        """Build a lexicon from pairs, for a model with this tokenizer and normalizer."""
        _check_sides(pairs, source)
        if source.tagged:
            check_tags(pairs.sources, "The lexicon's entry")
        answers, weights = CountedAnswers(), pairs.weights
        key_of = functools.partial(_tagged_key, source=source) if source.tagged else clean
        keys = map(key_of, pairs.sources)
        for place, key, answer in zip(itertools.count(), keys, pairs.targets, strict=False):
            if key and not is_blank(answer):
                answers.add(key, answer, max(weights[place], MIN_WEIGHT) if place in weights else 1)
        if not answers:
            raise InputError("The lexicon has no entries.")
        return cls(answers, source, normalizer)

    def look_up(self, text: str, prefix: str = "") -> list[Hypothesis]:
        """Return all the listed answers of a source that start with `prefix`, commonest first."""
        candidates = (self.answers.get(key) or self.aliases.get(key) for key in self._keys(text))
        listed = next(filter(None, candidates), ())
        scores = {x: math.log(share) for x, share in listed if x.startswith(clean(prefix))}
        return [
            Hypothesis(answer, answer.split(), score, score, True, [], from_lexicon=True)
            for answer, score in scores.items()
        ]

    def lists(self, source: str) -> bool:
        """Return whether a cleaned source is listed as it is spelt, with all its punctuation."""
        key = "".join(_text_and_tags(source, self._source))
        return key in self.answers or key in self.aliases

    def before(self, search: Batched, most: int) -> Batched:
        """Wrap `search` so that it is given only the texts that are not listed."""

        def either(numbers: Sequence[int], *columns: Sequence[str]) -> list[list[Hypothesis]]:
            found = [self.look_up(*row)[:most] for row in zip(*columns, strict=True)]
            if rest := [place for place, listed in enumerate(found) if not listed]:
                searched = search(*([each[i] for i in rest] for each in (numbers, *columns)))
                for place, hypotheses in zip(rest, searched, strict=True):
                    found[place] = hypotheses
            return found

        return either

    def _keys(self, source: str) -> Iterator[str]:
        """Yield the keys to try for a source, the most exact first."""
        text, tags = _text_and_tags(source, self._source)
        for spelling in self._spellings(text):
            yield spelling + tags
            if self._source.case:
                yield self._in_case(spelling, "lower") + tags

    def _spellings(self, text: str) -> Iterator[str]:
        yield (cleaned := clean(text))
        if self._normalizer and not self._normalizer.is_plain(cleaned):
            yield self._normalizer.standardized(text)
            yield self._normalizer.stripped(text)

    def _derived_aliases(self) -> AnswerTable:
        aliases = self._standard_spellings(self._normalizer) if self._normalizer else {}
        return aliases | self._other_cases(aliases) if self._source.case else aliases

    def _standard_spellings(self, normalizer: Normalizer) -> dict[str, Answers]:
        characters, aliases = set("".join(self.answers)), dict[str, Answers]()
        unusual = {x for x in characters if normalizer.equivalent(x) != x}
        for key in self.answers if unusual else ():
            text, tab, tags = key.partition("\t")
            if not unusual.isdisjoint(text):
                aliases.setdefault(normalizer.standardized(text) + tab + tags, self.answers[key])
        return aliases

    def _other_cases(self, standard: AnswerTable) -> dict[str, Answers]:
        spaced = itertools.islice(self.answers, 0, None, len(self.answers) // SAMPLE_SIZE + 1)
        cased = [text for text in map(text_of, spaced) if text.lower() != text.upper()]
        has_lower_case = sum(map(str.islower, cased)) >= MIN_LOWER_CASE_SHARE * len(cased)
        aliases: dict[str, Answers] = {}
        for key in itertools.chain(standard, self.answers):
            text, tab, tags = key.partition("\t")
            if text.islower() or (lower := self._in_case(text, "lower") + tab + tags) == key:
                continue
            alias = self._in_case(text, "upper") + tab + tags if has_lower_case else lower
            if not (lower in self.answers or lower in standard or alias in standard):
                aliases.setdefault(alias, self.answers.get(key) or standard[key])
        return aliases

    def _in_case(self, text: str, case: str) -> str:
        return folded(text, case, self._source.turkic)


def _text_and_tags(text: str, source: Any) -> tuple[str, str]:
    """Split a source into its text and its tags, which are sorted and have a tab before them."""
    return (text_of(text), f"\t{names_in_fixed_order(text)}") if source.tagged else (text, "")


def _tagged_key(line: str, source: Any) -> str:
    """Return a source's cleaned text followed by its tags, or `""` if its text is blank."""
    text, tags = _text_and_tags(line, source)
    return (cleaned := clean(text)) and cleaned + tags


def _check_sides(pairs: Pairs, source: Any) -> None:
    """Refuse a lexicon whose columns are swapped, since it would silently never answer."""
    if source.kind == PRETRAINED:  # its tokens need not be written in the text's letters
        return
    alphabet = _letters(" ".join(source.vocabulary[FIRST_WORD:]))
    spaced = slice(None, None, len(pairs) // SAMPLE_SIZE + 1)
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
