"""An export appears whole and right or not at all, and a damaged one is refused."""

import json
import re
import shutil

import keras
import onnx
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import EXPORT, tiny_translator
from tests.networks.own_parts import Stepping
from weam_tf import InputError
from weam_tf.answering.onnx.folder import fingerprint
from weam_tf.answering.onnx.manifest import with_checksum
from weam_tf.data import WordTokenizer
from weam_tf.inference.export import onnx_folder


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(EXPORT, tmp_path / "export")


def change_manifest(folder, **changes):
    manifest = json.loads((folder / "weam_onnx.json").read_text())
    manifest["files"] = {name: fingerprint(folder / name) for name in manifest["files"]}
    (folder / "weam_onnx.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORT.glob("*")))
def test_any_file_that_is_cut_short_or_missing_is_named(name, copy):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"truncated.*{name}"):
        weam_tf.load(copy)
    (copy / name).unlink()
    with pytest.raises(InputError, match=f"truncated.*{name}"):
        weam_tf.load(copy)


def test_a_newer_format_is_refused_as_that(copy):
    (copy / "weam_onnx.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer format"):
        weam_tf.load(copy)


def test_any_changed_digit_of_a_manifest_is_damage(copy):
    manifest = copy / "weam_onnx.json"
    text = json.dumps(with_checksum(json.loads(manifest.read_text())))
    for digit in re.finditer(r"\d", text):
        manifest.write_text(text[: digit.start()] + str(int(digit[0]) ^ 1) + text[digit.end() :])
        with pytest.raises(InputError, match="damaged"):
            weam_tf.load(copy)
    manifest.write_text(json.dumps(json.loads(text), indent=2, sort_keys=True))
    assert weam_tf.load(copy).generate(["cab"]) == ["k ɑ b"]


@pytest.mark.parametrize(
    "entry", ['"contexts": ', '"spare_ids": ', '"format_version": ', '"length_counts": [[']
)
def test_an_impossible_value_is_damage_in_a_manifest_without_a_checksum(entry, copy):
    before, _, after = (copy / "weam_onnx.json").read_text().partition(entry)
    digit = "7" if after[0] == "0" else "0"
    (copy / "weam_onnx.json").write_text(before + entry + digit + after[1:])
    with pytest.raises(InputError, match="damaged: weam_onnx.json"):
        weam_tf.load(copy)


def test_a_folder_that_is_being_copied_over_is_damaged(copy, tmp_path):
    retrained = tiny_translator().export(tmp_path / "retrained", format="onnx")
    assert "checksum" in json.loads((retrained / "weam_onnx.json").read_text())
    *first, last = sorted(retrained.iterdir())
    for file in first:
        shutil.copy(file, copy)
        with pytest.raises(InputError, match="damaged"):
            weam_tf.load(copy)
    shutil.copy(last, copy)
    assert weam_tf.load(copy).source.kind == "word"


def test_nothing_outside_the_folder_is_read(copy, tmp_path):
    outside = shutil.copy(copy / "weights.bin", tmp_path / "outside.bin")
    model = onnx.load(step := copy / "forward-step.onnx", load_external_data=False)
    entries = [x for y in model.graph.initializer for x in y.external_data if x.key == "location"]
    (copy / "link").symlink_to(outside)
    for location in ("../outside.bin", str(outside), "link"):
        entries[0].value = location
        step.write_bytes(model.SerializeToString())
        change_manifest(copy)
        with pytest.raises(InputError, match="cannot load"):
            weam_tf.load(copy)
    for name in ("../outside.bin", "link"):
        change_manifest(copy, files={name: fingerprint(outside)})
        with pytest.raises(InputError, match="outside its folder"):
            weam_tf.load(copy)
        shutil.copy(EXPORT / "weam_onnx.json", copy)


def point_a_constant_at_a_file(copy):
    """Make a graph that only loads if ONNX Runtime itself opens a file named weights.bin."""
    model = onnx.load(step := copy / "forward-step.onnx", load_external_data=False)
    tensor = next(x for x in model.graph.initializer if x.external_data)
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
    model.graph.initializer.remove(tensor)
    step.write_bytes(model.SerializeToString())
    change_manifest(copy)


def test_a_constant_is_not_read_from_the_working_directory(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(copy / "weights.bin", tmp_path)
    point_a_constant_at_a_file(copy)
    with pytest.raises(InputError, match="cannot load"):
        weam_tf.load(copy)


def test_only_an_export_that_agrees_with_its_model_replaces_an_earlier_one(copy, monkeypatch):
    translator, graphs_of = tiny_translator(), onnx_folder.graphs_of
    with monkeypatch.context() as patch:
        patch.setattr(onnx_folder, "graphs_of", lambda network, _: graphs_of(network, 0.5))
        with pytest.raises(InputError, match="does not answer as the model does"):
            translator.export(copy, format="onnx")
    assert weam_tf.load(copy).generate(["cab"]) == ["k ɑ b"]
    translator.export(copy, format="onnx")
    assert weam_tf.load(copy).source.kind == "word" and not list(copy.glob("lexicon*"))
    assert list(copy.parent.iterdir()) == [copy]


def test_other_files_are_never_replaced(copy):
    (copy / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds notes.txt"):
        tiny_translator().export(copy, format="onnx")
    with pytest.raises(InputError, match="--format onnx"):
        tiny_translator().export(copy)


@keras.saving.register_keras_serializable(package="tests")
class Unconvertible(Stepping):
    def initial_state(self, context, length):
        return tf.math.digamma(2 + tf.abs(context["start"]))


class Shouting(WordTokenizer):
    def split_clean(self, cleaned):
        return super().split_clean(tf.strings.upper(cleaned))


def test_what_does_not_convert_is_named(tmp_path):
    words = WordTokenizer("abc")
    model = weam_tf.NetworkModel(Unconvertible(6, 6), "teacher-forcing")
    with pytest.raises(InputError, match="does not convert to ONNX.*Digamma"):
        weam_tf.TextModel(model, words, words).export(tmp_path / "out", format="onnx")
    with pytest.raises(InputError, match="Shouting"):
        weam_tf.TextModel(model, Shouting("abc"), words).export(tmp_path / "out", format="onnx")
    assert not list(tmp_path.iterdir())
