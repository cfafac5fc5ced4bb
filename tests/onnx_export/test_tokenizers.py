"""The plain tokenizers must split and join as those in TensorFlow do."""

import functools
import json
import random

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.test_foreign_subwords import model_with
from tests.pretrained.checkpoints import TINY
from weam_tf import data
from weam_tf.data.tokenizers.tokenizer_kinds import for_runtime
from weam_tf.inference.graphs.text_graphs import read
from weam_tf.networks.pretrained.checkpoint import Checkpoint
from weam_tf.networks.pretrained.vocabulary import tokenizer_of as pretrained
from weam_tf.text.plain_subwords import tokenizer_of

CORPUS = ["The dog's (brown) ılık café runs.", "한국어 東京 は", "a cat, 3.14 straße"]
PIECES = [*"abcdeginorstu.'東京한", *(f"##{x}" for x in "abcdeginorstu"), "dog", "##ing", "cafe"]
TRICKY = [*"aI İıßΣς;,()\t\n\r#￭▁\u0301\u00a0\u200b\u3164\ufeff\ue000\x00\x85\u2028한ᄒ東は🙂^`"]
TRICKY += ["<unk>", "<UNK>", "<pad>", "</s>", "<0x41>", "<tag N>", "dog", "'s", "PL", "N(", " ("]
MAKERS = {
    "word": lambda: data.WordTokenizer.from_texts(CORPUS),
    "text": lambda: data.TextTokenizer.from_texts(CORPUS),
    "char": lambda: data.CharTokenizer.from_texts(CORPUS),
    "syllables": lambda: data.CharTokenizer("한국a"),
    "letter": lambda: data.LetterTokenizer.from_texts(CORPUS),
    "sentencepiece": lambda: data.SentencePieceTokenizer.from_texts(CORPUS),
    "merged": lambda: data.SentencePieceTokenizer.from_texts(CORPUS, byte_pairs=True),
    "byte fallback": lambda: data.SentencePieceTokenizer(model_with(byte_fallback=True)),
    "wordpiece": lambda: data.WordPieceTokenizer([x.replace("##", "￭") for x in PIECES]),
    "bert": lambda: data.WordPieceTokenizer(PIECES, "##", "uncased", max_word_bytes=9),
    **{
        name: functools.partial(lambda name: pretrained(Checkpoint(str(TINY / name), None)), name)
        for name in ("t5", "bart", "byt5")
    },
}
READINGS = {
    "plain": (),
    "lower, tagged": ("lower", True),
    "upper, prompted": ("upper", False, "go:"),
}
# Only those that Python's Unicode knows, since TensorFlow's is newer.
CHARACTERS = st.characters(exclude_categories=["Cs", "Cn"])
TEXTS = st.lists(st.sampled_from(TRICKY) | st.sampled_from(TRICKY) | CHARACTERS, max_size=14).map(
    "".join
)


@functools.cache
def twins(kind, reading):
    ours = MAKERS[kind]()
    ours = ours.with_tags(["a\tN;PL;N(PL)"]) if "tagged" in reading else ours
    ours = ours.reading(*READINGS[reading])
    return ours, tokenizer_of(json.loads(json.dumps(for_runtime(ours))))


def strings(rows):
    return [[token.decode() for token in row] for row in rows.to_list()]


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize("kind", MAKERS)
@settings(max_examples=3, deadline=None, derandomize=True)
@given(texts=st.lists(TEXTS, min_size=5, max_size=20), seed=st.integers())
def test_any_text_splits_and_joins_alike(kind, reading, texts, seed):
    ours, plain = twins(kind, reading)
    rng = random.Random(seed)
    texts = texts + ["".join(rng.choices(TRICKY, k=rng.randint(0, 16))) for _ in range(200)]
    rows = strings(ours.split(texts))
    assert list(map(plain.split, texts)) == rows
    rows += [rng.choices(ours.vocabulary[2:], k=rng.randint(0, 6)) for _ in range(100)]
    joined = ours.join(tf.ragged.constant(rows, tf.string, ragged_rank=1))
    assert list(map(plain.join, rows)) == [text.decode() for text in joined.numpy()]
    if (continuing := ours.continues_word(tf.constant(ours.vocabulary))) is not None:
        assert list(map(plain.continues_word, ours.vocabulary)) == continuing.numpy().tolist()


@pytest.mark.parametrize("reading", ["plain", "lower, tagged"])
def test_long_texts_are_cut_alike(reading):
    ours, plain = twins("word", reading)
    texts = [f"{text}\tPL" for text in ("a", "a b c d", "a" * 700, "a" + " " * 700 + "b")]
    tokens, _, cut = read(ours, tf.constant(texts), 3)
    rows = strings(tf.RaggedTensor.from_tensor(tokens, padding=""))
    assert [plain.read(text, 3) for text in texts] == list(zip(rows, cut.numpy(), strict=True))
    assert cut.numpy().tolist() == [False, True, True, True]
