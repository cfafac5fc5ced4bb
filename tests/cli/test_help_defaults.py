"""The help of every command, as a user sees it, and the defaults that it states."""

import re
import shlex

import pytest

from tests.helpers import ROOT, help_of
from tests.pretrained.checkpoints import TINY
from tests.runs.test_choosing import made_up, settings_for, sounds, spelled
from weam_tf.cli.main import MODULES, parse

PAGES = [f"{name} --help" for name in MODULES]
PAGES += [f"{name} --help-all" for name in ("train", "check", "compare")]
CORPORA = {
    "lexicon": (spelled(sounds), {}),
    "inflection": (made_up("inflection"), {}),
    "translation": (made_up("translation"), {}),
    "headlines": (made_up("headlines"), {}),
    "pretrained": (made_up("headlines"), {"pretrained": str(TINY / "t5")}),
}


def entries(page):
    """Return each flag of a page of help, with its description on one line."""
    found = re.findall(r"^  (?:-\w, )?(--[\w-]+)(?: ?\S)*(.*(?:\n {4,}.*)*)", help_of(page), re.M)
    return [(flag, " ".join(text.split())) for flag, text in found]


def stated(pattern):
    """Return the value that `pattern` finds in the help of each setting of training."""
    matches = {flag: re.search(pattern, text) for flag, text in entries("train --help-all")}
    return {flag[2:].replace("-", "_"): match[1] for flag, match in matches.items() if match}


def assert_run_uses(values, settings):
    used = {name: str(settings[name]) for name in values if settings.get(name) is not None}
    assert used and used == {name: values[name] for name in used}


@pytest.fixture(scope="module")
def settings():
    """The settings of a run with no flags, for each corpus."""
    return {name: vars(settings_for(pairs, **given)) for name, (pairs, given) in CORPORA.items()}


@pytest.mark.parametrize("name", MODULES)
def test_the_list_of_commands_says_what_each_one_does(name):
    summary = " ".join(help_of(f"{name} --help").split("\n\n")[1].split())
    assert summary.endswith(".")
    assert f" {name} {summary}" in " ".join(help_of("--help").split())


@pytest.mark.parametrize("page", PAGES)
def test_each_flag_is_listed_once_and_described(page):
    text, flags = help_of(page), [flag for flag, _ in entries(page)]
    assert text.startswith(f"usage: weam {page.split()[0]} ")
    assert not re.search(r"SUPPRESS|%\(|\bNone\b| object at ", text)
    assert flags and len(flags) == len(set(flags))
    assert not [flag for flag, words in entries(page) if not words]


@pytest.mark.parametrize("name", MODULES)
def test_each_public_flag_is_in_the_help(name):
    recorded = (ROOT / "tests/fixtures/public-interface.txt").read_text("utf-8")
    public = re.search(rf"^weam {name}\b(.*)", recorded, re.M)[1].split()
    text = "".join(help_of(page) for page in PAGES if page.split()[0] == name)
    assert {"--import", *public} <= set(re.findall(r"--[\w-]+", text))


def test_the_short_help_of_training_agrees_with_the_full_help():
    short, full = (dict(entries(f"train {flag}")) for flag in ("--help", "--help-all"))
    assert short.keys() - full.keys() <= {"--help", "--help-all", "--import"}
    for flag in short.keys() & full.keys():
        # Only the full help has each network's usual values.
        assert re.sub(r"; usually [^;)]*", "", full[flag]) == short[flag]


def test_the_examples_in_the_help_are_valid():
    examples = re.findall(r"^  weam (.*)", help_of("train --help"), re.M)
    assert examples and all(parse(shlex.split(line)).out for line in examples)


@pytest.mark.parametrize("corpus", CORPORA)
def test_a_stated_default_is_the_value_that_a_run_uses(corpus, settings):
    defaults = stated(r"\(default: ([\w.-]+)\)")
    defaults.pop("add_words")  # it is about a parent's vocabulary
    assert "seed" in defaults
    assert_run_uses(defaults, settings[corpus])


def test_a_stated_value_of_the_paper_is_the_one_that_its_preset_uses():
    paper = vars(settings_for(made_up("translation"), preset="paper"))
    assert_run_uses(stated(r"paper: ([\w.-]+)\)"), paper)


def test_a_setting_that_differs_between_corpora_is_said_to_be_chosen(settings):
    varying = {
        name
        for name in stated("(.*)")
        if len({str(run[name]) for run in settings.values() if run.get(name) is not None}) > 1
    }
    varying.discard("add_words")  # it is about a parent's vocabulary
    assert {"word_dropout", "label_smoothing", "weight_decay"} <= varying
    assert varying | {"target_tokenizer"} <= stated("(chosen from the data)").keys()
