"""Which fields of a file are the source, its tags and the target, as `--columns` gives them."""

import dataclasses
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.pairs import TEXTS_PER_BLOCK, Pairs

Column = int | str  # a number from 1, or a name
ColumnsLike = str | Sequence[Column | Sequence[Column]]
# The standard names of the source and target columns, in order of preference.
USUAL_NAMES = (("source", "target"), ("src", "tgt"), ("input", "output"))
# Other names that identify the sides. In each pair of strings, any word of the first names a source
# if a word of the second names another column.
SIDE_NAMES = (
    ("source src input", "target tgt trg output"),
    ("prompt instruction question query", "completion response answer output reply"),
    (
        "word words spelling grapheme graphemes orthography orth text",
        "pronunciation pronunciations pron phones phoneme phonemes ipa transcription sounds",
    ),
    ("source src original text sentence word", "translation transliteration target reference"),
    ("article document text", "summary"),
    ("mr", "ref"),
)
# Words that a heading may add to such a name, as in `source_text`.
NEUTRAL_WORDS = frozenset({"text", "sentence", "word"})

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Columns:
    """The source, target and tag columns of a file, each as a number from 1 or as a name.

    >>> Columns.parse("lemma+3,2")
    Columns(source='lemma', target=2, tags=(3,))
    >>> str(Columns.parse([(1, 3, 4), 2]))
    '1+3+4,2'
    """

    source: Column
    target: Column
    tags: tuple[Column, ...] = ()

    @classmethod
    def parse(cls, given: ColumnsLike) -> "Columns":
        """Parse a string such as `"1+3,2"`, or a sequence such as `[(1, 3), 2]`."""
        sides: list[Sequence[Column]]
        if isinstance(given, str):
            sides = [list(map(_parse_column, _split(side, "+"))) for side in _split(given, ",")]
        else:
            sides = [[side] if isinstance(side, int | str) else side for side in given]
        if len(sides) != 2 or not sides[0] or len(sides[1]) != 1 or "" in (*sides[0], *sides[1]):
            raise InputError(
                f"Give --columns (columns= in Python) as SOURCE,TARGET or SOURCE+TAGS,TARGET, "
                f"not {given!r}."
            )
        (source, *tags), (target,) = sides
        if any(isinstance(column, int) and column < 1 for column in (source, target, *tags)):
            raise InputError("Columns are numbered from 1.")
        return cls(source, target, tuple(tags))

    @property
    def all(self) -> tuple[Column, ...]:
        """The source column, the target column, and then any tag columns."""
        return self.source, self.target, *self.tags

    @property
    def names(self) -> list[str]:
        """The columns that are given by name and not by number."""
        return [column for column in self.all if isinstance(column, str)]

    def __str__(self) -> str:
        return f"{'+'.join(map(_escaped, (self.source, *self.tags)))},{_escaped(self.target)}"


def _split(text: str, separator: str) -> list[str]:
    """Split the text at each separator that no backslash escapes."""
    return re.findall(rf"((?:\\.?|[^\\{separator}])*)[{separator}]", text + separator)


def _parse_column(text: str) -> Column:
    text = text.strip()
    return int(text) if text.isdecimal() else re.sub(r"\\(.)", r"\1", text)


def _escaped(column: Column) -> str:
    return str(column) if isinstance(column, int) else re.sub(r"[\\+,]|^\d+$", r"\\\g<0>", column)


def heading(text: str) -> str:
    """Normalise a column's name for comparison: NFC, case-folded, and without quotes."""
    return unicodedata.normalize("NFC", text).strip().strip('"').casefold()


def named_sides(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of the source and the target, if the names leave no doubt.

    >>> named_sides(["id", "Completion", "prompt_text"])
    (2, 1)
    """
    keys = list(map(_key_word, names))
    found = {
        (source, target)
        for sources, targets in SIDE_NAMES
        for source, target in itertools.permutations(range(len(keys)), 2)
        if keys[source] in sources.split() and keys[target] in targets.split()
    }
    return found.pop() if len(found) == 1 else None


def _key_word(name: str) -> str:
    """Return the word that says what a column is: `target`, of `Target text (de)`."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*\)", "", heading(name)))
    return " ".join([word for word in words if word not in NEUTRAL_WORDS] or words)


def one_line(cell: str) -> str:
    """Replace tabs and line breaks with spaces, so that a source's tab always begins its tags."""
    return cell.replace("\t", " ").replace("\r\n", " ").replace("\n", " ").replace("\r", " ")


def tagged(source: str, tags: Iterable[str]) -> str | None:
    """Return the source, a tab and its tags joined by `;`, or None if it has no tags."""
    joined = ";".join(filter(None, map(str.strip, tags)))
    return f"{source}\t{joined}" if joined else None


def collected(texts: Iterable[tuple[str, str]], columns: Columns | None) -> Pairs:
    """Collect `(source, target)` tuples into `Pairs` that record the `columns` they came from."""
    pairs, texts = Pairs([], []), iter(texts)
    while block := list(itertools.islice(texts, TEXTS_PER_BLOCK)):
        sources, targets = zip(*block, strict=True)
        pairs.sources.extend(sources)
        pairs.targets.extend(targets)
    pairs.columns = str(columns) if columns else None
    return pairs


def say_what_was_read(
    path: PathLike, columns: Columns, left_out: Sequence[str], remarks: Sequence[str] = ()
) -> None:
    """Log which columns of a file were read.

    Args:
        path: The file.
        columns: The columns that were read.
        left_out: A description of each column that was ignored.
        remarks: Further sentences to add to the message.
    """
    tags = " and ".join(map(shown, columns.tags))
    sentences = [
        f"{path}: the source is {shown(columns.source)}{tags and f', with the tags in {tags},'} "
        f"and the target is {shown(columns.target)}.",
        *([f"Left out: {', '.join(left_out)}."] if left_out else []),
        *remarks,
    ]
    log.info(" ".join(sentences))


def shown(column: Column) -> str:
    """Return a column as messages name it: `column 2`, or its name in quotes."""
    return f"column {column}" if isinstance(column, int) else repr(column[:40])
