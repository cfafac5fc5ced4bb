"""Starts OpenNMT-py's own training command within this process."""

from collections.abc import Sequence

from onmt.bin import train


def train_on(corpus: str, flags: Sequence[str]) -> None:
    data = {"corpus_1": {"path_src": f"{corpus}/train.de", "path_tgt": f"{corpus}/train.en"}}
    train.train(train._get_parser().parse_args([*flags, "--data", str(data)]))
