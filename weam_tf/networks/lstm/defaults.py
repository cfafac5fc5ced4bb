"""The LSTM's default settings for each size of corpus. This module loads without TensorFlow."""

from typing import Any, NamedTuple

from weam_tf.networks.defaults import MUON, SENTENCES, WORDS, Table, corpus_of, for_short_run
from weam_tf.networks.family import Values
from weam_tf.networks.task import Task

# The column of 800 words was tuned on the validation words of three languages, and that of 8,000
# sentences on compression and on parts of Multi30k and IWSLT14. The others extend them. Word
# dropout, averaged weights and subword sampling gave no clear gain on small corpora.
# fmt: off
TABLE = Table(
    corpus=             (WORDS, WORDS, WORDS,   SENTENCES, SENTENCES, SENTENCES, SENTENCES),
    pairs=              (800,   8_000, 100_000, 1_000,     8_000,     30_000,    300_000),
    epochs=             (60,    40,    8,       40,        24,        24,        8),
    width=              (128,   128,   128,     128,       128,       256,       256),
    layers=             (1,     2,     2,       1,         2,         2,         3),
    dropout=            (0.3,   0.2,   0.1,     0.3,       0.3,       0.3,       0.2),
    embedding_dropout=  (0.3,   0.1,   0.0,     0.2,       0.2,       0.1,       0.0),
    subwords=           (1000,  1000,  1000,    1000,      2000,      4000,      8000),
    # More batch shapes mean less padding, and a long run repays their compiling.
    buckets=            (2,     3,     3,       2,         4,         12,        12),
    batch_tokens=       (384,   768,   1024,    384,       512,       1024,      2048),
    learning_rate=      (0.004, 0.004, 0.004,   0.004,     0.003,     0.002,     0.002),
    # With Muon, these replace the settings of the same names. Its update costs more than Adam's,
    # so its batches are larger.
    muon_batch_tokens=  (None,  None,  None,    512,       1024,      2048,      4096),
    muon_learning_rate= (None,  None,  None,    0.005,     0.005,     0.004,     0.003),
    muon_weight_decay=  (None,  None,  None,    0.2,       0.2,       0.2,       0.1),
)
# fmt: on
# For a model of sentences that is trained from scratch.
NEW_SENTENCE_MODEL = {"optimizer": "muon", "decay": 1.0, "lstm_gain": 2.0, "embedding_gain": 0.4}


class ShortRun(NamedTuple):
    """The size limits and learning rate of a translation model in a run of up to `core_minutes`."""

    core_minutes: float
    width: int
    layers: int
    subwords: int
    buckets: int
    learning_rate: float
    words_per_minute: int  # the training speed of one core at this size


# The first two were tuned on Multi30k, and the third extends them.
SHORT_RUNS = (
    ShortRun(6, 128, 1, subwords=4000, buckets=12, learning_rate=0.005, words_per_minute=350_000),
    ShortRun(20, 192, 1, subwords=4000, buckets=12, learning_rate=0.004, words_per_minute=220_000),
    ShortRun(60, 256, 2, subwords=8000, buckets=10, learning_rate=0.003, words_per_minute=130_000),
)
SHORT_RUN_SETTINGS = {
    "method": "sampled-softmax",
    "byte_pairs": False,  # sampled softmax expects ids sorted by frequency, unlike byte pairs'
    "batch_tokens": 1024,
    "weight_decay": 0.1,
    "validations": 1,  # the last weights are the best ones
}
# In a run up to this long, compiling a step for each batch shape costs more time than it saves.
MAX_QUICK_START_CORE_MINUTES = 20
# The networks of columns for fewer sentences than this are already fast enough for a short run.
MIN_PAIRS_TO_SHRINK = 30_000


def lstm_defaults(task: Task, given: Values) -> dict[str, Any]:
    """Return the LSTM's settings for a task, made to suit the settings that are already `given`."""
    size, attends = TABLE.nearest_size(corpus_of(task), task.pairs), given.get("heads") != 0
    copy = given.get("copy", task.can_copy and attends)
    # A model that mostly copies its words has less to learn. One that copies the letters of a few
    # words is slow to learn where to stop.
    effort = 0.5 if copy and task.keeps_words else 2 if copy and has_few_words(task) else 1
    column = TABLE.for_task(task, effort=effort)
    values = {
        **{name: value for name, value in column.items() if not name.startswith(MUON)},
        **{"start": "bridge", "feed_forward": True, "tracking": attends, "copy": copy},
        "coverage": attends and not copy and not task.spelling,
    }
    if task.spelling or given.get("init_from"):
        return values
    values |= NEW_SENTENCE_MODEL
    if given.get("optimizer", "muon") == "muon":
        values |= {name.removeprefix(MUON): x for name, x in column.items() if name not in values}
    if copy:  # the settings below made compression worse
        return values
    values |= {"shared_vocab": False, "byte_pairs": given.get("method") != "sampled-softmax"}
    return values | _short_run_changes(task, values) if size >= MIN_PAIRS_TO_SHRINK else values


def has_few_words(task: Task) -> bool:
    """Return whether the task takes the table's smallest column for words."""
    return task.spelling and TABLE.nearest_size(WORDS, task.pairs) == TABLE.sizes(WORDS)[0]


def _short_run_changes(task: Task, usual: Values) -> dict[str, Any]:
    core_minutes = task.minutes * task.cores
    limits = next((x for x in SHORT_RUNS if core_minutes <= x.core_minutes), SHORT_RUNS[-1])
    sizes = "width", "layers", "subwords", "buckets"
    faster = {
        **{name: min(usual[name], getattr(limits, name)) for name in sizes},
        **SHORT_RUN_SETTINGS,
        "learning_rate": limits.learning_rate,
        "quick_start": core_minutes <= MAX_QUICK_START_CORE_MINUTES,
    }
    speed = limits.words_per_minute * task.cores
    return for_short_run(usual, task, speed, faster if core_minutes <= limits.core_minutes else {})
