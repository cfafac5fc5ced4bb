import itertools
import tracemalloc

import numpy as np
import pytest

from tests.helpers import corpus
from weam_tf.data import Pairs, WordTokenizer, batches, read_pairs
from weam_tf.data.buckets import COSTS, choose_buckets

TOKENIZER = WordTokenizer(map(str, range(3, 30)))


def random_pairs(seed, count=400):
    rng = np.random.default_rng(seed)
    sides = ([rng.integers(3, 30, rng.integers(1, 25)) for _ in range(count)] for _ in "st")
    return Pairs(*([" ".join(map(str, row)) for row in side] for side in sides))


def sentences(epoch):
    return [
        (" ".join(map(str, source[source > 0])), " ".join(map(str, target[target > 0])))
        for batch in epoch
        for source, target in zip(batch["source"], batch["target"], strict=True)
        if source.any() or target.any()
    ]


@pytest.mark.parametrize("seed", range(4))
def test_an_epoch_holds_each_pair_once_in_a_few_bounded_shapes(seed):
    pairs = random_pairs(seed)
    dataset = batches(pairs, TOKENIZER, TOKENIZER, batch_tokens=100, buckets=3, seed=seed)
    epoch = list(dataset.as_numpy_iterator())
    assert sorted(sentences(epoch)) == sorted((source, f"{target} 1") for source, target in pairs)
    assert len(epoch) == len(dataset)
    assert len({(batch["source"].shape, batch["target"].shape) for batch in epoch}) == 3
    assert max(batch["target"].size for batch in epoch) <= 100


def test_the_order_follows_from_the_seed_and_the_epoch():
    def two_epochs(**options):
        dataset = batches(random_pairs(0), TOKENIZER, TOKENIZER, **options)
        iter(dataset)  # as Keras does: this must not use up an epoch
        return [sentences(dataset.as_numpy_iterator()) for _ in range(2)]

    first, second = two_epochs(seed=1)
    assert first != second and [first, second] == two_epochs(seed=1) != two_epochs(seed=2)
    first, second = two_epochs(shuffle=False)
    assert first == second


def test_a_pair_longer_than_a_batch_gets_one_of_its_own():
    (batch,) = batches(Pairs(["3"], ["3 4 5 6"]), TOKENIZER, TOKENIZER, batch_tokens=2)
    assert batch["target"].numpy().tolist() == [[3, 4, 5, 6, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_buckets_come_close_to_the_brute_force_best(seed):
    lengths = np.random.default_rng(seed).integers(1, 7, (60, 2))

    def cost(shapes):
        fits = (np.array(shapes)[:, None] >= lengths).all(-1)
        return np.where(fits, (np.array(shapes) @ COSTS)[:, None], np.inf).min(0).sum()

    best = min(map(cost, itertools.combinations(itertools.product(range(1, 7), repeat=2), 3)))
    shapes, bucket_of = choose_buckets(lengths, 3, min_saving=0)
    assert (shapes[bucket_of] >= lengths).all()
    assert (shapes[bucket_of] @ COSTS).sum() <= 1.03 * best


@pytest.mark.parametrize(("name", "most"), [("multi30k/tok", 0.15), ("iwslt14-de-en", 0.25)])
def test_padding_on_real_corpora(name, most):
    pairs = read_pairs(corpus(name) / "train.de", corpus(name) / "train.en")
    tokenizers = map(WordTokenizer.from_texts, (pairs.sources, pairs.targets))
    epoch = batches(pairs, *tokenizers).as_numpy_iterator()
    assert np.mean(np.concatenate([batch["target"].ravel() for batch in epoch]) == 0) < most


def test_shapes_for_many_long_texts_are_chosen_in_little_memory():
    lengths = np.random.default_rng(0).integers(1, 1025, (200_000, 2))
    tracemalloc.start()
    shapes, bucket_of = choose_buckets(lengths, 4, 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200e6 and len(shapes) == 4 and (shapes[bucket_of] >= lengths).all()
