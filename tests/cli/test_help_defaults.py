"""`weam train --help-all` claims no default that a run with no flags does not use."""

import re

import pytest

from tests.pretrained.checkpoints import TINY
from tests.runs.test_choosing import made_up, sounds, spelled
from weam_tf.cli.main import main
from weam_tf.runs.choosing.choose import choose
from weam_tf.runs.choosing.implied import checked


@pytest.fixture
def helps(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    with pytest.raises(SystemExit):
        main(["train", "--help-all"])
    entries = re.findall(r"^  --([\w-]+)(.*(?:\n {4,}.*)?)", capsys.readouterr().out, re.M)
    return {flag.replace("-", "_"): text for flag, text in entries}


@pytest.mark.parametrize(
    ("pairs", "given"),
    [
        (spelled(sounds), {}),
        (made_up("inflection"), {}),
        (made_up("translation"), {}),
        (made_up("headlines"), {}),
        (made_up("headlines"), {"pretrained": str(TINY / "t5")}),
    ],
    ids=["lexicon", "inflection", "translation", "headlines", "pretrained"],
)
def test_a_stated_default_is_the_value_that_a_run_uses(helps, pairs, given):
    settings = vars(choose(checked(given), pairs, None, 1))
    stated = {
        name: found[1]
        for name, text in helps.items()
        if settings.get(name) is not None and (found := re.search(r"\(default: ([\w.-]+)\)", text))
    }
    stated.pop("add_words")  # it is about a parent's vocabulary
    assert "seed" in stated and stated == {name: str(settings[name]) for name in stated}


def test_a_setting_that_only_some_networks_choose_is_marked(helps):
    for name in ("word_dropout", "label_smoothing", "target_tokenizer", "weight_decay"):
        assert "chosen from the data" in helps[name]
