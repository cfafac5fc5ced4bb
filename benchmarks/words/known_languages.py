"""Scores a pretrained model for words, with no training, beside a Phonetisaurus for each lexicon.

    python -m benchmarks.words.known_languages LEXICONS [--model FILE]

LEXICONS is the folder that the model was pretrained on. Phonetisaurus trains on the same words of
each lexicon, and both answer the same held-out words. Running it again carries on.
"""

import argparse
import json
import statistics
from pathlib import Path

from benchmarks.words.contenders import Result, phonetisaurus_on
from benchmarks.words.marking import marked, questions
from weam_tf.answering.multilingual.words_file import WORDS, WordsFile
from weam_tf.data import Pairs
from weam_tf.pretraining.lexicons import Lexicon, Lexicons
from weam_tf.text.cleaning import folded
from weam_tf.text.inventories import is_turkic

MIN_WORDS = 1000
LARGE_WORDS = 5000


def baselines(lexicon: Lexicon, folder: Path) -> list[float]:
    """Return the accuracy of Phonetisaurus, and that of writing a word's letters as its phones."""
    if not (scores := folder / "scores.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        turkic, asked = is_turkic("".join(lexicon.train.sources)), questions(lexicon.test)
        sources = list(dict(asked))
        # Our model folds case, so the baselines get that too.
        train, words = (
            [folded(x, "lower", turkic) for x in each] for each in (lexicon.train.sources, sources)
        )
        results = (
            phonetisaurus_on(Pairs(train, lexicon.train.targets), True, words, folder),
            Result([[" ".join(word)] for word in words]),
        )
        shares = [statistics.fmean(marked(asked, sources, x)["right"]) for x in results]
        scores.write_text(json.dumps(shares))
    return json.loads(scores.read_text())


def word_count(lexicon: Lexicon) -> int:
    return len({word for pairs in lexicon[1:] for word in pairs.sources})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexicons")
    parser.add_argument("--model", default=WORDS)
    parser.add_argument("--out", type=Path, default=Path("runs/known-languages"))
    arguments = parser.parse_args()
    lexicons = [x for x in Lexicons(arguments.lexicons).lexicons if word_count(x) >= MIN_WORDS]
    scores = {x.name: baselines(x, arguments.out.absolute() / x.name) for x in lexicons}
    ours = WordsFile(arguments.model).description["lexicons"]

    print(
        "| Words in a lexicon | Lexicons | Ours | Phonetisaurus | Trivial | Ours ahead | Behind |"
    )
    print("|---" * 7 + "|")
    groups = {
        f"{MIN_WORDS:,} or more": lexicons,
        f"Under {LARGE_WORDS:,}": [x for x in lexicons if word_count(x) < LARGE_WORDS],
        f"{LARGE_WORDS:,} or more": [x for x in lexicons if word_count(x) >= LARGE_WORDS],
    }
    for name, group in groups.items():
        rows = [(ours[x.name]["right"] / ours[x.name]["held_out"], *scores[x.name]) for x in group]
        means = " | ".join(f"{100 * statistics.fmean(x):.1f}" for x in zip(*rows, strict=True))
        ahead, behind = sum(x[0] > x[1] for x in rows), sum(x[0] < x[1] for x in rows)
        print(f"| {name} | {len(rows)} | {means} | {ahead} | {behind} |")


if __name__ == "__main__":
    main()
