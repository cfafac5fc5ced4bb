"""A pretrained model for words answers in its languages, with no training and no TensorFlow."""

import json
import pickle
import shutil
import sys

import numpy as np
import pytest

import weam_tf
from tests.helpers import ROOT, run
from tests.saved_words import SOUNDS, answers, lexicon
from weam_tf.answering.multilingual import words_file
from weam_tf.cli.main import main

FIXTURE = ROOT / "tests/fixtures/words-1"
MODEL = FIXTURE / "words.npz"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The fixture as the installed package, whose code must not run."""
    (package := tmp_path / "site" / words_file.PACKAGE).mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit")
    shutil.copy(MODEL, package)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)


def test_a_saved_model_gives_its_old_answers():
    expected = json.loads((FIXTURE / "expected.json").read_text())
    for name, found in answers(MODEL).items():
        assert [text for text, _ in found] == [text for text, _ in expected[name]]
        assert [x for _, x in found] == pytest.approx([x for _, x in expected[name]], abs=1e-4)


@pytest.mark.parametrize("name", SOUNDS)
def test_each_lexicon_has_its_own_sounds(name):
    new = lexicon(SOUNDS[name], 50, seed=1)
    assert weam_tf.load(MODEL, language=name).generate(new) == list(new.values())


def test_answers_are_ranked_by_their_probability():
    (found,) = weam_tf.load(MODEL, language="fra").search(["cavu"], n_best=3)
    assert [x.score for x in found] == sorted((x.log_probability for x in found), reverse=True)


def test_no_answer_has_a_phone_of_another_lexicon():
    model = weam_tf.load(MODEL, language="fra")
    found = model.search(["cavu"] * 20, sample=True, temperature=50.0, max_length=8)
    phones = {phone for each in found for phone in each[0].text.split()}
    assert len(phones) > 5 and phones <= {*"aioysmvzl", "<unk>"}


def test_text_is_read_by_the_rules_of_the_language():
    french, turkish = (weam_tf.load(MODEL, language=code) for code in ("fra", "tur"))
    assert french.generate(["“CIMA”,", "c\u0131ma", "1994"], warn=False)[::2] == ["s i m a", ""]
    assert turkish.generate(["MILA", "M\u0130LA"]) == ["m \u026f l a", "m i l a"]
    assert pickle.loads(pickle.dumps(french)).generate(["cu"]) == ["s y"]


@pytest.mark.parametrize(
    ("code", "sound"),
    [
        ("deu", "k"),
        ("de", "k"),
        ("german", "k"),
        ("deu_narrow", "k\u02b0"),
        ("DE-narrow", "k\u02b0"),
    ],
)
def test_a_language_has_several_names(code, sound):
    assert weam_tf.load(MODEL, language=code).generate(["cimo"]) == [f"{sound} i m o"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("frensh", r"nearest are fra \(French\)"),
        ("deu_cyrl", "nearest are deu_latn_broad, deu_latn_narrow"),
        (None, "give --language"),
    ],
)
def test_an_unknown_language_gets_the_nearest_names(code, message):
    with pytest.raises(weam_tf.InputError, match=message):
        weam_tf.load(MODEL, language=code)


def test_the_commands_need_no_tensorflow(tmp_path):
    (tmp_path / "text.txt").write_text("Cima, luca!\n")
    (tmp_path / "checked.tsv").write_text("luca\tl u k a\n")
    command = ["lexicon", str(MODEL), "text.txt", "--language", "fr", "--lexicon", "checked.tsv"]
    script = "import sys; sys.modules['tensorflow'] = None; from weam_tf.cli.main import main"
    script += f"; main({command})"
    printed = run([sys.executable, "-c", script], cwd=tmp_path).stdout
    assert printed == "cima\ts i m a\nluca\tl u k a\n"


def test_the_package_goes_by_the_name_words_unless_a_run_does(installed, tmp_path, capsys):
    assert not main(["info", "words"])
    (row,) = (x.split() for x in capsys.readouterr().out.splitlines() if x.startswith("fra_"))
    assert row[1:4] == ["French", str(len(lexicon(SOUNDS["fra_latn_broad"], 500))), "100%:"]
    shutil.copytree(ROOT / "tests/fixtures/ensembles-3/run", tmp_path / "words")
    assert not main(["info", "words"]) and "French" not in capsys.readouterr().out
    assert weam_tf.load("words", language="fra").generate(["cu"]) == ["s y"]


def test_a_missing_package_is_explained(monkeypatch):
    monkeypatch.setattr(words_file, "PACKAGE", "weam_tf_absent")
    with pytest.raises(weam_tf.InputError, match="pip install ./pretrained/words"):
        weam_tf.load("words", language="deu")


def test_a_damaged_a_newer_or_a_pickled_file_is_refused(tmp_path):
    arrays = dict(np.load(MODEL))
    newer = json.loads(arrays["description"].tobytes()) | {"format_version": 99}
    changes = {
        "newer format": {"description": np.frombuffer(json.dumps(newer).encode(), np.uint8)},
        "is not a pretrained model": {"description": np.array([print], object)},
        "weights.bin is not as it was": {
            name: arrays[name] + 1 for name in list(newer["offsets"])[:1]
        },
    }
    for message, changed in changes.items():
        np.savez(path := tmp_path / "words.npz", **arrays | changed)
        with pytest.raises(weam_tf.InputError, match=message):
            weam_tf.load(path, language="fra")
    path.write_bytes(MODEL.read_bytes()[:-100])
    with pytest.raises(weam_tf.InputError, match="truncated"):
        weam_tf.load(path, language="fra")
