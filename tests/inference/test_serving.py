"""An export under the manual's batching file, with requests merged as TF Serving merges them."""

import re
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

import weam_tf
from tests.helpers import ROOT, number_pairs, run, tiny_model
from tests.inference.test_export import TEXTS, as_a_stranger
from weam_tf.data.tokenizers import tokenizer_kinds

BATCHING = (ROOT / "docs/shipping.md").read_text().partition("`batching.txt`:")[2].split("```")[1]
OLDEST = ROOT / ".peers/oldest/bin/python"


@pytest.fixture(scope="module")
def export(trained, tmp_path_factory):
    path = trained.export(tmp_path_factory.mktemp("export"), beam_size=2)
    return path, tf.saved_model.load(path)


def merged(tensors, pads):
    if pads and tensors[0].ndim == 2:
        width = max(x.shape[1] for x in tensors)
        edges = [[(0, 0), (0, width - x.shape[1])] for x in tensors]
        tensors = [
            np.pad(x, e, constant_values=x[0, 0]) for x, e in zip(tensors, edges, strict=True)
        ]
    return tf.constant(np.concatenate(tensors))


def assert_batching_changes_nothing(signature, requests, pads):
    together = signature(
        **{name: merged([r[name] for r in requests], pads) for name in requests[0]}
    )
    start = 0
    for request in requests:
        for name, alone in signature(**tf.nest.map_structure(tf.constant, request)).items():
            ours, alone = together[name].numpy()[start : start + len(alone)], alone.numpy()
            if alone.ndim == 2:
                alone = np.pad(alone, [(0, 0), (0, ours.shape[1] - alone.shape[1])])
            if alone.dtype == np.float32:
                np.testing.assert_allclose(ours, alone, atol=1e-3)
            else:
                np.testing.assert_array_equal(ours, alone)
        start += len(alone)


def test_every_signature_is_right_under_the_manuals_batching(export, trained):
    assert "enable_large_batch_splitting" not in BATCHING
    parts = [number_pairs(size, seed=size) for size in (1, 3, 200)]
    assert int(re.search(r"max_batch_size \{ value: (\d+)", BATCHING)[1]) >= sum(map(len, parts))
    pads = "pad_variable_length_inputs: true" in BATCHING

    def strings(texts):
        return np.array(list(texts), object)

    def ids(pairs):
        return trained.source.encode(pairs.sources).to_tensor(shape=[None, None if pads else 4])

    requests = {
        "serving_default": [{"text": strings(pairs.sources)} for pairs in parts],
        "n_best": [{"text": strings(pairs.sources)} for pairs in parts],
        "score": [{"source": strings(x.sources), "target": strings(x.targets)} for x in parts],
        "token_ids": [{"ids": ids(pairs).numpy()} for pairs in parts],
    }
    for name, signature in export[1].signatures.items():
        assert_batching_changes_nothing(signature, requests[name], pads)


def test_rows_that_end_in_0_survive_the_servers_padding(export):
    rows = [[[3, 0]], [[4, 5, 0], [6, 0, 0]], [[7, 6, 5, 4, 0]]]
    requests = [{"ids": np.array(each, np.int32)} for each in rows]
    assert_batching_changes_nothing(export[1].signatures["token_ids"], requests, pads=True)


def test_each_signature_has_a_warm_up_request_that_runs(export):
    path, loaded = export
    warmed = []
    for record in tf.data.TFRecordDataset(path / "assets.extra/tf_serving_warmup_requests"):
        request = PredictionLog.FromString(record.numpy()).predict_log.request
        warmed.append(request.model_spec.signature_name)
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        outputs = loaded.signatures[warmed[-1]](**tf.nest.map_structure(tf.constant, inputs))
        assert outputs["truncated"].numpy().tolist() == [False]
    assert sorted(warmed) == sorted(loaded.signatures)


@pytest.mark.slow
def test_a_disk_that_fills_gives_one_line_and_leaves_nothing(saved, tmp_path):
    limited = (
        "import resource, sys; from weam_tf.cli.main import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); sys.exit(main())"
    )
    done = run([sys.executable, "-Bc", limited, "export", saved, tmp_path / "out"], status=1)
    assert re.fullmatch(r"weam: Cannot write the export in .*: File too large\.\n", done.stderr)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(not OLDEST.exists(), reason="make test-all installs the oldest TensorFlow")
@pytest.mark.parametrize("kind", ["text", "char", "sentencepiece", "wordpiece"])
def test_the_oldest_tensorflow_that_we_name_runs_an_export(kind, tmp_path):
    tokenizer = tokenizer_kinds.KINDS[kind].from_texts(TEXTS[:3] * 20)
    size, parts = tokenizer.vocabulary_size, ("copy", "share_embeddings", "tracking")
    model = tiny_model("teacher-forcing", size, size, **dict.fromkeys(parts, True))
    translator = weam_tf.TextModel(model, tokenizer, tokenizer)
    requests = {"n_best": {"text": TEXTS[:3]}, "score": {"source": ["eins"], "target": ["vier"]}}
    answers = as_a_stranger(translator.export(tmp_path, beam_size=2), requests, OLDEST)
    best = [texts[0] for texts in answers["n_best"]["text"]]
    assert best == translator.generate(TEXTS[:3], beam_size=2)
    (expected,) = translator.score(["eins"], ["vier"])
    assert answers["score"]["log_probability"] == pytest.approx(
        [expected.log_probability], abs=1e-3
    )
