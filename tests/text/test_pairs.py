import random

import pytest

from weam_tf.data import Pairs


def pairs_of(rows):
    return Pairs(*zip(*rows, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_the_held_out_share_ignores_a_source_with_very_many_targets(seed):
    rows = [("same", f"t{n}") for n in range(600)] + [(f"s{n}", "t") for n in range(400)]
    rest, held_out = pairs_of(rows).split(50, seed)
    assert len(held_out) == 50 and sorted([*rest, *held_out]) == sorted(rows)


def test_sources_that_all_have_many_targets_are_held_out_whole():
    rest, held_out = pairs_of([(f"s{n % 10}", f"t{n}") for n in range(100)]).split(5)
    assert len(held_out) == 10 and not set(rest.sources) & set(held_out.sources)


@pytest.mark.parametrize("times", [1, 2, 3])
def test_a_corpus_listed_several_times_over_is_read_once(times):
    rng = random.Random(times)
    rows = [(f"s{rng.randrange(20)}", f"t{rng.randrange(3)}") for _ in range(100)]
    assert list(pairs_of(rows * times).without_doubling()) == rows
    each_line = [row for row in rows for _ in range(times)]
    assert sorted(pairs_of(each_line).without_doubling()) == sorted(rows)
    assert len(pairs_of(rows * 4).without_doubling(most=3)) == 400
