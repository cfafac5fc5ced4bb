import argparse
import fcntl
import os
import pty
import re
import shutil
import struct
import sys
import termios

import keras
import numpy as np
import pytest

import tests.saved_runs  # noqa: F401 (it registers a feed that one fixture has)
import weam_tf
from tests.helpers import ROOT, run, weam
from weam_tf.callbacks import Progress
from weam_tf.cli.main import command_named, main

FIXTURES = ROOT / "tests/fixtures"


def fit_with_progress():
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(np.ones((8, 1)), np.ones(8), 2, epochs=3, verbose=0, callbacks=[Progress()])


def test_redirected_progress_is_one_plain_line_an_epoch(capsys):
    fit_with_progress()
    out, lines = capsys.readouterr()
    assert not out and [x[:9] for x in lines.split("\n")] == [f"Epoch {n}/3" for n in "123"] + [""]


def test_a_terminal_gets_one_bar_that_fits(monkeypatch):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    with open(terminal, "w", encoding="utf-8") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        fit_with_progress()
        shown = os.read(screen, 10**5).decode().replace("\n", "\r").split("\r")
    os.close(screen)
    assert any("67%" in line and "left" in line for line in shown) and max(map(len, shown)) <= 50


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("**/model.keras")), ids=lambda x: x.parts[-3])
def test_info_counts_the_weights_of_every_format(path, capfd):
    assert main(["info", str(path)]) == 0
    model = weam_tf.load(path)
    weights = sum(x.numpy().size for x in model.model.weights if x.ndim)
    shown = " ".join(capfd.readouterr().out.split())
    assert f"{weights:,} weights" in shown and f"of {model.target.vocabulary_size} ids" in shown


def test_info_on_a_run_needs_no_tensorflow(tmp_path):
    folder = shutil.copytree(next(FIXTURES.glob("**/run.json")).parent, tmp_path / "run")
    script = f"""if True:
        import sys
        from weam_tf.cli.main import main
        assert main(["info", {str(folder)!r}]) == 0 and main(["info", "nothing"]) == 2
        assert not {{"tensorflow", "keras"}} & set(sys.modules)
    """
    shown = run([sys.executable, "-c", script]).stdout
    assert all(x in shown for x in ("epochs done", "validation pairs", "Unknown", "Best score"))


def test_the_help_fits_two_screens_and_help_all_has_every_flag():
    short, whole = (weam("train", flag).stdout for flag in ("--help", "--help-all"))
    assert short.count("\n") <= 70 and "--pretrained" in short and "--margin" not in short
    command_named("train")[0](parser := argparse.ArgumentParser(add_help=False))
    flags = set(parser._option_string_actions) - {"--help-all"}
    assert flags <= set(re.findall(r"--[\w-]+", whole))
    assert whole.count("With --network lstm") == 1
    usual, _, advanced = whole.partition("Advanced: ")
    assert "\n  --margin " in usual and "\n  --loss-anchor " not in usual
    assert "\n  --loss-anchor " in advanced and "\n  --lstm-gain " in advanced
