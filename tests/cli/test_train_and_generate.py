import json
import subprocess
import sys

import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import command, number_pairs, run, weam, write_pairs
from weam_tf.cli.main import main

TEST = number_pairs(20, seed=1)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    (folder / "small.toml").write_text("width = 32\nlayers = 1\nbatch-tokens = 200\nepochs = 99\n")
    arguments = [
        *("train", "--train", *write_pairs(folder, number_pairs(1000)), "--out", folder / "run"),
        *("--valid", *write_pairs(folder, TEST, "valid"), "--config", folder / "small.toml"),
        *("--steps", 490, "--learning-rate", 0.01, "--dropout", 0, "--buckets", 1),
        *("--method", "m-weam", "--metric", "exact_match", "--start", "bridge", "--tensorboard"),
        "--no-weigh-repeats",
    ]
    return folder / "run", list(map(str, arguments)), weam(*arguments)


@pytest.mark.slow
def test_training_logs_to_stderr_and_nothing_else_does(training):
    folder, _, done = training
    lines = done.stderr.splitlines()
    assert lines.pop(-2).startswith("The model is saved. Converting it to ONNX")
    assert done.stdout == "" and lines[5] == "Training on CPU in float32 with XLA on."
    assert lines[4].startswith("A pair as tokens: ")
    assert lines[3].startswith("Unknown tokens in the validation pairs: 0.0%")
    assert all(line.startswith(("Epoch", "  ")) for line in lines[8:-3]), lines
    assert sum(line.startswith("Epoch") for line in lines) == 20 and "\x1b" not in done.stderr
    assert lines[-5].split(maxsplit=1)[1] == lines[-4].split(maxsplit=1)[1] in TEST.targets
    assert set(TEST.sources) <= set(number_pairs(1000).sources)
    assert "against 100.00 for looking the source up" in lines[-3]
    assert "cannot show what a model adds" in lines[-2]
    assert lines[-1].startswith("Next: weam gen")
    header, *rows = (folder / "log.csv").read_text().splitlines()
    names = {"loss", "kl", "accuracy", "bundle_size", "masked_targets", "tokens_per_second"}
    assert names < set(header.split(",")) and len(rows) == 20
    assert list(folder.glob("logs/train/events.*"))


@pytest.mark.slow
def test_generate_answers_every_line_and_says_nothing_else(training):
    stdin = "\ufeff" + "\r\n".join([*TEST.sources, "", "eins\u2028zwei"])
    done = weam("generate", training[0], "--beam", 1, stdin=stdin.encode(), env={"LC_ALL": "C"})
    assert done.stdout.split("\n") == [*TEST.targets, "", "one two", ""] and done.stderr == ""


@pytest.mark.slow
def test_another_run_is_refused_and_the_same_one_has_finished(training, capfd):
    folder, arguments, _ = training
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    assert main([*arguments, "--margin", "2"]) == 2
    assert "margin was None and is now 2.0" in capfd.readouterr().err
    assert main([*arguments, "--valid", *arguments[2:4]]) == 2
    assert "the hash of valid was" in capfd.readouterr().err
    assert "already finished" in weam(*arguments, "--checkpoint-steps", 7).stderr
    assert before == {path: path.read_bytes() for path in folder.glob("*.*")}


@pytest.mark.slow
def test_fine_tuning_under_another_method_from_one_file_of_pairs(training, tmp_path, capfd):
    path = tmp_path / "pairs.csv"
    path.write_text("en,de\n" + "".join(f"{t},{s}\n" for s, t in number_pairs(200, seed=2)))
    arguments = [
        *("train", "--train", path, "--columns", "de,en", "--out", tmp_path / "tuned", "--no-xla"),
        *("--init-from", training[0], "--method", "r-weam", "--steps", 2, "--ema", 0.9),
        *("--accumulate", 2, "--dropout", 0, "--metric", "exact_match"),
    ]
    assert main([*map(str, arguments), "--width", "256"]) == 2
    assert "--width cannot be set" in capfd.readouterr().err
    assert "Held out" in weam(*arguments).stderr
    tuned = weam_tf.load(tmp_path / "tuned")
    assert tuned.model.method.feed.final_temperature == 0.5
    assert tuned.generate(TEST.sources) == list(TEST.targets)


@pytest.mark.slow
def test_n_best_and_scores_agree(saved, tmp_path):
    (line,) = weam(
        "generate", saved, "--n-best", 2, "--attention", stdin=b"eins"
    ).stdout.splitlines()
    found = json.loads(line)
    assert found[0]["text"] == "one" and found[0]["attention"] == [[1.0]]
    paths = write_pairs(tmp_path, weam_tf.data.Pairs(["eins"] * 2, [h["text"] for h in found]))
    scores = [
        row.split("\t") for row in weam("score", saved, *paths, "--tokens").stdout.splitlines()
    ]
    for (total, by_token), hypothesis in zip(scores, found, strict=True):
        assert float(total) == pytest.approx(hypothesis["log_probability"], abs=1e-4)
        assert len(by_token.split()) == len(hypothesis["tokens"]) + 1


@pytest.mark.slow
def test_a_terminal_is_answered_line_by_line(saved):
    import os
    import pty

    keyboard, terminal = pty.openpty()
    with subprocess.Popen(command("generate", saved), stdin=terminal, stdout=subprocess.PIPE) as p:
        for typed, answer in [(b"eins\n", b"one\n"), (b"zwei\n", b"two\n"), (b"\x04", b"")]:
            os.write(keyboard, typed)
            assert p.stdout.readline() == answer
    assert p.returncode == 0


@pytest.mark.slow
def test_an_empty_input_gives_an_empty_output_and_bad_bytes_are_named(saved):
    assert weam("generate", saved).stdout == ""
    assert "line 2, is not utf-8" in weam("generate", saved, stdin=b"a\n\xfc\n", status=2).stderr


def test_help_and_mistakes_need_no_tensorflow():
    script = """if True:
        import sys
        from weam_tf.cli.main import main
        main(["train", "--train", "a", "--out", "b", "--width", "0"])
        try:
            main(["--help"])
        finally:
            assert not {"tensorflow", "keras"} & set(sys.modules)
    """
    assert "generate" in run([sys.executable, "-c", script]).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--widht 8", "Did you mean --width?"),
        ("--method mweam", "Did you mean 'm-weam'?"),
        ("--width x", "invalid int value"),
        ("--dropout 1", "dropout must be below 1"),
        ("--learning-rate nan", "must be a number"),
        ("--epochs 1 --steps 1", "not both"),
        ("--minutes 1 --steps 1", "in place of"),
        ("--copy --no-shared-vocab", "needs --shared-vocab"),
        ("--method weam --margin 2", "--margin applies to m-weam"),
        ("--config typo.toml", "Did you mean 'learning_rate'?"),
        ("--config type.toml", "layers must be a whole number"),
        ("--train a missing", "Cannot read missing"),
        ("--train a b", "a has 2 lines but b has 1 lines"),
        ("--train a blank --valid a a", "empty"),
        ("--out .", "holds a and no run"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(flags, message, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    files = {"a": "x\ny\n", "b": "x\n", "blank": "\n\n", "typo.toml": "learning-rat = 1"}
    for name, text in {**files, "type.toml": "layers = true"}.items():
        (tmp_path / name).write_text(text)
    assert main(["train", "--train", "a", "a", "--out", "run", *flags.split()]) == 2
    error = capfd.readouterr().err
    assert message in error.splitlines()[-1] and "Traceback" not in error
    assert not (tmp_path / "run/run.json").exists()


def test_running_out_of_memory_is_one_line(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("weam_tf.runs.run.new_run", lambda *_: tf.zeros([2**25, 2**25]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("x\ny\n")
    assert main(["train", "--train", "a", "a", "--out", "run"]) == 1
    assert "weam: Training ran out of memory." in capfd.readouterr().err.splitlines()[-1]
