"""Anki's text exports, whose opening lines say how their fields are written."""

import html.parser
import itertools
import re
from collections.abc import Iterator

from weam_tf.base.files import PathLike
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.separators import unquoted
from weam_tf.text.formats.tables import Table

# Matches an opening line such as `#separator:tab`.
SETTING = re.compile(
    r"#(separator|html|columns|(?:tags|deck|notetype|guid)(?: column)?|if matches):(.*)", re.I
)
SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
# The HTML elements that separate words.
BLOCK_ELEMENTS = ("br", "div", "p", "li", "tr", "td", "th", "hr", "h1", "h2", "h3", "blockquote")
# The HTML elements whose text is dropped: code, styles and ruby annotations.
HIDDEN_ELEMENTS = ("script", "style", "rt", "rp")
MEDIA = re.compile(r"\[sound:[^]]*]")


def anki_table(path: PathLike, lines: Iterator[str], keep_columns: bool) -> Table:
    """Return the notes as a table of plain text.

    The columns of decks, note types, ids and tags are emptied unless `keep_columns` is true.
    """
    settings, opening = {}, []
    for line in lines:
        if not (setting := SETTING.fullmatch(line)):
            opening.append(line)
            break
        settings[setting[1].lower()] = setting[2]
        # A blank line stands for a setting, so that the notes keep their line numbers.
        opening.append(setting[2] if setting[1].lower() == "columns" else "")
    named = settings.get("separator", "tab").strip(" \t") or "tab"
    delimiter = SEPARATORS.get(named.lower(), named[0])
    is_html = settings.get("html", "").strip().lower() == "true"
    blanked = {x.strip() for name, x in settings.items() if name.endswith(" column")}

    def rows() -> Iterator[str]:
        for line in unquoted(path, itertools.chain(opening, lines), delimiter):
            cells = line.split("\t")
            if not keep_columns:
                cells = ["" if str(n) in blanked else x for n, x in enumerate(cells, start=1)]
            yield "\t".join(map(_plain_text, cells) if is_html else cells)

    return Table(path, HeldLines(rows()), delimiter, has_header="columns" in settings)


class _TextCollector(html.parser.HTMLParser):
    """Collects the visible text of an HTML field."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.is_hidden |= tag in HIDDEN_ELEMENTS
        self.parts.append(" " * (tag in BLOCK_ELEMENTS))

    def handle_endtag(self, tag: str) -> None:
        self.is_hidden &= tag not in (*HIDDEN_ELEMENTS, "ruby")
        self.parts.append(" " * (tag in BLOCK_ELEMENTS))

    def handle_data(self, data: str) -> None:
        if not self.is_hidden:
            self.parts.append(data)


def _plain_text(field: str) -> str:
    collector = _TextCollector()
    collector.feed(MEDIA.sub(" ", field))
    collector.close()
    return " ".join("".join(collector.parts).split())
