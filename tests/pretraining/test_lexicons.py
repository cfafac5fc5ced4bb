"""A folder of lexicons as training data, and the recipe that pretrains on it."""

import collections

import numpy as np
import pytest

import weam_tf
from tests.saved_words import SOUNDS, lexicon, pretrain, write_lexicons
from weam_tf.pretraining import Lexicons


@pytest.fixture(scope="module")
def lexicons(tmp_path_factory):
    return Lexicons(write_lexicons(tmp_path_factory.mktemp("pretraining") / "lexicons"))


def test_a_held_out_word_is_in_no_training_pair_of_its_language(lexicons):
    broad, narrow = lexicons.lexicons[:2]
    held_out = {*broad.valid.sources, *broad.test.sources}
    assert len(held_out & {*narrow.valid.sources, *narrow.test.sources}) > 20
    assert not held_out & {*broad.train.sources, *narrow.train.sources}
    assert not set(broad.valid.sources) & set(broad.test.sources)
    assert sum(map(len, broad[1:])) == len(lexicon(SOUNDS[broad.name], 600))


def test_batches_hold_training_pairs_and_favour_small_languages(lexicons):
    inventories, drawn = lexicons.inventories, collections.Counter()
    owners = {id: (x, y) for x in inventories for y, id in inventories.letter_ids(x).items()}
    training = {each.name: set(each.train) for each in lexicons.lexicons}
    for batch in lexicons.batches(5000).as_numpy_iterator():
        for source, target in zip(batch["source"], batch["target"], strict=True):
            if source.any():
                inventory, word = owners[source[0]][0], "".join(owners[x][1] for x in source if x)
                sounds = " ".join(inventory.phones[x - 3] for x in target if x > 1)
                assert (word, sounds) in training[inventory.name]
                drawn[inventory.name] += 1
    repeats = {name: drawn[name] / len(pairs) for name, pairs in training.items()}
    assert drawn.total() == pytest.approx(5000, abs=4)
    assert repeats["fra_latn_broad"] > 1.1 * repeats["deu_latn_broad"] > 2


def test_a_folder_without_lexicons_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(weam_tf.InputError, match="not a folder of lexicons"):
            Lexicons(folder)


@pytest.mark.slow
def test_the_recipe_carries_on_from_each_direction_and_saves_a_model(tmp_path):
    write_lexicons(tmp_path / "lexicons")
    pretrain(tmp_path, "--only", "forward")
    trained = (tmp_path / "forward/checkpoint.npz").read_bytes()
    pretrain(tmp_path)
    assert (tmp_path / "forward/checkpoint.npz").read_bytes() == trained
    new = lexicon(SOUNDS["fra_latn_broad"], 50, seed=1)
    found = weam_tf.load(tmp_path / "words.npz", language="French").generate(new)
    assert np.mean([a == b for a, b in zip(found, new.values(), strict=True)]) > 0.9
