import json
import random
import shutil

import keras
import pytest
import tensorflow as tf

from tests.pretrained.checkpoints import NAMES, TINY, TOKENISED
from tests.pretrained.test_sources import edit_config
from weam_tf import InputError
from weam_tf.base.ids import END, UNKNOWN
from weam_tf.data import NumberedTokenizer
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.data.tokenizers.byte_pairs import BytePairs
from weam_tf.networks.pretrained.checkpoint import Checkpoint
from weam_tf.networks.pretrained.vocabulary import tokenizer_of
from weam_tf.text.splitting import byte_letters

TEXTS = [*TOKENISED, "", "<s> </s> <pad> <mask> <extra_id_0> ~^\\"]


def tokenizer(folder):
    return tokenizer_of(Checkpoint(str(TINY / folder), None))


def back(tokenizer, texts):
    return [text.decode() for text in tokenizer.decode(tokenizer.encode(texts)).numpy()]


@pytest.mark.parametrize("name", NAMES)
def test_any_text_comes_back_once_its_characters_are_added(name):
    first = tokenizer(name)
    grown = first.extended(TEXTS, 1, None)
    assert grown.vocabulary[: first.vocabulary_size] == first.vocabulary
    assert (grown is first) == (name in ("byt5", "bart"))
    kept = tokenizer_kinds.from_json(json.loads(json.dumps(tokenizer_kinds.to_json(grown))))
    assert back(kept, TEXTS) == TEXTS
    assert kept.encode(TEXTS).values.numpy().min() > UNKNOWN
    assert back(kept, []) == [] and back(kept, [""]) == [""]


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_the_prompt_and_then_the_tags_come_first_as_text(name):
    reader = tokenizer(name).with_tags(["a\tN;PL"]).reading(tagged=True, prompt="The  mat: ")
    one, other, empty = reader.encode(["cats\tN;PL", "cats\tPL; N", ""]).to_list()
    assert one == other and empty == []
    text = tokenizer_kinds.from_json(tokenizer_kinds.to_json(reader)).reading().decode([one])
    assert text.numpy()[0].decode() in ("The mat: N PL: cats", "The mat: PL N: cats")


def test_byte_pairs_are_merged_as_by_a_plain_loop():
    rng, tokens, merges = random.Random(0), byte_letters(), []
    while len(merges) < 40:
        left, right = rng.choices(["a", "b", "c", *tokens[256:262]], k=2)
        if left + right not in tokens:
            tokens.append(left + right)
            merges.append(f"{left} {right}")

    def merged(word):
        parts = list(word)
        while ranked := [
            (merges.index(pair), place)
            for place in range(len(parts) - 1)
            if (pair := " ".join(parts[place : place + 2])) in merges
        ]:
            place = min(ranked)[1]
            parts[place : place + 2] = ["".join(parts[place : place + 2])]
        return [part.encode() for part in parts]

    words = ["".join(rng.choices("aabc", k=rng.randint(0, 30))) for _ in range(200)]
    split = BytePairs(tokens, merges, []).split(tf.constant(words))
    assert split.to_list() == list(map(merged, words))


def test_the_older_files_of_a_bart_give_the_same_tokenizer(tmp_path):
    folder = shutil.copytree(TINY / "bart", tmp_path / "bart")
    model = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.json").write_text(json.dumps(model["vocab"]))
    lines = ["#version: 0.2", *map(" ".join, model["merges"])]
    (folder / "merges.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert tokenizer(folder).encode(TEXTS).to_list() == tokenizer("bart").encode(TEXTS).to_list()


def test_a_control_token_that_has_no_embedding_is_left_out(tmp_path):
    folder, whole = shutil.copytree(TINY / "bart", tmp_path / "bart"), tokenizer("bart")
    edit_config(vocab_size=whole.vocabulary_size - 1)(folder)
    assert [*tokenizer(folder).vocabulary, "<mask>"] == whole.vocabulary


@keras.saving.register_keras_serializable(package="tests")
class Hyphenated(NumberedTokenizer):
    def split_clean(self, cleaned):
        return tf.strings.split(cleaned, "-")


def test_a_tokenizer_of_ones_own_brings_its_special_ids():
    own = Hyphenated(["cat", "[END]", "dog", "[UNK]", "[PAD]"], padding=4, end=1, unknown=3)
    own = tokenizer_kinds.from_json(tokenizer_kinds.to_json(own.extended(["hen"], 1, None)))
    ids = [*own.encode(["dog-cow-cat-hen-[END]"])[0].numpy(), END]
    assert [own.original_ids[id] for id in ids] == [2, 3, 0, 5, 3, 1]
    with pytest.raises(InputError, match="three different tokens"):
        Hyphenated(["a", "b", "c", "d"], 0, 0, 9)
