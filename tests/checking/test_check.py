"""Cross-validation finds wrong pairs, and scores each pair by a model that never saw it."""

import csv
import io
import math
import random
from unittest.mock import Mock

import pytest

import weam_tf
from tests.helpers import number_pairs, write_pairs
from tests.saved_words import SOUNDS, lexicon
from weam_tf.checking import cross_validation
from weam_tf.checking.judging import judged
from weam_tf.cli.main import main
from weam_tf.data import Pairs, read_pairs
from weam_tf.evaluation.intervals import accuracy_interval
from weam_tf.runs.inputs.holding_out import folds_of

SMALL = {"width": 16, "folds": 2, "xla": False, "learning_rate": 0.03, "dropout": 0.0}
FLAGS = ["--width=8", "--layers=1", "--folds=2", "--epochs=2", "--no-xla", "--ensemble=1"]


def test_planted_mistakes_come_first_and_are_counted_as_wrong():
    listed = lexicon(SOUNDS["deu_latn_broad"], 300)
    words, right = [word for word in listed if len(word) == 6][:3], dict(listed)
    phones = [listed[word].split() for word in words]
    listed[words[0]] = " ".join([*phones[0][:2], "ʃ", *phones[0][3:]])
    listed[words[1]] = " ".join(phones[1][:-1])
    listed[words[2]] = " ".join([phones[2][1], phones[2][0], *phones[2][2:]])
    pairs = Pairs([*listed, words[0]], [*listed.values(), listed[words[0]]])
    result = weam_tf.check(pairs, epochs=12, verbose=0, **SMALL)

    assert sorted(row[:2] for row in result.rows) == sorted(listed.items())
    first = {row.source: row for row in result.rows[:3]}
    assert {word: row.answer for word, row in first.items()} == {x: right[x] for x in words}
    assert first[words[0]].token == "ʃ"
    hits = sum(row.answer == row.target for row in result.rows)
    assert (result.score, result.count) == (pytest.approx(100 * hits / len(listed)), len(listed))
    assert 90 < result.interval[0] < result.score < result.interval[1] < 100
    # With two folds, the corrected variance is that of a third as many independent answers.
    assert result.interval == pytest.approx(accuracy_interval(result.score, len(listed) // 3))
    assert f"{hits} of {len(listed)} right, 95% interval {result.interval[0]:.1f} to" in str(result)


def test_a_dropped_or_swapped_phone_outranks_a_new_phone_that_is_a_little_less_likely():
    listed = {"a": ("k o t", 0.001), "b": ("k t", 0.01), "c": ("k t a", 0.02), "d": ("k", 0.9)}
    model = Mock(**{"target.vocabulary_size": 30, "target.kind": "word"})
    model.search = lambda sources, warn: [[Mock(text="k a t", tokens=list("kat"))] for _ in sources]
    model.score = lambda sources, targets, warn: [
        Mock(tokens=listed[x][0].split(), token_log_probabilities=[math.log(listed[x][1])])
        for x in sources
    ]
    settings = Mock(folds=2, seed=0, metric="exact_match")
    pairs = Pairs(list(listed), [target for target, _ in listed.values()])
    rows = judged(Mock(settings=settings, ensemble=model, directions=[model]), pairs).rows
    assert [row.source for row in rows] == ["b", "c", "a", "d"]
    assert [row.probability for row in rows] == pytest.approx([0.01, 0.02, 0.001, 0.9])


@pytest.mark.slow
def test_answers_that_can_only_be_memorised_are_not_known(tmp_path):
    """The same settings learn these pairs by heart, so a leak into a fold would show."""
    rng = random.Random(0)
    sources = [f"w{number}" for number in range(40)]
    pairs = Pairs(sources * 2, rng.choices("abcdefghij", k=40) * 2)
    settings = {**SMALL, "network": "lstm", "tokenizer": "word", "epochs": 60, "verbose": 0}
    settings |= {"metric": "exact_match", "layers": 1}
    assert weam_tf.check(pairs, **settings).score < 35
    del settings["folds"]
    answers = weam_tf.train(pairs, pairs, **settings).generate(pairs.sources)
    assert answers == list(pairs.targets)


def test_folds_are_even_and_keep_a_source_together():
    sources = [f"w{number % 50}" for number in range(120)] + ["W7", " w7"]
    folds = folds_of(Pairs(sources, sources), 4, seed=1).tolist()
    by_source = {(x.lower().strip(), fold) for x, fold in zip(sources, folds, strict=True)}
    assert len(by_source) == 50
    assert sorted(sum(x == fold for _, x in by_source) for fold in range(4)) == [12, 12, 13, 13]


def test_the_command_resumes_cleans_up_and_writes_pairs_that_read_back(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    words = lexicon({}, 20)
    rows = [
        (f"{x}\t{tags}", x + end) for x in words for tags, end in [("N;SG", ""), ("N;PL", "=s")]
    ]
    rows += [("-ma\tN;SG", "-ma"), ("mu\tN;PL", "mu" * 600)]
    lines = (source.replace("\t", f"\t{form}\t") for source, form in rows)
    (tmp_path / "forms.tsv").write_text("\n".join(lines), "utf-8")
    command = ["check", "--train", "forms.tsv", "--max-length=30", *FLAGS]
    with monkeypatch.context() as patch:
        patch.setattr("weam_tf.checking.judging.judged", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            main(command)
    (folder,) = tmp_path.glob("weam-check-*")
    assert main(["train", "--train", "forms.tsv", "--out", str(folder)]) == 2
    assert "is a folder of weam check" in capfd.readouterr().err
    assert main(["info", str(folder)]) == 0
    capfd.readouterr()

    assert main(command) == 0
    printed = capfd.readouterr()
    assert printed.err.count("already finished") == 2 and "95% interval" in printed.err
    assert [path.name for path in tmp_path.iterdir()] == ["forms.tsv"]
    header, *table = csv.reader(io.StringIO(printed.out.lstrip("\ufeff")), delimiter="\t")
    assert header[:4] == ["source", "tags", "listed answer", "model's answer"]
    assert not [cell for row in table for cell in row if cell.startswith(("-", "="))]
    adding = [row for row in table if row[2] == row[3] or set(row[2]) - set(row[3] + "\\")]
    assert adding and (chances := [float(row[-1]) for row in adding]) == sorted(chances)
    (tmp_path / "suspects.tsv").write_text(printed.out, "utf-8")
    assert sorted(read_pairs("suspects.tsv")) == sorted(rows)


@pytest.mark.slow
def test_misaligned_sentences_come_first(tmp_path, capfd):
    pairs = number_pairs(600)
    wrong = [("eins zwei drei", "東京 naïve"), ("fünf", "one two three")]
    files = write_pairs(
        tmp_path, Pairs(*zip(*pairs, *wrong, ("", "one"), ("eins", ""), strict=True))
    )
    flags = ["--width=32", "--layers=1", "--epochs=25", "--learning-rate=0.01", "--metric=bleu"]
    flags += ["--tokenizer=word", "--network=lstm", "--folds=4", "--batch-tokens=200", "--no-xla"]
    assert main(["check", "--train", *map(str, files), *flags, f"--out={tmp_path}/work"]) == 0
    printed = capfd.readouterr()
    assert set(wrong) <= {tuple(line.split("\t")[:2]) for line in printed.out.splitlines()[1:7]}
    assert " bleu: " in printed.err and (tmp_path / "work/run.json").exists()


@pytest.mark.parametrize(
    ("count", "given", "message"),
    [
        (15, {}, "8 folds need at least 16 different sources, and there are 15.*--folds 7"),
        (3, {"folds": 2}, "there are 3. Give more pairs.$"),
        (40, {"folds": 1}, "at least 2"),
        (40, {"metric": "distinct1"}, "compares the answers"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused(count, given, message):
    words = [f"w{number}" for number in range(count)]
    with pytest.raises(weam_tf.InputError, match=message):
        cross_validation.check(Pairs(words, words), **given)


def test_only_a_check_has_folds(capfd):
    with pytest.raises(weam_tf.InputError, match="weam check"):
        weam_tf.train(number_pairs(40), folds=2)
    assert main(["train", "--train", "a", "--out", "b", "--folds", "2"]) == 2
    assert "Unknown argument --folds" in capfd.readouterr().err
