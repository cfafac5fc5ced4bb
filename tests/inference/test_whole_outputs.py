"""An output is never empty, and never cut in silence."""

import keras
import pytest
import tensorflow as tf

import weam_tf
from tests.inference.test_export import nodes
from weam_tf.base.ids import END
from weam_tf.data import CharTokenizer, Pairs, SentencePieceTokenizer


class Stubborn(weam_tf.Network):
    """Whatever it reads, it likes one token best, and then the end."""

    def __init__(self, words, favourite, ending):
        super().__init__()
        self.embeddings = self.add_weight((words, 2))
        self.liking = tf.one_hot(favourite, words) * 9 + tf.one_hot(END, words) * ending

    def encode(self, source, training=False):
        return source

    def run(self, inputs, context, training=False):
        return keras.ops.sum(0 * inputs, -1, keepdims=True) + self.liking


def translator(tokenizer, favourite, ending):
    network = Stubborn(tokenizer.vocabulary_size, tokenizer.vocabulary.index(favourite), ending)
    return weam_tf.TextModel(weam_tf.NetworkModel(network, "teacher-forcing"), tokenizer, tokenizer)


@pytest.mark.parametrize("options", [{"beam_size": 1}, {"beam_size": 4}, {"sample": True}])
@pytest.mark.parametrize(
    ("kind", "space"), [(SentencePieceTokenizer, "\u2581"), (CharTokenizer, " ")]
)
def test_a_lone_space_is_no_output(kind, space, options):
    model = translator(kind.from_texts(["ab ba c"] * 9), space, ending=10)
    full, empty = model.generate(["ab", ""], unknown="ban", **options)
    assert full.strip() and not empty


def test_the_limit_follows_the_ratio_of_lengths_and_a_cut_is_reported(caplog):
    model = translator(CharTokenizer("ab"), "a", ending=-9)
    model.count_lengths(Pairs(["b", "bb"], ["a" * 8, "a" * 16]))
    outputs = model.generate(["", "b" * 10], beam_size=1)
    assert 80 < len(outputs[1]) < 160
    assert f"output for line 2 was cut at its limit of {len(outputs[1])}" in caplog.text
    assert "line 1" not in caplog.text


def test_blank_last_lines_need_no_partners(trained):
    assert trained.generate(["eins"], prefixes=["", " "]) == ["one"]
    assert trained.generate(["eins", ""], prefixes=[""]) == ["one", ""]


@pytest.mark.slow
def test_a_model_that_was_loaded_fast_is_exported_so(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("weam_tf.inference.text_model.has_bfloat16", lambda: True)
    found, _ = nodes(weam_tf.load(saved, fast=True).export(tmp_path))
    assert tf.bfloat16 in {node.attr["T"].type for node in found if "MatMul" in node.op}
