"""The review table is safe in a spreadsheet, and is read back however that saves it."""

import csv
import random

import openpyxl
import pytest

from weam_tf import InputError
from weam_tf.data import read_pairs
from weam_tf.text.formats.reviews import ReviewRow, review_lines
from weam_tf.text.layout import Layout

PAIRS = [
    ("=1+1", "@ b aU t"),
    ("-ing", "+ I N"),
    ("'n", '"a b'),
    ("true", "1 2"),
    ("mar-1", "a,=b;=c"),
    ("\\x", "# x"),
    ("read(2)", "ɹ ɛ d"),
    ("word", "w ɝ d"),
    ("queue", ""),
]


def lines_of(pairs):
    return list(review_lines(ReviewRow(x, [y, "=other"], 0.5, 2) for x, y in pairs))


def cells_of(pairs):
    return list(csv.reader((x.lstrip("\ufeff") for x in lines_of(pairs)), delimiter="\t"))


def save(rows, path, **dialect):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
    return path


def test_no_cell_is_a_formula_and_every_text_is_read_back(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab1=+-@'\"\\,;# ＝", k=5)).strip() or "a" for _ in range(2000)]
    pairs = PAIRS + list(zip(texts[::2], texts[1::2], strict=True))
    (path := tmp_path / "review.tsv").write_text("\n".join(lines_of(pairs)), "utf-8")
    assert list(read_pairs(path)) == pairs
    rows = cells_of(pairs)
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@'\"＝"))]
    assert [row[0] for row in rows[4:6]] == ["\\true", "\\mar-1"]
    # Some spreadsheets save tab-separated text with no quotes at all.
    path.write_text("\n".join(map("\t".join, rows)), "utf-8")
    assert list(read_pairs(path)) == pairs


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("a.xlsx", {}),
        ("a.csv", {}),
        ("a.csv", {"delimiter": ";"}),
        ("a.txt", {"delimiter": "\t", "quoting": csv.QUOTE_ALL}),
        ("a.tsv", {}),
    ],
)
def test_a_table_that_was_edited_and_saved_again_gives_its_pairs(name, dialect, tmp_path):
    rows = [["checked", row[1], row[0]] for row in cells_of(PAIRS)]
    rows = [["Round 1"], [], *rows[:3], ["", "", ""], rows[0], *rows[3:]]
    path = save(rows, tmp_path / name, **dialect)
    (checked := tmp_path / "checked.tsv").write_text("cat\tk æ t\n", "utf-8")
    assert list(read_pairs(path)) == PAIRS
    assert list(read_pairs(checked, path)) == [("cat", "k æ t"), *PAIRS]


@pytest.mark.parametrize("columns", ["2,1", "Woord,Klanke"])
def test_the_training_files_layout_does_not_apply_to_the_table(columns, tmp_path):
    path = save(cells_of(PAIRS), tmp_path / "review.tsv", delimiter="\t")
    assert list(Layout(".tsv", columns, "|").read([path], reads_tags=False)) == PAIRS
    assert list(read_pairs(path, columns=columns)) == PAIRS
    assert list(read_pairs(path, columns="best answer,word")) == [(y, x) for x, y in PAIRS]


@pytest.mark.parametrize(
    "row, is_lost",
    [
        (("sugar", "ʃ ʊ ɡ ɚ"), True),
        (("сахар", "s a x a r"), True),
        (("beeilen", "b @ ? a I l @ n"), False),
        (("Why ?", "Is it not so ?"), False),
    ],
)
def test_a_table_that_a_spreadsheet_saved_without_unicode_is_refused(tmp_path, row, is_lost):
    lines = ["word\tbest answer", *["\t".join(row)] * 12]
    (path := tmp_path / "review.tsv").write_bytes("\r\n".join(lines).encode("cp1252", "replace"))
    if is_lost:
        with pytest.raises(InputError, match="CSV UTF-8"):
            read_pairs(path)
    else:
        assert set(read_pairs(path)) == {row}
