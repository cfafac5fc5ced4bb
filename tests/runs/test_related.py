"""A run that learns from related pairs first."""

import json
import random

import pytest

import weam_tf
from tests.helpers import number_pairs
from tests.runs.test_choosing import settings_for
from weam_tf.cli.main import main
from weam_tf.data import Pairs
from weam_tf.runs.inputs.run_data import RunData

LETTERS = "aeioukmnprst"
GREEK = str.maketrans(LETTERS, "αειουκμνπρστ")


def spelled(count, seed, sounds=(), letters=LETTERS):
    rng, sounds = random.Random(seed), dict(sounds)
    words = ["".join(rng.choices(letters, k=rng.randint(3, 6))) for _ in range(count)]
    return Pairs(words, [" ".join(sounds.get(x, x.upper()) for x in word) for word in words])


def related_texts(own, related):
    """Return the related pairs that a run on `own` would train on."""
    data = RunData.prepare(settings_for(own), own, None, None, related)
    if not data.related:
        return []
    rows, sides = range(len(data.related)), []
    for tokenizer, side in [(data.source, data.related.source), (data.target, data.related.target)]:
        ids = side.padded(list(rows), (len(rows), side.lengths.max()), end=False)
        sides.append([text.decode() for text in tokenizer.decode(ids).numpy()])
    return list(zip(*sides, strict=True))


def test_phones_in_another_notation_become_the_users_own():
    related = spelled(300, 1, {"a": "aː", "k": "kʰ", "s": "ʃ"})
    assert related_texts(spelled(200, 0), related) == list(spelled(300, 1))


def test_letters_of_another_script_become_the_users_own():
    wanted = spelled(300, 1)
    related = Pairs([word.translate(GREEK) for word in wanted.sources], wanted.targets)
    assert related_texts(spelled(200, 0), related) == list(wanted)


def test_a_pair_with_a_phone_like_none_of_the_users_is_left_out(caplog):
    related = spelled(300, 1, letters=f"{LETTERS}z")
    assert related_texts(spelled(200, 0), related) == [x for x in related if "z" not in x[0]]
    assert not related_texts(spelled(200, 0), spelled(50, 1, letters="бвгд"))
    assert "None of the related pairs" in caplog.text


def test_a_model_of_sentences_gets_the_related_words_too():
    own, related = number_pairs(50), Pairs(["sechs eins"] * 3, ["six one"] * 3)
    data = RunData.prepare(settings_for(own, tokenizer="word"), own, None, None, related)
    assert "six" in data.target.vocabulary and len(data.related) == 3


def test_the_first_steps_have_only_related_pairs_and_the_rest_only_the_users(monkeypatch):
    monkeypatch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (1.0, 1.0))
    own, related = spelled(100, 0, letters="aek"), spelled(200, 1, {"a": "E"}, letters="aek")
    setup = weam_tf.prepare(own, related=related, epochs=3, batch_tokens=200, width=8)
    model, kinds = setup.translator, []
    for batch in (batch for _ in range(setup.epochs) for batch in setup.batches):
        sides = model.source.decode(batch["source"]), model.target.decode(batch["target"])
        pairs = {(a.numpy().decode(), b.numpy().decode()) for a, b in zip(*sides, strict=True)}
        kinds.append([pairs - {("", "")} <= set(each) for each in (related, own)])
    half = setup.steps // 2
    assert kinds == [[True, False]] * half + [[False, True]] * (setup.steps - half)
    assert set(setup.validation.pairs) <= set(own)


@pytest.mark.slow
def test_a_run_keeps_what_its_own_pairs_correct_and_resumes(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    own, new = spelled(60, 0, {"k": "G"}), spelled(50, 2, {"k": "G"})
    for name, pairs in {"own": own, "related": spelled(500, 1, {"k": "S"})}.items():
        (tmp_path / f"{name}.tsv").write_text("\n".join(map("\t".join, pairs)), "utf-8")
    command = ["train", "--train=own.tsv", "--out=run", "--ensemble=1", "--width=32", "--no-xla"]
    assert main([*command, "--related=related.tsv", "--epochs=60", "--patience=5"]) == 0
    answers = weam_tf.load("run").generate(new.sources)
    assert weam_tf.evaluate(answers, list(new.targets), ["exact_match"])["exact_match"] > 85

    def related_steps():
        return json.loads((tmp_path / "run/run.json").read_text())["settings"]["related_steps"]

    before = related_steps()
    assert main([*command, "--epochs=70"]) == 0 and related_steps() == before
    (tmp_path / "related.tsv").write_text("kim\tK I M\n")
    assert main([*command, "--related=related.tsv"]) == 2
    assert "hash of related" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"related": spelled(60, 0)}, "your own pairs"),
        ({"related": Pairs([], [])}, "no related pair"),
        ({"related": "dutch.tsv"}, "Expected weam_tf.data.Pairs"),
        ({"related_steps": 5}, "needs --related"),
    ],
)
def test_unusable_related_pairs_are_refused(given, message):
    with pytest.raises(weam_tf.InputError, match=message):
        weam_tf.train(spelled(60, 0), **given)
