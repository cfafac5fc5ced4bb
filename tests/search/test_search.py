"""The search over a made-up model whose every output can be scored by brute force."""

import collections
import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.helpers import softmax
from weam_tf import InputError
from weam_tf.decoding import arrays as numpy_arrays
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.loop import search
from weam_tf.decoding.records import Request
from weam_tf.ops import arrays
from weam_tf.ops.top_k import top_k
from weam_tf.settings.search import SearchOptions

WORDS, STATES, END = 5, 101, 1
Result = collections.namedtuple("Result", "ids log_probability score finished attention")


class Roughly(float):
    def __eq__(self, other):
        return (
            float(self) == pytest.approx(other, abs=1e-5)
            if isinstance(other, Roughly)
            else other == float(self)
        )


class Toy:
    """Its state is a hash of all words so far, so a state in the wrong slot changes the result."""

    def __init__(self, seed, end_bias=0.0):
        rng = np.random.default_rng(seed)
        self.logits = rng.normal(0, 1.5, (STATES, WORDS)).astype("float32")
        self.logits[:, 0] = -1e9
        self.logits[:, END] += end_bias
        self.attention = softmax(rng.normal(size=(STATES, 3))).astype("float32")

    def states(self, start, ids):
        return list(
            itertools.accumulate([END, *ids], lambda s, w: (7 * s + w) % STATES, initial=start)
        )[1:]

    def log_probability(self, start, ids):
        steps = zip(self.states(start, ids), ids, strict=False)
        return sum(np.log(softmax(self.logits[state])[word]) for state, word in steps)

    def search(
        self, starts, limits, prefixes=None, prior=None, shrink=True, calibration=None, **options
    ):
        """In TensorFlow. NumPy must find the same."""
        options = SearchOptions(**options)
        limits = np.full(len(starts), limits, "int32")
        first = np.tile(np.int32(starts), [options.slots, 1])
        table = np.log(np.maximum(softmax(self.logits), 1e-30))

        def by(xp):
            def step(ids, state, sentences, time):
                state = (7 * state + ids) % STATES
                return xp.gather(table, state), state, xp.gather(self.attention, state)

            keys = xp.derive(options.seed, xp.constant(starts))
            forced = None if prefixes is None else xp.constant(prefixes, xp.int32)
            priors = None if prior is None else xp.constant(prior, xp.float32)
            request = Request(xp.constant(limits), keys, forced, priors, calibration=calibration)
            return search(
                xp, step, xp.constant(first), request, options, max(*limits, 1), 3, shrink
            )

        found = tf.nest.map_structure(np.asarray, by(arrays))
        for ours, theirs in zip(found, by(numpy_arrays), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)
        # The last bit of a sum depends on the batch that it was computed in.
        found = found._replace(
            log_probabilities=[list(map(Roughly, row)) for row in found.log_probabilities],
            scores=[list(map(Roughly, row)) for row in found.scores],
        )
        assert not (found.ids * (np.arange(found.ids.shape[-1]) >= found.lengths[..., None])).any()
        return [
            [
                Result(tuple(ids[:n]), log_probability, score, finished, attention[:n].tolist())
                for ids, n, log_probability, score, finished, real, attention in zip(
                    *row, strict=True
                )
                if real
            ]
            for row in zip(*found, strict=True)
        ]


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_is_greedy(seed):
    toy = Toy(seed)
    for start, (result,) in enumerate(toy.search([0, 1, 2], 8, beam_size=1)):
        ids = []
        while len(ids) < 8:
            logits = toy.logits[toy.states(start, ids)[-1]]
            word = logits.argmax() if ids else 2 + logits[2:].argmax()
            if word == END:
                break
            ids.append(word)
        assert result.ids == tuple(ids) and result.finished == (len(ids) < 8)


PRIOR = np.log(np.float32([[0.1, 0.01, 0.09, 0.7, 0.1]]))
RULES = {
    "none": lambda total, words: total,
    "mean": lambda total, words: total / (words + 1),
    "gnmt": lambda total, words: total / ((5 + words + 1) / 6) ** 0.6,
    "prior": lambda total, words: total + PRIOR[0, words],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", RULES)
def test_an_exhaustive_beam_finds_the_brute_force_best(seed, rule):
    toy = Toy(seed)
    outputs = [ids for n in range(1, 5) for ids in itertools.product(range(2, WORDS), repeat=n)]
    scores = {ids: RULES[rule](toy.log_probability(0, [*ids, END]), len(ids)) for ids in outputs}
    (results,) = toy.search([0], 5, prior=PRIOR, beam_size=400, n_best=10, length_rule=rule)
    assert [result.ids for result in results] == sorted(scores, key=scores.get, reverse=True)[:10]
    assert [r.score for r in results] == pytest.approx([scores[r.ids] for r in results], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("beam", [3, 400])
def test_undoing_calibration_ranks_as_the_raw_model_and_reports_as_the_calibrated_one(seed, beam):
    raw, calibrated = Toy(seed), Toy(seed)
    calibrated.logits[:, 1:] /= 0.6
    options = {"beam_size": beam, "n_best": 3}
    found = calibrated.search([0, 1, 2], 5, calibration=0.6, **options)
    for start, expected in enumerate(raw.search([0, 1, 2], 5, **options)):
        assert [(x.ids, x.score) for x in found[start]] == [(x.ids, x.score) for x in expected]
        for x in found[start]:
            ids = [*x.ids, END] if x.finished else x.ids
            assert float(x.log_probability) == pytest.approx(
                calibrated.log_probability(start, ids), abs=1e-4
            )


@pytest.mark.parametrize("seed", range(5))
def test_n_best_is_distinct_and_sorted_and_each_hypothesis_keeps_what_is_its_own(seed):
    toy = Toy(seed)
    for start, results in enumerate(toy.search([0, 1, 2], 12, beam_size=4, n_best=4)):
        assert len({result.ids for result in results}) == len(results) > 1
        assert [r.score for r in results] == sorted((r.score for r in results), reverse=True)
        assert toy.search([start], 12, beam_size=4) == [results[:1]]
        for result in results:
            assert min(result.ids) > END
            expected = toy.log_probability(start, [*result.ids, *[END] * int(result.finished)])
            assert result.log_probability == pytest.approx(expected, abs=1e-4)
            assert result.attention == toy.attention[toy.states(start, result.ids)[:-1]].tolist()


@pytest.mark.parametrize("options", [{"beam_size": 1}, {"n_best": 3}, {"sample": True}])
@pytest.mark.parametrize("shrink", [True, False])
def test_a_sentence_gets_the_same_output_alone_and_beside_longer_ones(options, shrink):
    toy, limits = Toy(0, end_bias=-2), [3, 20, 0, 6]
    together = toy.search([0, 1, 2, 3], limits, shrink=shrink, **options)
    assert together == [toy.search([i], limit, **options)[0] for i, limit in enumerate(limits)]
    assert together[2] == [Result((), 0, 0, True, [])]


@pytest.mark.parametrize("options", [{"beam_size": 1}, {}, {"sample": True}])
def test_lengths(options):
    ((endless,),) = Toy(0, end_bias=-50).search([0], 6, **options)
    assert len(endless.ids) == 6 and not endless.finished
    for least in (1, 4):
        ((hasty,),) = Toy(0, end_bias=50).search([0], 6, min_length=least, **options)
        assert len(hasty.ids) == least and hasty.finished


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("options", [{}, {"sample": True}])
def test_blocked_ngrams_never_repeat(n, options):
    def repeats(**blocking):
        found = Toy(1, end_bias=-8).search([0, 1, 2], 30, n_best=3, **options, **blocking)
        grams = [[r.ids[i : i + n] for i in range(len(r.ids) - n + 1)] for r in sum(found, [])]
        assert grams and all(grams)
        return [len(each) - len(set(each)) for each in grams]

    assert any(repeats()) and not any(repeats(block_ngrams=n))


def test_blocking_bans_nothing_else():
    toy = Toy(0)
    every = toy.search([0], 5, beam_size=400, n_best=400)[0]
    blocked = toy.search([0], 5, beam_size=400, n_best=400, block_ngrams=2)[0]
    fresh = [r.ids for r in every if len(set(itertools.pairwise(r.ids))) == len(r.ids) - 1]
    assert [result.ids for result in blocked] == fresh


def test_a_prefix_is_forced_and_scored_and_the_unknown_word_can_be_banned():
    toy = Toy(2)
    forced, free = toy.search([0, 0], 9, prefixes=[[4, 2, 4], [0, 0, 0]], n_best=3, unknown="ban")
    assert all(r.ids[:3] == (4, 2, 4) and 2 not in r.ids[3:] for r in forced)
    expected = toy.log_probability(0, [*forced[0].ids, END])
    assert forced[0].log_probability == pytest.approx(expected, abs=1e-4)
    assert free == toy.search([0], 9, n_best=3, unknown="ban")[0] != toy.search([0], 9, n_best=3)[0]


def test_pruning_drops_only_what_is_far_behind():
    toy, options = Toy(3), {"beam_size": 5, "n_best": 5}
    assert toy.search([0], 9, prune=1e-6, **options) == toy.search([0], 9, beam_size=1)
    assert toy.search([0], 9, prune=100.0, **options) == toy.search([0], 9, **options)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [0.5, 0.3, 0.2]),
        ({"temperature": 0.5}, [0.25, 0.09, 0.04]),
        ({"top_k": 2}, [0.5, 0.3, 0]),
        ({"top_k": 99}, [0.5, 0.3, 0.2]),
        ({"top_p": 0.6}, [0.5, 0.3, 0]),
        ({"top_p": 0.4}, [1, 0, 0]),
        ({"margin": 0.6}, [0.5, 0.3, 0]),
    ],
)
def test_sampling_follows_its_distribution(options, weights):
    toy = Toy(0)
    toy.logits[:, 2:] = np.log([0.5, 0.3, 0.2])
    samples = sum(toy.search([0, 1, 2], 1, sample=True, n_best=1000, **options), [])
    shares = np.bincount([sample.ids[0] for sample in samples], minlength=WORDS)[2:] / 3000
    assert shares == pytest.approx(np.divide(weights, sum(weights)), abs=0.03)
    assert (shares == 0).tolist() == [weight == 0 for weight in weights]


def test_whole_samples_come_as_often_as_their_probability_and_follow_the_seed():
    toy, options = Toy(0, end_bias=1), {"sample": True, "n_best": 1000, "prefixes": [[2]]}
    (samples,) = toy.search([0], 20, **options)
    first = toy.log_probability(0, [2])
    for ids, count in collections.Counter(sample.ids for sample in samples).most_common(3):
        expected = toy.log_probability(0, [*ids, END])
        assert count / 1000 == pytest.approx(np.exp(expected - first), abs=0.05)
        reported = next(sample.log_probability for sample in samples if sample.ids == ids)
        assert reported == pytest.approx(expected, abs=1e-4)
    assert [samples] == toy.search([0], 20, **options) != toy.search([0], 20, seed=1, **options)


def test_the_length_prior_follows_counts_where_it_has_them_and_the_trend_elsewhere():
    sources = np.repeat([2, 2, 4, 6], [3000, 1000, 1000, 1000])
    targets = np.repeat([4, 5, 8, 12], [3000, 1000, 1000, 1000])
    prior = LengthPrior.count(sources, targets)
    table = np.exp(prior.log_probabilities(10, 30))
    assert table.sum(axis=1) == pytest.approx(1, abs=1e-5) and table.min() > 0
    assert table[2, 4:6] == pytest.approx([0.75, 0.25], abs=0.01)
    assert table[5].argmax() == 10
    assert prior.longest_targets(7).tolist() == [0, 0, 5, 5, 8, 8, 12, 12]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 2}, "Did you mean 'beam_size'"),
        ({"beam_size": 0}, "at least 1"),
        ({"beam_size": 2.5}, "whole number"),
        ({"n_best": 6}, "more than the beam"),
        ({"top_k": 6}, "sample"),
        ({"length_rule": "gmnt"}, "Did you mean 'gnmt'"),
        ({"min_length": 5, "max_length": 4}, "more than max_length"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        SearchOptions.from_mapping(options)


@pytest.mark.parametrize(("size", "k"), [(3, 5), (600, 2), (1280, 5), (1311, 5), (5000, 12)])
@pytest.mark.parametrize("levels", [3, 500, 10**6])
def test_top_k_is_a_stable_sort_that_leaves_its_input_alone(size, k, levels):
    x = -np.random.default_rng(size).integers(levels, size=(3, 4, size)).astype("float32")
    x[0, 0, -1] = 1
    expected = np.argsort(-x, axis=-1, kind="stable")[..., :k]
    given = x.copy()
    for values, indices in (top_k(tf.constant(x), k), numpy_arrays.best_words(given, k)):
        assert np.array_equal(indices, expected)
        assert np.array_equal(values, np.take_along_axis(x, expected, -1))
    assert np.array_equal(given, x)
