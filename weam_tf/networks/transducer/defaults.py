"""The transducer's default settings for each size of corpus, and those of its LSTM members.

This module loads without TensorFlow.
"""

import math
from typing import Any

from weam_tf.networks.defaults import (
    FEW_STEPS,
    GENERAL,
    INFLECTION,
    RUNNING_TEXT,
    WORDS,
    Table,
    for_short_run,
    scaled_epochs,
)
from weam_tf.networks.family import Values
from weam_tf.networks.task import Task

# The first two columns were tuned on validation words, and the others only roughly. In running text
# most inputs will be words from the training data, so the network is left free to memorise them.
# An inflection model must learn an affix for each set of tags, which takes more epochs.
# fmt: off
TABLE = Table(
    corpus=        (WORDS,  WORDS,  WORDS,  WORDS,  RUNNING_TEXT, INFLECTION),
    pairs=         (100,    800,    8_000,  50_000, 8_000,        800),
    epochs=        (150,    30,     24,     10,     32,           100),
    ensemble=      (4,      4,      4,      2,      2,            4),
    lstm_members=  (False,  True,   False,  False,  False,        True),
    width=         (64,     96,     96,     128,    128,          96),
    layers=        (1,      1,      2,      2,      2,            1),
    dropout=       (0.3,    0.35,   0.15,   0.1,    0.1,          0.35),
    word_dropout=  (0.2,    0.25,   0.1,    0.1,    0.0,          0.25),
    optimizer=     ("adam", "adam", "muon", "muon", "muon",       "adam"),
    learning_rate= (0.012,  0.008,  0.008,  0.007,  0.008,        0.008),
    batch_tokens=  (256,    384,    1024,   1024,   1024,         384),
    buckets=       (2,      2,      3,      3,      3,            2),
    validations=   (1,      1,      2,      2,      2,            1),
    made_up_stems= (0.3,    0.3,    0.0,    0.0,    0.0,          0.3),
    # A corpus whose mean target is longer than this gets fewer epochs, in proportion.
    usual_length=  (14,     20,     10,     10,     10,           20),
    # The product of the weight decay, the learning rate and the number of updates.
    total_decay=   (2.2,    3.5,    2.0,    1.5,    0.8,          3.5),
)
# fmt: on
MAX_EPOCHS = 200
TOKENS_PER_MINUTE = 400_000  # the training speed of a member of width 96, on its one core
LSTM_WIDTH_RATIO = 4 / 3  # relative to the transducer's width
LSTM_LEARNING_RATE_RATIO = 0.5  # relative to the transducer's learning rate
LSTM_LABEL_SMOOTHING = 0.1


def transducer_defaults(task: Task, given: Values) -> dict[str, Any]:
    """Return the transducer's settings for a task, made to suit those that are already `given`."""
    size, copy = TABLE.nearest_size(WORDS, task.pairs), given.get("copy", task.can_copy)
    corpus = RUNNING_TEXT if task.running_text else INFLECTION if task.inflects else WORDS
    values = TABLE.column(corpus if size in TABLE.sizes(corpus) else WORDS, size)
    length_ratio = min(values.pop("usual_length") / task.length, 1)
    passes = min(scaled_epochs(values["epochs"], size, task) * length_ratio, MAX_EPOCHS)
    steps = max(task.steps(passes, values["batch_tokens"]), FEW_STEPS)
    values |= {
        "epochs": math.ceil(passes / task.repeats),
        "weight_decay": round(values.pop("total_decay") / values["learning_rate"] / steps, 3),
        "subwords": GENERAL.for_task(task)["subwords"],
        "copy": copy,
        "made_up_stems": values["made_up_stems"] * (copy and task.spelling),
        "lstm_members": values["lstm_members"] and (task.inflects or not copy),
        # Smoothing would give the end token probability before the head reaches the end.
        "label_smoothing": 0.0,
    }
    smaller = TABLE.column(WORDS, max((x for x in TABLE.sizes(WORDS) if x < size), default=size))
    faster = {"width": smaller["width"], "layers": smaller["layers"], "lstm_members": False}
    return values | for_short_run(values, task, TOKENS_PER_MINUTE, faster)


def lstm_member_settings(transducer: Values) -> dict[str, Any]:
    """Return the settings in which an ensemble's LSTM members differ from its transducers.

    These are not recorded, so a stopped run relies on getting the same ones when it resumes.
    """
    return {
        **{name: transducer[name] for name in ("layers", "dropout", "copy")},
        "lstm_members": False,
        "width": 2 * round(LSTM_WIDTH_RATIO * transducer["width"] / 2),
        "embedding_dropout": transducer["word_dropout"],
        **{"start": "bridge", "feed_forward": True, "tracking": True},
        "learning_rate": LSTM_LEARNING_RATE_RATIO * transducer["learning_rate"],
        "label_smoothing": transducer["label_smoothing"] or LSTM_LABEL_SMOOTHING,
    }
