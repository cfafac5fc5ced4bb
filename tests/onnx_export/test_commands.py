"""The commands on an export, where nothing of the full install can be imported."""

import json
import math
import sys

import pytest

from tests.helpers import EXPORT, ROOT, run
from weam_tf.data import read_pairs

# Windows lacks the last two.
ABSENT = (
    "tensorflow keras h5py matplotlib huggingface_hub safetensors onnx tf2onnx resource filelock"
)
SMALL = f"""if True:
    import sys, weam_tf
    import portalocker  # sacrebleu's, which has another way on Windows
    sys.modules.update(dict.fromkeys({ABSENT!r}.split()))
    from weam_tf.cli.main import main
    sys.exit(main())
"""


def weam(*arguments, stdin="", **options):
    return run([sys.executable, "-c", SMALL, *map(str, arguments)], stdin.encode(), **options)


def test_generate_says_what_it_did_not_know_or_cut_and_what_was_listed():
    done = weam("generate", EXPORT, "--json", stdin=f"cab\n\naЖa\n{'ab' * 30}\noboe\n")
    best = [json.loads(line)[0] for line in done.stdout.splitlines()]
    assert [best[i]["text"] for i in (0, 1, 4)] == ["k ɑ b", "", "oʊ b oʊ"]
    assert [x["unknown"] for x in best] == [[], [], ["ж"], [], []]
    assert [x["truncated"] for x in best] == [False, False, False, True, False]
    assert [x["from_lexicon"] for x in best] == [False] * 4 + [True]
    for notice in ("Line 3 has 'ж'", "Line 4 was cut", "lexicon answered 1 of 5"):
        assert notice in done.stderr


def test_score_evaluate_info_and_help(tmp_path):
    (pairs := tmp_path / "pairs.tsv").write_text("cab\tk ɑ b\nbЖ\tk k k\n", "utf-8")
    done = weam("score", EXPORT, pairs)
    right, wrong = map(float, done.stdout.split())
    assert right > -1 > -5 > wrong and "Line 2 has 'ж'" in done.stderr
    scores = json.loads(weam("evaluate", EXPORT, "--test", pairs, "--json").stdout)
    assert scores["exact_match"] == 50
    assert "ONNX export in format 1" in weam("info", EXPORT).stdout
    assert "serve" in weam("--help").stdout


@pytest.mark.parametrize("command", ["generate", "info", "train"])
def test_what_needs_tensorflow_says_what_to_install(command, tmp_path):
    fixture = ROOT / "tests/fixtures/format-3"
    training = ["--train", fixture / "pairs.tsv", "--out", tmp_path / "run"]
    done = weam(command, *training if command == "train" else [fixture / "run"], status=1)
    assert "pip install ." in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("format", ["lexicon", "lexiconp"])
def test_a_written_lexicon_is_read_back(format, tmp_path):
    words = "cab\n\nbox\ncab\noboe\n"
    written = weam("generate", EXPORT, "--format", format, "--n-best", 2, stdin=words).stdout
    rows = [line.split("\t") for line in written.splitlines()]
    assert [row[0] for row in rows] == ["cab", "cab", "box", "box", "oboe", "oboe"]
    (path := tmp_path / f"{format}.txt").write_text(written, "utf-8")
    assert list(read_pairs(path)) == [(row[0], row[-1]) for row in rows]
    if format == "lexiconp":
        found = json.loads(weam("generate", EXPORT, "--n-best", 2, stdin="cab").stdout)
        ratio = math.exp(found[1]["log_probability"] - found[0]["log_probability"])
        assert [float(rows[i][1]) for i in (0, 1, 4, 5)] == pytest.approx(
            [1, ratio, 1, 0.5], abs=1e-5
        )
    again = weam(
        "generate", EXPORT, "--lexicon", path, "--format", format, "--n-best", 2, stdin=words
    )
    assert again.stdout == written and "lexicon answered 4 of 5" in again.stderr
