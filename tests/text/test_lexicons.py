"""Lexicons as the speech tools write them, and files that only resemble them."""

import pytest

from tests.text.test_reading import write
from weam_tf import InputError
from weam_tf.data import read_pairs

ENTRIES = [
    ("read", "R IY1 D"),
    ("read", "R EH1 D"),
    ("deer", "D IH1 R"),
    ("a", "AH0"),
    ("lead", "L IY1 D"),
    ("ladder", "L AE1 D ER0"),
]


def written(path, layouts, entries=ENTRIES):
    lines = (layouts[i % len(layouts)].format(*entry) for i, entry in enumerate(entries))
    return write(path, "\n".join(lines) + "\n")


@pytest.mark.parametrize("name", ["a.dict", "lexicon.txt", "a.tsv"])
@pytest.mark.parametrize(
    "layouts",
    [
        ["{} {}"],
        ["{}\t{}", "{}\t{}", "{}  {}"],
        ["{} 1.0\t{}", "{} 0.25\t{}"],
        ["{}\t1.0 {}", "{}\t1e-05 {}"],
        ["{} 1 {}", "{} .5 {}"],
        ["{}\t0.7\t{}"],
        ["{} 1 0.2 1.31 1 {}"],
        ["{}\t0.99\t0.1\t2.05\t0.9\t{}"],
        ["{}\t{}", "{}\t0.99\t0.1\t2.05\t0.9\t{}", "{}\t1\t0.1\t1.0\t1.0\t{}"],
        ["{}\t{}"] * 5 + ["{}\t0.99\t0.1\t2.05\t0.9\t{}"],
        ["{}\t{}", "{}(2)\t{}"],
        ["{}(1) 0.5 {}"],
    ],
)
def test_each_layout_gives_the_plain_entries(tmp_path, name, layouts):
    pairs = read_pairs(path := written(tmp_path / name, layouts))
    assert (list(pairs), pairs.columns) == (ENTRIES, "1,2")
    assert list(read_pairs(path, columns=pairs.columns)) == ENTRIES
    assert list(read_pairs(path, columns="2,1")) == [entry[::-1] for entry in ENTRIES]


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.dict", None), ("cmudict-0.7b", None), ("lexicon.txt", "space")]
)
def test_comments_and_words_with_spaces(tmp_path, name, delimiter):
    text = ";;; notes\n#SIGN  S AY1 N\nlead L IY1 D # a verb\n\nlead(2)  L EH1 D\nad hoc\tAE D\n"
    pairs = [("#SIGN", "S AY1 N"), ("lead", "L IY1 D"), ("lead", "L EH1 D"), ("ad hoc", "AE D")]
    assert list(read_pairs(write(tmp_path / name, text), delimiter=delimiter)) == pairs


def test_the_files_own_columns_can_still_be_named(tmp_path):
    path = written(tmp_path / "a.dict", ["{}\t0.99\t0.1\t2.05\t0.9\t{}"])
    assert list(read_pairs(path, columns=(1, 6))) == ENTRIES
    write(path, "word\tprobability\tphones\n" + written(path, ["{}\t0.5\t{}"]).read_text())
    assert list(read_pairs(path)) == ENTRIES


def test_a_phone_may_be_a_digit(tmp_path):
    entries = [("eux", "2"), ("oeuf", "9 f"), ("yn", "1 n"), ("neuf", "n 9 f")]
    assert list(read_pairs(written(tmp_path / "a.dict", ["{} {}"], entries))) == entries
    assert list(read_pairs(written(tmp_path / "a.dict", ["{} 1.0 {}"], entries))) == entries


@pytest.mark.parametrize("gap", "\t ")
def test_answers_between_slashes(tmp_path, caplog, gap):
    path = write(tmp_path / "en.txt", f"either{gap}/ˈiðɚ/, /ˈaɪðɚ/\nor{gap}/ɔɹ/\n")
    assert list(read_pairs(path)) == [("either", "/ˈiðɚ/"), ("either", "/ˈaɪðɚ/"), ("or", "/ɔɹ/")]
    assert "1 with several answers" in caplog.text


def test_numbered_variants_of_sounds_that_are_not_spaced(tmp_path):
    path = write(tmp_path / "a.txt", "route\tɹuːt\nroute(2)\tɹaʊt\nroot\tɹuːt\n")
    assert list(read_pairs(path)) == [("route", "ɹuːt"), ("route", "ɹaʊt"), ("root", "ɹuːt")]


@pytest.mark.parametrize(
    "rows",
    [
        [("half a litre", "0.5 l of it"), ("a tenth of it", "0.1 of it")],
        [("quarter", "0.25 litres"), ("half", "0.5 litres")],
        [("0.5kg", "0.5 k g"), ("2.5km", "2.5 k m"), ("0.1mg", "0.1 m g")],
        [("ab", "1 a b"), ("abab", "2 a b"), ("cd", "1 c d")],
        [("version 1.0", "Version eins"), ("chapter 1", "Kapitel eins")],
        [("sqrt(4)", "two"), ("sqrt(9)", "three"), ("fib(5)", "1 1 2 3 5")],
        [("Figure", "Abbildung"), ("Figure(1)", "Abbildung(1)")],
        [("both", "/usr/, /etc/"), ("home", "the home folder"), ("root", "the top")],
        [("# of days", "Anzahl Tage"), ("a day", "ein Tag")],
    ],
)
def test_other_files_are_left_as_they_are(tmp_path, rows):
    assert list(read_pairs(written(tmp_path / "a.tsv", ["{}\t{}"], rows))) == rows


@pytest.mark.parametrize(
    "text", ["the dog sleeps here\na cat walks past\n", "我 很 好\n你 好 吗\n", "cat;K AE T S\n"]
)
def test_one_text_a_line_is_no_lexicon(tmp_path, text):
    with pytest.raises(InputError, match="line 1, has no column 2.*two aligned files"):
        read_pairs(write(tmp_path / "a.txt", text))
