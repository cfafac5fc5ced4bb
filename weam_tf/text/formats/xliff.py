"""Entries of an XLIFF file, of version 1.2 or 2."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.catalogues import Entry
from weam_tf.text.formats.markup import name_of, original_code, parsing, text_of

# The states in which tools fill a target with a copy of the source or with a suggestion.
UNTRANSLATED = ("new", "needs-translation", "initial")
# The states in which a suggested target counts as accepted.
CHECKED = ("translated", "reviewed", "signed-off", "final")
# The values of `state-qualifier` that mark a target as a tool's suggestion.
SUGGESTIONS = ("fuzzy-match", "mt-suggestion", "tm-suggestion")


def xliff_entries(path: PathLike) -> Iterator[Entry]:
    """Yield the entries of an XLIFF file. A file with several language pairs is refused."""
    directions: set[str] = set()
    translate = ["yes"]  # each open element's `translate` attribute, which is inherited
    originals: dict[str, str] = {}  # the codes of the current unit, by id
    with parsing(path, "XLIFF") as events:
        for event, element in events:
            name = name_of(element)
            if event == "start":
                translate.append(element.get("translate", translate[-1]))
                if name == "file" and element.get("target-language"):
                    sides = (element.get(f"{side}-language", "") for side in ("source", "target"))
                    directions.add(" to ".join(side.lower() for side in sides))
                continue
            is_text = translate.pop() != "no"
            if name == "data":
                originals[element.get("id", "")] = original_code(element)
            elif name == "unit":
                originals.clear()
            elif name in ("trans-unit", "segment"):
                # A catalogue made from a PO file keeps that file's header as a unit.
                if element.get("restype") != "x-gettext-domain-header":
                    yield from _entries(element, is_text, originals)
                element.clear()
    if len(directions) > 1:
        raise InputError(
            f"{path} holds translations from {' and from '.join(sorted(directions))}. Export one "
            f"pair of languages."
        )


def _entries(unit: Element, is_text: bool, originals: dict[str, str]) -> Iterator[Entry]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    # Version 1.2 marks the target, and version 2 the segment.
    marks = {**unit.attrib, **(target.attrib if target is not None else {})}
    state = marks.get("state", "")
    is_suggestion = marks.get("state-qualifier") in SUGGESTIONS and state not in CHECKED
    flaw = ""
    if not is_text or state in UNTRANSLATED:
        flaw = "untranslated"
    elif state.startswith("needs-") or is_suggestion:
        flaw = "fuzzy"
    sources, targets = _segments(unit.find("{*}seg-source")), _segments(target)
    if sources and targets:
        for key, segment in sources.items():
            yield Entry(text_of(segment), text_of(targets.get(key)), flaw)
    else:
        yield Entry(text_of(source, originals), text_of(target, originals), flaw)


def _segments(side: Element | None) -> dict[str | None, Element]:
    """Return the segments into which version 1.2 divides one side of a unit, by id."""
    markers = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {marker.get("mid"): marker for marker in markers}
