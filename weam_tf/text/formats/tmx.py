"""Pairs from a translation memory in TMX."""

import itertools
import logging
from collections.abc import Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import Columns, collected, say_what_was_read
from weam_tf.text.formats.markup import name_of, parsing, text_of
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Pairs

LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

Unit = dict[str, list[str]]  # the texts in each language

log = logging.getLogger(__name__)


def tmx_pairs(path: PathLike, columns: Columns | None) -> Pairs:
    """Read pairs from a TMX file, in which `columns` name the source and target languages.

    Without `columns`, the file must have two languages, and its header must declare the source.
    """
    columns = columns or _only_direction(path)
    sides = [_code(str(column)) for column in columns.all]
    if columns.tags or sides[0] == sides[1]:
        raise InputError(f"For {path}, --columns names two languages, not {str(columns)!r}.")
    seen: dict[str, None] = {}
    units = skipped = 0

    def texts() -> Iterator[tuple[str, str]]:
        nonlocal units, skipped
        for _, unit in _units(path):
            seen.update(dict.fromkeys(unit))
            sources, targets = (_in_language(path, unit, side, sides) for side in sides)
            units, skipped = units + 1, skipped + (not sources or not targets)
            yield from itertools.product(sources, targets)

    if not (pairs := collected(texts(), columns)):
        raise _choose_languages_error(path, list(seen))
    say_what_was_read(path, columns, [repr(code) for code in seen if not _side_of(code, sides)])
    if skipped:
        log.warning(f"{path}: skipped {skipped:,} of {units:,} units that lack a side.")
    return pairs


def _only_direction(path: PathLike) -> Columns:
    """Return the header's source language and the target, if there is just one other language."""
    seen: dict[str, None] = {}
    declared = ""
    for declared, unit in _units(path):  # noqa: B007
        seen.update(dict.fromkeys(unit))
    others = [code for code in seen if not _side_of(code, [declared])]
    if len(seen) != 2 or len(others) != 1:
        raise _choose_languages_error(path, list(seen))
    return Columns(declared, others[0])


def _choose_languages_error(path: PathLike, languages: list[str]) -> InputError:
    return InputError(
        f"{path} has the languages {languages}. Name two that stand in the same units with "
        f"--columns SOURCE,TARGET (columns= in Python)."
    )


def _units(path: PathLike) -> Iterator[tuple[str, Unit]]:
    """Yield the source language that the header declares, with each translation unit."""
    declared = ""
    with parsing(path, "TMX") as events:
        for element in (element for event, element in events if event == "end"):
            if (name := name_of(element)) == "header":
                declared = _code(element.get("srclang", ""))
            elif name == "tu":
                unit: Unit = {}
                for variant in (child for child in element if name_of(child) == "tuv"):
                    code = _code(variant.get(LANGUAGE) or variant.get("lang", ""))
                    texts = (text_of(child) for child in variant if name_of(child) == "seg")
                    unit.setdefault(code, []).extend(x for x in texts if not is_blank(x))
                yield declared, unit
                element.clear()


def _in_language(path: PathLike, unit: Unit, language: str, sides: list[str]) -> list[str]:
    if language in unit:
        return unit[language]
    regional = [code for code in unit if _side_of(code, sides) == language]
    if len(regional) > 1:
        raise InputError(f"{path} has {' and '.join(regional)}. Name one of them in --columns.")
    return unit[regional[0]] if regional else []


def _side_of(code: str, sides: list[str]) -> str:
    """Return the side that a language code belongs to, or an empty string.

    The side `zh` also covers `zh-TW`, unless the other side matches that code more closely.
    """
    return max((side for side in sides if f"{code}-".startswith(f"{side}-")), key=len, default="")


def _code(language: str) -> str:
    return language.strip().lower().replace("_", "-")
