"""Files of one text a line, and the markup in which WMT and IWSLT publish such texts."""

import html
import html.entities
import itertools
import logging
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import is_blank, plain_name, read_lines

_OPENING = re.compile(
    r"\s*<(\?xml\s[^>]*>\s*$|(\?xml\s[^>]*>\s*<)?(mteval|(src|ref|tst)set)\b)", re.I
)
_SEGMENT = re.compile(r"<seg\b[^>]*?(?:/>|>(.*?)</seg\s*>)", re.I)
# Only with its semicolon, since `&` is also left bare, as in `?a=1&copy=2`.
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w+);")

log = logging.getLogger(__name__)


def read_texts(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    marked_up = plain_name(path).suffix in (".sgm", ".sgml")
    return texts_of(read_lines(path, encoding), str(path), marked_up)


def texts_of(lines: Iterable[str], name: str, marked_up: bool = False) -> Iterator[str]:
    """The lines, or the `<seg>` elements if the first line opens a test set."""
    lines = iter(lines)
    if (first := next(lines, None)) is None:
        return
    lines = itertools.chain([first], lines)
    if marked_up or _OPENING.match(first):
        yield from _segments(" ".join(lines), name)
        return
    if re.match(r"\s*<(url>|doc\s)", first):
        log.warning(f"{name} has tags, which are read as text. For IWSLT14, use read_iwslt14.")
    yield from lines


def _segments(document: str, name: str) -> list[str]:
    """Not an XML parser, because the published files leave `&` and `<` bare."""
    if re.search(r"<src\s", document) and re.search(r"<(ref|hyp)\s", document):
        raise InputError(f"{name} holds several sides of a test set. Give a file for each side.")
    segments = _SEGMENT.findall(document)
    if not segments and not is_blank(document):
        raise InputError(f"{name} is markup with no <seg> element. Give one text a line.")
    if len(segments) != len(re.findall(r"<seg\b", document, re.I)):
        raise InputError(f"{name} has a <seg> that is never closed.")
    log.info(f"{name} is markup, with {len(segments):,} segments.")
    return [re.sub(r"[\t\n\r]", " ", _ENTITY.sub(_character, text)).strip() for text in segments]


def _character(entity: re.Match[str]) -> str:
    is_known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
    return html.unescape(entity[0]) if is_known else entity[0]
