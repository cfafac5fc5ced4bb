"""Short runs of `weam train` on the paths that it takes when no flag overrules it."""

import json
import random
import re

from tests.helpers import number_pairs, weam, write_pairs
from weam_tf.cli.main import main
from weam_tf.data import Pairs

SOUNDS = {"sh": "SH", "x": "K S", "a": "AE", "i": "IH", "o": "AA", **{x: x.upper() for x in "bmst"}}


def lexicon(count):
    """Distinct words in which two letters may make one sound, and one letter two."""
    rng, entries = random.Random(0), {}
    while len(entries) < count:
        spelling = rng.choices(list(SOUNDS), k=rng.randint(3, 6))
        entries["".join(spelling)] = " ".join(map(SOUNDS.get, spelling))
    return Pairs(entries, entries.values())


def exact_match(run, pairs, capsys):
    files = write_pairs(run.parent, pairs, "test")
    arguments = ["evaluate", run, "--test", *files, "--metrics", "exact_match", "--json"]
    assert main(list(map(str, arguments))) == 0
    return json.loads(capsys.readouterr().out)["exact_match"]


def test_the_default_ensemble_learns_a_small_lexicon(tmp_path, capsys):
    train, test = lexicon(850).split(50)
    words, run = tmp_path / "words.tsv", tmp_path / "run"
    words.write_text("".join(f"{word}\t{sounds}\n" for word, sounds in train), "utf-8")
    weam("train", "--train", words, "--out", run, "--epochs", 4)

    assert main(["info", str(run)]) == 0
    info = capsys.readouterr().out
    assert int(re.search(r"an ensemble of (\d+)", info)[1]) > 1
    # A member that has learned nothing could hide behind the others.
    scores = re.search(r"([\d., ]+) exact_match on validation, by member", info)[1]
    assert min(map(float, scores.split(","))) >= 30
    assert exact_match(run, test, capsys) >= 90


def test_a_quick_start_compiles_only_the_update_and_learns(tmp_path, capsys):
    files, run = write_pairs(tmp_path, number_pairs(1000)), tmp_path / "run"
    flags = "--quick-start --width 32 --layers 1 --batch-tokens 200 --epochs 10 --validations 1"
    on_cpu = {"CUDA_VISIBLE_DEVICES": ""}  # the flag does nothing on a GPU
    log = weam("train", "--train", *files, "--out", run, *flags.split(), env=on_cpu).stderr
    assert "with XLA for the update" in log
    assert exact_match(run, number_pairs(50, seed=1), capsys) >= 90
