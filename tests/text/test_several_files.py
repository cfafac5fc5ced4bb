"""Any number of files of pairs, and telling two of them from two aligned files."""

import json
import os

import pytest

from tests.text.test_columns import PARADIGMS, PHONES, TAGGED, saved
from tests.text.test_reading import write
from weam_tf import InputError
from weam_tf.cli.main import parse
from weam_tf.data import read_pairs
from weam_tf.runs.inputs.run_inputs import Inputs

FIRST, SECOND = PHONES[:12], PHONES[12:]
HEADER = ("source", "target")


def lines(path, texts):
    return write(path, "".join(f"{text}\n" for text in texts))


def pairs_file(path, rows):
    if path.stem == "spaced":
        return lines(path, map(" ".join, rows))
    return saved(path, [HEADER, *rows] if path.suffix == ".jsonl" else rows)


def run_inputs(*flags):
    train, valid = Inputs.of_files(vars(parse(["train", *map(str, flags)]))).read()
    return list(train), valid and list(valid)


NAMES = ["a.tsv", "a.txt", "spaced.txt", "spaced.dict", "a.csv", "a.jsonl", "a.xlsx"]


@pytest.mark.parametrize("first", NAMES)
@pytest.mark.parametrize("second", NAMES)
def test_two_files_of_pairs_of_equal_length_are_both_pairs(tmp_path, first, second):
    (tmp_path / "other").mkdir()
    paths = pairs_file(tmp_path / first, FIRST), pairs_file(tmp_path / "other" / second, SECOND)
    assert list(read_pairs(*paths)) == PHONES


def test_a_run_takes_several_files_with_an_encoding_for_each(tmp_path):
    names = ["cp1252", "utf-16", "utf-8", "mac-roman", "utf-8"]
    paths = [write(tmp_path / f"{n}.tsv", f"déjà\t{n}\n".encode(x)) for n, x in enumerate(names)]
    train, valid = run_inputs("--train", *paths[:3], "--valid", *paths[3:], "--encoding", *names)
    assert (train, valid) == ([("déjà", n) for n in "012"], [("déjà", n) for n in "34"])


def test_each_file_keeps_its_weights(tmp_path):
    weighted = lines(tmp_path / "b.dict", ["ab 1.0 A B", "ab 0.25 A P"])
    pairs = read_pairs(saved(tmp_path / "a.tsv", FIRST), weighted, weighted)
    assert pairs.weights == {12: 1, 13: 0.25, 14: 1, 15: 0.25}


def test_each_file_has_its_tags_in_its_own_column(tmp_path):
    last = saved(tmp_path / "last", PARADIGMS[:40])
    middle = saved(tmp_path / "middle", [(a, tags, b) for a, b, tags in PARADIGMS[40:-1]])
    too_small_to_tell = saved(tmp_path / "small", PARADIGMS[-1:])
    pairs = read_pairs(last, middle, too_small_to_tell)
    assert (list(pairs), pairs.columns) == (TAGGED, "1+3,2")
    assert run_inputs("--train", last, "--valid", middle)[1] == TAGGED[40:-1]
    assert list(read_pairs(last, middle, columns="1+3,2")) == TAGGED[:-1]
    with pytest.raises(InputError, match="last has tags, but .*plain has none"):
        read_pairs(last, saved(tmp_path / "plain", PHONES))


def test_columns_and_a_delimiter_hold_for_every_file_that_can_have_them(tmp_path):
    paths = saved(tmp_path / "a.tsv", FIRST), saved(tmp_path / "b.csv", SECOND)
    assert list(read_pairs(*paths, columns="2,1")) == [row[::-1] for row in PHONES]
    with pytest.raises(InputError, match="no header with the columns"):
        read_pairs(paths[0], paths[0], columns="w,p")
    records = lines(tmp_path / "a.jsonl", (json.dumps({"p": p, "w": w}) for w, p in SECOND))
    assert list(read_pairs(paths[0], records, columns="w,p")) == PHONES
    paths = [lines(tmp_path / f"{x[0][0]}.txt", map(";".join, x)) for x in (FIRST, SECOND)]
    assert list(read_pairs(*paths, delimiter=";")) == PHONES


def test_columns_pass_over_aligned_files_in_the_other_split(tmp_path):
    aligned = lines(tmp_path / "a", ["one day", "two"]), lines(tmp_path / "b", ["ein Tag", "zwei"])
    tables = saved(tmp_path / "c", FIRST), saved(tmp_path / "d", SECOND)
    train, valid = run_inputs("--train", *aligned, "--valid", *tables, "--columns", "2,1")
    assert (train[0], valid) == (("one day", "ein Tag"), [row[::-1] for row in PHONES])
    with pytest.raises(InputError, match="seem to be aligned"):
        run_inputs("--train", *aligned, "--columns", "2,1")


@pytest.mark.parametrize("suffix", ["", ".csv", ".tsv"])
@pytest.mark.parametrize(
    "rows",
    [
        TAGGED,
        [(f"{word}\tN SG", sounds) for word, sounds in PHONES],
        [("who came\tthe aunt came", "the aunt"), ("who left\tnobody has left", "nobody")],
        [("CH AW1 T", "SH AW1 T"), ("TH IH1 NG", "DH IH1 N")],
        [("今天 天气 很 好", "我们 出去 玩 吧"), ("你们 吃 了 吗", "已经 吃 过 了")],
        [("yes, please", "ja, bitte"), ("no", "nein"), ("well, no, then", "also nein")],
    ],
)
def test_aligned_files_stay_aligned(tmp_path, suffix, rows):
    paths = (lines(tmp_path / f"{x}{suffix}", [row[x] for row in rows]) for x in (0, 1))
    assert list(read_pairs(*paths)) == rows


def test_aligned_pipes_are_read_once():
    pipes = [os.pipe(), os.pipe()]
    for (_, writing), text in zip(pipes, [b"a\nb\n", b"c\nd\n"], strict=True):
        os.write(writing, text)
        os.close(writing)
    assert list(read_pairs(*(f"/dev/fd/{end}" for end, _ in pipes))) == [("a", "c"), ("b", "d")]
    for end, _ in pipes:
        os.close(end)


def test_an_ambiguous_couple_is_refused_with_the_cause(tmp_path):
    lexicon = saved(tmp_path / "lexicon", FIRST)
    words = lines(tmp_path / "words", [word for word, _ in SECOND])
    for paths in ((lexicon, words), (words, lexicon)):
        with pytest.raises(InputError, match="lexicon is a file of pairs, but .*words seems"):
            read_pairs(*paths)
    sides = [lines(tmp_path / x, [f"s-{n}\t{x} text" for n in range(5)]) for x in ("de", "en")]
    with pytest.raises(InputError, match="the same ids"):
        read_pairs(*sides)
