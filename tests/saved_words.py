"""Makes the model for words in tests/fixtures, with the release whose format is to be kept:

    python -m tests.saved_words FOLDER

Its made-up languages spell alike and sound different, so an answer shows which one was read.
"""

import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import weam_tf
from tests.helpers import ROOT, run

# What each lexicon's letters sound like, where that is not the letter itself.
SOUNDS = {
    "deu_latn_broad": {"c": "k", "v": "f", "z": "t\u0361s"},
    "deu_latn_narrow": {"c": "k\u02b0", "v": "f", "z": "t\u0361s", "a": "a\u02d0"},
    "fra_latn_broad": {"c": "s", "u": "y"},
    "tur_latn_broad": {"c": "d\u0361\u0292", "\u0131": "\u026f"},
}
WORDS = ["cavu", "zica", "muza", "vucimo"]


def lexicon(sounds, count, seed=0):
    """Return made-up words, each with its sounds."""
    rng, vowels = random.Random(seed), "aiou" + "\u0131" * ("\u0131" in sounds)
    syllables = [first + vowel for first in "cmvzl" for vowel in vowels]
    words = ("".join(rng.choices(syllables, k=rng.choice([2, 3]))) for _ in range(count))
    return {word: " ".join(sounds.get(x, x) for x in word) for word in words}


def write_lexicons(folder):
    folder.mkdir()
    for number, (name, sounds) in enumerate(SOUNDS.items()):
        lines = (f"{a}\t{b}\n" for a, b in lexicon(sounds, 600 - 50 * number).items())
        (folder / f"{name}.tsv").write_text("".join(lines), "utf-8")
    return folder


def pretrain(folder, *flags):
    recipe = [sys.executable, ROOT / "recipes/pretrain_words.py", folder / "lexicons"]
    return run([*recipe, "--width", "16", "--pairs", "200000", "--out", folder, *flags])


def answers(path):
    models = {name: weam_tf.load(path, language=name) for name in SOUNDS}
    found = {name: model.search(WORDS, length_rule="mean") for name, model in models.items()}
    return {name: [[x[0].text, x[0].score] for x in found[name]] for name in SOUNDS}


if __name__ == "__main__":
    (fixture := Path(sys.argv[1])).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        write_lexicons(Path(scratch, "lexicons"))
        pretrain(Path(scratch), "--licence", "CC0")
        path = shutil.copy(Path(scratch, "words.npz"), fixture)
    (fixture / "expected.json").write_text(json.dumps(answers(path)) + "\n")
