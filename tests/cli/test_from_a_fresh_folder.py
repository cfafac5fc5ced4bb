"""The commands as a newcomer runs them, each in a process of its own."""

import json
import random
import re

import pytest

from tests.helpers import ROOT, number_pairs, weam
from tests.inference.test_export import as_a_stranger
from tests.manual import blocks
from weam_tf.cli.main import main

ENDINGS = {"N;SG": "", "N;PL": "lar", "N;LOC": "da"}


def paradigms(count, seed):
    rng = random.Random(seed)
    stems = ["".join(rng.sample("bkmrstaou", rng.randint(3, 5))) for _ in range(count)]
    return [(stem, stem + ending, tags) for stem in stems for tags, ending in ENDINGS.items()]


def write(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")


TEST = paradigms(20, seed=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a run on a file whose columns are form, lemma and tags."""
    folder = tmp_path_factory.mktemp("fresh")
    for name, rows in {"train.tsv": paradigms(150, seed=0), "test.tsv": TEST}.items():
        write(folder / name, [(form, lemma, tags) for lemma, form, tags in rows])
    flags = "--columns 2+3,1 --width 32 --ensemble 2 --epochs 30 --learning-rate 0.01"
    flags += " --validations 2 --buckets 1"
    done = weam("train", "--train", "train.tsv", "--out", "run", *flags.split(), cwd=folder)
    (folder / "log").write_text(done.stderr, "utf-8")
    return folder


def test_train_generate_and_export(folder, capfd, monkeypatch):
    log = (folder / "log").read_text("utf-8")
    assert re.search(r"A pair as tokens: <tag N> <tag \w+>( \w)+ ->( \w)+\n", log)
    scored = re.search(r"scored (\S+) exact_match on validation, against (\S+) for the source", log)
    assert float(scored[1]) >= 90 and 20 < float(scored[2]) < 50  # a third of the forms are bare

    typed = [f"{lemma.title()}\t{';'.join(tags.split(';')[::-1])}" for lemma, _, tags in TEST]
    outputs = weam("generate", "run", stdin="\n".join(typed).encode(), cwd=folder).stdout.split()
    right = sum(output == form for output, (_, form, _) in zip(outputs, TEST, strict=True))
    assert right >= 0.9 * len(TEST)

    weam("export", "run", "served", cwd=folder)
    served = as_a_stranger(folder / "served/1", {"serving_default": {"text": typed}})
    assert served["serving_default"]["text"] == outputs

    # The other commands remember the run's columns.
    monkeypatch.chdir(folder)
    assert main(["evaluate", "run", "--test", "test.tsv", "--json"]) == 0
    scores = json.loads(capfd.readouterr().out)
    assert scores["exact_match"] == pytest.approx(100 * right / len(TEST))
    assert main(["score", "run", "--batch-size", "8", "test.tsv"]) == 0
    by_pair = sorted(map(float, capfd.readouterr().out.split()))
    assert len(by_pair) == len(TEST) and by_pair[len(TEST) // 2] > -2


@pytest.mark.slow
def test_the_report_reads_a_test_file_as_the_run_did(folder):
    weam("report", "run", "--test", "test.tsv", cwd=folder)
    (run,) = json.loads((folder / "report.json").read_text("utf-8"))["runs"]
    assert run["scores"]["exact_match"] >= 90


@pytest.mark.slow
def test_the_manuals_network_works_from_the_command_line(tmp_path):
    (code,) = (x for x in blocks(ROOT / "docs/extending.md", "python") if "class SmallGRU" in x)
    code = code.partition("\n\n\npairs =")[0]
    marked = code.replace("width", "hidden") + "\nopen('imported', 'w').close()\n"
    (tmp_path / "my_project.py").write_text(marked)
    write(tmp_path / "pairs.tsv", number_pairs(100))

    def here(arguments, **options):
        return weam(*arguments.split(), cwd=tmp_path, **options)

    common = (
        "--train pairs.tsv --import my_project --network SmallGRU --hidden 8 --epochs 1 --no-xla"
    )
    assert "generate run --import my_project" in here(f"train {common} --out run").stderr
    (tmp_path / "imported").unlink()
    error = here("generate run", status=2).stderr
    assert "SmallGRU" in error and "--import MODULE" in error
    assert "--hidden 8" in " ".join(here("info run").stdout.split())
    assert "--import MODULE" in here("train --train pairs.tsv --out run", status=2).stderr
    assert not (tmp_path / "imported").exists()

    assert here("generate run --import my_project.py", stdin=b"eins\n").stdout.count("\n") == 1
    here("export run served --import my_project")
    table = here(f"compare {common} --valid pairs.tsv --out both --methods weam --seeds 1").stdout
    assert "| weam |" in table
