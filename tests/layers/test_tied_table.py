"""The tie between a `SoftEmbeddingFeed` and its table survives every way of copying a model."""

import json

import keras
import pytest
from numpy.testing import assert_allclose

from tests.helpers import ROOT
from tests.layers import tied_models
from tests.layers.tied_models import IDS, check_trains_alike, model_of, saved_and_loaded

USES = [
    tied_models.plain,
    tied_models.twice_and_by_keyword,
    tied_models.in_a_nested_model,
    tied_models.all_nested,
    tied_models.in_a_layer_of_ones_own,
    tied_models.used_by_the_feed_alone,
    tied_models.in_a_subclassed_model,
]
IN_OTHER_BRANCHES = [
    tied_models.in_another_branch,
    tied_models.nested_in_another_branch,
    tied_models.sequential_in_another_branch,
]


@pytest.mark.parametrize("use", [*USES, *IN_OTHER_BRANCHES])
def test_a_loaded_model_trains_one_shared_table(use):
    model = model_of(use)
    check_trains_alike(model, saved_and_loaded(saved_and_loaded(model)))


@pytest.mark.parametrize("use", USES)
def test_a_clone_trains_a_shared_table_of_its_own(use):
    model = model_of(use)
    clone = keras.models.clone_model(model)
    clone.set_weights(model.get_weights())
    check_trains_alike(model, clone)


def test_a_loaded_subclassed_model_trains_one_shared_table():
    model = tied_models.Subclassed()
    model(IDS)
    check_trains_alike(model, saved_and_loaded(model))


def test_a_frozen_table_stays_frozen():
    model = model_of(tied_models.plain)
    for layer in model.layers:
        layer.trainable = layer.name != "table"
    for each in (model, saved_and_loaded(model)):
        assert [x.name for x in each.trainable_weights] == ["kernel", "bias"]


def test_files_of_release_0_3_give_their_old_outputs():
    folder = ROOT / "tests/fixtures/soft-feed-3"
    expected = json.loads((folder / "expected.json").read_text())
    assert_allclose(keras.saving.load_model(folder / "feed.keras")(IDS), expected, atol=1e-6)
    rebuilt = model_of(tied_models.plain)
    rebuilt.set_weights([0 * x for x in rebuilt.get_weights()])
    rebuilt.load_weights(folder / "feed.keras")
    assert_allclose(rebuilt(IDS), expected, atol=1e-6)
