"""Makes the ONNX export in tests/fixtures, with the release whose format is to be kept:

PYTHONPATH=CHECKOUT:. python -P -m tests.saved_export FOLDER
"""

import json
import random
import sys
from pathlib import Path

import weam_tf
from weam_tf.data import Pairs

SOUNDS = {"a": "ɑ", "b": "b", "c": "k", "e": "ɛ", "x": "k s", "o": "ɔ"}
TEXTS = ["cab", "box", "abcxeo", "", "bécé", "aZa", "oboe"]
LEXICON = Pairs(["oboe"] * 3, ["o b o", "oʊ b oʊ", "oʊ b oʊ"])


def sounds_of(word):
    return " ".join(map(SOUNDS.get, word))


def answers(model):
    found = model.search(TEXTS, n_best=2, length_rule="mean", warn=False)
    return [[[x.text, round(x.score, 3)] for x in each] for each in found]


if __name__ == "__main__":
    rng, folder = random.Random(0), Path(sys.argv[1])
    words = ["".join(rng.choices(list(SOUNDS), k=rng.randint(2, 7))) for _ in range(400)]
    settings = {"network": "transducer", "ensemble": 2, "width": 12, "epochs": 30, "max_length": 20}
    settings |= {"tokenizer": "char", "target_tokenizer": "word", "copy": False}
    translator = weam_tf.train(Pairs(words, map(sounds_of, words)), **settings)
    translator.export(folder / "export", format="onnx", lexicon=LEXICON)
    expected = answers(weam_tf.load(folder / "export"))
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
