"""Entries of a gettext catalogue, read by the grammar that `msgfmt` follows.

polib refuses some valid comments, and neither it nor Babel decodes octal or hexadecimal escapes.
"""

import codecs
import gettext
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.catalogues import Entry
from weam_tf.text.lines import opened, read_lines

# A count that takes a language's ordinary plural. Two would take the dual, where there is one.
PLURAL_COUNT = 3
# Finds the charset that the catalogue's header declares.
CHARSET = re.compile(rb'^[^#\r\n]*"Content-Type:[^"]*?(?:"\s*"[^"]*?)?charset=([\w.:-]+)', re.M)
TOKEN = re.compile(
    r"""\s*(?:
        \#~(?!\|)
        | \#[,=!](?P<flags>.*)
        | \#.*
        | (?P<keyword>domain|msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?)
        | "(?P<string>(?:[^"\\]|\\.)*+)"
        | (?P<invalid>\S.*)
    )""",
    re.VERBOSE,
)
# Escaped bytes are decoded as a run, since one character may take several of them.
ESCAPE = re.compile(r"(?P<bytes>(?:(?:\\[0-7]{1,3}|\\x[\da-fA-F]+)\0*)+)|\\(?P<letter>.)")
# Ends each quoted string, so that an escape cannot run on into the digits of the next one. No line
# can hold this character, since `iter_lines` refuses it.
STRING_END = "\0"
ESCAPED_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))

Message = dict[str, str]  # the text after each keyword, such as `msgid` or `msgstr[1]`


def po_entries(path: PathLike, encoding: str) -> Iterator[Entry]:
    """Yield the entries of a PO file. A message with a plural gives two entries."""
    if encoding == "utf-8":  # The default yields to the charset that the catalogue declares.
        encoding = _declared_charset(path)
    singular, plural = _plural_indices("")
    for escaped, flaw in _messages(path, read_lines(path, encoding)):
        try:
            message = {keyword: _unescaped(text, encoding) for keyword, text in escaped.items()}
        except UnicodeError:
            entry = escaped["msgid"].replace(STRING_END, "")
            raise InputError(f"{path} has escapes that are not {encoding}, in {entry!r}.") from None
        if "msgid_plural" in message:
            form = plural if "msgstr[1]" in message else 0
            yield Entry(message["msgid"], message.get(f"msgstr[{singular}]", ""), flaw)
            yield Entry(message["msgid_plural"], message.get(f"msgstr[{form}]", ""), flaw)
        elif message["msgid"] or "msgctxt" in message:
            yield Entry(message["msgid"], message.get("msgstr", ""), flaw)
        elif flaw != "obsolete":
            singular, plural = _plural_indices(message.get("msgstr", ""))


def _declared_charset(path: PathLike) -> str:
    with opened(path) as stream:
        declared = CHARSET.search(stream.read().replace(b"\r", b"\n"))
    try:
        return codecs.lookup(declared[1].decode()).name if declared else "utf-8"
    except LookupError:  # A template's charset is a placeholder.
        return "utf-8"


def _messages(path: PathLike, lines: Iterable[str]) -> Iterator[tuple[Message, str]]:
    """Yield each message with its escapes intact, and the reason to skip it, if there is one."""
    message: Message = {}
    keyword = flaw = next_flaw = ""
    for number, line in enumerate(lines, start=1):
        for token in TOKEN.finditer(line):
            if token["flags"] and "fuzzy" in re.split(r"[\s,]+", token["flags"]):
                next_flaw = "fuzzy"
            elif token["keyword"]:
                previous, keyword = keyword, "".join(token["keyword"].split())
                if previous.startswith("msgstr") and not keyword.startswith("msgstr"):
                    yield message, flaw
                if previous.startswith(("msgstr", "domain")) and not keyword.startswith("msgstr"):
                    message = {}
                if keyword in message or (keyword.startswith("msgstr") and "msgid" not in message):
                    raise _syntax_error(path, number, line)
                if keyword == "msgid":
                    flaw, next_flaw = "obsolete" if line.startswith("#~") else next_flaw, ""
                message[keyword] = ""
            elif token["string"] is not None and keyword:
                message[keyword] += token["string"] + STRING_END
            elif token.lastgroup in ("string", "invalid") and not line.startswith("#~"):
                raise _syntax_error(path, number, line)
    if keyword.startswith("msgstr"):
        yield message, flaw
    elif keyword.startswith("msg"):
        raise InputError(f"{path} cannot be read as a PO file: it ends in the middle of an entry.")


def _syntax_error(path: PathLike, number: int, line: str) -> InputError:
    return InputError(f"{path} cannot be read as a PO file: line {number} is {line[:60]!r}.")


def _unescaped(text: str, encoding: str) -> str:
    def replacement(escape: re.Match[str]) -> str:
        if letter := escape["letter"]:
            return ESCAPED_LETTERS.get(letter, letter)
        codes = escape["bytes"].replace(STRING_END, "").split("\\")[1:]
        values = (int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
        return bytes(value % 256 for value in values).decode(encoding)

    unescaped = ESCAPE.sub(replacement, text).replace(STRING_END, "")
    return re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", unescaped)


def _plural_indices(header: str) -> tuple[int, int]:
    """Return the `msgstr` indices of the singular and the plural, by the header's plural rule."""
    formula = re.search(r"\bplural\s*=([^;\n]+)", header)
    try:
        form = gettext.c2py(formula[1] if formula else "n != 1")
        return form(1), form(PLURAL_COUNT)
    except (ValueError, ArithmeticError):  # A template's rule is a placeholder.
        return 0, 1
