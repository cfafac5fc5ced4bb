"""The compiled costs, on ids, against other libraries' scores of the decoded texts."""

import random

import pytest
import sacrebleu
import tensorflow as tf
from numpy.testing import assert_allclose
from rouge_score.rouge_scorer import RougeScorer

from tests.helpers import graph, quick
from weam_tf import data
from weam_tf.evaluation.overlap import edit_distance
from weam_tf.objectives import costs
from weam_tf.objectives.options import COSTS
from weam_tf.objectives.spelling import Spelling

WORDS = ["a", "ab", "ba", "abab", "abaca", "acaba", "c"]


def rouge(name):
    return lambda ours, theirs: 1 - RougeScorer([name]).score(theirs, ours)[name].fmeasure


BLEU = sacrebleu.BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
EXPECTED = {
    "bleu": lambda ours, theirs: 1 - BLEU.sentence_score(ours, [theirs]).score / 100,
    "chrf": lambda ours, theirs: 1 - sacrebleu.sentence_chrf(ours, [theirs]).score / 100,
    **{name: rouge(name) for name in ("rouge1", "rouge2", "rougeL")},
    "token_error_rate": lambda a, b: edit_distance(a.split(), b.split()) / len(b.split()),
    "exact_match": lambda ours, theirs: float(ours != theirs),
}


def random_texts(rng, fewest):
    return [" ".join(rng.choices(WORDS, k=rng.randint(fewest, 7))) for _ in range(150)]


@pytest.mark.parametrize("xla", quick(False, of=[False, True]))
@pytest.mark.parametrize("name", COSTS)
def test_a_cost_is_that_of_the_texts(name, xla):
    rng = random.Random(0)
    outputs, references = random_texts(rng, 0), random_texts(rng, 1)
    outputs[:10] = references[:10]
    tokenizer = data.WordTokenizer(WORDS)
    spelling = Spelling(tokenizer.spellings())
    spell = spelling.characters if name == "chrf" else spelling.words
    ids = [tokenizer.encode(x).to_tensor(shape=(None, 8)) for x in (outputs, references)]
    ours = graph(lambda *ids: costs.BY_NAME[name](*map(spell, ids)), jit_compile=xla)(*ids)
    assert_allclose(ours, list(map(EXPECTED[name], outputs, references)), atol=1e-5)


def test_chrf_takes_texts_too_long_to_compare_each_pair_of_characters():
    rng = random.Random(0)
    texts = ["".join(rng.choices("abcdefgh", k=length)) for length in (150_000, 200_000)]
    rows = tf.ragged.constant([list(map(ord, text)) for text in texts]).to_tensor()
    ours = graph(costs.chrf, jit_compile=False)(rows[:1], rows[1:])
    assert_allclose(ours, [EXPECTED["chrf"](*texts)], atol=1e-3)


@pytest.mark.parametrize("kind", [data.SentencePieceTokenizer, data.WordPieceTokenizer])
def test_any_row_of_pieces_spells_the_words_of_its_text(kind):
    rng = random.Random(0)
    tokenizer = kind.from_texts(random_texts(rng, 1), vocabulary_size=12)
    pieces = range(3, tokenizer.vocabulary_size)
    ids = tf.ragged.constant([rng.choices(pieces, k=rng.randint(1, 6)) for _ in range(300)])
    texts = [text.decode() for text in tokenizer.decode(ids).numpy()]
    spelling, hashes = Spelling(tokenizer.spellings()), {}
    spelt = (spell(ids.to_tensor()).numpy() for spell in (spelling.characters, spelling.words))
    for text, characters, words in zip(texts, *spelt, strict=True):
        assert "".join(map(chr, characters)).rstrip("\0") == text.replace(" ", "")
        assert not words[len(text.split()) :].any()
        for word, ours in zip(text.split(), words, strict=False):
            assert hashes.setdefault(word, ours) == ours != 0
    assert len(set(hashes.values())) == len(hashes) > 50


def test_each_unknown_word_of_a_copying_model_is_its_own():
    tokenizer = data.WordTokenizer(["a"])
    words = Spelling(tokenizer.spellings()).words(tf.constant([[4, 5, 3, 4, 2]])).numpy()[0]
    assert words[0] == words[3] and len(set(words)) == 4
