"""A pretrained model for words, as an ONNX export that answers in one of its languages."""

import copy
import dataclasses
from typing import Self

import numpy as np

from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.answering.onnx.exported_model import ExportedModel
from weam_tf.answering.onnx.folder import Folder
from weam_tf.base.ids import FIRST_WORD
from weam_tf.text.inventories import RESERVED, is_turkic
from weam_tf.text.plain_subwords import tokenizer_of


class _StoredFolder(Folder):
    """The ONNX export inside a `WordsFile`."""

    def __init__(self, file: WordsFile) -> None:
        self._file = file
        super().__init__(file.path)

    def _load(self, name: str) -> bytes:
        return self._file.export_file(name)


class MultilingualModel(ExportedModel):
    """The export of a `MultilingualTransducer`. It reads texts only after `for_lexicon`."""

    def __init__(self, file: WordsFile) -> None:
        self._file, self._folder = file, _StoredFolder(file)
        super().__init__(self._folder)
        # The export was made with placeholder tokenizers, so its options are those for sentences.
        self.options = {}

    def for_lexicon(self, name: str) -> Self:
        """Return a model that reads and writes as one lexicon does, and shares these graphs."""
        inventories, model = self._file.inventories, copy.copy(self)
        inventory = inventories[name]
        # No text has an empty token, so the ids of the other lexicons' symbols stay out of reach.
        others = [""] * (min(inventories.letter_ids(inventory).values()) - FIRST_WORD)
        unused = [""] * (inventories.target_ids - FIRST_WORD - len(inventory.phones))
        letters, phones = [*others, *inventory.letters], [*inventory.phones, *unused]
        source = {"vocabulary": [*RESERVED, *letters], "turkic": is_turkic(inventory.letters)}
        model.source = tokenizer_of({**self._file.description["source"], **source})
        target = {"vocabulary": [*RESERVED, *phones]}
        model.target = tokenizer_of({**self._folder.read("target.json"), **target})
        forbidden = self._bounds.forbidden | (np.array(model.target.vocabulary) == "")
        model._bounds = dataclasses.replace(self._bounds, forbidden=forbidden)
        return model
