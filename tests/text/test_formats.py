"""Files that look like a plain table of pairs and are not, and the formats beyond tables."""

import bz2
import json
import lzma
import os
import sys

import pyarrow.parquet
import pytest

from tests.text.test_reading import ROWS, write, write_csv
from weam_tf import InputError
from weam_tf.cli.main import main, parse
from weam_tf.data import read_pairs
from weam_tf.runs.inputs.run_inputs import Inputs
from weam_tf.text.formats import is_file_of_pairs

PLAIN = [("le pain", "the bread"), ("merci", "thanks"), ("à demain", "see you")]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("first", ["nr", ""])
@pytest.mark.parametrize("pattern", ["{}", "s-{}"])
def test_a_column_of_ids_is_never_taken_for_text(tmp_path, name, first, pattern):
    rows = [(first, "fr", "en"), *((pattern.format(i), *row) for i, row in enumerate(PLAIN))]
    path = write_csv(tmp_path / name, rows, delimiter=",\t"[name == "a.tsv"])
    assert list(read_pairs(path)) == list(read_pairs(path, columns=("fr", "en"))) == PLAIN


def test_only_a_filled_third_column_makes_a_csv_ambiguous(tmp_path):
    assert list(read_pairs(write_csv(tmp_path / "a.csv", [(*row, "") for row in PLAIN]))) == PLAIN
    with pytest.raises(InputError, match="--columns"):
        read_pairs(write_csv(tmp_path / "a.csv", [(*row, row[0][:2] > "m") for row in PLAIN]))
    numbers = [("7", "seven"), ("12", "twelve")]
    assert list(read_pairs(write_csv(tmp_path / "a.csv", numbers))) == numbers


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("header", [("Target", "id", "Source"), ("tgt", "id", "src")])
def test_columns_headed_source_and_target_are_those(tmp_path, name, header):
    rows = [header, *((en, 5, fr) for fr, en in PLAIN)]
    path = write_csv(tmp_path / name, rows, delimiter=",\t"[name == "a.tsv"])
    assert list(read_pairs(path)) == PLAIN


@pytest.mark.parametrize("delimiter", ";|")
def test_a_comma_in_every_row_does_not_hide_the_separator(tmp_path, delimiter):
    rows = [("oui, merci", "yes thanks"), ("bon, alors", "well then")]
    path = write_csv(tmp_path / "a.csv", rows, delimiter=delimiter)
    with pytest.raises(InputError, match="--delimiter"):
        read_pairs(path)
    assert list(read_pairs(path, delimiter=delimiter)) == rows
    assert list(read_pairs(write_csv(path, [("fr", "en"), *rows], delimiter=delimiter))) == rows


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
    assert capsys.readouterr().out.startswith("exact_match      100.00  3 of 3 right")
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


def test_a_break_in_a_translation_memory_is_a_space(tmp_path):
    codes = ['<ph type="lb"/>', '<ph type="pb">x</ph>', "<ph>&lt;br/&gt;</ph> ", "<ut>\\par</ut>"]
    units = [{"fr": f"le{code}pain", "en": "the br<ph>&lt;b&gt;</ph>ead"} for code in codes]
    path = write(tmp_path / "a.tmx", memory(*units))
    assert list(read_pairs(path, columns="fr,en")) == PLAIN[:1] * 4


def test_each_variant_in_a_unit_is_a_pair(tmp_path):
    text = memory({"fr": "merci", "en": "thanks", "EN": "thank you"})
    pairs = read_pairs(write(tmp_path / "a.tmx", text), columns="fr,en")
    assert list(pairs) == [("merci", "thanks"), ("merci", "thank you")]
    assert pairs.columns == "fr,en"


def test_one_text_is_never_both_sides(tmp_path, caplog):
    path = write(tmp_path / "a.tmx", memory({"pt-BR": "trem"}, {"pt-PT": "chá", "pt-BR": "mate"}))
    assert list(read_pairs(path, columns="pt,pt-BR")) == [("chá", "mate")]
    assert list(read_pairs(path, columns="pt-BR,pt")) == [("mate", "chá")]
    assert "skipped 1 of 2 units" in caplog.text
    with pytest.raises(InputError, match="two languages"):
        read_pairs(path, columns="pt,PT")


def test_a_memory_of_two_languages_goes_from_its_source_language(tmp_path):
    text = memory({"en": "thanks", "fr": "merci"}).replace("<header/>", '<header srclang="FR"/>')
    pairs = read_pairs(write(tmp_path / "a.tmx", text))
    assert (list(pairs), pairs.columns) == ([("merci", "thanks")], "fr,en")


def test_every_entity_in_a_test_set_is_its_character(tmp_path):
    segment = "it&#39;s &#x2019; caf&eacute; &amp;#39; a&#10;b ?x=1&copy=2 &nosuch;"
    path = write(tmp_path / "a.sgm", f"<seg>{segment}</seg>")
    assert read_pairs(path, path).sources[0] == "it's \u2019 café &#39; a b ?x=1&copy=2 &nosuch;"


def test_parquet_with_times_maps_and_bytes(tmp_path):
    french, english = zip(*PLAIN, strict=True)
    times = pyarrow.array([2**62 + 1] * 3, pyarrow.timestamp("ns"))
    text_map = pyarrow.map_(pyarrow.string(), pyarrow.string())
    table = {
        "seen": times,
        "source": [text.encode() for text in french],
        "target": pyarrow.array(english).dictionary_encode(),
        "texts": pyarrow.array([[("en", en), ("fr", fr)] for fr, en in PLAIN], text_map),
        "more": pyarrow.StructArray.from_arrays([times, pyarrow.array(english)], ["at", "en"]),
        "sound": [b"\xff"] * 3,
    }
    pyarrow.parquet.write_table(pyarrow.table(table), path := tmp_path / "a.parquet")
    for columns in (None, "texts.fr,texts.en", "2,more.en"):
        assert list(read_pairs(path, columns=columns)) == PLAIN
    for columns, cause in {"seen,target": "'seen' is not text", "sound,target": "utf-8"}.items():
        with pytest.raises(InputError, match=f"record 1, .*{cause}"):
            read_pairs(path, columns=columns)


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.CSV", "", True),
        ("a.po.gz", "", True),
        ("cmudict-0.7b", "", True),
        ("a.test", "one\t1\n\ntwo\t2\n", True),
        ("a.txt", "cat K AE T\ntack T AE K\n", True),
        ("a.txt", "K AE T\nT AE K\n", False),
        ("a.txt", "a stray\ttab\nin a file\nof sentences\n", False),
        ("a.tsv", "\tindented\npadded\t\n", False),
        ("a.sgm", "<seg>a\tb</seg>\n", False),
        ("a.txt", "", False),
    ],
)
def test_a_file_of_pairs_is_told_from_a_file_of_texts(tmp_path, name, text, wanted):
    assert is_file_of_pairs(write(tmp_path / name, text.encode("utf-16")), "utf-16") is wanted


def test_a_pipe_is_read_once():
    reading, writing = os.pipe()
    os.write(writing, b"go\twent\tV;PST\nsee\tsees\tV;PRS\n")
    os.close(writing)
    assert not is_file_of_pairs(path := f"/dev/fd/{reading}")
    assert list(read_pairs(path)) == [("go\tV;PST", "went"), ("see\tV;PRS", "sees")]
    os.close(reading)
