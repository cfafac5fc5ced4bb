"""Whole inflection tables, and the sets of tags that a model records for them."""

import io
import sys

import pytest

import weam_tf
from tests.helpers import ROOT, tiny_model
from tests.runs.test_choosing import settings_for
from weam_tf.answering.paradigms import Form, write_forms
from weam_tf.cli.main import main
from weam_tf.data import CharTokenizer, Pairs, read_pairs
from weam_tf.runs.inputs.vocabularies import tokenizers_for
from weam_tf.text.layout import Layout

SOURCES = ["ev\tN;SG", "ev\tN;PL", "kar\tPL, N", "gel\tV;PST;PL", "kar\tN;PSS(1,PL)"]
SETS = ["N;PL", "N;PSS(1,PL)", "N;SG", "V;PST;PL"]
# An untrained model may never end, so the forms are looked up.
LISTED = Pairs([f"ev\t{tags}" for tags in SETS], ["evler", "evimiz", "ev", "evdiler"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, letters = tmp_path_factory.mktemp("paradigms"), CharTokenizer(list("evkargl"))
    source = letters.with_tags(SOURCES)
    network = tiny_model("teacher-forcing", source.vocabulary_size, letters.vocabulary_size)
    (model := weam_tf.TextModel(network, source, letters)).save(folder / "model.keras")
    model.export(folder / "export", format="onnx", lexicon=LISTED)
    return folder


@pytest.mark.parametrize("name", ["model.keras", "export"])
def test_a_lemma_gets_each_set_that_holds_its_tags(folder, name, caplog):
    model = weam_tf.load(folder / name, lexicon=LISTED)
    rows = list(weam_tf.paradigms(model, ["ev", "", "ev\tPL", "ev\tV;SG", "ev\tPSS(PL)"]))
    assert [row.tags for row in rows] == [*SETS, "N;PL", "V;PST;PL", "N;PSS(1,PL)"]
    assert [row.form for row in rows[:4]] == list(LISTED.targets)
    assert caplog.messages == ["Line 4 gets no rows: no set of tags has 'V;SG'."]


def test_the_command_writes_a_table_that_reads_back(folder, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ev\n")))
    assert not main(["generate", str(folder / "export"), "--paradigm"])
    (tmp_path / "table.tsv").write_text(capsys.readouterr().out)
    assert list(read_pairs(tmp_path / "table.tsv", columns="1+3,2")) == list(LISTED)


@pytest.mark.parametrize(
    ("layout", "line"),
    [
        (Layout(".trn", "1+2,3"), "ev\tN;PSS(1,PL)\tevimiz\n"),
        (Layout(".csv", "3+1,2"), '"N;PSS(1,PL)",evimiz,ev\n'),
        (Layout(".jsonl", "lemma+tags,form"), "ev\tevimiz\tN;PSS(1,PL)\n"),
    ],
)
def test_rows_follow_the_training_file(layout, line):
    write_forms([Form("ev", "evimiz", "N;PSS(1,PL)")], layout, stream := io.StringIO())
    assert stream.getvalue() == line


def test_a_form_that_does_not_end_is_left_empty(folder, caplog):
    model = weam_tf.load(folder / "export")
    rows = list(weam_tf.paradigms(model, ["kar" * 200 + "\tN"], max_length=2))
    assert [row.form for row in rows] == [""] * 3 and len(caplog.messages) == 1


def test_a_new_set_of_known_tags_is_answered_with_a_warning(folder, caplog):
    weam_tf.load(folder / "export").generate(["ev\tPL;N", "ev\tN;SG;PL", "ev\tV"])
    assert "set of tags of 2 of 3 lines, so their answers are less sure" in caplog.text
    assert "The first is line 2" in caplog.text


@pytest.mark.parametrize("name", ["model.keras", "export"])
def test_info_lists_the_tags(folder, name, capsys):
    assert not main(["info", str(folder / name)])
    assert "N PL PSS PSS(1) PSS(PL) PST SG V, in 4 sets" in capsys.readouterr().out


def test_fine_tuning_adds_to_the_parents_sets(folder):
    parent, pairs = weam_tf.load(folder / "model.keras"), Pairs(["su\tN;DU"] * 9, ["suz"] * 9)
    settings = settings_for(pairs, init_from=str(folder / "model.keras"))
    source, _ = tokenizers_for(pairs, settings, (parent.source, parent.target))
    assert source.tag_sets == ("N;DU", *SETS)


def test_a_model_without_sets_of_tags_says_so(folder):
    with pytest.raises(weam_tf.InputError, match="trained with tags"):
        weam_tf.paradigms(
            weam_tf.load(ROOT / "tests/fixtures/words-1/words.npz", language="fr"), []
        )
    (older := weam_tf.load(folder / "export")).source.tag_sets = ()
    with pytest.raises(weam_tf.InputError, match="no record of its sets"):
        weam_tf.paradigms(older, ["ev"])
