"""A corpus that has moved to temporary files behaves as one in memory does."""

import errno
import io
import pickle
import random
import tempfile
import tracemalloc

import numpy as np
import pytest

from weam_tf.base import spool
from weam_tf.data import Pairs, WordTokenizer, batches, read_pairs
from weam_tf.data import corpus as corpus_module
from weam_tf.data.corpus import Corpus
from weam_tf.text.pairs import Texts


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(spool, "MAX_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(corpus_module, "PART", 37)


def sentences(count, seed):
    draw = random.Random(seed)
    words = ["é", "犬", "dog", "\U0001f415", "a", "the"]
    return [" ".join(draw.choices(words, k=draw.randint(1, 9))) for _ in range(count)]


def test_texts_in_a_file_are_a_list(little_memory):
    expected = ["", *sentences(2500, 0), ""]
    texts = Texts(expected)
    assert list(texts) == expected and texts[-2] == expected[-2]
    assert texts[::-7] == expected[::-7]
    assert list(pickle.loads(pickle.dumps(texts))) == expected
    for length in (1200, 0):
        texts.truncate(length)
        assert list(texts) == expected[:length]
        texts.append("one more")
        assert list(texts) == [*expected[:length], "one more"]


def test_batches_and_their_digest_do_not_depend_on_where_the_corpus_is(request):
    tokenizer = WordTokenizer.from_texts(["dog a the é"])

    def made():
        pairs, _ = Pairs(sentences(300, 1), sentences(300, 2)).split(20)
        weights = np.linspace(1, 2, len(pairs))
        dataset = batches(
            pairs, tokenizer, tokenizer, batch_tokens=200, sample_weight=weights, copy=True
        )
        return list(dataset.as_numpy_iterator()), dataset.plan.corpus

    expected, in_memory = made()
    digest = in_memory.digest()
    request.getfixturevalue("little_memory")
    found, in_files = made()
    np.testing.assert_equal(found, expected)
    assert Corpus.from_arrays(in_files.arrays(), None).digest() == digest
    np.testing.assert_equal(in_files.source.counts(5), np.bincount(in_memory.source.ids)[:5])


def test_a_large_file_is_not_held_in_memory(little_memory, tmp_path):
    paths = [tmp_path / "sources", tmp_path / "targets"]
    for path in paths:
        path.write_text("".join(f"{line} {'word ' * 400}\n" for line in range(5000)))
    tracemalloc.start()
    try:
        rest, held = read_pairs(*paths).without_doubling().split(10)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(rest), len(held)) == (4990, 10)
    assert peak < paths[0].stat().st_size / 5


def test_a_full_disk_is_named(little_memory, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", Full)
    with pytest.raises(OSError, match=f"No space left.*{tempfile.gettempdir()}"):
        Texts(sentences(50, 0))
