"""Tags, headers and the columns that are left out, whether they are named or found."""

import itertools
import json
import random

import openpyxl
import pyarrow.parquet
import pytest

from tests.helpers import corpus
from tests.text.test_reading import write, write_csv
from weam_tf import InputError
from weam_tf.data import read_pairs

STEMS = ["".join(letters) for letters in itertools.product("bdkm", "aiu", ["lo", "ne"])]
ENDINGS = {"N;NOM;SG": "", "N;NOM;PL": "t", "N;ABL(PL;PSS(2,PL))": "tinden", "ADJ": "ig"}
PARADIGMS = [(stem, stem + ending, tags) for stem in STEMS for tags, ending in ENDINGS.items()]
TAGGED = [(f"{lemma}\t{tags}", form) for lemma, form, tags in PARADIGMS]
WORDS = [(stem, stem.upper()[::-1]) for stem in STEMS]
TABLES = ["a.tsv", "a.csv", "semicolons.csv", "a.xlsx"]


def saved(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        write_csv(path, rows, delimiter=";" if path.stem == "semicolons" else ",")
    elif path.suffix in (".jsonl", ".parquet"):
        records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
        write(path, "\n".join(map(json.dumps, records)))
        if path.suffix == ".parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    else:
        write(path, "".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("order", "columns"), [((0, 1, 2), "1+3,2"), ((0, 2, 1), "1+2,3")])
@pytest.mark.parametrize("size", [4, len(PARADIGMS)])
def test_tags_are_found_in_either_layout(tmp_path, name, order, columns, size):
    rows = [[row[place] for place in order] for row in PARADIGMS[:size]]
    pairs = read_pairs(saved(tmp_path / name, rows))
    assert (list(pairs), pairs.columns) == (TAGGED[:size], columns)


def test_blank_lines_between_paradigms_and_tags_in_lower_case(tmp_path):
    rows = []
    for lemma, form, tags in PARADIGMS:
        rows += [[]] * (tags == "N;NOM;SG") + [[lemma, form, tags.lower()]]
    assert list(read_pairs(saved(tmp_path / "a", rows))) == [(s.lower(), t) for s, t in TAGGED]


@pytest.mark.parametrize("seed", range(3))
def test_order_and_repeats_change_nothing(tmp_path, seed):
    # No tag among the first 3,000 rows has a semicolon.
    rows = [(f"{a}{b}{c}", f"{a}{c}", "ADV") for a in STEMS for b in STEMS for c in STEMS[:6]]
    rows += [(f"{a}{b}{c}", b, f"V;{c}") for a in STEMS for b in STEMS for c in "ABCDEFGH"]
    in_order = read_pairs(saved(tmp_path / "a", rows))
    shuffled = read_pairs(
        saved(tmp_path / "b", random.Random(seed).sample(rows * 2, 2 * len(rows)))
    )
    assert in_order.columns == shuffled.columns == "1+3,2"
    assert sorted(shuffled) == sorted([*in_order, *in_order])


@pytest.mark.parametrize("name", [*TABLES, "a.jsonl", "a.parquet"])
@pytest.mark.parametrize("columns", ["1+3+4,2", " Wort + 3 + Ort, 2", [("Wort", 3, "Ort"), 2]])
def test_tags_are_named_by_number_or_name(tmp_path, name, columns):
    rows = [("Wort", "Form", "Fall", "Ort"), ("a", "b", "N;PL", "north"), ("c", "d", "V;PST", "")]
    pairs = read_pairs(path := saved(tmp_path / name, rows), columns=columns)
    assert list(pairs) == [("a\tN;PL;north", "b"), ("c\tV;PST", "d")]
    assert list(read_pairs(path, columns=pairs.columns)) == list(pairs)


@pytest.mark.parametrize("name", [*TABLES, "a.jsonl", "a.parquet"])
def test_the_found_columns_read_a_file_that_alone_would_be_read_otherwise(tmp_path, name):
    header = ("source", "target", "case")
    columns = read_pairs(saved(tmp_path / name, [header, *PARADIGMS])).columns
    assert columns == "source+case,target"
    test = saved(tmp_path / name, [header[::-1], ("ADJ", "big", "b")])
    assert list(read_pairs(test, columns=columns)) == [("b\tADJ", "big")]


def test_tags_may_be_a_list_in_a_record(tmp_path):
    rows = [("source", "target", "tags"), *((*row[:2], row[2].split(";")) for row in PARADIGMS)]
    for name in ("a.jsonl", "a.parquet"):
        assert list(read_pairs(saved(tmp_path / name, rows))) == TAGGED


def test_any_heading_survives_as_a_string_of_columns(tmp_path):
    path = saved(tmp_path / "a.csv", [("2024", "c++, \\old"), *WORDS])
    pairs = read_pairs(path, columns=("2024", "c++, \\old"))
    assert list(read_pairs(path, columns=pairs.columns)) == list(pairs) == WORDS


@pytest.mark.parametrize("columns", ["", "1", "1,2,3", "1,2+3", "1+,2", (1,), "0,1", (1, 2, 3)])
def test_malformed_columns_are_refused(tmp_path, columns):
    with pytest.raises(InputError, match="SOURCE,TARGET|from 1"):
        read_pairs(saved(tmp_path / "a", PARADIGMS), columns=columns)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("row", [("sol", "solt"), ("sol", "solt", " ")])
def test_a_row_without_its_tags_is_refused_with_its_line(tmp_path, name, row):
    with pytest.raises(InputError, match="line 12, has no tags in column 3"):
        read_pairs(saved(tmp_path / name, [*PARADIGMS[:10], [], row, *PARADIGMS[10:]]))


def test_a_short_row_or_record_is_refused_with_its_line(tmp_path):
    rows = [(lemma, tags, form) for lemma, form, tags in PARADIGMS]
    with pytest.raises(InputError, match="line 3, has no column 3.*its tags"):
        read_pairs(saved(tmp_path / "a", [*rows[:2], ("sol", "solt"), *rows[2:]]))
    with pytest.raises(InputError, match="line 2, .*no tags in 'c'"):
        read_pairs(saved(tmp_path / "a.jsonl", ["abc", "xyz", ("x", "y", None)]), columns="a+c,b")


def test_tags_beside_one_other_column_are_a_side(tmp_path):
    rows = [(form, tags) for _, form, tags in PARADIGMS]
    assert list(read_pairs(saved(tmp_path / "a", [(*row, "") for row in rows]))) == rows


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("place", "cell", "reason"),
    [
        (2, lambda i: i % 3, "numbers"),
        (0, lambda i: f"{1 / (i + 2):.3f}", "numbers"),
        (0, lambda i: f"doc_{i}", "numbers"),
        (1, lambda i: "checked", "the same in every row"),
        (2, lambda i: f"CC-BY 2.0 #{i // 4}", "credits"),
        (2, lambda i: f"heard at {STEMS[i]}; ask {STEMS[i]}'s aunt", "text unique to its row"),
        (2, lambda i: "rare" * (i == 5), "mostly empty"),
    ],
)
def test_a_column_that_is_no_side_is_left_out_aloud(tmp_path, caplog, name, place, cell, reason):
    rows = [(*row[:place], cell(i), *row[place:]) for i, row in enumerate(WORDS)]
    assert list(read_pairs(saved(tmp_path / name, rows * 2))) == WORDS * 2
    assert [record.levelname for record in caplog.records] == ["INFO"]
    assert f"Left out: column {place + 1} ({reason})." in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        [("de", "Hund", "dog"), ("fr", "chat", "cat")],
        [(["north", "south"][i % 2], *row) for i, row in enumerate(WORDS)],
        [(*row, "NV"[i % 2]) for i, row in enumerate(WORDS)],
        [(["de", "fr"][i % 2], str(i), stem) for i, stem in enumerate(STEMS)],
        [(str(i), stem, str(i % 2)) for i, stem in enumerate(STEMS)],
        [(str(i), form, tags) for i, (_, form, tags) in enumerate(PARADIGMS)],
        [(lemma, tags.replace(";", "|"), form) for lemma, form, tags in PARADIGMS],
        [("en", "de", "fr"), *((*row, row[0] * 2) for row in WORDS)],
    ],
)
def test_an_ambiguous_table_is_refused_with_its_first_row(tmp_path, rows):
    with pytest.raises(InputError, match="--columns") as error:
        read_pairs(saved(tmp_path / "a.tsv", rows))
    assert str(list(rows[0])) in str(error.value)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "top",
    [
        [("mr", "ref")],
        [("de-CH", "en")],
        [("Source text", "English")],
        [("My words",), (), ("word", "translation")],
        [("Saved by", "me"), (), ("input", "output")],
    ],
)
def test_a_header_is_not_a_pair(tmp_path, name, top):
    path = saved(tmp_path / name, [*top, *WORDS, top[-1], *WORDS])
    assert list(read_pairs(path)) == WORDS * 2
    assert list(read_pairs(path, columns="2,1")) == [row[::-1] for row in WORDS * 2]


@pytest.mark.parametrize("name", TABLES)
def test_a_title_is_not_a_pair(tmp_path, caplog, name):
    assert list(read_pairs(saved(tmp_path / name, [("My nouns",), (), *PARADIGMS]))) == TAGGED
    assert "Line 1 is the title" in caplog.text


def test_a_header_in_any_language_shows_above_tags_or_numbers(tmp_path):
    assert list(read_pairs(saved(tmp_path / "a", [("kök", "biçim", "ek"), *PARADIGMS]))) == TAGGED
    rows = [("ord", "bakvänt", "antal"), *((*row, len(row[0])) for row in WORDS), ("x", "y", 1)]
    assert read_pairs(saved(tmp_path / "a", rows)).columns == "ord,bakvänt"


CYRILLIC = [(stem, stem.translate(str.maketrans("bdkmaiulone", "бдкмаиулоне"))) for stem in STEMS]
PHONES = [(stem, " ".join(stem)) for stem in STEMS]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (("latin", "cyrillic"), CYRILLIC),
        (("латиница", "кириллица"), CYRILLIC),
        (("orth", "pron"), PHONES),
    ],
)
def test_a_header_of_unknown_names_shows_by_its_letters(tmp_path, caplog, name, header, rows):
    assert list(read_pairs(saved(tmp_path / name, [header, *rows]))) == rows
    assert "Line 1 is the header" in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        [("zhuzh", "жуж"), *CYRILLIC],
        [("dvd", "DVD"), *CYRILLIC],
        [("fourteenth", "XIV"), ("tenth", "X"), *CYRILLIC],
        [("eye", "ai"), *PHONES],
        [("Danke", "Thanks"), *((f"das {x}", f"the {y}") for x, y in WORDS)],
    ],
)
def test_an_odd_first_pair_stays_a_pair(tmp_path, rows):
    assert list(read_pairs(saved(tmp_path / "a", rows))) == rows


@pytest.mark.parametrize("first", [("de", "da"), ("form", "form"), ("Is it", "No es")])
def test_a_pair_is_not_a_header(tmp_path, first):
    rows = [first, ("se", "si"), *WORDS, ("input", "output")]
    assert list(read_pairs(saved(tmp_path / "a", rows))) == rows


@pytest.mark.parametrize(
    ("name", "columns", "size"),
    [
        ("inflection-2018/turkish-train-low", "1+3,2", 100),
        ("inflection-2023/tur.trn", "1+2,3", 10_000),
        ("transliteration/hi.translit.sampled.dev.tsv", "1,2", 4_358),
        ("e2e/devset.csv.gz", "mr,ref", 4_672),
    ],
)
def test_real_corpora(name, columns, size):
    pairs = read_pairs(corpus(name))
    assert (pairs.columns, len(pairs)) == (columns, size)
