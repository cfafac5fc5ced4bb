import json
import signal
import statistics
import subprocess
import time

import pytest

import weam_tf
from tests.helpers import command, number_pairs, weam, write_pairs
from weam_tf.experiments.compare import compare
from weam_tf.experiments.verdict import verdicts_over_seeds
from weam_tf.runs.inputs.run_data import RunData


@pytest.mark.slow
def test_a_stopped_comparison_resumes_and_its_table_is_that_of_its_runs(saved, tmp_path):
    test, out = number_pairs(30, seed=1), tmp_path / "out"
    methods = ["teacher-forcing", "m-weam:learning-rate=0.3"]
    arguments = [
        *("compare", "--train", *write_pairs(tmp_path, number_pairs(100)), "--out", out),
        *("--valid", *write_pairs(tmp_path, test, "valid"), "--methods", *methods, "--seeds", 1, 2),
        *("--init-from", saved, "--steps", 10, "--margin", 2, "--metric", "exact_match"),
        *("--no-xla", "--jobs", 2, "--checkpoint-steps", 1, "--preset", "paper"),
    ]
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as process:
        while not list(out.glob("*/*/checkpoint.npz")) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 143 and not (out / "results.md").exists()

    assert weam(*arguments).stdout == (out / "results.md").read_text()
    logs = "".join(log.read_text() for log in out.glob("*/*.log"))
    assert "Resuming" in logs or "already finished" in logs
    results = json.loads((out / "results.json").read_text())["methods"]
    folders = [out / "m-weam,learning-rate=0.3" / f"seed-{seed}" for seed in (1, 2)]
    sources, targets = zip(*dict(test).items(), strict=True)  # each source counts once
    outputs = [weam_tf.load(folder).generate(sources) for folder in folders]
    scores = [weam_tf.evaluate(each, targets, "exact_match")["exact_match"] for each in outputs]
    baseline, wrecked = results.values()
    assert wrecked["scores"] == scores and wrecked["deviation"] == statistics.stdev(scores)
    assert baseline["mean"] > 95 and wrecked["difference"] < -30 and max(wrecked["p_values"]) < 0.01
    assert wrecked["under_noise"] < baseline["under_noise"] < baseline["mean"]
    assert weam_tf.load(folders[0]).model.method.feed.margin == 2


@pytest.mark.slow
def test_with_one_file_every_seed_holds_out_the_same_pairs(saved, tmp_path):
    pairs = dict(number_pairs(400))
    (file := tmp_path / "pairs.tsv").write_text("".join(f"{x}\t{y}\n" for x, y in pairs.items()))
    printed = weam(
        *("compare", "--train", file, "--out", tmp_path / "out", "--init-from", saved, "--no-xla"),
        *("--steps", 1, "--learning-rate", 1e-9, "--methods", "teacher-forcing", "--seeds", 1, 2),
        *("--metric", "exact_match"),
    ).stdout
    first, second = (
        list(RunData.load(path, copy=False).valid) for path in tmp_path.glob("out/*/*/data.npz")
    )
    assert first == second and f"of {len(first)} right" in printed


@pytest.mark.parametrize(
    ("figure", "baseline", "scores", "p_values", "words"),
    [
        ("bleu", [30, 31, 32], [33, 34, 35], [0.01, 0.2, 0.01], "every seed, new is better"),
        ("token_error_rate", [30, 31], [33, 34], [0.01, 0.01], "every seed, new is worse"),
        ("bleu", [30, 31, 34], [33, 34, 35], [0.01] * 3, "luck of training"),
        ("bleu", [30, 31], [33, 34], [0.01, 0.2], "luck of the test pairs"),
        ("bleu", [30], [20], [0.001], "this one seed, new is worse"),
    ],
)
def test_a_verdict_needs_the_bootstrap_and_the_seeds(figure, baseline, scores, p_values, words):
    lead = statistics.mean(scores) - statistics.mean(baseline)
    new = {"scores": scores, "difference": lead, "p_values": p_values}
    methods = {"old": {"scores": baseline}, "new": new}
    (sentence,) = verdicts_over_seeds({"metric": figure, "methods": methods})
    assert words in sentence and f"{lead:+.1f} {figure}" in sentence


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["weam", "m-weam:epochs=99"], "which all methods must share"),
        (["weam", "weam"], "once"),
        (["weam", "m-weam:margn=2"], "Did you mean 'margin'"),
    ],
)
def test_an_unfair_or_misspelt_comparison_is_refused_before_any_run(methods, message, tmp_path):
    with pytest.raises(weam_tf.InputError, match=message):
        compare({"train": ["a"], "valid": ["b"], "out": str(tmp_path)}, methods)
    assert not list(tmp_path.iterdir())
