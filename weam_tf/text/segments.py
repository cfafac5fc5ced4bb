"""Files of one text a line, and the markup in which WMT and IWSLT publish such texts."""

import html
import html.entities
import itertools
import logging
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import is_blank, read_lines, uncompressed_name

# Matches the first line of a test set in XML or SGML.
_TEST_SET_START = re.compile(
    r"\s*<(\?xml\s[^>]*>\s*$|(\?xml\s[^>]*>\s*<)?(mteval|(src|ref|tst)set)\b)", re.I
)
_SEGMENT = re.compile(r"<seg\b[^>]*?(?:/>|>(.*?)</seg\s*>)", re.I)
# An entity must end in a semicolon, since `&` also appears unescaped, as in `?a=1&copy=2`.
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w+);")

log = logging.getLogger(__name__)


def read_texts(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """Iterate over a file's texts: its lines, or its `<seg>` elements if it is a test set."""
    marked_up = uncompressed_name(path).suffix in (".sgm", ".sgml")
    return texts_of(read_lines(path, encoding), str(path), marked_up)


def texts_of(lines: Iterable[str], name: str, marked_up: bool = False) -> Iterator[str]:
    """Yield the lines, or the text of their `<seg>` elements if they are a test set's markup.

    Args:
        lines: The lines of a file.
        name: What messages call the file.
        marked_up: Whether the file is known to be markup. Otherwise its first line decides.
    """
    lines = iter(lines)
    if (first := next(lines, None)) is None:
        return
    lines = itertools.chain([first], lines)
    if marked_up or _TEST_SET_START.match(first):
        yield from _segments(" ".join(lines), name)
        return
    if re.match(r"\s*<(url>|doc\s)", first):
        log.warning(f"{name} has tags, which are read as text. For IWSLT14, use read_iwslt14.")
    yield from lines


def _segments(document: str, name: str) -> list[str]:
    """Return the text of each `<seg>` element.

    This uses no XML parser, because the published files leave `&` and `<` unescaped.
    """
    if re.search(r"<src\s", document) and re.search(r"<(ref|hyp)\s", document):
        raise InputError(f"{name} holds several sides of a test set. Give a file for each side.")
    segments = _SEGMENT.findall(document)
    if not segments and not is_blank(document):
        raise InputError(f"{name} is markup with no <seg> element. Give one text a line.")
    if len(segments) != len(re.findall(r"<seg\b", document, re.I)):
        raise InputError(f"{name} has a <seg> that is never closed.")
    log.info(f"{name} is markup, with {len(segments):,} segments.")
    return [
        re.sub(r"[\t\n\r]", " ", _ENTITY.sub(_unescape_entity, text)).strip() for text in segments
    ]


def _unescape_entity(entity: re.Match[str]) -> str:
    is_known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
    return html.unescape(entity[0]) if is_known else entity[0]
