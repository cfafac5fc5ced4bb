"""The baselines must do the work that we do, or the ratios mean nothing."""

import sys

import numpy as np
import pytest

from benchmarks import shapes
from benchmarks.turns import contender, race
from tests.helpers import ROOT, run

pytestmark = pytest.mark.slow


def test_the_pytorch_baseline_has_our_loss_and_gradients():
    output = run([sys.executable, "-m", "tests.torch_agreement"], cwd=ROOT).stdout
    assert output.splitlines() == [f"{method} agrees" for method in shapes.METHODS]


def test_jax_replays_the_dumped_step_to_the_same_loss(tmp_path):
    sizes = ["--methods", "m-weam", "--words", "50", "--batch", "2"]
    run([sys.executable, "-m", "benchmarks.dump_step", tmp_path, *sizes], cwd=ROOT)
    table = run(
        [sys.executable, "-m", "benchmarks.replay_step", tmp_path, "--rounds", "1"], cwd=ROOT
    )
    rows = [line.split("|") for line in table.stdout.splitlines() if "m-weam" in line]
    assert len(rows) == 2
    for row in rows:
        np.testing.assert_allclose(float(row[2]), float(row[3]), rtol=2e-3)


def test_our_loop_counts_the_real_tokens_of_a_turn(tmp_path, monkeypatch):
    for side in ("de", "en"):
        (tmp_path / f"train.{side}").write_text("a b c\n" * 4)
    monkeypatch.chdir(ROOT)
    (timing,) = race([contender("our_loop", tmp_path, "teacher-forcing", 0)], 1)
    assert timing.turns[0]["units"] == shapes.STEPS_A_TURN * 4 * (3 + 1)  # the end token too
