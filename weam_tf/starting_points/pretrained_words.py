"""A model that was pretrained on many lexicons as a starting point, for `--pretrained words`."""

import logging
import math
import unicodedata
import zlib
from typing import Any

import numpy as np

from weam_tf.answering.multilingual.words_file import DIRECTIONS, WordsFile
from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD
from weam_tf.data.corpus import Corpus
from weam_tf.models import Method, NetworkModel, weight_names
from weam_tf.networks.defaults import WORDS, Table
from weam_tf.networks.family import Family, Values
from weam_tf.networks.task import Task
from weam_tf.networks.transducer.family import TRANSDUCER
from weam_tf.networks.transducer.specialising import specialised
from weam_tf.networks.transducer.symbol_parts import character_parts, letter_parts
from weam_tf.settings.flags import as_flag
from weam_tf.starting_points.nearest_lexicons import Pair, nearest_lexicons
from weam_tf.starting_points.starting_point import StartingPoint, Tokenizers

# The settings for fine-tuning. The first column was tuned on validation words, and the others
# extend it. A run on few words ends before compiling its steps would pay, and has too few
# validation words to choose an epoch by.
# fmt: off
TABLE = Table(
    corpus=        (WORDS, WORDS, WORDS),
    pairs=         (100,   800,   8_000),
    epochs=        (20,    14,    8),
    dropout=       (0.3,   0.3,   0.15),
    word_dropout=  (0.2,   0.2,   0.1),
    learning_rate= (0.001, 0.002, 0.002),
    batch_tokens=  (256,   384,   1024),
    validations=   (1,     1,     4),
    quick_start=   (True,  False, False),
)
# fmt: on
ALWAYS = {"ensemble": 2, "lstm_members": False, "optimizer": "adam", "weight_decay": 0.0}
MAX_EPOCHS = 30
# If over this share of a side's symbols are new to the model, their vectors must be learned from
# random values. That takes more steps, at a higher learning rate.
MAX_NEW_SHARE = 0.5
NEW_SYMBOLS_MIN_STEPS = 200
NEW_SYMBOLS_LEARNING_RATE = 0.003
# The most pairs from which the nearest lexicons are judged.
MAX_SAMPLE = 1000

log = logging.getLogger(__name__)


class PretrainedWords(StartingPoint):
    """A pretrained transducer for each direction, narrowed to the symbols of the run's own pairs.

    Args:
        name: `"words"` for the installed package, or the path of a file.
    """

    family = TRANSDUCER

    def __init__(self, name: str) -> None:
        self.name, self._file = name, WordsFile(name)
        self._mixture: dict[str, float] = {}

    def inherited_settings(self, given: Values, automatic: bool) -> dict[str, Any]:
        shape = {name: self._file.description[name] for name in ("width", "layers")}
        for name, value in shape.items():
            if given.get(name, value) != value:
                raise InputError(
                    f"{as_flag(name)} cannot be set: it comes from {self.name}, which has {value}."
                )
        return shape

    def tokenizer_kinds(self, suited: tuple[str, str], has_phones: bool) -> tuple[str, str]:
        """Keep to the tokens of pretraining, which are whole phones and letters without accents."""
        source, target = ("letter" if kind == "char" else kind for kind in suited)
        return source, "word" if has_phones else target

    def changed_defaults(self, task: Task, chosen: Values, given: Values) -> dict[str, Any]:
        values = {**TABLE.for_task(task, MAX_EPOCHS), **ALWAYS}
        if self._new_share(task) > MAX_NEW_SHARE:
            steps_an_epoch = math.ceil(task.steps(task.repeats, values["batch_tokens"]))
            values["epochs"] = max(values["epochs"], NEW_SYMBOLS_MIN_STEPS // steps_an_epoch)
            values["learning_rate"] = NEW_SYMBOLS_LEARNING_RATE
        return values

    def prepare(self, settings: Values, tokenizers: Tokenizers, corpus: Corpus) -> None:
        self._mixture = nearest_lexicons(self._file, _sample(tokenizers, corpus))
        if self._mixture:
            nearest = max(self._mixture, key=self._mixture.__getitem__)
            log.info(f"Of the lexicons that {self.name} knows, the nearest is {nearest}.")

    def width(self, family: Family, settings: Values) -> None:
        """Return None, so that fine-tuning computes in 32 bits on every processor."""

    def model(
        self, family: Family, settings: Values, tokenizers: Tokenizers, method: Method, member: int
    ) -> NetworkModel:
        model = super().model(family, settings, tokenizers, method, member)
        if family is not self.family:  # an LSTM member starts from random weights
            return model
        file, vocabularies = self._file, (tokenizers[0].vocabulary, tokenizers[1].vocabulary)
        pretrained = file.weights(DIRECTIONS[member % 2])
        values = specialised(
            pretrained, file.inventories, file.description["parts"], vocabularies, self._mixture
        )
        variables = weight_names.weights_of(model)
        for name, value in values.items():
            variable = variables[f"network/{name}"]
            variable.assign(_filled(value, variable.numpy()))
        return model

    def _new_share(self, task: Task) -> float:
        """Return the larger of the shares of letters and of phones that the model has never seen.

        A letter counts as seen if a word of its name is, and a phone if all its characters are.
        """
        letters, phones = (set(self._file.description["parts"][x]) for x in ("letters", "phones"))
        sources, targets = (" ".join(texts).split() for texts in zip(*task.examples, strict=True))
        spelled = unicodedata.normalize("NFD", "".join(sources))
        new_letters = [letters.isdisjoint(letter_parts(letter)) for letter in spelled]
        # A phone in capitals, as in ARPAbet, counts as new. It starts from the vector of its small
        # letters, which in IPA may be another sound.
        new_phones = [x != x.lower() or not phones >= set(character_parts(x)) for x in targets]
        return max(sum(new) / max(len(new), 1) for new in (new_letters, new_phones))

    def _arguments(self, family: Family, settings: Values) -> dict[str, Any]:
        facts, checksum = self._file.description, zlib.crc32(self._file.path.read_bytes())
        origin = {
            "model": facts["name"],
            "revision": f"{checksum:08x}",
            "licence": facts["licence"],
        }
        return family.arguments(settings) | ({"origin": origin} if family is self.family else {})


def _sample(tokenizers: Tokenizers, corpus: Corpus) -> list[Pair]:
    """Return evenly spaced training pairs, as a pretrained lexicon would have them."""
    rows = np.arange(0, len(corpus), -(-len(corpus) // MAX_SAMPLE))
    sides = []
    for tokenizer, texts in zip(tokenizers, (corpus.source, corpus.target), strict=True):
        vocabulary, is_tag = tokenizer.vocabulary, tokenizer.tag_mask
        ids = texts.padded(rows, (len(rows), texts.lengths.max()), end=False).tolist()
        words = range(FIRST_WORD, len(vocabulary))
        sides.append([[vocabulary[x] for x in row if x in words and not is_tag[x]] for row in ids])
    return [
        (unicodedata.normalize("NFD", "".join(letters).lower()), phones)
        for letters, phones in zip(*sides, strict=True)
    ]


def _filled(pretrained: np.ndarray, random: np.ndarray) -> np.ndarray:
    """Return the pretrained values, with random ones for symbols that it has nothing for.

    Those are its zeros, and the spare ids at the end of a copying network's tables.
    """
    padded = np.pad(
        pretrained, [(0, a - b) for a, b in zip(random.shape, pretrained.shape, strict=True)]
    )
    return np.where(padded == 0, random, padded)
