import numpy as np
import pytest
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import number_pairs, softmax, tiny_translator, weam, write_pairs
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from weam_tf.data import Pairs, padded_ids

TEXTS = ["eins zwei drei", "vier"]


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """They differ in shape and in temperature."""
    folder = tmp_path_factory.mktemp("members")
    models = [tiny_translator(), tiny_translator("m-weam", seed=1, width=4, tracking=True)]
    models[1].temperature = 0.5
    for number, model in enumerate(models):
        model.save(folder / f"{number}.keras")
    return models, sorted(folder.iterdir())


def test_it_has_the_mean_probabilities_in_scoring_in_search_and_after_saving(members, tmp_path):
    models, paths = members
    weam_tf.load(*paths).save(tmp_path / "model.keras")
    ensemble = weam_tf.load(tmp_path)
    best = [each[0] for each in ensemble.search(TEXTS, unknown="ban", attention=True)]
    pairs = Pairs(TEXTS, [hypothesis.text for hypothesis in best])
    ids = padded_ids(pairs, ensemble.source, ensemble.target)
    mean = np.mean([softmax(m.model.logits(ids).numpy() / m.temperature) for m in models], axis=0)
    wanted = np.take_along_axis(mean, ids["target"][..., None], -1)[..., 0]
    for row, score in enumerate(ensemble.score(pairs.sources, pairs.targets)):
        by_token = score.token_log_probabilities
        assert_allclose(np.exp(by_token), wanted[row, : len(by_token)], atol=1e-5)
        written = by_token if best[row].finished else by_token[:-1]
        assert best[row].log_probability == pytest.approx(sum(written), abs=1e-4)
        assert_allclose(best[row].attention.sum(axis=1), 1, atol=1e-5)


def test_other_tokenizers_are_refused(members, tmp_path):
    tiny_translator(pairs=number_pairs(2)).save(tmp_path / "other.keras")
    with pytest.raises(weam_tf.InputError, match="tokenizers differ"):
        weam_tf.load(members[1][0], tmp_path / "other.keras")


@pytest.mark.slow
def test_the_commands_take_several_runs(members, tmp_path):
    paths = members[1]
    ensemble = weam_tf.load(*paths)
    outputs = ensemble.generate(TEXTS)
    assert weam("generate", *paths, stdin="\n".join(TEXTS).encode()).stdout.splitlines() == outputs
    scores = weam("score", *paths, *write_pairs(tmp_path, Pairs(TEXTS, outputs))).stdout.split()
    wanted = [score.log_probability for score in ensemble.score(TEXTS, outputs)]
    assert_allclose(list(map(float, scores)), wanted, atol=1e-4)
    weam("export", *paths, tmp_path / "served")
    assert_stock_serving_can_run(tmp_path / "served/1")
    answers = as_a_stranger(tmp_path / "served/1", {"serving_default": {"text": TEXTS}})
    assert answers["serving_default"]["text"] == outputs
