"""What was written against release 0.1.0 works unchanged, and trains as it did."""

import json
import re
import subprocess
import sys
import tarfile

import pytest

from tests import short_runs
from tests.helpers import ROOT, number_pairs, quick, run
from tests.test_docs import files_of_the_manual, pages_of, run_pages, run_session
from tests.test_public_interface import interface

COMMIT = "b3bb297"
TINY = "--width 8 --layers 1 --epochs 1"
RECIPES = {
    "custom_feed": "",
    "gru_language_model": "--epochs 1",
    "pronounce": "--words 200 --epochs 1",
    "translate_multi30k": f"--data . {TINY}",
    "translate_iwslt14": f"--data . {TINY}",
    "translate_iwslt15": f"--data . {TINY}",
    "summarize_gigaword": f"--data . {TINY}",
    "reply_stc": f"--data . {TINY}",
}
FILES = [
    *([f"{split}.de", f"{split}.en"] for split in ("valid", "test")),
    *([f"{split}.en", f"{split}.vi"] for split in ("train", "tst2012", "tst2013")),
    *([f"{split}.src.txt", f"{split}.tgt.txt"] for split in ("train", "dev", "test")),
    ["train.de", "train.en"],
    ["post.txt", "response.txt"],
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its recipes, its manual and its record of the interface, without its library."""
    folder = tmp_path_factory.mktemp("release")
    parts = ["README.md", "docs", "recipes", "tests/fixtures/public-interface.txt"]
    command = ["git", "archive", "--output", folder / "all.tar", COMMIT, *parts]
    if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this is not a git checkout with commit {COMMIT}")
    with tarfile.open(folder / "all.tar") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("method", quick("m-weam", of=short_runs.METHODS))
def test_a_seeded_short_run_gives_its_losses(method):
    recorded = json.loads((ROOT / "tests/fixtures/losses.json").read_text())
    assert short_runs.losses(method) == pytest.approx(recorded[method], abs=1e-4)


def test_the_interface_has_only_grown(release):
    def parsed(lines):
        commands = {
            " ".join(line.split()[:2]): line.split()[2:]
            for line in lines
            if line.startswith("weam ")
        }
        calls = (re.fullmatch(r"([\w.]+)(?:\((.*)\))?", line) for line in lines)
        return commands, {call[1]: (call[2] or "").split(", ") for call in calls if call}

    def positional(arguments):
        return [a for a in arguments[: [*arguments, "*"].index("*")] if a and a[0] != "*"]

    old_commands, old = parsed(
        (release / "tests/fixtures/public-interface.txt").read_text().splitlines()
    )
    commands, now = parsed(list(interface()))
    assert len(old_commands) == 7 and len(old) == 76
    for name, flags in old_commands.items():
        assert set(flags) <= set(commands[name]), name
    for name, arguments in old.items():
        assert set(arguments) - {""} <= set(now[name]), name
        assert positional(now[name])[: len(positional(arguments))] == positional(arguments), name
        assert all("=" in new or new[0] == "*" for new in set(now[name]) - set(arguments)), name


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_its_recipes_run(name, release, tmp_path):
    assert {path.stem for path in release.glob("recipes/*.py")} == {*RECIPES, "paper"}
    pairs = number_pairs(100)
    for files in FILES:
        for file, texts in zip(files, (pairs.sources, pairs.targets), strict=True):
            (tmp_path / file).write_text("\n".join(texts), encoding="utf-8")
    command = [sys.executable, release / f"recipes/{name}.py", *RECIPES[name].split()]
    last = run(command, cwd=tmp_path).stdout.splitlines()[-1]
    assert re.search(r"(BLEU|rate|accuracy:|match:|This run, m-weam) +\d", last)


@pytest.mark.slow
def test_the_code_in_its_manual_runs(release, tmp_path):
    run_session(release / "README.md")
    run_pages(pages_of(release), files_of_the_manual(tmp_path))
