"""The IWSLT14 German-English release, prepared as in the M-WEAM paper."""

import functools
import io
import re
import tarfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import aligned_length, iter_lines, read_lines
from weam_tf.text.pairs import Pairs

LANGUAGES = ("de", "en")
TRAINING_FILE = "train.tags.de-en.{}"
TEST_FILES = [
    f"IWSLT14.{talks}.de-en.{{}}.xml"
    for talks in ("TED.dev2010", "TEDX.dev2012", "TED.tst2010", "TED.tst2011", "TED.tst2012")
]
NAMES = [name.format(side) for name in (TRAINING_FILE, *TEST_FILES) for side in LANGUAGES]
MAX_TOKENS = 50  # on either side of a training or validation pair
MAX_LENGTH_RATIO = 1.5  # of a pair's longer side to its shorter side
VALIDATION_EVERY = 23  # One usable pair in this many goes to the validation set.


def read_iwslt14(path: PathLike) -> tuple[Pairs, Pairs, Pairs]:
    """Return the paper's training, validation and test pairs, Moses-tokenised and lower-cased.

    All 6,750 test lines equal those of the commonly used copy. The training part has been checked
    only on a few lines in the release's format.

    Args:
        path: The release as downloaded, `de-en.tgz`, or a folder that holds its files.
    """
    path = Path(path)
    files = dict(_files_in_folder(path) if path.is_dir() else _files_in_archive(path))
    if missing := [name for name in NAMES if name not in files]:
        raise InputError(f"{path} is not the IWSLT14 de-en release: it has no {missing[0]}.")

    def pairs(name: str, texts_of: Callable[[Iterable[str]], Iterable[str]]) -> Iterator[list[str]]:
        texts = {name.format(side): list(texts_of(files[name.format(side)])) for side in LANGUAGES}
        aligned_length(texts)
        for pair in zip(*texts.values(), strict=False):
            yield list(map(_tokenized, pair, LANGUAGES))

    train, valid = Pairs([], []), Pairs([], [])
    usable = filter(_is_usable, pairs(TRAINING_FILE, _training_texts))
    for number, (source, target) in enumerate(usable, start=1):
        split = train if number % VALIDATION_EVERY else valid
        split.sources.append(source)
        split.targets.append(target)
    test = [pair for name in TEST_FILES for pair in pairs(name, _segments)]
    return train, valid, Pairs((pair[0] for pair in test), (pair[1] for pair in test))


def _files_in_folder(folder: Path) -> Iterator[tuple[str, list[str]]]:
    for file in sorted([*folder.glob("*"), *folder.glob("de-en/*")]):
        if file.name in NAMES:
            yield file.name, list(read_lines(file))


def _files_in_archive(path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = Path(member.name).name
                if name in NAMES and member.isfile() and (file := archive.extractfile(member)):
                    yield name, list(iter_lines(io.BytesIO(file.read()), f"{path}: {name}"))
    except (OSError, EOFError, tarfile.TarError) as error:
        reason = getattr(error, "strerror", None) or "it is not a whole tar archive"
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _training_texts(lines: Iterable[str]) -> Iterator[str]:
    """Yield the transcripts, titles and descriptions, and skip the other metadata."""
    for line in lines:
        if not re.match(r"\s*</?(url|talkid|keywords|doc|speaker|reviewer|translator)\b", line):
            yield re.sub(r"</?(title|description)>", "", line)


def _segments(lines: Iterable[str]) -> Iterator[str]:
    """Yield each `<seg>` element's text. Entities stay escaped, as in the published test set."""
    for line in lines:
        if segment := re.match(r"\s*<seg id=[^>]*>(.*)</seg>", line):
            yield segment[1].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _tokenized(text: str, language: str) -> str:
    # Moses would split a word at a combining accent.
    return _moses(language)(unicodedata.normalize("NFC", text), return_str=True).lower()


@functools.cache
def _moses(language: str) -> Callable[..., str]:
    import sacremoses  # slow to import, and needed only here

    return sacremoses.MosesTokenizer(language).tokenize


def _is_usable(pair: list[str]) -> bool:
    shorter, longer = sorted(len(text.split()) for text in pair)
    return shorter >= 1 and longer <= min(MAX_TOKENS, MAX_LENGTH_RATIO * shorter)
