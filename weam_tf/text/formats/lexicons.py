"""Pronunciation lexicons as CMUdict, Kaldi, the Montreal aligner and ipa-dict write them."""

import collections
import dataclasses
import re
from collections.abc import Iterable, Sequence

import regex

from weam_tf.text.formats.kinds import share

MAX_PHONES, MAX_PHONE_LETTERS = 400, 2.5
# A spreadsheet may write a probability with a comma.
DECIMAL = r"(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d[eE]-\d+|0,\d+|1,0\b)"
# The pronunciation's probability, and then perhaps three figures for the silence around it. Some
# phone sets have digits, so whole numbers are taken only where all three figures stand.
FIGURES = rf"(?:{DECIMAL}|1)(?:(?:\s+(?:{DECIMAL}|\d+)){{3}}|(?:\s+{DECIMAL})*)"
WEIGHTED = re.compile(rf"([^\t]+?)\s+{FIGURES}\s+([^\t]+)")
# Where few entries have figures, only what can be neither a phone nor part of the word.
SURELY_WEIGHTED = re.compile(rf"([^\t]+)\t(?={DECIMAL}\s|1\t){FIGURES}\s+([^\t]+)")
NUMBERED = re.compile(r"(.+?) ?\((\d+)\)")
SLASHED = re.compile(r"/[^/]+/(?:\s*[,;]\s*/[^/]+/)*")
COMMENTS = (";;;", "# ")


@dataclasses.dataclass
class Lexicon:
    """Turns a row into entries of a word and its sounds, and counts what that took."""

    weighted: re.Pattern[str] | None
    slashed: bool = False
    # A line with no tab must hold one of these, or it is a title. None if any line is an entry.
    phones: frozenset[str] | None = None
    counts: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    # The probability of each entry that has one, by its place among the entries.
    weights: dict[int, float] = dataclasses.field(default_factory=dict)
    made: int = 0

    def entries(self, cells: list[str]) -> list[list[str]]:
        entries = self._entries(cells)
        self.made += len(entries)
        return entries

    def anew(self) -> "Lexicon":
        return Lexicon(self.weighted, self.slashed, self.phones)

    def _entries(self, cells: list[str]) -> list[list[str]]:
        if not any(cells[1:]):
            if cells[0].startswith(COMMENTS) or cells[0] == "#":
                return []
            if self.phones is None or not self.phones.isdisjoint(cells[0].split()[1:]):
                cells = re.sub(r"\s#\s.*", "", cells[0]).split(maxsplit=1) or cells
        if self.weighted and (parts := self.weighted.fullmatch("\t".join(cells).rstrip())):
            cells = list(parts.groups())
            self.weights[self.made] = _number(parts.string[parts.end(1) :].split()[0])
            self.counts["probabilities left out"] += 1
        if cells[0].endswith(")") and (numbered := NUMBERED.fullmatch(cells[0])):
            cells = [numbered[1], *cells[1:]]
            self.counts["a variant's number left out"] += 1
        if self.slashed and len(cells) > 1 and SLASHED.fullmatch(cells[1]):
            answers = re.findall(r"/[^/]+/", cells[1])
            self.counts["several answers"] += len(answers) > 1
            return [[cells[0], answer, *cells[2:]] for answer in answers]
        return [cells]

    def remarks(self) -> list[str]:
        counts = [f"{count:,} with {what}" for what, count in self.counts.items() if count]
        return [f"It is a lexicon. Entries: {', '.join(counts)}."] if counts else []


def find_lexicon(
    rows: Sequence[list[str]], lines: Iterable[str], declared: bool, keep_columns: bool
) -> Lexicon | None:
    """How to read the table as a lexicon, if its sample of `rows` shows one or it is `declared`.

    With `keep_columns`, figures in columns of their own stay where they are.
    """
    plain = [entry for row in rows for entry in Lexicon(None).entries(row) if len(entry) > 1]
    if not plain:
        return Lexicon(None) if declared else None
    weighted = _weighted(plain, declared)
    entries = [entry for row in plain for entry in Lexicon(weighted).entries(row)]
    words, sounds = ([entry[place] for entry in entries] for place in (0, 1))
    if keep_columns and any(any(row[2:]) for row in rows):
        weighted = None
    slashed = share(SLASHED.fullmatch, sounds) > 0.5
    if declared or slashed:
        return Lexicon(weighted, slashed)
    if share(lambda word: " " not in word, words) < 0.75:
        return None

    phones = collections.Counter(phone for text in sounds for phone in text.split())
    is_tabbed = 2 * sum(any(row[1:]) for row in rows) > len(rows)
    if _are_phones(phones, len(sounds)) and 4 * len(set(words)) >= len(words):
        if is_tabbed:
            return Lexicon(weighted, phones=frozenset(x for x in phones if phones[x] > 1))
        # Sentences begin with words like their others, and `a;b c` has another delimiter.
        is_word = re.compile(r"[^,;|]{2,}").fullmatch
        if share(lambda word: is_word(word) and word not in phones, words) > 0.6:
            return Lexicon(weighted)
    if is_tabbed and _has_numbered_variants(lines):
        return Lexicon(None, phones=frozenset())
    return None


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _weighted(entries: Sequence[list[str]], declared: bool) -> re.Pattern[str] | None:
    lines = ["\t".join(entry).rstrip() for entry in entries]
    is_usual = share(WEIGHTED.fullmatch, lines) > 0.5
    # First figures above 1 are no probabilities, so they belong to the text.
    figure = re.compile(rf"\s({DECIMAL}|\d+)\s" if is_usual else rf"\t({DECIMAL})\s")
    figures = [found[1] for found in map(figure.search, lines) if found]
    if not declared and share(lambda text: _number(text) > 1, figures) > 0.05:
        return None
    return WEIGHTED if is_usual else SURELY_WEIGHTED


def _are_phones(counts: collections.Counter[str], entries: int) -> bool:
    """Several to an entry, short, and from a small set. Stress and length marks do not count."""
    digits = sum(count for phone, count in counts.items() if phone.isdecimal())
    if len(counts) > MAX_PHONES or counts.total() < 2 * max(entries, digits):
        return False
    letters = sum(
        count * len(regex.findall(r"[\p{L}--\p{Lm}]", phone, regex.V1))
        for phone, count in counts.items()
    )
    return 0.5 <= letters / counts.total() <= MAX_PHONE_LETTERS


def _has_numbered_variants(lines: Iterable[str]) -> bool:
    """Whether most words like `read(2)` also stand bare, and their answers lack the number."""
    numbered, kept = [], 0
    for line in lines:
        if ")\t" in line and (parts := NUMBERED.fullmatch(line.partition("\t")[0])):
            numbered.append(parts[1])
            kept += parts[2] in line.partition("\t")[2]
    if 2 * kept >= len(numbered):
        return False
    bare = set(numbered).intersection(line.partition("\t")[0] for line in lines)
    return share(bare.__contains__, numbered) > 0.5
