"""For a single answer, a hypothesis of which the forward direction is sure wins outright."""

import random
from unittest.mock import Mock

import numpy as np
import pytest

import weam_tf
from tests.helpers import ROOT
from weam_tf.decoding import arrays
from weam_tf.decoding.pooling import search_both_directions
from weam_tf.decoding.records import Hypotheses, Request
from weam_tf.settings.search import SearchOptions


def decoder(word, own, other):
    """Proposes one word with the probability `own`, and gives any other word `other`."""
    ones, score = np.ones((1, 1), np.int32), np.log([[own]], dtype=np.float32)
    found = Hypotheses(word * ones[None], ones, score, score, ones > 0, ones > 0, ones[None, :, :0])
    return Mock(propose=lambda _: found, rescore=lambda _: np.log([[other]], dtype=np.float32))


@pytest.mark.parametrize(("forward", "word", "product"), [(0.81, 3, 0.0081), (0.79, 4, 0.09)])
def test_a_sure_forward_answer_wins_and_has_the_mean_of_both_scores(forward, word, product):
    decoders = decoder(3, forward, 0.1), decoder(4, 0.9, 0.01)
    options = SearchOptions(beam_size=2, length_rule="none")
    found = search_both_directions(arrays, decoders, Request(np.array([5])), options, True)
    assert found.ids.item() == word
    assert found.log_probabilities.item() == pytest.approx(np.log(product) / 2)


def test_generate_gives_the_answers_of_search_and_asks_both_directions_only_when_unsure():
    model = weam_tf.load(ROOT / "tests/fixtures/words-1/words.npz", language="fra")
    rng = random.Random(0)
    words = ["", *("".join(rng.choices("acilmouvz", k=rng.randint(1, 25))) for _ in range(60))]
    wanted = [found[0].text for found in model.search(words)]
    model.search_ids = Mock(wraps=model.search_ids)
    assert model.generate(words) == wanted
    assert 10 < sum(len(call.args[0]) for call in model.search_ids.call_args_list) < 55
