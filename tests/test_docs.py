"""The README and the manual, run as they are written."""

import contextlib
import doctest
import re
import shlex
import shutil
import sys

import pytest

from tests import manual
from tests.helpers import help_of, run
from tests.manual import NOT_RUN, PAGES, TUTORIAL, WITH_WEAM, blocks, commands_in, fenced
from weam_tf.cli.main import parse

COMMANDS = [command for page in PAGES for command in commands_in(page.read_text("utf-8"))]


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


def test_commands_are_found_in_blocks_of_any_kind():
    text = (
        "```sh\n# a comment\nunheard-of --flag \\\nvalue  # another\n```\n"
        "```text\nan output\n```\n"
        "```text\ncd somewhere\necho word | weam generate run\n```\n"
        "- In a list:\n  ```\n  $ docker run image\n  ```\n"
    )
    wanted = ["unheard-of --flag value", "cd somewhere", "echo word | weam generate run"]
    assert commands_in(text) == [*wanted, "docker run image"]


def test_each_command_can_be_run_or_has_a_reason_not_to_be():
    runnable = r"(weam|python|curl) |.*\| weam "
    others = {x for x in COMMANDS if not re.match(runnable, manual.with_stand_ins(x))}
    assert others <= NOT_RUN.keys() <= set(COMMANDS), "See tests/manual.py."


def test_each_weam_command_parses():
    calls = [x for line in COMMANDS for x in re.findall(r"(?:^|\| )weam ([^|<>]*)", line)]
    assert calls
    for arguments in map(shlex.split, calls):
        if "--import" not in arguments:  # parsing would import the reader's module
            assert parse(arguments).command == arguments[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_command_in_prose_has_only_flags_that_exist(page):
    for name, rest in re.findall(r"`weam ([a-z]+)([^`]*)`", page.read_text("utf-8")):
        text = help_of(f"{name} --help")
        text += help_of(f"{name} --help-all") if "--help-all" in text else ""
        assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", text)), name


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """The stand-in files, and the model `run` that several pages take as given."""
    folder = tmp_path_factory.mktemp("manual")
    manual.write_stand_ins(folder)
    with contextlib.chdir(folder):
        manual.run_commands(
            ["weam train --train train.de train.en --valid valid.de valid.en --out run"]
        )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [x for x in PAGES if commands_in(x.read_text("utf-8")) or blocks(x, "python")],
    ids=lambda page: page.name,
)
def test_every_command_and_python_block_runs(page, readers_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "folder"))
    manual.run_commands(x for x in commands_in(manual.without_tutorial(page)) if x not in NOT_RUN)
    for code in blocks(page, "python"):
        run([sys.executable, "-c", code])


@pytest.mark.slow
def test_the_tutorial_gives_what_it_shows(tmp_path):
    runners = {"python": [sys.executable, "-c"], "sh": ["bash", "-e", "-o", "pipefail", "-c"]}
    steps = fenced(TUTORIAL)
    assert [language for language, _ in steps].count("text") == 2
    printed = None
    for language, code in steps:
        if language == "text":
            assert printed == code
        else:
            printed = run([*runners[language], code], cwd=tmp_path, env=WITH_WEAM).stdout
