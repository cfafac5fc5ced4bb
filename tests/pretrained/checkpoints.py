"""The tiny random checkpoints, and the texts on which ours and `transformers` are compared."""

from pathlib import Path

TINY = Path(__file__).parents[1] / "fixtures/pretrained"
NAMES = ["t5", "mt5", "byt5", "bart"]
ANSWERS = "answers.npz"
# Those of the tiny BART without its generation_config.json, which forces <s>.
UNFORCED_ANSWERS = "unforced_answers.npz"
LONGEST = 12
PAIRS = [
    ("translate English to German: The house is wonderful.", "Das Haus ist wunderbar."),
    ("Two cats sat on a mat, and it's said that they'll sleep there until 10.", "Cats sat."),
    ("Go", "Los"),
]
TOKENISED = [
    *(source for source, _ in PAIRS),
    "naïve café, 3.14% of $1,000 (they've)!?",
    "東京 and Привет 🙂 {x}",
    "aaaaaaa aaaa a ''s",
]
