"""XML parsing for TMX and XLIFF. Python's XML parser never fetches an external entity."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import opened

# These elements hold the original document's formatting, and no text.
INLINE_CODES = ("bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec")
# A code may stand for a break or a space, and says so by its type or by the code itself.
BREAK_TYPE = re.compile(r"(x-|xlf:)?(html-)?(lb|pb|cb|br|tab|nbsp|line-?break|newline)", re.I)
BREAK_CODE = re.compile(
    r"\s+$|\s*(</?(\w+:)?(br|p|div|li|td|tr|tab|hr)\b|&(nbsp|#10|#160|#xa0?);|\\(n|r|t|par|line|tab)\b)",
    re.I,
)


@contextlib.contextmanager
def parsing(path: PathLike, kind: str) -> Iterator[Iterator[tuple[str, Element]]]:
    """Open an XML file, and give an iterator over its elements' start and end events.

    The file's own declaration gives its encoding. `kind` names the format in error messages.
    """
    try:
        with opened(path) as stream:
            yield ElementTree.iterparse(stream, events=("start", "end"))
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as {kind}: {error}.") from None


def name_of(element: Element) -> str:
    """Return the element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def text_of(element: Element | None, originals: Mapping[str, str] = {}) -> str:
    """Return the element's text without inline codes, and with white space collapsed.

    `originals` holds, by id, the codes that XLIFF 2 keeps outside the text.
    """
    if element is None:
        return ""
    return re.sub(r"[ \t\r\n]{2,}|[\t\r\n]", " ", _inner_text(element, originals)).strip()


def _inner_text(element: Element, originals: Mapping[str, str]) -> str:
    parts = [element.text or ""]
    for child in element:
        start, end = (originals.get(child.get(f"dataRef{x}", ""), "") for x in ("Start", "End"))
        if name_of(child) in INLINE_CODES:
            parts.append(" " * _is_break(child, originals.get(child.get("dataRef", ""), "")))
        elif name_of(child) == "cp":  # XLIFF 2's way to write a control character
            parts.append(" " * chr(int(child.get("hex", ""), 16)).isspace())
        else:
            before, after = (" " if BREAK_CODE.match(code) else "" for code in (start, end))
            parts += [before, _inner_text(child, originals), after]
        parts.append(child.tail or "")
    return "".join(parts)


def original_code(data: Element) -> str:
    """Return the code that an XLIFF 2 `<data>` element holds, white space included."""
    return _inner_text(data, {})


def _is_break(code: Element, original: str) -> bool:
    types = (code.get(name, "") for name in ("type", "ctype", "subType"))
    codes = (code.text or "", original, *(code.get(x, "") for x in ("equiv-text", "equiv", "disp")))
    return any(map(BREAK_TYPE.fullmatch, types)) or any(map(BREAK_CODE.match, codes))
