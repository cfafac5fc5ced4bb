"""Makes the saved runs in tests/fixtures. Run it with the release whose format is to be kept:

    PYTHONPATH=CHECKOUT python -P tests/saved_runs.py FOLDER KIND

Each run is stopped after step 3 of its second epoch. `expected.json` has what its model wrote then,
and what a copy of it reached when that release resumed it.
"""

import contextlib
import csv
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import keras
import numpy as np

import weam_tf
from weam_tf import layers
from weam_tf.callbacks import Checkpoint, CSVLog, Validation, WarmUp
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.run import train

TEXTS = ["eins zwei", "vier fünf"]
IDS = np.array([[3, 4, 5, 1], [6, 1, 0, 0]], "int32")
COMMON = {
    **{"train": "pairs.tsv", "out": "run", "epochs": 2, "buckets": 1, "xla": False},
    **{"batch_tokens": 40, "learning_rate": 0.05, "metric": "chrf", "checkpoint_steps": 3},
}
LSTM = {"width": 4, "layers": 1, "tokenizer": "word", "preset": "paper"}
SETTINGS = {
    "subwords": {
        **{"tokenizer": "sentencepiece", "target_tokenizer": "wordpiece", "vocab_size": 30},
        **{"method": "scheduled-sampling", "direction": "reversed", "start": "last"},
    },
    "shared": {"shared_vocab": True, "method": "r-weam", "layers": 2, "start": "bridge"},
    "ema": {"ema": 0.5, "accumulate": 2, "method": "teacher-forcing", "precision": "mixed_float16"},
    "copying": {
        **dict.fromkeys(["shared_vocab", "copy", "tracking", "feed_forward"], True),
        **{"method": "m-weam", "embedding_dropout": 0.1, "select": "score-and-loss"},
    },
    "tagged": {"copy": True, "case": "lower", "method": "m-weam", "metric": "exact_match"},
    "translating": {
        **{"tokenizer": "sentencepiece", "byte_pairs": True, "vocab_size": 40, "start": "bridge"},
        **{"optimizer": "muon", "decay": 1.0, "weight_decay": 0.1, "coverage": True},
        **{"method": "sampled-softmax", "sampled_words": 30, "lstm_gain": 2.0},
    },
    "pretrained": {"pretrained": "t5", "prompt": "say", "learning_rate": 0.005},
    "sparse": {"method": "m-weam", "max_bundle": 3, "related": "related.tsv", "related_steps": 5},
    "words": {
        **{"pretrained": "words.npz", "tokenizer": "char", "target_tokenizer": "word"},
        **{"ensemble": 1, "validations": 2, "learning_rate": 0.005, "batch_tokens": 80},
    },
}


@keras.saving.register_keras_serializable(package="saved_runs")
class GateFeed(layers.Feed):
    """A user's feed, with a weight, a schedule and randomness of its own."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.share = self.add_weight((), "ones", name="share", trainable=False)
        self.gates = [keras.layers.Dense(1, "sigmoid")]
        self.dropout = keras.layers.Dropout(0.2)

    def call(self, prediction):
        mean = keras.ops.softmax(prediction.logits) @ prediction.embeddings
        return layers.Bundle(self.share * self.dropout(mean, training=True) * self.gates[0](mean))

    def schedules(self):
        return {"share": (self.share, layers.Ramp(0.5, 1.0))}


def script():
    """A user's own `fit`, which also saves through Keras."""
    pairs = weam_tf.data.read_pairs("pairs.tsv")
    source, target = map(weam_tf.data.WordTokenizer.from_texts, (pairs.sources, pairs.targets))
    batches = weam_tf.data.batches(pairs, source, target, batch_tokens=40, buckets=1)
    keras.utils.set_random_seed(0)
    model = weam_tf.Seq2Seq(
        source.vocabulary_size, target.vocabulary_size, GateFeed(), width=4, layers=1, heads=0,
        wrapped=False, tie_embeddings=False,
    )  # fmt: skip
    model.get_layer("embedding").trainable = False
    model.compile(weam_tf.adam(2 * len(batches), 0.05), jit_compile=False)
    translator = weam_tf.TextModel(model, source, target)
    translator.count_lengths(pairs)
    callbacks = [
        WarmUp(),
        Validation(translator, pairs, "chrf", path="run/model.keras"),
        keras.callbacks.EarlyStopping("loss", mode="max", patience=9, restore_best_weights=True),
        keras.callbacks.ModelCheckpoint("run/keras.keras"),
        CSVLog("run/log.csv"),
        Checkpoint("run", steps=3),
    ]
    model.fit(batches, epochs=2, callbacks=callbacks, verbose=0)


def model_of_our_layers():
    ids = keras.Input((None,), dtype="int32")
    memory, final = layers.Encoder(4, 1)(keras.layers.Embedding(8, 4, mask_zero=True)(ids))
    decoder = layers.Decoder(layers.DecoderStep(8, width=4, layers=1), GateFeed())
    return keras.Model(ids, decoder(ids, layers.VAESampler(4)(final), memory)["loss"])


def logged_losses():
    with open("run/log.csv") as file:
        return [float(row["loss"]) for row in csv.DictReader(file)]


def stopped(start):
    save = Checkpoint._save

    def save_and_stop(self, epoch, batch, logs):
        save(self, epoch, batch, logs)
        if (epoch, batch) == (1, 3):
            raise KeyboardInterrupt

    with (
        mock.patch.object(Checkpoint, "_save", save_and_stop),
        contextlib.suppress(KeyboardInterrupt),
    ):
        start()
    for lock in Path("run").glob(".*lock"):
        lock.unlink()


def make(kind):
    def start():
        if kind == "script":
            script()
        else:
            network = {} if "pretrained" in SETTINGS[kind] else LSTM
            train(checked_flags(COMMON | network | SETTINGS[kind]), verbose=0)

    stopped(start)
    found = [each[0] for each in weam_tf.load("run").search(TEXTS, length_rule="prior")]
    expected = {"texts": TEXTS, "outputs": [h.text for h in found]}
    expected["scores"] = [h.score for h in found]
    if kind == "script":
        (model := model_of_our_layers()).save("layers.keras")
        expected["losses_of_layers"] = model(IDS).numpy().tolist()
    with (
        tempfile.TemporaryDirectory() as copy,
        contextlib.chdir(shutil.copytree(".", copy, dirs_exist_ok=True)),
    ):
        start()
        (score,) = weam_tf.load("run").score(TEXTS[:1], ["one"])
        expected.update(score_at_the_end=score.log_probability, losses=logged_losses())
    text = json.dumps(expected, indent=2, ensure_ascii=False)
    Path("expected.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    shutil.copy(Path(__file__).parent / "fixtures/format-1/pairs.tsv", folder)
    lines = (folder / "pairs.tsv").read_text("utf-8").splitlines()
    if sys.argv[2] == "sparse":
        (folder / "related.tsv").write_text("\n".join(lines[:20]).replace("z", "t") + "\n", "utf-8")
    if sys.argv[2] == "words":
        shutil.copy(Path(__file__).parent / "fixtures/words-1/words.npz", folder)
    if sys.argv[2] == "tagged":
        tagged = [f"{line}\tN;NUM({len(line) % 3})\n" for line in lines]
        (folder / "pairs.tsv").write_text("".join(tagged), "utf-8")
        TEXTS = [f"{text.title()}\tNUM(1);N" for text in TEXTS]
    if sys.argv[2] == "pretrained":
        checkpoint = Path(__file__).parent / "fixtures/pretrained/t5"
        shutil.copytree(checkpoint, folder / "t5", ignore=shutil.ignore_patterns("answers.npz"))
    with contextlib.chdir(folder):
        make(sys.argv[2])
