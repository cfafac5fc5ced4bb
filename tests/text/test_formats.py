"""Files that look like a plain table of pairs and are not, and the formats beyond tables."""

import bz2
import json
import lzma
import sys

import pyarrow.parquet
import pytest

from tests.text.test_reading import ROWS, write, write_csv
from weam_tf import InputError
from weam_tf.cli.main import main, parse
from weam_tf.data import read_pairs
from weam_tf.runs.inputs import Inputs

PLAIN = [("le pain", "the bread"), ("merci", "thanks"), ("à demain", "see you")]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("first", ["nr", ""])
@pytest.mark.parametrize("pattern", ["{}", "s-{}"])
def test_a_column_of_ids_is_never_taken_for_text(tmp_path, name, first, pattern):
    rows = [(first, "fr", "en"), *((pattern.format(i), *row) for i, row in enumerate(PLAIN))]
    path = write_csv(tmp_path / name, rows, delimiter=",\t"[name == "a.tsv"])
    with pytest.raises(InputError, match=rf"\['{first}', 'fr', 'en'\].*--columns"):
        read_pairs(path)
    assert list(read_pairs(path, columns=("fr", "en"))) == PLAIN


def test_only_a_filled_third_column_makes_a_csv_ambiguous(tmp_path):
    assert list(read_pairs(write_csv(tmp_path / "a.csv", [(*row, "") for row in PLAIN]))) == PLAIN
    with pytest.raises(InputError, match="--columns"):
        read_pairs(write_csv(tmp_path / "a.csv", [("food", *row) for row in PLAIN]))
    numbers = [("7", "seven"), ("12", "twelve")]
    assert list(read_pairs(write_csv(tmp_path / "a.csv", numbers))) == numbers


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("header", [("Target", "id", "Source"), ("tgt", "id", "src")])
def test_columns_headed_source_and_target_are_those(tmp_path, name, header):
    rows = [header, *((en, 5, fr) for fr, en in PLAIN)]
    path = write_csv(tmp_path / name, rows, delimiter=",\t"[name == "a.tsv"])
    assert list(read_pairs(path)) == PLAIN


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize("header", [[], [("fr", "en")]])
def test_a_comma_in_every_row_does_not_hide_the_separator(tmp_path, delimiter, header):
    rows = [*header, ("oui, merci", "yes thanks"), ("bon, alors", "well then")]
    path = write_csv(tmp_path / "a.csv", rows, delimiter=delimiter)
    with pytest.raises(InputError, match="--delimiter"):
        read_pairs(path)
    assert list(read_pairs(path, delimiter=delimiter)) == rows


def test_semicolons_in_the_text_of_a_true_csv_are_text(tmp_path):
    rows = [("go V;PST", "went"), ("see V;PST", "saw, once")]
    assert list(read_pairs(write_csv(tmp_path / "a.csv", rows))) == rows


@pytest.mark.parametrize("ending", ["\n", "\r\n \r\n", "\u200b\n"])
def test_blank_last_lines_in_one_file_are_ignored(tmp_path, ending):
    longer, shorter = write(tmp_path / "a", "x\ny\n" + ending), write(tmp_path / "b", "1\n2")
    assert list(read_pairs(longer, shorter)) == [("x", "1"), ("y", "2")]
    with pytest.raises(InputError, match="not aligned"):
        read_pairs(write(longer, "x\n\ny\n"), shorter)


def test_each_file_may_have_its_own_encoding(tmp_path):
    names = ["cp1252", "utf-8", "utf-16", "mac-roman"]
    paths = [str(write(tmp_path / name, "déjà\n".encode(name))) for name in names]
    flags = ["train", "--train", *paths[:2], "--valid", *paths[2:], "--encoding", *names]
    for pairs in Inputs.of_files(vars(parse(flags))).read():
        assert list(pairs) == [("déjà", "déjà")]
    with pytest.raises(InputError, match="one for each file"):
        read_pairs(*paths[:2], encoding="cp1252,utf-8,utf-8")


@pytest.mark.parametrize(("suffix", "module"), [(".bz2", bz2), (".XZ", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    packed = module.compress(write_csv(tmp_path / "a.csv", ROWS).read_bytes())
    assert list(read_pairs(write(path := tmp_path / f"a.csv{suffix}", packed))) == ROWS
    for damaged in (packed[:-9], b"plain text, and long enough"):
        with pytest.raises(InputError, match="Cannot read"):
            read_pairs(write(path, damaged))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_of_any_length(tmp_path, indent):
    rows = [("a" * 600_000, "b" * 600_000), *ROWS]
    text = json.dumps([{"target": en, "source": de} for de, en in rows], indent=indent)
    assert list(read_pairs(write(tmp_path / "a.json", "\n" + text))) == rows
    with pytest.raises(InputError, match="not a JSON array"):
        read_pairs(write(tmp_path / "a.json", text[:-5]))


def test_parquet(tmp_path, monkeypatch):
    records = [{"n": 3, "fr": fr, "translation": {"en": en}} for fr, en in PLAIN]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path := tmp_path / "a.parquet")
    assert list(read_pairs(path, columns=(2, "translation.en"))) == PLAIN
    with pytest.raises(InputError, match=r"\['n', 'fr', 'translation.en'\] with --columns"):
        read_pairs(path)
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_pairs(write(path, path.read_bytes()[:-20]))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"weam_tf\[parquet\]"):
        read_pairs(path)


TEST_SET = """<refset trglang="en" setid="x">
<DOC docid="a"><p>
<seg id="1"> R&D at AT&amp;T is <5 years old </seg>
<seg id="2"/>
<SEG id=3>Two
lines</SEG>
</p></DOC>
</refset>
"""
SEGMENTS = ["R&D at AT&T is <5 years old", "", "Two lines"]


@pytest.mark.parametrize("name", ["a.sgm", "a.txt"])
@pytest.mark.parametrize("start", ["", '<?xml version="1.0"?>\n<mteval>\n'])
def test_a_test_sets_markup_is_not_text(tmp_path, name, start, capsys):
    marked, plain = write(tmp_path / name, start + TEST_SET), tmp_path / "plain"
    assert list(read_pairs(marked, write(plain, "\n".join(SEGMENTS))).sources) == SEGMENTS
    files = ["--hypotheses", str(plain), "--references", str(marked)]
    assert main(["evaluate", *files, "--metrics", "exact_match"]) == 0
    assert capsys.readouterr().out.split() == ["exact_match", "100.00"]
    with pytest.raises(InputError, match="never closed"):
        read_pairs(write(marked, TEST_SET.replace("old </seg>", "")), plain)


def memory(*units, doctype=""):
    body = "".join(
        "<tu><note>x</note>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>"
        for unit in units
    )
    return f'<?xml version="1.0"?>{doctype}<tmx><header/><body>{body}</body></tmx>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_translation_memory(tmp_path, caplog, encoding):
    text = memory(
        {"EN_us": "<ph>{1}</ph>the <hi>bread</hi>", "fr": 'le <bpt i="1">&lt;i&gt;</bpt>pain'},
        {"fr": "seul", "en": " "},
        {"fr-CA": "à demain", "it": "a domani", "en": "see\nyou"},
    )
    path = write(tmp_path / "a.tmx", text.encode(encoding))
    assert list(read_pairs(path, columns=("fr", "en"))) == PLAIN[::2]
    assert "skipped 1 of 3 units" in caplog.text
    for columns in (None, ("fr", "de")):
        with pytest.raises(InputError, match=r"\['en-us', 'fr', 'en', 'fr-ca', 'it'\].*--columns"):
            read_pairs(path, columns=columns)
    with pytest.raises(InputError, match="en-us and en-gb"):
        read_pairs(write(path, memory({"en-US": "a", "en-GB": "b"})), columns=("fr", "en"))


def test_a_translation_memory_cannot_read_another_file(tmp_path):
    other = write(tmp_path / "other", "private")
    doctype = f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{other.as_uri()}">]>'
    path = write(tmp_path / "a.tmx", memory({"fr": "&e;", "en": "x"}, doctype=doctype))
    with pytest.raises(InputError, match="undefined entity"):
        read_pairs(path, columns=("fr", "en"))


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.dict", None), ("cmudict-0.7b", None), ("lexicon.txt", "space")]
)
def test_a_lexicon(tmp_path, name, delimiter):
    text = ";;; notes\n#SIGN  S AY1 N\nlead L IY1 D # a verb\n\nlead(2)  L EH1 D\nad hoc\tAE D\n"
    pairs = [("#SIGN", "S AY1 N"), ("lead", "L IY1 D"), ("lead", "L EH1 D"), ("ad hoc", "AE D")]
    assert list(read_pairs(write(tmp_path / name, text), delimiter=delimiter)) == pairs
