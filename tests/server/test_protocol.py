"""`weam serve`, as its clients see it."""

import base64
import gzip
import itertools
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import weam_tf
from tests.helpers import EXPORT, weam
from tests.saved_export import sounds_of
from tests.server.running import PREDICT, serving
from weam_tf.inference.export import serving as saved_model
from weam_tf.server import protocol, signatures


@pytest.fixture(scope="module")
def server():
    with serving(EXPORT) as running:
        yield running


def test_rows_and_columns_in_each_form(server):
    encoded = {"b64": base64.b64encode(b"box").decode()}
    for rows in (["cab", encoded], [{"text": "cab"}, {"text": encoded}]):
        status, body = server.ask({"instances": rows})
        assert status == 200 and [x["text"] for x in body["predictions"]] == ["k ɑ b", "b ɔ k s"]
    for columns in (["cab", "ЖЖa"], {"text": ["cab", "ЖЖa"]}):
        outputs = server.ask({"inputs": columns}, "/v1/models/model/versions/1:predict")[1][
            "outputs"
        ]
        assert outputs["text"][0] == "k ɑ b" and outputs["unknown"] == [0, 2]
    (listed,) = server.ask({"signature_name": "n_best", "instances": ["oboe"]})[1]["predictions"]
    assert listed["text"] == ["oʊ b oʊ", "o b o", "", "", ""] and listed["score"][2] == -1e9
    assert listed["from_lexicon"]


@pytest.mark.parametrize("encoded", ["Ym94ZQ==", "Ym94ZQ", "Ym94\nZQ==\n"])
def test_base64_needs_no_padding_and_may_be_wrapped(encoded, server):
    (found,) = server.ask({"instances": [{"b64": encoded}]})[1]["predictions"]
    assert found["text"] == sounds_of("boxe")


def test_a_gzip_body_is_unpacked_up_to_the_limit(server):
    def ask(packed, path=PREDICT):
        return server.ask(packed, path, **{"Content-Encoding": "gzip"})

    body = b'{"instances": ["cab"]}'
    in_two_members = gzip.compress(body[:9]) + gzip.compress(body[9:])
    for packed in (gzip.compress(body), in_two_members, gzip.compress(body.ljust(2**20))):
        assert ask(packed)[1]["predictions"][0]["text"] == "k ɑ b"
    assert ask(gzip.compress(body), "/answers")[0] == 200
    assert ask(gzip.compress(body.ljust(2**20 + 1)))[0] == 413
    assert [ask(x)[0] for x in (body, gzip.compress(body)[:-9])] == [400, 400]


def test_a_version_label_is_answered_as_by_a_tf_serving_without_labels(server):
    refusal = 400, {"error": "Unrecognized servable version label: stable"}
    labelled = "/v1/models/model/labels/stable"
    assert server.ask({"instances": ["a"]}, f"{labelled}:predict") == refusal
    assert server.ask(path=f"{labelled}/metadata") == refusal
    assert server.ask(path=labelled) == server.ask(path="/v1/models/model")
    assert server.ask(path="/v1/models/other/labels/stable")[0] == 404


def test_the_page_gets_all_listed_answers(tmp_path):
    listed = [" ".join("b" * count) for count in range(1, 8)]
    (lexicon := tmp_path / "words.tsv").write_text("".join(f"bob\t{x}\n" for x in listed))
    with serving(EXPORT, "--lexicon", lexicon) as server:
        cab, bob = server.ask({"instances": ["cab", "bob"]}, "/answers")[1]
    assert [x["text"] for x in bob] == listed and cab[0]["text"] == "k ɑ b"


def test_the_page_gets_no_alignment_for_a_very_long_text(server):
    short, long = server.ask({"instances": ["cab", "cab" * 200]}, "/answers")[1]
    assert len(short[0]["attention"]) == 3 and not short[0]["alignment_left_out"]
    assert "attention" not in long[0] and long[0]["alignment_left_out"]


def test_a_request_of_many_batches_is_answered_in_its_own_order(server):
    words = ["".join(x) for n in (4, 2, 3) for x in itertools.permutations("abcxeo", n)]
    found = server.ask({"inputs": words})[1]["outputs"]["text"]
    assert found == weam_tf.load(EXPORT).generate(words, warn=False)


def test_a_text_that_cannot_be_read_is_flagged(server):
    for name in ("serving_default", "n_best"):
        outputs = server.ask({"signature_name": name, "inputs": ["cab", "cab3"]})[1]["outputs"]
        assert outputs["unreadable"] == [False, True] and not any(outputs["text"][1])


def test_status_and_metadata(server):
    (version,) = server.ask(path="/v1/models/model")[1]["model_version_status"]
    assert version["state"] == "AVAILABLE" and version["version"] == "1"
    body = server.ask(path="/v1/models/model/metadata")[1]
    defined = body["metadata"]["signature_def"]["signature_def"]
    assert set(defined) == {"serving_default", "n_best", "score", "token_ids"}
    assert defined["score"]["inputs"]["target"]["dtype"] == "DT_STRING"


REFUSED = {
    "not JSON": (b"{", 400),
    "not UTF-8": (b'{"instances": ["\xff"]}', 400),
    "too deep": (b"[" * 100_000, 400),
    "half a character": (b'{"instances": ["\\ud800"]}', 400),
    "bad base64": ({"instances": [{"b64": "Y"}]}, 400),
    "base64 of another type": ({"instances": [{"b64": 1}]}, 400),
    "an id of another type": ({"signature_name": "token_ids", "instances": [[3, True, []]]}, 400),
    "a list": ([], 400),
    "both forms": ({"instances": ["a"], "inputs": ["a"]}, 400),
    "no texts": ({"instances": []}, 400),
    "a number": ({"instances": [1]}, 400),
    "null": ({"instances": [None]}, 400),
    "a string": ({"instances": "cab"}, 400),
    "another input": ({"instances": [{"txt": "a"}]}, 400),
    "another signature": ({"signature_name": ["x"], "instances": ["a"]}, 400),
    "uneven": ({"signature_name": "score", "inputs": {"source": ["a"], "target": ["a", "b"]}}, 400),
    "ragged": ({"signature_name": "token_ids", "instances": [[3], [3, 4]]}, 400),
    "a huge id": ({"signature_name": "token_ids", "instances": [[2**40]]}, 400),
    "too many": ({"instances": ["a"] * 1025}, 413),
    "too large": ({"instances": ["a" * 2**20]}, 413),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_request_gets_its_reason(case, server):
    body, status = REFUSED[case]
    found, answer = server.ask(body)
    assert (found, list(answer)) == (status, ["error"])


def test_other_names_hosts_and_ports_are_refused(server):
    for path in ("/v1/models/other", "/v1/models/model/versions/2", "/elsewhere"):
        status, body = server.ask(path=path)
        assert status == 404 and body["error"]
    hosts = {
        "example.test": 403,
        "localhost.example.test:80": 403,
        "localhost:1": 200,
        "[::1]:1": 200,
    }
    assert {x: server.ask({"instances": ["a"]}, Host=x)[0] for x in hosts} == hosts
    assert "Cannot listen" in weam("serve", EXPORT, "--port", server.port, status=2).stderr


def test_many_clients_each_get_their_own_answer(server):
    words = ["".join(letters) for letters in itertools.permutations("abcxeo", 3)]

    def ask(word):
        dropped = server.connect()
        dropped.request("POST", PREDICT, b'{"instances": ["bb"]}', {"Content-Length": 99})
        dropped.close()
        return [x["text"] for x in server.ask({"instances": [word, word[::-1]]})[1]["predictions"]]

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(ask, words)) == [[sounds_of(x), sounds_of(x[::-1])] for x in words]


def test_a_signal_lets_a_request_finish_and_no_text_is_logged():
    with serving(EXPORT, "--name", "sounds") as server:
        body = json.dumps({"instances": ["Жcab" * 9] * 500}).encode()
        (connection := server.connect()).request("POST", "/v1/models/sounds:predict", body)
        assert server.ask(path="/v1/models/sounds")[0] == 200  # so the first has been read too
        server.process.send_signal(signal.SIGTERM)
        assert len(json.loads(connection.getresponse().read())["predictions"]) == 500
        assert server.process.wait(60) == 0 and server.process.stderr.read() == ""


def test_a_run_an_onnx_export_and_a_saved_model_serve_alike(trained, tmp_path):
    texts = ["eins zwei", "", "drei x y", "vier " * 120]
    requests = {
        "serving_default": texts,
        "n_best": texts,
        "score": {"source": texts, "target": ["one two", "", "x", "naïve"]},
        "token_ids": [[3, 4, 0, 5], [0, 0, 0, 0], [99, -1, 3, 4]],
    }
    reference = saved_model.served_from(trained.export(tmp_path / "saved"))
    export = weam_tf.load(trained.export(tmp_path / "onnx", format="onnx"))

    def answer(served, name):
        body = json.dumps({"signature_name": name, "inputs": requests[name]}).encode()
        call = protocol.parsed(body, served)
        return protocol.response(call, call.signature.run(call.inputs))["outputs"]

    for served in (signatures.served_from(model, {}) for model in (trained, export)):
        assert protocol.metadata(served, "x") == protocol.metadata(reference, "x")
        for name in requests:
            ours, theirs = answer(served, name), answer(reference, name)
            for key, spec in served.signatures[name].outputs.items():
                if spec.dtype == "float32":
                    np.testing.assert_allclose(ours[key], theirs[key], atol=1e-3, err_msg=key)
                else:
                    assert ours[key] == theirs[key], (name, key)
    assert reference.answers.run({"text": texts[:1]})["answers"][0][0]["text"] == "one two"
