"""A sheet of an Excel workbook, as a table."""

import datetime
import io
import logging
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.text.formats.columns import USUAL_NAMES, Columns, one_line
from weam_tf.text.formats.headers import header_with
from weam_tf.text.formats.held_lines import HeldLines
from weam_tf.text.formats.tables import Table, rows_of
from weam_tf.text.lines import opened

# openpyxl lets through whatever the zip and XML readers raise.
DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
)
STRICT_NAMESPACE = b"http://purl.oclc.org/ooxml/spreadsheetml/main"

log = logging.getLogger(__name__)


def workbook_table(path: PathLike, columns: Columns | None) -> Table:
    """Return the visible sheet whose header names the columns, or else the one with most pairs."""
    tables = dict(_sheets(path))
    if not tables:
        raise InputError(f"{path} has no visible sheet.")
    wanted = [columns.names] if columns and columns.names else USUAL_NAMES
    sizes = {
        title: sum(sum(map(bool, cells)) > 1 for _, cells in rows_of(table.lines))
        for title, table in tables.items()
    }

    def priority(title: str) -> tuple[bool, int]:
        return any(header_with(names, tables[title].top()) for names in wanted), sizes[title]

    chosen = max(tables, key=priority)
    if others := [title for title in tables if sizes[title] and title != chosen]:
        log.warning(
            f"{path}: read the sheet {chosen!r} and left out {', '.join(map(repr, others))}. "
            f"To read another, save it as a file of its own."
        )
    return tables[chosen]


def _sheets(path: PathLike) -> Iterator[tuple[str, Table]]:
    import openpyxl  # slow to import, and needed only here

    with opened(path) as stream:
        packed = io.BytesIO(stream.read())
    try:
        _refuse_strict_format(path, packed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = openpyxl.load_workbook(packed, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = {sheet.title: _lines(sheet) for sheet in visible}
    except InputError:
        raise
    except DAMAGED_FILE_ERRORS as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    return ((title, Table(f"{path}, sheet {title!r}", lines)) for title, lines in sheets.items())


def _refuse_strict_format(path: PathLike, packed: io.BytesIO) -> None:
    """Refuse a Strict Open XML workbook, in which openpyxl silently finds no sheets."""
    with zipfile.ZipFile(packed) as archive:
        parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        if any(STRICT_NAMESPACE in archive.read(name) for name in parts):
            raise InputError(
                f"{path} is in Excel's Strict Open XML format, which cannot be read. Save it as an "
                f"ordinary Excel Workbook (.xlsx) or as CSV."
            )


def _lines(sheet: Any) -> HeldLines:
    sheet.reset_dimensions()  # Some programs write a size that would hide rows.
    lines = HeldLines("\t".join(map(_text, row)).rstrip("\t") for row in sheet.iter_rows())
    tabs = max((line.count("\t") for line in lines), default=0)
    return HeldLines(line + "\t" * (tabs - line.count("\t")) for line in lines.released())


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e":  # such as #N/A
        return ""
    if isinstance(value, str):
        return one_line(unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # shown with leading zeros
        return str(value).zfill(len(cell.number_format))
    return f"{value:.15g}" if isinstance(value, float) else str(value)
