"""Recognising formats that have no reader, so that a model does not learn their markup as text."""

import re
from collections.abc import Sequence

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike

# Each pattern matches the start of a file. The first that does so names the format.
UNREAD_FORMATS = {
    "a Festival lexicon": re.compile(
        r'(?:;.*\n\s*)*(?:MNCL\s*\n|\(lex\.|\(\s*"[^"\n]*"\s+(?:[^\s()]+|\([^()]*\))\s+\()'
    ),
    "a W3C Pronunciation Lexicon (PLS)": re.compile(
        r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?lexicon(?:\s[^>]*pronunciation-lexicon|(?:\s[^>]*)?>\s*<)"
    ),
    "XML or HTML of an unknown kind": re.compile(r"<\?xml\s+version|<!doctype\s+html", re.I),
}


def unread_format(lines: Sequence[str]) -> str | None:
    """Return the name of the format, if the opening lines are those of one that is not read."""
    opening = "\n".join(lines).lstrip()
    return next((name for name, start in UNREAD_FORMATS.items() if start.match(opening)), None)


def refuse_unread_format(path: PathLike, lines: Sequence[str]) -> None:
    """Raise an `InputError` that names the format, if the opening lines show one with no reader."""
    if name := unread_format(lines):
        hint = " A TMX or XLIFF file is read if its name ends in .tmx or .xlf." * ("XML" in name)
        raise InputError(
            f"{path} is {name}, which cannot be read. Convert it to a pair on each line, with a "
            f"tab between the source and the target.{hint}"
        )
