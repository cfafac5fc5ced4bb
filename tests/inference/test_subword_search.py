"""Search's promises about words, where the tokens are pieces. Untrained models break them most."""

import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import tiny_model
from weam_tf.data import SentencePieceTokenizer, TextTokenizer, WordPieceTokenizer, WordTokenizer
from weam_tf.inference.graphs.whole_words import to_copy


def wordpiece():
    return WordPieceTokenizer(["a", "b", "ab", "##a", "##b", "##ab", "##,"], "##")


def sentencepiece():
    return SentencePieceTokenizer.from_texts(["ab ba, abab a b"] * 9)


@pytest.fixture(scope="module", params=[wordpiece, sentencepiece])
def translator(request):
    pieces = request.param()
    model = tiny_model("teacher-forcing", pieces.vocabulary_size, pieces.vocabulary_size)
    return weam_tf.TextModel(model, pieces, pieces)


def test_n_best_are_the_best_spelling_of_each_text(translator):
    options = {"beam_size": 200, "n_best": 200, "max_length": 3}
    graphs = translator._graphs(1.0)
    raw = graphs.search_ids(
        translator.source.encode(["ab"]).to_tensor(),
        weam_tf.settings.search.SearchOptions(**options),
    )
    spellings = [x.decode() for x in translator.target.decode(raw.ids[0][raw.found[0]]).numpy()]
    (found,) = translator.search(["ab"], **options)
    assert [each.text for each in found] == list(dict.fromkeys(spellings)) != spellings
    assert found[-1].score == raw.scores[0, spellings.index(found[-1].text)]


def test_a_prefix_keeps_its_last_word_and_its_unknown_ones(translator):
    prefixes = ["ab", "ab Ж b", ""]
    found = translator.search(["a"] * 3, prefixes=prefixes, sample=True, n_best=60, unknown="ban")
    following = [
        {each.text.removeprefix(prefix)[:1] for each in samples}
        for prefix, samples in zip(prefixes, found, strict=True)
    ]
    assert following[0] == following[1] == {"", " ", ","} and {"a", "b"} < following[2]


@pytest.mark.parametrize("make", [wordpiece, sentencepiece, lambda: TextTokenizer(["a"])])
def test_an_unknown_word_is_copied_whole_and_without_marks(make):
    source = make()
    tokens = source.split(["babba, ab", "aab"]).to_tensor("")
    copied = to_copy(source, WordTokenizer(["x"]), tokens)
    rows = tf.ragged.boolean_mask(copied, tokens != "").to_list()
    assert [list(dict.fromkeys(row)) for row in rows] == [[b"babba", b",", b"ab"], [b"aab"]]
