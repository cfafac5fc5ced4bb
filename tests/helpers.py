import contextlib
import functools
import io
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from weam_tf.cli.main import parse
from weam_tf.data import Pairs, WordTokenizer

ROOT = Path(__file__).parents[1]
# It sounds out words of the letters in `saved_export.SOUNDS`, and has a lexicon of one word.
EXPORT = ROOT / "tests/fixtures/onnx-1/export"
METHODS = ("teacher-forcing", "weam", "r-weam", "m-weam")
SELF_FED = METHODS[1:]
RIVALS = ("scheduled-sampling", "top-k", "gumbel-softmax", "word-dropout")
NUMBERS = {"eins": "one", "zwei": "two", "drei": "three", "vier": "naïve", "fünf": "東京"}

graph = functools.partial(tf.function, autograph=False)  # as Keras traces its steps


def number_pairs(count, seed=0):
    """A task that a tiny model learns in seconds: word-for-word translation."""
    rng = random.Random(seed)
    rows = [rng.sample(list(NUMBERS), rng.randint(1, 4)) for _ in range(count)]
    return Pairs(map(" ".join, rows), (" ".join(map(NUMBERS.get, row)) for row in rows))


def tiny_translator(method="teacher-forcing", pairs=None, **options):
    pairs = pairs or number_pairs(50)
    source, target = map(WordTokenizer.from_texts, (pairs.sources, pairs.targets))
    model = tiny_model(method, source.vocabulary_size, target.vocabulary_size, **options)
    return weam_tf.TextModel(model, source, target)


def tiny_model(method, source_size=9, target_size=11, seed=0, **options):
    keras.utils.set_random_seed(seed)
    return weam_tf.Seq2Seq(source_size, target_size, method, **{"width": 8, "layers": 1, **options})


def tiny_batch():
    """Unequal lengths, and a filler row."""
    return {
        "source": np.array([[3, 4, 5, 6], [7, 8, 0, 0], [5, 0, 0, 0], [0, 0, 0, 0]], "int32"),
        "target": np.array(
            [[3, 9, 10, 4, 1], [5, 1, 0, 0, 0], [6, 7, 8, 1, 0], [0, 0, 0, 0, 0]], "int32"
        ),
    }


def set_progress(model, progress):
    for variable, schedule in model.schedules().values():
        variable.assign(schedule(progress))


def repeatable(model, function):
    """`function`, with the model's random state put back before each call."""
    state = [(variable, variable.numpy()) for variable in model.non_trainable_variables]

    def call(*args):
        for variable, value in state:
            variable.assign(value)
        return function(*args)

    return call


def softmax(z):
    e = np.exp(z - z.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def write_pairs(folder, pairs, name="train"):
    paths = [folder / f"{name}.{side}" for side in ("src", "tgt")]
    for path, texts in zip(paths, (pairs.sources, pairs.targets), strict=True):
        path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return paths


def command(*arguments):
    return [sys.executable, "-m", "weam_tf", *map(str, arguments)]


def run(arguments, stdin=b"", status=0, env=None, **options):
    # Where JAX is installed, TensorFlow imports it, and it sets this for our children too.
    # A command that an earlier test ran in this process has set these.
    set_by_commands = ("TF_CPP_MIN_LOG_LEVEL", "TF_XLA_FLAGS")
    inherited = {name: x for name, x in os.environ.items() if name not in set_by_commands}
    env = {**inherited, **(env or {})}
    done = subprocess.run(arguments, input=stdin, capture_output=True, env=env, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr[-3000:]
    return done


def weam(*arguments, **options):
    return run(command(*arguments), **options)


@functools.cache
def help_of(arguments):
    """What a command such as `train --help` prints on a terminal so wide that no line wraps."""
    with (
        mock.patch.dict(os.environ, COLUMNS="1000", NO_COLOR="1"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        pytest.raises(SystemExit, match="^0$"),
    ):
        parse(arguments.split())
    return printed.getvalue()


def corpus(name):
    if "WEAM_DATA" not in os.environ:
        pytest.skip("WEAM_DATA does not name the folder of real corpora")
    return Path(os.environ["WEAM_DATA"]) / name


def quick(*chosen, of):
    """The parameters `of`, with all but the chosen ones left to `make test-all`."""
    return [x if x in chosen else pytest.param(x, marks=pytest.mark.slow) for x in of]
