"""From 300 words: whether the reported accuracy is honest, and what `--related` gains.

    WEAM_DATA=DIR python -m benchmarks.words.few_pairs LEXICONS [LANGUAGE...] [--parts PART...]

LEXICONS is the folder of WikiPron's lexicons. Running it again carries on.
"""

import argparse
import re
import statistics
import sys
from pathlib import Path

from benchmarks.words.contenders import timed
from benchmarks.words.marking import measured
from benchmarks.words.tasks import SMALL_LEXICONS, TASKS

# Albanian has no close relative in WikiPron.
RELATIVES = {
    "ady": "kbd_cyrl_narrow",
    "bak": "kir_cyrl_broad",
    "ceb": "tgl_latn_broad",
    "fao": "nob_latn_broad",
    "guj": "hin_deva_broad",
    "ita": "spa_latn_la_broad",
    "lav": "ltg_latn_narrow",
    "rum": "rup_latn_narrow",
    "slv": "hbs_latn_broad",
}
UNRELATED = "hun_latn_narrow"
PARTS = ("check", "related", "unrelated")
REPORTED = re.compile(r"(\d+) of (\d+) right, 95% interval ([\d.]+) to (\d+\.\d)")


def reported(folder: Path) -> tuple[float, float, float]:
    """Return the last accuracy in a command's log, and the bounds of its interval."""
    right, count, low, high = map(float, REPORTED.findall((folder / "log").read_text("utf-8"))[-1])
    return 100 * right / count, low, high


def figures(language: str, arguments: argparse.Namespace) -> dict[str, float]:
    """Return one language's row of the table, by the columns' headings."""
    task, out = TASKS[name := f"g2p-300/{language}"], arguments.out.absolute() / name

    def accuracy(folder: str, *flags: str) -> float:
        marks = measured(task, "weam", flags, arguments.split, out / folder)
        return 100 * statistics.fmean(marks["right"])

    row, commands = {"Accuracy": (truth := accuracy("weam"))}, {"train": out / "weam"}
    if "check" in arguments.parts:
        (folder := commands.setdefault("check", out / "check")).mkdir(exist_ok=True)
        flags = [*task.file_flags(folder), "--out", folder / "run"]
        timed([sys.executable, "-m", "weam_tf", "check", *flags], folder)
    for command, folder in commands.items():
        score, low, high = reported(folder)
        row[f"{command} reports"], row[f"{command} is off by"] = score, abs(score - truth)
        row[f"% inside {command}'s interval"] = 100 * (low <= truth <= high)
    for part, lexicon in {"related": RELATIVES.get(language), "unrelated": UNRELATED}.items():
        if part in arguments.parts and lexicon:
            path = Path(arguments.lexicons, f"{lexicon}.tsv")
            row[f"Gain from {part}"] = accuracy(part, "--related", str(path)) - truth
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexicons")
    parser.add_argument("languages", nargs="*", default=list(SMALL_LEXICONS))
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--out", type=Path, default=Path("runs/words"))
    arguments = parser.parse_args()
    rows = {language: figures(language, arguments) for language in arguments.languages}
    print(f"| | Mean | {' | '.join(rows)} |\n{'|---' * (len(rows) + 2)}|")
    for heading in dict.fromkeys(heading for row in rows.values() for heading in row):
        mean = statistics.fmean(row[heading] for row in rows.values() if heading in row)
        cells = (f"{row[heading]:.1f}" if heading in row else "" for row in rows.values())
        print(f"| {heading} | {mean:.1f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
