"""The README and the manual, run as they are written."""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, number_pairs, run

# Later flags override earlier ones, so these only shrink the job.
TINY = "--width 8 --layers 1 --epochs 1 --no-xla"
SHRINK = {"train": TINY, "compare": f"{TINY} --seeds 1 --jobs 2"}


def pages_of(root):
    """In the README's order, in which a page may use the runs of those before it."""
    listed = re.findall(r"^\| \[.*?\]\((docs/\w+\.md)\)", (root / "README.md").read_text(), re.M)
    assert sorted(listed) == sorted(f"docs/{page.name}" for page in root.glob("docs/*.md"))
    return [root / name for name in ("README.md", *listed)]


PAGES = pages_of(ROOT)
TUTORIAL = re.search(r"## A first model.*?\n## ", (ROOT / "docs/sentences.md").read_text(), re.S)[0]
WITH_WEAM = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    text = page.read_text("utf-8").replace(TUTORIAL, "")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def run_session(page):
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_the_readmes_session_gives_what_it_shows():
    run_session(PAGES[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def files_of_the_manual(folder):
    for seed, split in enumerate(("train", "valid", "test")):
        pairs = number_pairs(40, seed)
        for language, texts in {"de": pairs.sources, "en": pairs.targets}.items():
            (folder / f"{split}.{language}").write_text("\n".join(texts) + "\n", "utf-8")
    return folder


def run_commands(page, folder):
    env = {**WITH_WEAM, "D": "."}
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    script = re.sub(r" +# .*", "", script).replace("python recipes/", f"python {ROOT}/recipes/")
    commands = r"^((?:.*\| )?weam (?!serve)(\w+).*|python .*english_words.*)"
    for line, name in re.findall(commands, script, re.M):
        command = f"{line} {SHRINK.get(name, '')}"
        run(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=env)


def run_pages(pages, folder):
    for page in pages:
        run_commands(page, folder)
    for page in pages:
        for code in blocks(page, "python"):
            if "import grpc" not in code:  # that one needs a server
                run([sys.executable, "-c", code], cwd=folder)


@pytest.mark.slow
def test_every_weam_command_and_python_block_runs(tmp_path):
    run_pages(PAGES, files_of_the_manual(tmp_path))


@pytest.mark.slow
def test_the_tutorial_gives_what_it_shows(tmp_path):
    runners = {"python": [sys.executable, "-c"], "sh": ["bash", "-e", "-o", "pipefail", "-c"]}
    steps = re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.M | re.S)
    assert [language for language, _ in steps].count("text") == 2
    printed = None
    for language, code in steps:
        if language == "text":
            assert printed == code
        else:
            printed = run([*runners[language], code], cwd=tmp_path, env=WITH_WEAM).stdout
