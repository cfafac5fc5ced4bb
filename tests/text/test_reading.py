import csv
import gzip
import json
import unicodedata
import zipfile

import pytest

from tests.helpers import corpus
from weam_tf import InputError
from weam_tf.data import Pairs, WordTokenizer, read_pairs
from weam_tf.data.corpus import Corpus
from weam_tf.text import lines

CLEAN = "ein hund läuft\nzwei katzen\n"
ROWS = [("Geh, bitte.", "Go, please."), ('"Warum?", fragte er.', '"Why?" he asked.'), ("Ja", "1")]


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.replace(" ", space) for space in ("  ", "\u00a0", "\t", "\r", "\u2028", "\x85")),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_ids(tmp_path, text):
    pairs = read_pairs(write(tmp_path / "a", text), write(tmp_path / "b", CLEAN))
    tokenizer = WordTokenizer(CLEAN.split())
    assert tokenizer.encode(pairs.sources).to_list() == [[3, 4, 5], [6, 7]]


def test_unequal_files_are_named_with_their_counts(tmp_path):
    with pytest.raises(InputError, match=r"a.de has 2 lines but .*a.en has 3 lines"):
        read_pairs(write(tmp_path / "a.de", CLEAN), write(tmp_path / "a.en", CLEAN + "x\n"))


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3001), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding, line):
    path = write(tmp_path / "a.de", ("plain text\n" * 3000 + CLEAN).encode(encoding))
    with pytest.raises(InputError, match=rf"a.de, line {line}, .*--encoding"):
        read_pairs(path, path)
    assert read_pairs(path, path, encoding=encoding).sources[-2:] == CLEAN.splitlines()


def test_unreadable_files_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", CLEAN)
    write(tmp_path / "cut.gz", gzip.compress(CLEAN.encode())[:-10])
    for name, cause in [("a.zip", "Unpack"), ("none", "No such file"), ("cut.gz", "cut.gz")]:
        with pytest.raises(InputError, match=cause):
            read_pairs(tmp_path / name)


def test_an_endless_line_is_cut_aloud_and_keeps_the_alignment(tmp_path, caplog):
    path = write(tmp_path / "a", "a\n" + "x " * 2_000_000 + "\nb\n")
    assert list(map(len, lines.read_lines(path))) == [1, lines.MAX_LINE_CHARACTERS, 1]
    assert "line 2: cut" in caplog.text


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_tab_separated_pairs_keep_their_quotes_and_ignore_further_columns(tmp_path, suffix):
    text = "".join(f"{de}\t{en}\tCC-BY\n" for de, en in ROWS).encode()
    path = write(tmp_path / f"deu.txt{suffix}", gzip.compress(text) if suffix else text)
    assert list(read_pairs(path)) == ROWS
    assert list(read_pairs(path, columns=(2, 1))) == [row[::-1] for row in ROWS]


def write_csv(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def test_csv_with_or_without_a_header_and_a_title(tmp_path):
    assert list(read_pairs(write_csv(tmp_path / "a.csv", ROWS))) == ROWS
    rows = [["My pairs"], [], ["id", " EN", "de"], *[[7, en, de] for de, en in ROWS], ["", "", ""]]
    assert list(read_pairs(write_csv(tmp_path / "b.CSV", rows), columns=("de", "en"))) == ROWS
    with pytest.raises(InputError, match="no header with the columns 'fr'"):
        read_pairs(tmp_path / "b.CSV", columns=("fr", "en"))


def test_a_line_break_inside_a_csv_cell_is_a_space(tmp_path):
    assert list(read_pairs(write_csv(tmp_path / "a.csv", [["a\nb", "c"]]))) == [("a b", "c")]


@pytest.mark.parametrize("rows", [ROWS, [("a", "b")] * 3, [("a, b", "c")] * 3 + [("a,b", "c,d")]])
@pytest.mark.parametrize("delimiter", ";\t|")
def test_a_csvs_separator_is_found(tmp_path, rows, delimiter):
    assert list(read_pairs(write_csv(tmp_path / "a.csv", rows, delimiter=delimiter))) == rows


def test_excels_line_names_the_separator(tmp_path):
    path = write(tmp_path / "a.csv", "sep=;\nyes, do;oui\nno, stop;non\n")
    assert list(read_pairs(path)) == [("yes, do", "oui"), ("no, stop", "non")]


def test_a_comma_without_quotes_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 4, has more than the usual 2 columns"):
        read_pairs(write(tmp_path / "a.csv", '"a\nb",c\nd,e\nf, g,h\n'))


def test_a_line_without_its_tab_is_kept_and_reported(tmp_path, caplog):
    pairs = read_pairs(write(tmp_path / "a.tsv", "one\teins\ntwo zwei\nthree\tdrei\n"))
    assert list(pairs)[1] == ("two zwei", "")
    assert "line 2, has fewer than the usual 2 columns" in caplog.text


def test_a_stray_tab_in_a_file_of_pairs_is_reported(tmp_path, caplog):
    read_pairs(write(tmp_path / "a.tsv", "a\tb\nc\td\te\nf\tg\n"))
    assert "line 2, has more than the usual 2 columns" in caplog.text


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "rows", [ROWS, ROWS[:1], [("zwei\nZeilen", "one"), ("a", "b")], [("a", "b\tc"), ("d", "e")]]
)
def test_a_spreadsheets_quotes_in_a_tab_separated_file_are_undone(tmp_path, rows, quoting):
    path = write_csv(tmp_path / "a.tsv", rows, delimiter="\t", quoting=quoting)
    assert list(read_pairs(path)) == [tuple(" ".join(x.split()) for x in row) for row in rows]


def test_excel_quotes_the_cells_with_commas(tmp_path):
    path = write(tmp_path / "a.txt", '"Ja, gern."\tGladly.\nNein.\tNo.\n')
    assert list(read_pairs(path)) == [("Ja, gern.", "Gladly."), ("Nein.", "No.")]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Who?" "Me."', '"谁?""我。"')],
        [('"Stop!"', '"Halt!"')],
        [('"', '"')],
        [('"', "open"), ('""', "both"), ('"', "close")],
        [('"Come in.', "Herein."), ('Sit down."', "Setz dich.")],
    ],
)
def test_dialogue_is_not_taken_for_a_spreadsheets_quotes(tmp_path, rows):
    rows = [("a", "b"), *rows]
    assert list(read_pairs(write(tmp_path / "a.tsv", "\n".join(map("\t".join, rows))))) == rows


def test_old_mac_line_endings(tmp_path):
    path = write(tmp_path / "a.tsv", "a\tb\r" * 300_000 + "c\td\r")
    assert list(read_pairs(path)) == [("a", "b")] * 300_000 + [("c", "d")]


def test_only_aligned_files_keep_their_tabs(tmp_path):
    path = write(tmp_path / "a", "go\tV;PST\n")
    pairs = read_pairs(path, write(tmp_path / "b", "went\n"))
    assert (list(pairs), pairs.columns) == ([("go\tV;PST", "went")], None)
    for path in (
        write_csv(tmp_path / "a.csv", [("a\tb", "c"), ("d", "e"), ("f", "g")]),
        write(tmp_path / "a.jsonl", json.dumps({"source": "a\tb", "target": "c"})),
    ):
        assert next(iter(read_pairs(path))) == ("a b", "c")


def test_json_lines(tmp_path):
    records = [json.dumps({"id": 1, "pair": {"de": de, "en": en}}) for de, en in ROWS]
    path = write(tmp_path / "a.jsonl", "\r\n\r\n".join(records))
    assert list(read_pairs(path, columns=("pair.de", "pair.en"))) == ROWS
    with pytest.raises(
        InputError, match=r"line 1.*no key 'source'.*\['id', 'pair.de', 'pair.en'\]"
    ):
        read_pairs(path)
    with pytest.raises(InputError, match="line 2"):
        read_pairs(write(path, '{"source": "a", "target": 1.50}\n{"source": '))


def test_unusable_pairs_are_skipped_whole_and_counted(caplog):
    pairs = Pairs(["a", " ", "b", "a a a a", "c"], ["c", "a", "", "a", "b"])
    tokenizer = WordTokenizer("abc")
    kept = Corpus.encode(pairs, tokenizer, tokenizer, max_length=3)
    assert (kept.source.ids.tolist(), kept.target.ids.tolist()) == ([3, 5], [5, 4])
    assert "3 of 5 pairs: 2 empty on one side and 1 over 3 tokens" in caplog.text
    with pytest.raises(InputError, match="no usable pair: 1 empty on one side"):
        Corpus.encode(Pairs(["a"], [""]), tokenizer, tokenizer, 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_keeps_each_source_on_one_side(seed):
    sources = [f"é{' ' * (1 + i % 2)}{i % 41}" for i in range(200)]
    pairs = Pairs(sources, map(str, range(200)))
    rest, held_out = pairs.split(20, seed)
    assert 20 <= len(held_out) < 25 and sorted([*rest, *held_out]) == sorted(pairs)
    assert not {s.split()[1] for s in rest.sources} & {s.split()[1] for s in held_out.sources}
    assert list(pairs.split(20, seed)[1]) == list(held_out) != list(pairs.split(20, seed + 1)[1])


def test_lists_are_checked():
    with pytest.raises(InputError, match="2 sources but 1 targets"):
        Pairs(["a", "b"], ["c"])
    with pytest.raises(InputError, match="Text 2 is float"):
        Pairs(["a", float("nan")], ["c", "d"])
    with pytest.raises(InputError, match="keep their sources apart"):
        Pairs(["a", "a"], ["c", "d"]).split(1)


def test_the_raw_multi30k_stays_aligned():
    folder = corpus("multi30k/raw")
    assert len(read_pairs(folder / "train.de", folder / "train.en")) == 29_000
