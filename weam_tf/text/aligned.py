"""Reading two aligned files, and distinguishing them from two files of pairs."""

import enum
import itertools
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats import is_delimited, look_like_pairs
from weam_tf.text.formats.held_lines import SAMPLE_LINES
from weam_tf.text.formats.kinds import are_labels, are_numbers, are_tags, share
from weam_tf.text.formats.separators import DELIMITERS, evenness_of
from weam_tf.text.formats.sounds import are_ipa, are_phones, letters_in
from weam_tf.text.lines import aligned_length, is_blank, read_lines, uncompressed_name
from weam_tf.text.pairs import Pairs, Texts
from weam_tf.text.segments import read_texts

# Each line of such a file may also be one text, so its contents decide.
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# The share of rows that must have equal width for a file to count as delimited. Sentences have
# commas too, but not the same number in most lines.
MIN_EVEN_ROWS = 0.8
# The minimum median length of first fields that are taken for a lexicon's headwords.
MIN_WORD_LETTERS = 3
# A file of long texts is judged by fewer lines, so that judging it takes little memory.
MAX_HEAD_CHARACTERS = 100_000


class Content(enum.Enum):
    """What a file seems to hold, judged by its name and its first lines."""

    TEXTS = enum.auto()
    # Pairs if the other file holds pairs too. Lines of phones may look like a lexicon with spaces.
    PAIRS_OR_TEXTS = enum.auto()
    # Two columns, of which the second may be tags or the rest of a source.
    PAIRS_OR_SOURCES = enum.auto()
    PAIRS = enum.auto()


def read_aligned(paths: Sequence[PathLike], encodings: Sequence[str]) -> Pairs:
    """Read a file of sources and a file of targets, each in its own encoding."""
    sources, targets = map(Texts, map(read_texts, paths, encodings))
    length = aligned_length({str(paths[0]): sources, str(paths[1]): targets})
    sources.truncate(length)
    targets.truncate(length)
    return Pairs(sources, targets)


def are_aligned(paths: Sequence[PathLike], encodings: Sequence[str], delimiter: str | None) -> bool:
    """Return whether the files are sources and their targets, line by line.

    The alternative is that they are files of pairs. One file of each kind raises `InputError`.
    """
    if len(paths) != 2:
        return False
    heads = list(map(_head, paths, encodings))
    first, second = map(_content, paths, heads, [delimiter] * 2)
    if Content.TEXTS not in (first, second):
        _refuse_shared_ids(paths, heads)
        return False
    if first is Content.PAIRS or second in (Content.PAIRS, Content.PAIRS_OR_SOURCES):
        pairs, texts = paths[::-1] if first is Content.TEXTS else paths
        raise InputError(
            f"{pairs} is a file of pairs, but {texts} seems to hold one text a line. Give two "
            f"aligned files, or only files of pairs. If {texts} holds pairs too, put a tab between "
            f"its sides or give --delimiter."
        )
    return True


def _is_text(path: PathLike) -> bool:
    return is_delimited(path) or uncompressed_name(path).suffix in JSON_SUFFIXES


def _head(path: PathLike, encoding: str) -> list[str]:
    """Return a text file's first non-blank lines. A pipe gives none: reading would consume it."""
    if not _is_text(path) or (Path(path).exists() and not Path(path).is_file()):
        return []
    filled = (line for line in read_lines(path, encoding) if not is_blank(line))
    head, characters = [], 0
    for line in itertools.islice(filled, SAMPLE_LINES):
        head.append(line)
        if (characters := characters + len(line)) > MAX_HEAD_CHARACTERS:
            break
    return head


def _content(path: PathLike, head: list[str], delimiter: str | None) -> Content:
    suffix = uncompressed_name(path).suffix
    if not _is_text(path):
        return Content.PAIRS
    if not head or any(re.search(r"<seg\b", line, re.I) and line[0] == "<" for line in head):
        return Content.TEXTS
    if suffix in JSON_SUFFIXES:
        return Content.PAIRS_OR_TEXTS if head[0].lstrip()[0] in "{[" else Content.TEXTS
    has_tabs = share(lambda line: "\t" in line.strip(), head) > 0.5
    given = [delimiter] if delimiter and len(delimiter) == 1 else []
    for each in () if has_tabs else given or (DELIMITERS if suffix == ".csv" else ()):
        if evenness_of(head, each) >= MIN_EVEN_ROWS:
            return Content.PAIRS_OR_TEXTS
    if not look_like_pairs(path, head):
        return Content.TEXTS
    if has_tabs:
        return Content.PAIRS if _has_sounds_after_tab(head) else Content.PAIRS_OR_SOURCES
    return Content.PAIRS_OR_TEXTS if _has_headwords(head) else Content.TEXTS


def _has_sounds_after_tab(head: Sequence[str]) -> bool:
    words, _, rest = zip(*(line.partition("\t") for line in head), strict=True)
    are_sounds = are_phones(rest) or are_ipa(rest, words)
    return are_sounds and not are_tags(rest) and not are_labels(rest)


def _has_headwords(head: Sequence[str]) -> bool:
    """Return whether the lines' first fields are unlike their other fields.

    That distinguishes a lexicon from a few short texts.
    """
    rows = [fields for fields in map(str.split, head) if fields]
    words, others = [row[0] for row in rows], [field for row in rows for field in row[1:]]
    if not others or are_ipa(others, words):
        return True
    word_letters, other_letters = (statistics.median(map(letters_in, x)) for x in (words, others))
    if word_letters >= MIN_WORD_LETTERS and word_letters > other_letters:
        return True
    return round(share(str.isascii, words)) != round(share(str.isascii, others))


def _refuse_shared_ids(paths: Sequence[PathLike], heads: Sequence[list[str]]) -> None:
    """Refuse two files whose lines begin with the same ids.

    Such files are as likely to be the two sides of one corpus as to be two corpora.
    """
    if any(line.strip().count("\t") > 1 for head in heads for line in head):
        return
    count = min(map(len, heads))
    first, second = ([x for line in head[:count] for x in line.split()[:1]] for head in heads)
    if first == second and len(set(first)) == len(first) > 1 and are_numbers(first):
        raise InputError(
            f"The lines of {paths[0]} and {paths[1]} begin with the same ids, such as "
            f"{first[0]!r}. If they are aligned files, remove the ids. If they are files of pairs, "
            f"join them into one."
        )
