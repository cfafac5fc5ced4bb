"""Where a checkpoint comes from, and what is said when it cannot be had."""

import contextlib
import hashlib
import http.server
import json
import shutil
import sys
import threading

import huggingface_hub.errors
import pytest

import weam_tf
from tests.helpers import ROOT, run
from tests.pretrained.checkpoints import TINY
from weam_tf import InputError
from weam_tf.networks.pretrained.checkpoint import Checkpoint

COMMIT = "c0" * 20


def edit_config(**changes):
    def edit(folder):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps({**config, **changes}))

    return edit


def cut_short(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-100])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (edit_config(model_type="marian"), "architecture marian, which is not supported"),
        (edit_config(feed_forward_proj="gated-silu"), "activation silu"),
        (edit_config(d_ff=11), "wi.weight does not fit the config"),
        (edit_config(num_layers=3), "lacks the weight encoder.block.2"),
        (edit_config(d_model=None), "lacks a setting or has a wrong one"),
        (lambda x: (x / "model.safetensors").rename(x / "pytorch_model.bin"), "is a pickle"),
        (lambda x: (x / "config.json").unlink(), "has no config.json"),
        (lambda x: (x / "tokenizer.json").unlink(), "has no tokenizer.json"),
        (cut_short("model.safetensors"), "model.safetensors is cut short"),
        (cut_short("tokenizer.json"), "tokenizer.json is cut short"),
        (shutil.rmtree, "takes a folder or a name on the Hub"),
    ],
)
def test_a_folder_that_cannot_serve_is_refused_and_nothing_is_saved(damage, message, tmp_path):
    damage(folder := shutil.copytree(TINY / "t5", tmp_path / "t5"))
    with pytest.raises(InputError, match=message):
        weam_tf.train(None, pretrained=folder, steps=0, out=tmp_path / "run")
    assert not list(tmp_path.glob("run/[a-z]*"))


class Hub(http.server.BaseHTTPRequestHandler):
    """The tiny T5 under several names, each of which goes wrong in its own way."""

    def do_GET(self):
        _, _, name, _, revision, file = self.path.split("/")
        self.server.asked.append((name, file))
        path, error = (
            TINY / "t5" / file,
            {"gated": "GatedRepo", "unknown": "RepoNotFound"}.get(name),
        )
        body = (
            b"---\nlicense: mit\n---\n"
            if file == "README.md"
            else path.exists() and path.read_bytes()
        )
        error = error or ("RevisionNotFound" if revision == "old" else not body and "EntryNotFound")
        if name == "huge" and file == "config.json":
            body = json.dumps({**json.loads(body), "d_model": 10**5, "d_ff": 10**6}).encode()
        body = b"" if error else body
        tag = hashlib.sha1(b"blob %d\0%s" % (len(body), body)).hexdigest()
        self.send_response(404 if error else 200)
        headers = {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "ETag": f'"{tag}"'}
        for key, value in {**headers, **({"X-Error-Code": error} if error else {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:0] if (name, file) == ("cut", "model.safetensors") else body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_licence_that_could_not_be_looked_up_is_unknown(tmp_path, monkeypatch):
    snapshot = shutil.copytree(TINY / "t5", tmp_path / COMMIT)

    def from_the_cache(name, file, revision):
        if not (snapshot / file).exists():
            raise huggingface_hub.errors.LocalEntryNotFoundError("The Hub is out of reach.")
        return snapshot / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", from_the_cache)
    assert Checkpoint("tests/tiny", None).origin["licence"] == "unknown"
    (snapshot / "README.md").write_text("---\nlanguage: en\n---\n")
    assert Checkpoint("tests/tiny", None).origin["licence"] == "not stated"


SCRIPT = """if True:
    import sys, weam_tf
    for name in sys.argv[1:]:
        name, _, revision = name.partition("@")
        try:
            given = {"pretrained": f"tests/{name}", "revision": revision or None}
            model = weam_tf.train(None, steps=0, **given)
            print(*model.model.network.origin.values())
        except weam_tf.InputError as error:
            print(error)
    assert "torch" not in sys.modules
"""


@pytest.mark.slow
def test_from_a_hub(tmp_path):
    def said(port, *names):
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path), "HF_TOKEN": ""}
        return run([sys.executable, "-c", SCRIPT, *names], env=env, cwd=ROOT).stdout.splitlines()

    expected = {
        "good": f"tests/good {COMMIT} mit",
        "gated": "is gated",
        "unknown": "has no such model",
        "good@old": "has no revision old",
        "huge": "needs at least",
        "cut": "The download of model.safetensors from tests/cut failed",
    }
    with serving() as server:
        for line, part in zip(said(server.server_port, *expected), expected.values(), strict=True):
            assert part in line
    assert ("huge", "model.safetensors") not in server.asked
    cached, absent = said(server.server_port, "good", "other")
    assert cached == expected["good"] and "Check the name and the network" in absent
