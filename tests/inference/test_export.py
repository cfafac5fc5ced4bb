import json
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

import weam_tf
from tests.helpers import run, tiny_model, weam
from weam_tf.data.tokenizers import tokenizer_kinds

TEXTS = ["eins zwei", "", " vier\u00a0fu\u0308nf\r", "drei " * 5000, "<s> </s>"]


def as_a_stranger(path, requests, python=sys.executable, atol=1e-4):
    script = [python, "-P", Path(__file__).with_name("stranger.py"), path]
    answers = json.loads(run(script, json.dumps(requests).encode(), cwd=path).stdout)
    assert answers["session"].keys() == requests.keys()
    for name, outputs in answers["session"].items():
        assert outputs and outputs.keys() == answers["object"][name].keys()
        for key, values in outputs.items():
            exact = not np.issubdtype(np.asarray(values).dtype, np.floating)
            assert (
                values == answers["object"][name][key]
                if exact
                else np.allclose(values, answers["object"][name][key], atol=atol)
            ), (name, key)
    return answers["session"]


def nodes(path):
    proto = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    graph = proto.meta_graphs[0].graph_def
    return [*graph.node, *(node for f in graph.library.function for node in f.node_def)], graph


def assert_stock_serving_can_run(path):
    found, graph = nodes(path)
    assert not [node.op for node in found if re.search("Xla|PyFunc|Cudnn|_Mkl", node.op)]
    assert not any(x.attr["_XlaMustCompile"].b for x in [*found, *graph.library.function])


def test_an_export_outlives_its_run_and_agrees_with_python(saved, trained, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(saved, tmp_path / "run")
    assert weam("export", tmp_path / "run", tmp_path / "out").stdout == f"{tmp_path}/out/1\n"
    shutil.rmtree(tmp_path / "run")
    path = (tmp_path / "out/1").rename(tmp_path / "moved")
    assert_stock_serving_can_run(path)

    targets = ["one two", "", "naïve", "three", "x"]
    requests = {
        "serving_default": {"text": TEXTS},
        "n_best": {"text": TEXTS},
        "score": {"source": TEXTS, "target": targets},
        "token_ids": {"ids": [[3, 4, 0], [5, 999, -1]]},
    }
    answers = as_a_stranger(path, requests)
    found = trained.search(TEXTS, n_best=5)
    assert answers["serving_default"]["text"] == trained.generate(TEXTS)
    assert answers["serving_default"]["truncated"] == [False, False, False, True, False]
    assert answers["serving_default"]["score"] == pytest.approx(
        [f[0].score for f in found], abs=1e-4
    )
    assert answers["n_best"]["text"][0] == [hypothesis.text for hypothesis in found[0]]
    expected = [score.log_probability for score in trained.score(TEXTS, targets)]
    assert answers["score"]["log_probability"] == pytest.approx(expected, abs=1e-3)
    source = trained.source.decode([[3, 4], [5, 2]]).numpy()[0].decode()
    assert trained.target.decode(answers["token_ids"]["ids"])[0] == trained.generate([source])[0]
    for name, outputs in answers.items():
        assert {len(x) for x in outputs.values()} == {2 if name == "token_ids" else len(TEXTS)}


@pytest.mark.parametrize(
    "kind",
    [
        "sentencepiece",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("text", "char", "wordpiece")),
    ],
)
def test_each_tokenizer_is_inside_and_mixed_precision_exports_as_float32(kind, tmp_path):
    texts = ["A dog (brown) runs.", "我们走吧，好吗？"]
    tokenizer = tokenizer_kinds.KINDS[kind].from_texts(texts * 20)
    size = tokenizer.vocabulary_size
    model = tiny_model("m-weam", size, size, dtype="mixed_float16")
    weam_tf.TextModel(model, tokenizer, tokenizer).save(tmp_path / "model.keras")
    path = weam_tf.TextModel(model, tokenizer, tokenizer).export(tmp_path, beam_size=2)
    assert_stock_serving_can_run(path)
    assert tf.float16.as_datatype_enum not in {
        a.type for n in nodes(path)[0] for a in n.attr.values()
    }
    answer = as_a_stranger(path, {"serving_default": {"text": texts}})["serving_default"]
    assert answer["text"] == weam_tf.load(tmp_path).generate(texts, beam_size=2)


@pytest.mark.slow
def test_versions_count_up_and_a_failed_export_leaves_nothing(trained, tmp_path, monkeypatch):
    (tmp_path / "7").mkdir()
    path = trained.export(tmp_path, sample=True, temperature=5.0)
    serve = tf.saved_model.load(path)
    answers = [serve.signatures["serving_default"](tf.constant(["eins"] * 20)) for _ in "12"]
    assert not np.array_equal(answers[0]["text"], answers[1]["text"])
    assert serve.signatures["serving_default"](tf.constant([], tf.string))["text"].shape == [0]

    def fail(_, folder, *args):
        Path(folder).mkdir()
        raise OSError("disk full")

    monkeypatch.setattr(tf.saved_model, "save", fail)
    with pytest.raises(OSError):
        trained.export(tmp_path)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["7", "8"]


@pytest.mark.slow
def test_an_xla_export_gives_the_same_text(trained, tmp_path):
    options = {"block_ngrams": 3, "unknown": "copy"}
    path = trained.export(tmp_path, xla=True, **options)
    with pytest.raises(AssertionError):
        assert_stock_serving_can_run(path)
    answer = as_a_stranger(path, {"serving_default": {"text": TEXTS}})["serving_default"]
    assert answer["text"] == trained.generate(TEXTS, **options)


@pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="no TF Serving on PATH")
def test_a_real_server(trained, tmp_path):
    trained.export(tmp_path)
    with socket.socket() as rest, socket.socket() as grpc:
        for listener in (rest, grpc):
            listener.bind(("127.0.0.1", 0))
        rest_port, grpc_port = rest.getsockname()[1], grpc.getsockname()[1]
    flags = [f"--rest_api_port={rest_port}", f"--port={grpc_port}", f"--model_base_path={tmp_path}"]
    url = f"http://127.0.0.1:{rest_port}/v1/models/default:predict"
    with subprocess.Popen(["tensorflow_model_server", *flags]) as server:
        try:
            for _ in range(60):
                try:
                    reply = urllib.request.urlopen(url, json.dumps({"inputs": TEXTS}).encode())
                    break
                except OSError:
                    time.sleep(1)
            assert json.load(reply)["outputs"]["text"] == trained.generate(TEXTS)
        finally:
            server.kill()
