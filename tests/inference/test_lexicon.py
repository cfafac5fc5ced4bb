import math

import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import EXPORT
from tests.inference.test_export import assert_stock_serving_can_run
from tests.networks.own_parts import model_of
from weam_tf import InputError
from weam_tf.answering.kaldi import lexicon_lines
from weam_tf.answering.lexicon import Lexicon
from weam_tf.data import CharTokenizer, Pairs, WordTokenizer
from weam_tf.inference import Hypothesis


def test_listed_answers_come_commonest_first_and_the_model_gets_the_rest():
    pairs = Pairs(["cab", "cab ", "cab", "be\u0301", "box"], ["x", "y", "y", "z", ""])
    model = weam_tf.load(EXPORT, lexicon=pairs)
    cab, accented, box, oboe = model.search(["cab", " bé", "box", "oboe"], n_best=3)
    assert [(x.text, math.exp(x.log_probability)) for x in cab] == [
        ("y", pytest.approx(2 / 3)),
        ("x", pytest.approx(1 / 3)),
    ]
    assert [x[0].from_lexicon for x in (cab, accented, box, oboe)] == [True, True, False, False]
    assert box[0].text == "b ɔ k s"
    assert model.generate(["cab", "cab"], prefixes=["x", "k"]) == ["x", "k ɑ b"]


@pytest.mark.parametrize("point", ".,")
def test_a_files_probabilities_rank_its_answers(point, tmp_path):
    text = "box 1.0 b\ncab 0.25 k a b\ncab 1.0 k æ b\n".replace(".", point)
    (path := tmp_path / "words.dict").write_text(text, "utf-8")
    (found,) = weam_tf.load(EXPORT, lexicon=path).search(["cab"], n_best=2)
    assert [x.text for x in found] == ["k æ b", "k a b"]
    assert math.exp(found[0].log_probability) == pytest.approx(0.8)


def test_one_that_is_the_wrong_way_round_or_empty_is_refused():
    with pytest.raises(InputError, match="--columns"):
        weam_tf.load(EXPORT, lexicon=Pairs(["k ɑ b"], ["cab"]))
    with pytest.raises(InputError, match="no entries"):
        weam_tf.load(EXPORT, lexicon=Pairs([], []))


@pytest.mark.parametrize(
    ("kind", "source", "answer"), [(WordTokenizer, "k a b", "bak"), (CharTokenizer, "한국", "pan")]
)
def test_one_whose_sources_are_split_by_the_model_is_not_refused(kind, source, answer):
    lexicon = Lexicon.of(Pairs([source], [answer]), kind.from_texts([source, "p a n"]))
    assert lexicon.look_up(source)[0].text == answer


def test_a_saved_model_looks_up_case_and_tags_as_python_does(tmp_path):
    pairs = Pairs(["US\tN;PL", "us\tN;PL", "us\tPL;N", "us\tPL;N", "Go\tV"], [*"ABCCD"])
    source = CharTokenizer("usgo").with_tags(pairs.sources).reading("lower", True)
    target = CharTokenizer("abc")
    model = model_of("lstm", "teacher-forcing", source.vocabulary_size, target.vocabulary_size)
    weam_tf.TextModel(model, source, target).save(tmp_path / "model.keras")
    translator = weam_tf.load(tmp_path / "model.keras", lexicon=pairs)
    texts = ["US\tPL,N", "Us\tN PL", "GO\tV", "go\tN", "gЖЖ\tV", ""]
    found = translator.search(texts, n_best=2, beam_size=2)
    assert [[x.text for x in each] for each in found[:3]] == [["A"], ["C", "B"], ["D"]]

    assert_stock_serving_can_run(path := translator.export(tmp_path / "out", beam_size=2))
    served = tf.saved_model.load(path).signatures["n_best"](text=tf.constant(texts))
    assert served["from_lexicon"].numpy().tolist() == [True] * 3 + [False] * 3
    assert served["unreadable"].numpy().tolist() == [False] * 4 + [True, False]
    found[4] = []
    assert served["unknown"].numpy().tolist() == [0, 0, 0, 0, 2, 0]
    for each, text, score in zip(
        found, served["text"].numpy(), served["score"].numpy(), strict=True
    ):
        assert [x.text.encode() for x in each] == list(text[score > -1e8])
        assert [x.score for x in each] == pytest.approx(score[score > -1e8], abs=1e-4)
    # It was not asked to keep them.
    translator.save(tmp_path / "again.keras")
    assert weam_tf.load(tmp_path / "again.keras").lexicon is None


def test_kaldi_gets_no_empty_answer_and_no_probability_of_zero(caplog):
    def found(*answers):
        return [Hypothesis(text, [], total, 0, True, []) for text, total in answers]

    answered = [("a", found(("x", -40.0), ("", -1.0), ("y z", -2.0))), ("b", found(("", 0.0)))]
    lines = list(lexicon_lines(answered, weighted=True, tagged=False))
    assert lines == ["a\t1.000000\ty z", "a\t0.000001\tx"] and "no answer: 1" in caplog.text
