"""Makes the saved ensembles in tests/fixtures, with the release whose format is to be kept:

    PYTHONPATH=CHECKOUT:. python -P -m tests.saved_ensembles FOLDER

`run` is stopped in its first member, so resuming it must also seed the second as that release did.
`ours.keras` is what it ended as. `own.keras` is a user's network, and `mixed.keras` joins the two.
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
SETTINGS = {
    **{"ensemble": 2, "width": 4, "epochs": 2, "batch_tokens": 40, "buckets": 1, "xla": False},
    **{"method": "m-weam", "checkpoint_steps": 3, "metric": "chrf", "tokenizer": "word"},
}


def train():
    return weam_tf.train(weam_tf.data.read_pairs("pairs.tsv"), out="run", verbose=0, **SETTINGS)


def answers(translator):
    return [[each[0].text, each[0].score] for each in translator.search(TEXTS)]


def make():
    stopped(train)
    for lock in Path("run").rglob(".*lock"):
        lock.unlink()
    with (
        tempfile.TemporaryDirectory() as copy,
        contextlib.chdir(shutil.copytree(".", copy, dirs_exist_ok=True)),
    ):
        ours = train()
    ours.save("ours.keras")
    sizes = ours.source.vocabulary_size, ours.target.vocabulary_size
    own = model_of("stepping", "m-weam", *sizes, width=4)
    weam_tf.TextModel(own, ours.source, ours.target).save("own.keras")
    weam_tf.load("ours.keras", "own.keras").save("mixed.keras")
    expected = {name: answers(weam_tf.load(name)) for name in FILES}
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    shutil.copy(Path(__file__).parent / "fixtures/format-1/pairs.tsv", folder)
    with contextlib.chdir(folder):
        make()
