"""The tokenizers, the length limit and the metric that suit a sample."""

import collections
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from weam_tf.evaluation import evaluate
from weam_tf.evaluation.names import METRIC_OF, suited_tokenizer
from weam_tf.networks.task import Task
from weam_tf.runs.choosing.order import Order
from weam_tf.runs.choosing.text_statistics import SPELLED, TextStatistics, letters, opening
from weam_tf.runs.settings import SUBWORDS

# The names of the source's tokenizer and of the target's.
Kinds = tuple[str, str]

# The units in which the overlap of a source and its target is measured.
WORD_PATTERN = r"[^\s!-/:-@]+"
BIGRAM_PATTERN = r"(?=(..))"
FOUR_GRAM_PATTERN = r"(?=(....))"  # a stand-in for subwords
MIN_OVERLAP_FOR_COPYING = 0.3  # as a share of the targets' units, beyond chance
PAIRS_FOR_OVERLAP = 1000
# Texts of up to this mean length are spelled out, since subwords would hardly shorten them.
SHORT_TEXT_CHARACTERS = 20
# Subwords are worthwhile only if they shorten a text at least this much.
MAX_PIECES_PER_CHARACTER = 0.7
# Targets count as class labels only if the mean target has at least this many sources.
MIN_SOURCES_PER_LABEL = 12
# The most characters, with the space, that a phone or a spaced-out letter takes on average. Words
# take more.
MAX_SYMBOL_CHARACTERS = 3
# The range of the chosen `max_length`, in tokens.
MIN_LENGTH_LIMIT = 200
MAX_LENGTH_LIMIT = 1024
# A word model's work grows with the square of a word's length, so its limit stays near its words:
# this multiple of the longest usual one, and no less than the minimum.
WORD_LIMIT_RATIO = 3
MIN_WORD_LIMIT = 50
# A metric on which the unchanged source scores this much has little room to tell models apart.
SATURATED_SCORE = 90
PAIRS_FOR_METRIC = 200


class SampleStatistics:
    """Measurements of a sample of pairs, and the settings that follow from them.

    Args:
        pairs: Distinct pairs, without their tags.
        distinct: The number of distinct pairs in the whole corpus.

    Attributes:
        source: The statistics of the sources.
        target: The statistics of the targets.
        natural: The tokenizers that suit the data if no flag says otherwise.
    """

    def __init__(self, pairs: Sequence[tuple[str, str]], distinct: int) -> None:
        self.distinct = distinct
        self.sides = self.source, self.target = [
            TextStatistics(texts) for texts in zip(*pairs, strict=True)
        ]
        self._pairs = [(opening(source), opening(target)) for source, target in pairs]
        self._shares_letters = self._overlap(BIGRAM_PATTERN) >= MIN_OVERLAP_FOR_COPYING
        self._has_labels = not self._shares_letters and self._targets_recur()
        self.natural = self._natural_kinds()

    def tokenizers(self, given: Mapping[str, Any]) -> Kinds:
        """Return the names of the two tokenizers that suit the data and the `given` settings."""
        source, target = self.natural
        if given.get("embeddings"):  # pretrained embeddings are vectors of whole words
            source, target = ("word" if kind in SUBWORDS else kind for kind in self.natural)
        if "tokenizer" in given:
            source = target = given["tokenizer"]
        target = given.get("target_tokenizer") or target
        if given.get("shared_vocab") and "tokenizer" not in given and source != target:
            source = target = given.get("target_tokenizer") or self._kind_for_both()
        return source, target

    def task(
        self, kinds: Kinds, can_share: bool, repeats: float, running_text: bool, tagged: bool
    ) -> Task:
        """Return the description of the corpus from which a family chooses its settings.

        Args:
            kinds: The names of the two tokenizers.
            can_share: Whether one vocabulary may serve both sides, which copying needs.
            repeats: How many times an epoch trains on the mean distinct pair.
            running_text: Whether most lines of the corpus repeat another.
            tagged: Whether the sources had tags.
        """
        keeps_words = (
            kinds[1] not in SPELLED and self._overlap(WORD_PATTERN) >= MIN_OVERLAP_FOR_COPYING
        )
        copies = self._shares_letters if kinds[1] in SPELLED else keeps_words
        copies |= (
            kinds[1] in SUBWORDS and self._overlap(FOUR_GRAM_PATTERN) >= MIN_OVERLAP_FOR_COPYING
        )
        spelling = self.is_spelling()
        in_order = spelling and not self._has_labels and self._is_in_order(kinds)
        inflects = spelling and tagged and kinds[1] in SPELLED
        length = 1 + (self.target.characters if kinds[1] in SPELLED else self.target.words)
        copies &= can_share
        return Task(
            self.distinct, length, repeats, spelling, copies, keeps_words, in_order, running_text,
            inflects, examples=self._pairs,
        )  # fmt: skip

    def length_limit(self, kinds: Kinds, tags: int) -> int:
        """Return the most tokens that a text may have, with room beyond the training texts."""
        longest = max(map(TextStatistics.longest_usual, self.sides, kinds)) + tags
        limit = min(max(100 * math.ceil(2 * longest / 100), MIN_LENGTH_LIMIT), MAX_LENGTH_LIMIT)
        if not (self.is_spelling() and self._has_letters(kinds)):
            return limit
        return min(max(10 * math.ceil(WORD_LIMIT_RATIO * longest / 10), MIN_WORD_LIMIT), limit)

    def metric(self, kinds: Kinds, task: Task) -> str:
        """Return the validation metric that suits the task and its tokenizers."""
        if task.spelling or self._has_labels:
            return "exact_match"
        # BLEU stays near 0 for a weak model, and for short outputs.
        usual = "bleu" if self.distinct >= 10_000 and self.target.words >= 6 else "chrf"
        sources, targets = zip(*self._pairs[:PAIRS_FOR_METRIC], strict=True)
        tokenize = suited_tokenizer(kinds[1], targets)
        for figure in ["rougeL"] * task.keeps_words + [usual, "bleu"]:
            scores = evaluate(sources, targets, METRIC_OF[figure], tokenize=tokenize, warn=False)
            if scores[figure] < SATURATED_SCORE:
                return figure
        return "exact_match"

    def _natural_kinds(self) -> Kinds:
        closed = [self.source.is_closed, self.target.is_closed or self._has_labels]
        open_sides = [side for side, known in zip(self.sides, closed, strict=True) if not known]
        short = all(side.characters <= SHORT_TEXT_CHARACTERS for side in open_sides)

        def kind(side: TextStatistics) -> str:
            if side not in open_sides:
                return "word"
            long = not short and (side.words >= 2 or side.characters > SHORT_TEXT_CHARACTERS)
            shortens = long and side.pieces_a_character <= MAX_PIECES_PER_CHARACTER
            return "sentencepiece" if shortens else side.spelled(self._shares_letters)

        source, target = map(kind, self.sides)
        # A model can copy from the source to the target only if both have the same units.
        if source != target and self._shares_letters:
            source = target = self._kind_for_both()
        return source, target

    def _kind_for_both(self) -> str:
        """Return the tokenizer to use where both sides must have the same one."""
        longer = max(self.sides, key=lambda side: side.characters)
        if (
            longer.characters > 2 * SHORT_TEXT_CHARACTERS
            and longer.pieces_a_character <= MAX_PIECES_PER_CHARACTER
        ):
            return "sentencepiece"
        return "letter" if "letter" in [side.spelled(True) for side in self.sides] else "char"

    def _targets_recur(self) -> bool:
        """Return whether the targets are class labels: few, and each shared by many sources."""
        sources = collections.Counter(target for _, target in set(self._pairs))
        new = sum(count == 1 for count in sources.values()) / sources.total()
        return new <= 0.01 and sources.total() >= MIN_SOURCES_PER_LABEL * len(sources)

    def is_spelling(self) -> bool:
        """Return whether the texts are single words or names, with a small alphabet on a side."""
        sides = list(zip(self.sides, self.natural, strict=True))
        lengths = [x.words if kind == "word" else x.characters for x, kind in sides]
        alphabets = [(x.by_word if kind == "word" else x.by_letter).kinds for x, kind in sides]
        return "sentencepiece" not in self.natural and max(lengths) <= 30 and min(alphabets) <= 300

    def _has_letters(self, kinds: Kinds) -> bool:
        """Return whether the tokens of either side are letters, or short symbols such as phones."""
        return any(
            kind in SPELLED or side.characters <= MAX_SYMBOL_CHARACTERS * side.words
            for side, kind in zip(self.sides, kinds, strict=True)
        )

    def _is_in_order(self, kinds: Kinds) -> bool:
        """Return whether the pairs are spelled out, with targets in their sources' order."""
        if not self._has_letters(kinds) or not {"word", *SPELLED}.issuperset(kinds):
            return False
        sides = zip(zip(*self._pairs, strict=True), kinds, strict=True)
        tokens = [
            [x.split() if kind == "word" else letters(x) for x in side] for side, kind in sides
        ]
        return Order.of(*tokens).is_followed

    def _overlap(self, unit: str) -> float:
        """Return the share of the targets' units that occur in their sources, corrected for chance.

        `unit` is a regular expression. The chance level comes from pairing each target with another
        pair's source.
        """
        pairs = self._pairs[:PAIRS_FOR_OVERLAP]
        held = [set(re.findall(unit, source.casefold())) for source, _ in pairs]
        wanted = [re.findall(unit, target.casefold()) for _, target in pairs]

        def share(shift: int) -> float:
            found = sum(x in held[row - shift] for row, units in enumerate(wanted) for x in units)
            return found / max(sum(map(len, wanted)), 1)

        chance = share(len(pairs) // 2)
        return (share(0) - chance) / (1 - chance) if chance < 1 else 0.0
