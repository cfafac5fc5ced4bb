import io
import json
import random

import pytest
import sentencepiece
import tensorflow as tf

from weam_tf import InputError
from weam_tf.data import (
    CharTokenizer,
    SentencePieceTokenizer,
    TextTokenizer,
    WordPieceTokenizer,
    WordTokenizer,
)
from weam_tf.data.tokenizers import tokenizer_kinds

TEXTS = [
    "A man (in a T-shirt) says: \"It's 3.5 km, isn't it?\"",
    "Zwei Hunde laufen über die Straße... ## #.# $5",
    "東京に行く。我们走吧，好吗？",
    "<s> is not </s> or <pad>.",
]


def texts_of(tensor):
    return [text.decode() for text in tensor.numpy()]


@pytest.fixture(scope="module", params=tokenizer_kinds.KINDS.values())
def tokenizer(request):
    return request.param.from_texts(TEXTS * 20)


def test_text_comes_back_as_it_was_and_never_holds_a_control_id(tokenizer):
    ids = tokenizer.encode(TEXTS)
    assert texts_of(tokenizer.decode(ids)) == TEXTS
    assert ids.flat_values.numpy().min() >= 3


def test_dirt_changes_no_id(tokenizer):
    dirty = "\ufeff Zwei\u00a0 Hunde\tlaufen u\u0308ber\u2028die\r"
    ids = tokenizer.encode([dirty, "Zwei Hunde laufen über die", " \t", ""]).to_list()
    assert ids[0] == ids[1] and ids[2:] == [[], []]


def test_a_line_with_nothing_visible_is_blank(tokenizer):
    assert tokenizer.encode(["\u200b", " \u200e\u00ad\u2060", "\u3164"]).to_list() == [[]] * 3


def test_the_unknown_word(tokenizer):
    assert tokenizer.encode(["<unk>"]).to_list()[0][-1] == 2
    assert texts_of(tokenizer.decode(tokenizer.encode(["A Ж man"]))) == ["A <unk> man"]


def test_it_runs_in_a_graph_and_survives_json(tokenizer):
    again = tokenizer_kinds.from_json(json.loads(json.dumps(tokenizer_kinds.to_json(tokenizer))))
    encode = tf.function(again.encode, [tf.TensorSpec([None], tf.string)])
    assert encode(tf.constant(TEXTS)).to_list() == tokenizer.encode(TEXTS).to_list()


def test_no_text_is_an_error(tokenizer):
    with pytest.raises(InputError, match="empty"):
        type(tokenizer).from_texts(["", " "])


@pytest.mark.parametrize("kind", [TextTokenizer, CharTokenizer])
def test_random_text_splits_and_joins_without_loss(kind):
    rng = random.Random(0)
    raw = ("".join(rng.choices("abÄ1 .,\"'-()東<>\\$😀", k=rng.randint(0, 12))) for _ in range(500))
    texts = [" ".join(text.split()) for text in raw]
    tokenizer = kind(["a"])
    assert texts_of(tokenizer.join(tokenizer.split(texts))) == texts


def test_vocabulary_by_count_and_by_size():
    texts = ["c c c b b", "a a d <unk> <unk>"]
    assert WordTokenizer.from_texts(texts, min_count=2).vocabulary[3:] == ["c", "a", "b"]
    assert WordTokenizer.from_texts(texts, vocabulary_size=5).vocabulary[3:] == ["c", "a"]
    assert WordTokenizer(["a"]).encode(["<pad> </s> <s>"]).to_list() == [[2, 2, 2]]
    with pytest.raises(InputError, match="over the limit of 300,000.*--vocab-size"):
        WordTokenizer(map(str, range(300_000)))


@pytest.mark.parametrize("kind", [SentencePieceTokenizer, WordPieceTokenizer])
def test_subword_vocabularies_keep_to_their_size(kind):
    assert 60 < kind.from_texts(TEXTS * 20, vocabulary_size=90).vocabulary_size <= 90


def test_a_sentencepiece_file_with_byte_fallback(tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS[:2]), model_writer=model, vocab_size=400,
        hard_vocab_limit=False, byte_fallback=True, minloglevel=2,
    )  # fmt: skip
    (tmp_path / "sp.model").write_bytes(model.getvalue())
    tokenizer = SentencePieceTokenizer.from_file(tmp_path / "sp.model")
    assert texts_of(tokenizer.decode(tokenizer.encode(["A Ж man."]))) == ["A Ж man."]
    (tmp_path / "sp.model").write_text("not a model")
    with pytest.raises(InputError, match="sp.model"):
        SentencePieceTokenizer.from_file(tmp_path / "sp.model")


def test_a_bert_vocabulary_file(tmp_path):
    (tmp_path / "vocab.txt").write_bytes(b"[PAD]\r\n[UNK]\r\nA\r\ndog\r\n##s\r\n.\r\n")
    tokenizer = WordPieceTokenizer.from_file(tmp_path / "vocab.txt")
    assert texts_of(tokenizer.split(["A dogs."])[0]) == ["A", "dog", "##s", "."]
    assert texts_of(tokenizer.decode(tokenizer.encode(["A dogs."]))) == ["A dogs ."]
