"""Makes the saved ensembles in tests/fixtures, with the release whose format is to be kept:

    PYTHONPATH=CHECKOUT:. python -P -m tests.saved_ensembles FOLDER

The folder's name picks the settings. `run` is stopped early, so resuming it must also seed the
later members as that release did. `ours.keras` is what it ended as. In format 2, `own.keras` is a
user's network, and `mixed.keras` joins the two.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import weam_tf
from tests.networks.own_parts import model_of
from tests.saved_runs import TEXTS, stopped

FILES = ("ours.keras", "own.keras", "mixed.keras")
COMMON = {
    **{"width": 4, "epochs": 2, "batch_tokens": 40, "buckets": 1, "xla": False, "verbose": 0},
    **{"checkpoint_steps": 3, "metric": "chrf", "tokenizer": "word", "out": "run"},
}
SETTINGS = {
    "ensembles-2": {"ensemble": 2, "method": "m-weam"},
    "ensembles-3": {"ensemble": 4, "network": "transducer", "lstm_members": True},
}


def train(name):
    return weam_tf.train(weam_tf.data.read_pairs("pairs.tsv"), **COMMON, **SETTINGS[name])


def answers(translator):
    return [[each[0].text, each[0].score] for each in translator.search(TEXTS)]


def make(name):
    stopped(lambda: train(name))
    for lock in Path("run").rglob(".*lock"):
        lock.unlink()
    with (
        tempfile.TemporaryDirectory() as copy,
        contextlib.chdir(shutil.copytree(".", copy, dirs_exist_ok=True)),
    ):
        ours = train(name)
    ours.save("ours.keras")
    if name == "ensembles-2":
        sizes = ours.source.vocabulary_size, ours.target.vocabulary_size
        own = model_of("stepping", "m-weam", *sizes, width=4)
        weam_tf.TextModel(own, ours.source, ours.target).save("own.keras")
        weam_tf.load("ours.keras", "own.keras").save("mixed.keras")
    expected = {file: answers(weam_tf.load(file)) for file in FILES if Path(file).exists()}
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    shutil.copy(Path(__file__).parent / "fixtures/format-1/pairs.tsv", folder)
    with contextlib.chdir(folder):
        make(folder.name)
