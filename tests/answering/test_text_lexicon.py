"""`weam lexicon`, and the functions behind it."""

import io
import itertools
import math
import tracemalloc

import pytest

import weam_tf
from tests.helpers import EXPORT
from tests.onnx_export.test_commands import weam
from tests.saved_export import sounds_of
from weam_tf import InputError
from weam_tf.data import Pairs, read_pairs

TEXT = ["Cab, cab! The oboe (1994).", "", "A box-cab, 1994 and 7."]


@pytest.fixture(scope="module")
def export():
    return weam_tf.load(EXPORT)


def rows_of(write, model, texts, *more, **options):
    coverage = write(model, texts, out := io.StringIO(), *more, **options)
    return [line.split("\t") for line in out.getvalue().splitlines()], coverage


def test_each_word_is_written_once_and_a_listed_one_keeps_all_its_answers(export):
    rows, coverage = rows_of(weam_tf.write_lexicon, export, TEXT)
    assert [word for word, _ in rows] == ["a", "box", "cab", "oboe", "oboe"]
    assert [sounds for _, sounds in rows[1:]] == ["b ɔ k s", "k ɑ b", "oʊ b oʊ", "o b o"]
    assert coverage.listed == {"oboe": 1} and coverage.predicted == {"a": 1, "box": 1, "cab": 3}
    assert coverage.unanswered == {"1994": 2, "7": 1, "the": 1, "and": 1}


def test_missing_words_get_as_many_answers_as_are_asked_for(export):
    options = {"missing": True, "n_best": 7, "format": "lexiconp"}
    rows, coverage = rows_of(weam_tf.write_lexicon, export, ["oboe cab"], **options)
    assert rows[0] == ["cab", "1.000000", "k ɑ b"] and [row[0] for row in rows] == ["cab"] * 7
    assert coverage.listed == {"oboe": 1}


def test_an_entry_for_a_number_is_used_and_one_that_kaldi_refuses_is_reported(caplog):
    model = weam_tf.load(EXPORT, lexicon=Pairs(["1994", "cab"], ["b ɔ", "#1 k"]))
    rows, coverage = rows_of(weam_tf.write_lexicon, model, ["(1994) cab"], format="lexiconp")
    assert rows == [["1994", "1.000000", "b ɔ"]] and coverage.unanswered == {"cab": 1}
    assert "a phone that Kaldi reserves" in caplog.text


def test_review_ranks_the_missing_words_by_their_expected_errors(export):
    counts = {"cab": 40, "xx": 9, "e": 5, "bécé": 2, "ooo": 1}
    text = [f"{word} " * count for word, count in counts.items()] + ["oboe 1994 =cab the " * 50]
    (_, *rows), _ = rows_of(weam_tf.write_review, export, text, 5)
    found = dict(zip(counts, export.search(counts, n_best=3), strict=True))
    errors = {x: n * (1 - math.exp(found[x][0].log_probability)) for x, n in counts.items()}
    assert rows[0] == ["the", "", "0.000", "50", "", ""]
    assert [row[0] for row in rows[1:]] == sorted(errors, key=errors.get, reverse=True)[:4]
    for word, best, probability, count, *others in rows[1:]:
        assert [best, *others] == [x.text for x in found[word]] and int(count) == counts[word]
        assert float(probability) == pytest.approx(1 - errors[word] / counts[word], abs=1e-3)


def test_memory_does_not_grow_with_the_text(export):
    def peak(lines):
        tracemalloc.start()
        weam_tf.write_lexicon(export, itertools.repeat("Oboe, oboe.", lines), io.StringIO())
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # patterns are compiled once
    assert peak(5000) < peak(500) + 10_000


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("transcripts", {}, "use read_transcripts"),
        (["", "..."], {}, "no words"),
        (["cab"], {"format": "lexicon_p"}, "lexiconp"),
        (["cab"], {"n_best": 0}, "at least 1"),
    ],
)
def test_a_mistake_leaves_the_old_file(texts, options, message, export, tmp_path):
    (path := tmp_path / "lexicon.tsv").write_text("old")
    with pytest.raises(InputError, match=message):
        weam_tf.write_lexicon(export, texts, path, **options)
    assert [x.read_text() for x in tmp_path.iterdir()] == ["old"]


def test_the_loop_in_the_small_install(tmp_path):
    (folder := tmp_path / "transcripts").mkdir()
    (folder / "a.lab").write_text("Cab, box! Abe 12 box.\n")
    (folder / "a.wav").write_bytes(b"RIFF\0\0")
    (checked := tmp_path / "checked.tsv").write_text("cab\tk æ b\n", "utf-8")
    done = weam("lexicon", EXPORT, "--lexicon", checked, folder, "--review", 5)
    for notice in ("a.wav", "5 (4 distinct)", "lexicon: 1 (1 distinct), or 20.0%", "12 (1)"):
        assert notice in done.stderr
    corrected = done.stdout.replace("box\tb ɔ k s", "box\tb ɑ k s")
    (review := tmp_path / "review.tsv").write_text(corrected, "utf-8")
    expected = {"abe": sounds_of("abe"), "box": "b ɑ k s", "cab": "k æ b"}
    assert dict(read_pairs(checked, review)) == expected
    done = weam("lexicon", EXPORT, folder, "--lexicon", checked, "--lexicon", review)
    assert done.stdout == "".join(f"{word}\t{sounds}\n" for word, sounds in expected.items())
    assert "From the model: 0" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "is empty"), (["--review", 0], "at least 1"), (["--review", 5, "--n-best", 2], "no --")],
)
def test_the_command_refuses_a_mistake_before_it_loads_the_model(flags, message, tmp_path):
    assert message in weam("lexicon", "no-such-run", tmp_path, *flags, status=2).stderr
