"""Entries of a gettext catalogue."""

import gettext
import os
import re
from collections.abc import Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.catalogues import Entry
from weam_tf.text.lines import read_lines

# A count that takes a language's ordinary plural. Two would take the dual, where there is one.
SEVERAL = 3


def po_entries(path: PathLike, encoding: str) -> Iterator[Entry]:
    import polib

    if encoding == "utf-8":  # The default yields to the charset that the catalogue declares.
        encoding = polib.detect_encoding(os.fspath(path))
    # polib would also end a line at a form feed or at U+2028.
    text = "".join(" ".join(line.splitlines()) + "\n" for line in read_lines(path, encoding))
    try:
        catalogue = polib.pofile(text, encoding="utf-8")
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a PO file: {error}.") from None
    singular, plural = _forms(catalogue.metadata.get("Plural-Forms", ""))
    for entry in catalogue:
        flaw = "obsolete" if entry.obsolete else "fuzzy" if "fuzzy" in entry.flags else ""
        if forms := entry.msgstr_plural:
            yield Entry(entry.msgid, forms.get(singular, ""), flaw)
            yield Entry(entry.msgid_plural, forms.get(plural if len(forms) > 1 else 0, ""), flaw)
        else:
            yield Entry(entry.msgid, entry.msgstr, flaw)


def _forms(rule: str) -> tuple[int, int]:
    """Which of an entry's translations are the singular and the plural."""
    formula = re.search(r"\bplural\s*=([^;]+)", rule)
    try:
        form = gettext.c2py(formula[1] if formula else "n != 1")
        return form(1), form(SEVERAL)
    except (ValueError, ArithmeticError):  # A template's rule is a placeholder.
        return 0, 1
