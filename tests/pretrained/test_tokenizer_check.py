"""A tokenizer that would give other ids than ours is refused by name."""

import json
import shutil

import pytest

import weam_tf
from tests.helpers import number_pairs
from tests.pretrained.checkpoints import TINY
from weam_tf import InputError
from weam_tf.starting_points.pretrained_checkpoint import PretrainedCheckpoint

METASPACE = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
TEXT, END, PAD = (
    {"Sequence": {"id": "A"}},
    *({"SpecialToken": {"id": x}} for x in ("</s>", "<pad>")),
)


def template(*parts):
    tokens = {"<pad>": {"ids": [0]}, "</s>": {"ids": [1]}}
    return {"type": "TemplateProcessing", "single": parts, "special_tokens": tokens}


def normalizers(*steps):
    return {"type": "Sequence", "normalizers": steps}


def edited(name, folder, place, value):
    """A copy of a tiny checkpoint. `place` is a file's name, and then the keys inside it."""
    folder = shutil.copytree(TINY / name, folder / name)
    file, *keys, last = place.split("/")
    path = folder / f"{file}.json"
    whole = inner = json.loads(path.read_bytes()) if path.exists() else {}
    for key in keys:
        inner = inner[key]
    if last == "+":
        inner.append(value)
    else:
        inner[last] = value
    path.write_text(json.dumps(whole))
    return folder


@pytest.mark.parametrize(
    ("name", "place", "value", "named"),
    [
        ("t5", "tokenizer/added_tokens/+", {"id": 92, "content": "<hl>", "special": True}, "<hl>"),
        (
            "bart",
            "tokenizer/added_tokens/+",
            {"id": 331, "content": "x y", "special": False},
            "x y",
        ),
        ("mt5", "added_tokens/<sep>", 90, "added tokens .'<sep>'"),
        ("byt5", "tokenizer_config/added_tokens_decoder/259", {"content": "<fr>"}, "<fr>"),
        ("t5", "tokenizer/normalizer", {"type": "Lowercase"}, "normalizer Lowercase"),
        ("bart", "tokenizer/normalizer", normalizers(normalizers({"type": "NFKD"})), "NFKD"),
        ("t5", "tokenizer/normalizer", {"type": "Replace", "pattern": {"String": "a"}}, "Replace"),
        ("mt5", "tokenizer_config/do_lower_case", True, "do_lower_case"),
        ("bart", "tokenizer/pre_tokenizer/add_prefix_space", True, "add_prefix_space"),
        ("bart", "tokenizer_config/add_prefix_space", True, "add_prefix_space"),
        ("bart", "tokenizer/pre_tokenizer/use_regex", False, "use_regex"),
        ("t5", "tokenizer/pre_tokenizer", {**METASPACE, "add_prefix_space": False}, "add_prefix"),
        ("t5", "tokenizer/pre_tokenizer", {**METASPACE, "prepend_scheme": "never"}, "never"),
        ("t5", "tokenizer/pre_tokenizer/pretokenizers/+", {"type": "Digits"}, "Digits"),
        ("t5", "tokenizer/pre_tokenizer", None, "no pre-tokenizer"),
        ("t5", "tokenizer/post_processor", template(PAD, TEXT, END), "opening.*<pad> TEXT </s>"),
        ("t5", "tokenizer/post_processor", template(TEXT), "closing tokens .TEXT"),
        ("bart", "tokenizer/post_processor/cls", ["<mask>", 330], "<mask> TEXT"),
        ("bart", "tokenizer/model/ignore_merges", True, "ignore_merges"),
        ("bart", "tokenizer/model/type", "WordPiece", "WordPiece"),
        ("t5", "tokenizer/model/vocab/+", ["▁of▁the", -1.0], "span words"),
    ],
)
def test_a_difference_is_refused_by_name(name, place, value, named, tmp_path):
    folder = edited(name, tmp_path, place, value)
    with pytest.raises(InputError, match=f"{named}.*not supported"):
        weam_tf.train(None, pretrained=folder, steps=0)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("tokenizer/pre_tokenizer", METASPACE),
        ("tokenizer/pre_tokenizer", {**METASPACE, "prepend_scheme": "first", "split": False}),
        ("tokenizer/truncation", {"max_length": 8}),
        ("tokenizer_config/add_prefix_space", True),
        (
            "tokenizer/normalizer",
            normalizers(
                {"type": "Strip"},
                {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"},
            ),
        ),
    ],
)
def test_the_forms_in_which_transformers_saves_a_t5_are_accepted(place, value, tmp_path):
    ids = [
        PretrainedCheckpoint(str(x), None).tokenizers()[0].encode(["two cats sat"]).to_list()
        for x in (TINY / "t5", edited("t5", tmp_path, place, value))
    ]
    assert ids[0] == ids[1]


@pytest.mark.slow
def test_a_run_that_predates_the_check_and_forced_bos_carries_on(tmp_path):
    folder, out = shutil.copytree(TINY / "bart", tmp_path / "bart"), tmp_path / "run"
    settings = {"pretrained": folder, "out": out, "xla": False, "buckets": 1, "verbose": 0}
    pairs = number_pairs(20)
    weam_tf.train(pairs, pairs, epochs=1, **settings)
    record = json.loads((out / "run.json").read_text())
    del record["settings"]["force_bos"]
    (out / "run.json").write_text(json.dumps(record))
    (folder / "generation_config.json").unlink()
    (folder / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")

    model = weam_tf.train(pairs, pairs, epochs=2, **settings).model
    assert len(model.network.target_opening) == 2
