"""A user's install: from a wheel or a git URL, in a clean environment, with no constraints."""

import subprocess
import sys

import pytest

from tests.helpers import EXPORT, ROOT, number_pairs, run, write_pairs

pytestmark = pytest.mark.slow


@pytest.fixture
def programs(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    return tmp_path / "env/bin/pip", tmp_path / "env/bin/weam"


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_outside_the_checkout_trains_generates_and_exports(kind, programs, tmp_path):
    pip, weam = programs
    package = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        run([pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, package])
        (package,) = tmp_path.glob("weam_tf-*.whl")
    run([pip, "install", "--no-compile", package], env={"PYTHONPATH": ""})

    files = write_pairs(tmp_path, number_pairs(100))
    settings = "--out run --width 8 --layers 1 --epochs 1 --no-xla --tokenizer sentencepiece"
    elsewhere = {"cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    run([weam, "train", "--train", *files, *settings.split()], **elsewhere)
    lines = run([weam, "generate", "run"], b"eins\n\nzwei\n", **elsewhere).stdout.split("\n")
    assert len(lines) == 4 and lines[1] == ""
    run([weam, "export", "run", "models"], **elsewhere)
    assert (tmp_path / "models/1/saved_model.pb").exists()
    run([weam, "export", "run", "small", "--format", "onnx"], **elsewhere)
    again = run([weam, "generate", "small"], b"eins\n\nzwei\n", **elsewhere).stdout.split("\n")
    assert again == lines


@pytest.mark.parametrize("kind", ["clone", "git"])
def test_the_small_install_answers_and_cannot_train(kind, programs, tmp_path):
    pip, weam = programs
    elsewhere = {"cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    run(["git", "clone", ROOT, tmp_path / "clone"])
    package = "./clone/lite" if kind == "clone" else f"git+{ROOT.as_uri()}#subdirectory=lite"
    run([pip, "install", package], **elsewhere)

    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    assert sum(path.stat().st_size for path in packages.rglob("*")) < 250e6
    assert (packages / "weam_tf/server/page.html").exists() and not (packages / "keras").exists()
    assert run([weam, "generate", EXPORT], b"cab\n", **elsewhere).stdout == "k ɑ b\n"
    assert "serve" in run([weam, "--help"], **elsewhere).stdout
    training = [weam, "train", "--train", ROOT / "tests/fixtures/format-3/pairs.tsv", "--out", "x"]
    assert "pip install ." in run(training, status=1, **elsewhere).stderr

    pronounce = [weam, "generate", "words", "--language", "Spanish"]
    assert "./pretrained/words" in run(pronounce, b"mesa\n", status=2, **elsewhere).stderr
    run([pip, "install", "./clone/pretrained/words"], **elsewhere)
    assert run(pronounce, b"mesa\n", **elsewhere).stdout == "m e s a\n"
