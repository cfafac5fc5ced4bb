"""The pointer, the spare ids, and a model that writes words which it has never seen."""

import random

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import softmax, tiny_model
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from tests.short_runs import METHODS
from weam_tf.base.ids import SPARE_IDS, UNKNOWN
from weam_tf.callbacks import WarmUp
from weam_tf.data import Pairs, WordTokenizer, batches, padded_ids
from weam_tf.networks.lstm.pointer import Pointer

UNSEEN = ["hallo Zoë und 東京", "hallo x1 und x1", "hallo n7 und Ødegård"]
GREETED = ["hello Zoë and 東京", "hello x1 and x1", "hello n7 and Ødegård"]


def greetings(count=600):
    rng = random.Random(0)
    names = [(f"n{rng.randrange(300)}", f"n{rng.randrange(300)}") for _ in range(count)]
    return Pairs((f"hallo {a} und {b}" for a, b in names), (f"hello {a} and {b}" for a, b in names))


def copier(method, epochs=10, **options):
    pairs = greetings()
    words = WordTokenizer.from_texts([*pairs.sources, *pairs.targets])
    options = {"width": 16, "dropout": 0.0, "start": "bridge", "tracking": True, **options}
    size = words.vocabulary_size
    model = tiny_model(method, size, size, copy=True, share_embeddings=True, **options)
    data = batches(pairs, words, words, batch_tokens=150, copy=True)
    model.compile(weam_tf.adam(epochs * len(data), 1e-2), jit_compile=method != "teacher-forcing")
    model.fit(data, epochs=epochs, callbacks=[WarmUp()], verbose=0)
    return weam_tf.TextModel(model, words, words)


@pytest.fixture(scope="module")
def trained_copier():
    return copier("teacher-forcing")


def test_the_logits_are_those_of_the_mixture():
    rng, words = np.random.default_rng(0), 6
    source = np.array([[3, 4, 3, words + 1], [5, words, 0, 0]])
    logits, x = rng.normal(size=(3, 2, words + SPARE_IDS)), rng.normal(size=(3, 2, 4))
    attention = softmax(np.where(source > 0, rng.normal(size=(3, 2, 4)), -np.inf))
    pointer = Pointer(4, dtype="float64")
    pointer.gate_kernel.assign(kernel := rng.normal(size=(4, 1)))

    mixed = pointer.mix(pointer.read(source), *map(tf.constant, (logits, x, attention)))
    gate, wanted = 1 / (1 + np.exp(x @ kernel)), np.zeros_like(logits)
    wanted[..., 1:words] = gate * softmax(logits[..., 1:words])
    for (row, place), word in np.ndenumerate(source):
        wanted[:, row, word] += (1 - gate[:, row, 0]) * attention[:, row, place]
    assert_allclose(softmax(mixed.numpy()), wanted, atol=1e-9)


SENTENCE = st.lists(st.sampled_from(["a", "b", "<unk>", *map(str, range(50))]), max_size=70)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=4))
def test_spare_ids_follow_a_sources_unknown_words_in_order(rows):
    words = WordTokenizer(["a", "b"])
    pairs = Pairs(*([" ".join(row[side]) for row in rows] for side in (0, 1)))
    found = padded_ids(pairs, words, words, copy=True)
    for number, (source, target) in enumerate(rows):
        unknown = list(dict.fromkeys(word for word in source if word.isdigit()))[:SPARE_IDS]
        ids = {word: 3 + i for i, word in enumerate(["a", "b", *unknown])}
        for side, text in {"source": source, "target": target}.items():
            assert found[side][number, : len(text)].tolist() == [ids.get(w, UNKNOWN) for w in text]


def test_training_hides_rare_words_on_both_sides_and_the_seed_fixes_which():
    pairs = greetings(200)
    words = WordTokenizer.from_texts([*pairs.sources, *pairs.targets])

    def epoch(**options):
        (batch,) = batches(pairs, words, words, batch_tokens=9999, copy=True, **options)
        return batch["source"].numpy(), batch["target"].numpy()

    source, target = epoch()
    hidden = source >= words.vocabulary_size
    assert 0.2 < hidden[:, 1].mean() < 0.5 and 0 < hidden[:, 0].mean() < 0.1
    assert (source[:, [1, 3]] == target[:, [1, 3]]).all() and len(set(source[hidden])) > 25
    assert (epoch()[0] == source).all() and epoch(shuffle=False)[0].max() < words.vocabulary_size


def test_it_writes_and_scores_words_that_the_vocabulary_lacks(trained_copier):
    for options in ({"beam_size": 1}, {"beam_size": 3, "unknown": "ban"}):
        found = [each[0] for each in trained_copier.search([*UNSEEN, ""], **options)][:3]
        assert [best.text for best in found] == GREETED
    scores = [s.log_probability for s in trained_copier.score(UNSEEN, GREETED)]
    assert_allclose(scores, [best.log_probability for best in found], atol=1e-4)
    swapped = trained_copier.score(UNSEEN[:1], ["hello 東京 and Zoë"])[0]
    assert swapped.log_probability < scores[0] - 3
    (forced,) = trained_copier.search(UNSEEN[:1], prefixes=["hello Zoë"])
    assert forced[0].log_probability == pytest.approx(scores[0], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("xla", [False, True])
def test_its_file_and_its_export_copy_too(trained_copier, xla, tmp_path):
    trained_copier.save(tmp_path / "model.keras")
    path = weam_tf.load(tmp_path).export(tmp_path, xla=xla)
    if not xla:
        assert_stock_serving_can_run(path)
    requests = {"serving_default": {"text": UNSEEN}, "score": {"source": UNSEEN, "target": GREETED}}
    answers = as_a_stranger(path, requests)
    assert answers["serving_default"]["text"] == GREETED
    assert_allclose(*(answers[name]["log_probability"] for name in requests), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "dtype"),
    [(method, "mixed_float16" if method == "top-k" else "float32") for method in METHODS[1:]],
)
def test_every_method_learns_to_copy_under_xla(method, dtype):
    assert copier(method, 20, dtype=dtype).generate(UNSEEN, beam_size=1) == GREETED


def test_copying_needs_one_vocabulary_and_attention():
    with pytest.raises(weam_tf.InputError, match="share_embeddings"):
        weam_tf.Seq2Seq(9, 9, copy=True)
    with pytest.raises(weam_tf.InputError, match="heads cannot be 0"):
        weam_tf.Seq2Seq(9, 9, copy=True, share_embeddings=True, heads=0)
    with pytest.raises(weam_tf.InputError, match="one vocabulary"):
        batches(greetings(9), WordTokenizer(["a"]), WordTokenizer(["b"]), copy=True)
