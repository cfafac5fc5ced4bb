"""Pairs from a translation memory. Python's XML parser never fetches an outside entity."""

import logging
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.lines import is_blank, opened

LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's formatting, and no text.
INLINE_CODES = ("bpt", "ept", "it", "ph", "ut")

log = logging.getLogger(__name__)


def tmx_pairs(path: PathLike, languages: Sequence[int | str] | None) -> Iterator[tuple[str, str]]:
    seen: dict[str, None] = {}
    found = skipped = 0
    for unit in _units(path):
        seen.update(dict.fromkeys(unit))
        texts = [_in_language(path, unit, _code(str(each))) for each in languages or ()]
        if texts and not any(map(is_blank, texts)):
            found += 1
            yield texts[0], texts[1]
        else:
            skipped += 1
    if not found:
        raise InputError(
            f"{path} has the languages {list(seen)}. Name two that stand in the same units with "
            f"--columns SOURCE,TARGET (columns= in Python)."
        )
    if skipped:
        log.warning(f"{path}: skipped {skipped:,} of {found + skipped:,} units that lack a side.")


def _units(path: PathLike) -> Iterator[dict[str, str]]:
    """Each unit's texts, by language."""
    try:
        with opened(path) as stream:
            for _, element in ElementTree.iterparse(stream):
                if _name(element) == "tu":
                    yield {
                        _code(variant.get(LANGUAGE) or variant.get("lang", "")): _text(segment)
                        for variant in element.iterfind("{*}tuv")
                        for segment in variant.iterfind("{*}seg")
                    }
                    element.clear()
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as TMX: {error}.") from None


def _in_language(path: PathLike, unit: dict[str, str], language: str) -> str:
    """`de` also stands for `de-DE`."""
    regional = [code for code in unit if code.startswith(f"{language}-")]
    if language not in unit and len(regional) > 1:
        raise InputError(f"{path} has {' and '.join(regional)}. Name one of them in --columns.")
    return unit.get(language, unit[regional[0]] if regional else "")


def _code(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> str:
    parts = [element.text or ""]
    for child in element:
        parts += ["" if _name(child) in INLINE_CODES else _text(child), child.tail or ""]
    return "".join(parts).replace("\n", " ")
