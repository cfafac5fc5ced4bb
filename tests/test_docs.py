"""The README and the manual, run as they are written."""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, number_pairs, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Later flags override earlier ones, so these only shrink the job.
TINY = "--width 8 --layers 1 --epochs 1 --no-xla"
SHRINK = {"train": TINY, "compare": f"{TINY} --seeds 1 --jobs 2"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_the_readmes_session_gives_what_it_shows():
    results = doctest.testfile(str(PAGES[0]), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the pages name, and what the README's commands make of them."""
    folder = tmp_path_factory.mktemp("docs")
    for seed, split in enumerate(("train", "valid", "test")):
        pairs = number_pairs(40, seed)
        for language, texts in {"de": pairs.sources, "en": pairs.targets}.items():
            (folder / f"{split}.{language}").write_text("\n".join(texts) + "\n", "utf-8")
    run_commands(PAGES[0], folder)
    return folder


def run_commands(page, folder):
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "D": "."}
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line, name in re.findall(r"^(weam (\w+).*)", script, re.M):
        command = f"{line} {SHRINK.get(name, '')}"
        run(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=env)


@pytest.mark.slow
def test_every_weam_command_and_python_block_runs(folder):
    for page in PAGES[1:]:
        run_commands(page, folder)
    for page in PAGES:
        for code in blocks(page, "python"):
            if "import grpc" not in code:  # that one needs a server
                run([sys.executable, "-c", code], cwd=folder)
