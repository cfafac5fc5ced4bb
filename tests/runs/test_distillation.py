import itertools

import pytest

import weam_tf
from tests.helpers import number_pairs
from weam_tf import InputError
from weam_tf.data import Pairs
from weam_tf.runs.inputs.distillation import spliced
from weam_tf.runs.inputs.run_inputs import Inputs

WRONG = Pairs(["eins zwei", "zwei drei", "eins zwei", " "], ["no"] * 4)
VALID = Pairs(["drei"], ["real"])


def read(pairs, valid, **given):
    return Inputs.of_pairs(pairs, valid, None, given).read()


def test_the_teacher_writes_each_target_once(saved, tmp_path):
    more = tmp_path / "more.txt"
    more.write_bytes("\ufefffünf\r\n\r\n".encode())
    train, valid = read(WRONG, VALID, teacher=str(saved), unlabelled=str(more), made_up=1)
    # Nothing can be made up, since a splice would be longer than any real source.
    assert list(train) == [("eins zwei", "one two"), ("zwei drei", "two three"), ("fünf", "東京")]
    assert list(valid) == list(VALID)


def test_what_the_teacher_cuts_is_counted(saved, caplog):
    read(Pairs(["eins", "zwei " * 150], ["a", "b"]), VALID, teacher=str(saved), made_up=0)
    assert "The teacher cut 1 of those" in caplog.text


def test_real_targets_can_be_kept_and_validation_always_has_them(saved):
    sources = list(dict.fromkeys(number_pairs(60).sources))
    pairs = Pairs(sources, ["real"] * len(sources))
    train, valid = read(pairs, None, teacher=[saved, saved], made_up=0, keep_targets=True)
    assert set(valid.targets) == {"real"} and not set(valid.sources) & set(train.sources)
    assert list(train.targets).count("real") == len(train) / 2 == len(pairs) - len(valid)


@pytest.mark.parametrize("space", ["", " "])
def test_made_up_sources_are_new_and_have_only_real_neighbours(space):
    rows = [text.split() for text in number_pairs(30).sources]
    rows = rows if space else [list(word) for row in rows for word in row] + [list("zier")]
    texts = list(map(space.join, rows))
    made = spliced(texts, 5, seed=0)
    assert len(set(made)) == 5 and not set(made) & set(texts) and made == spliced(texts, 5, 0)
    neighbours = {pair for row in rows for pair in itertools.pairwise(["^", *row, "$"])}
    for text in made:
        assert {*itertools.pairwise(["^", *(text.split() if space else text), "$"])} <= neighbours


def test_its_flags_need_a_teacher():
    with pytest.raises(InputError, match="need --teacher"):
        weam_tf.train(WRONG, VALID, keep_targets=True)


@pytest.mark.slow
def test_a_student_learns_from_its_teacher_alone_and_remembers_which(saved, tmp_path):
    sources, test = number_pairs(100).sources, number_pairs(100, seed=1)
    pairs, out = Pairs(sources, ["no"] * 100), tmp_path / "student"
    settings = {"out": out, "verbose": 0, "steps": 300, "width": 32, "buckets": 1}
    settings.update(dropout=0.0, embedding_dropout=0.0, learning_rate=0.01, validations=1)
    student = weam_tf.train(pairs, number_pairs(20, seed=2), teacher=saved, **settings)
    outputs = student.generate(test.sources, beam_size=1)
    assert weam_tf.evaluate(outputs, test.targets, "exact_match")["exact_match"] >= 90

    student.save(other := tmp_path / "other.keras")
    with pytest.raises(InputError, match="teacher"):
        weam_tf.train(pairs, number_pairs(20, seed=2), teacher=other, **settings)
