"""Properties that hold for any input. The examples are the same at every run."""

import collections
import csv
import io
import itertools
import json
import unicodedata

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import weam_tf
from tests.helpers import softmax
from weam_tf import data

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)

# Letters of several scripts, an accent that composes, digits and punctuation.
words = st.text("abAßé\u0301я東に7.,\"'(;-", min_size=1, max_size=6)
sentences = st.lists(words, min_size=1, max_size=5).map(" ".join)
spaces = st.text(" \t\u00a0\u2028\r", min_size=1, max_size=2)
pair_lists = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=8)
COUNTED = [data.WordTokenizer, data.TextTokenizer, data.CharTokenizer]


@pytest.mark.parametrize("kind", COUNTED)
@seeded
@given(st.lists(sentences, min_size=1, max_size=4), spaces)
def test_a_tokenizer_gives_its_own_texts_back_whatever_their_spacing(kind, texts, space):
    tokenizer = kind.from_texts(texts)
    ids = tokenizer.encode([space + text.replace(" ", space) for text in texts])
    assert ids.flat_values.numpy().min() >= 3
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    assert [text.decode() for text in tokenizer.decode(ids).numpy()] == composed


@pytest.mark.parametrize("form", ["aligned", "tsv", "csv", "jsonl"])
@seeded
@given(
    pair_lists,
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.booleans(),
)
def test_a_reader_gives_back_what_was_written(
    form, tmp_path_factory, pairs, ending, encoding, closed
):
    def as_csv(pair):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(pair)
        return line.getvalue()

    files = {
        "aligned": {"a": [s for s, _ in pairs], "b": [t for _, t in pairs]},
        "tsv": {"a.tsv": map("\t".join, pairs)},
        "csv": {"a.csv": map(as_csv, pairs)},
        "jsonl": {"a.jsonl": (json.dumps({"source": s, "target": t}) for s, t in pairs)},
    }[form]
    folder = tmp_path_factory.mktemp("read")
    for name, lines in files.items():
        (folder / name).write_bytes((ending.join(lines) + ending * closed).encode(encoding))
    assert list(data.read_pairs(*(folder / name for name in files))) == pairs


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 12), st.integers(1, 12)), min_size=1, max_size=40),
    st.integers(13, 80), st.none() | st.integers(1, 4), st.integers(0, 9),
)  # fmt: skip
def test_an_epoch_holds_each_pair_once_within_the_budget(lengths, budget, buckets, seed):
    tokenizer = data.WordTokenizer(map(str, range(len(lengths))))
    pairs = data.Pairs(
        *([f"{i} " * both[side] for i, both in enumerate(lengths)] for side in (0, 1))
    )
    dataset = data.batches(
        pairs, tokenizer, tokenizer, batch_tokens=budget, buckets=buckets, seed=seed
    )
    epoch, seen = list(dataset.as_numpy_iterator()), collections.Counter()
    for batch in epoch:
        assert batch["target"].size <= budget
        for source, target in zip(batch["source"], batch["target"], strict=True):
            seen[tuple(np.trim_zeros(source, "b")), tuple(np.trim_zeros(target, "b"))] += 1
    del seen[(), ()]
    assert seen == {((i + 3,) * s, (i + 3,) * t + (1,)): 1 for i, (s, t) in enumerate(lengths)}
    assert len(epoch) == len(dataset)
    assert len({(b["source"].shape, b["target"].shape) for b in epoch}) <= (buckets or 8)


@seeded
@given(st.integers(0, 999), st.integers(0, 3), st.sampled_from([None, 1, 2]), st.integers(2, 4))
def test_a_wide_beam_finds_the_brute_force_best(seed, end, padding_offset, limit):
    """Over any numbering of the words, with a state that remembers all of them."""
    table = np.random.default_rng(seed).normal(0, 2, (53, 4)).astype("float32")
    padding = padding_offset and (end + padding_offset) % 4
    allowed = [word for word in range(4) if word not in (end, padding)]

    def step(ids, state):
        state = (5 * state["hash"] + ids) % 53
        return tf.gather(table, state), {"hash": state}

    def log_probability(state, ids):
        total = 0.0
        for before, word in zip([3, *ids], [*ids, end], strict=True):
            state = (5 * state + before) % 53
            total += np.log(softmax(np.where(np.arange(4) == padding, -1e9, table[state]))[word])
        return total

    found = weam_tf.search.search(
        step, {"hash": tf.constant([0, 7])}, max_length=limit, start=3, end=end, padding=padding,
        beam_size=128, length_rule="none",
    )  # fmt: skip
    outputs = [ids for n in range(1, limit) for ids in itertools.product(allowed, repeat=n)]
    for row, first in enumerate([0, 7]):
        best = max(outputs, key=lambda ids, first=first: log_probability(first, ids))
        filling = [end if padding is None else padding] * (limit - len(best))
        assert found.ids[row, 0].numpy().tolist() == [*best, *filling]
        assert float(found.scores[row, 0]) == pytest.approx(log_probability(first, best), abs=1e-4)
