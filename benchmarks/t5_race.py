"""What both contenders of `benchmarks.pretrained` keep to."""

from pathlib import Path

PROMPT, SENTENCES, BATCH = "translate English to German:", 256, 64
# One pass over the pairs, which is scored after each of so many parts.
PARTS = 8


def lines(path: str | Path) -> list[str]:
    return Path(path).read_text("utf-8").splitlines()
