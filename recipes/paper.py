"""What the recipes for the paper's four experiments share: flags, callbacks and the last table."""

import argparse
import sys
from pathlib import Path

import keras

import weam_tf


def arguments(description: str | None, out: str, epochs: int) -> argparse.Namespace:
    """The defaults are the paper's, but for the epochs, which it does not give."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, metavar="DIR")
    parser.add_argument("--method", default="m-weam")
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--dropout", type=float, default=0.3)
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--precision", default="auto", help="or a Keras policy")
    parser.add_argument("--out", help=f"default: {out}/METHOD; running again carries on from there")
    args = parser.parse_args()
    args.out = args.out or f"{out}/{args.method}"
    keras.utils.set_random_seed(0)
    return args


def require(folder: Path | None, names: list[str]) -> list[Path]:
    """The files in the folder, which may be gzip, or an exit that says what to put there."""
    paths = [Path(folder or "DIR", name) for name in names]
    paths = [path if path.exists() else Path(f"{path}.gz") for path in paths]
    if folder is None or not all(path.is_file() for path in paths):
        sys.exit(f"Give --data DIR, where DIR holds {', '.join(names)}. See --help.")
    return paths


def model_for(
    args: argparse.Namespace, source: weam_tf.data.Tokenizer, target: weam_tf.data.Tokenizer
) -> weam_tf.Seq2Seq:
    return weam_tf.Seq2Seq(
        source.vocabulary_size,
        target.vocabulary_size,
        args.method,
        width=args.width,
        layers=args.layers,
        dropout=args.dropout,
        share_embeddings=source is target,
        dtype=args.precision,
    )


def callbacks(
    out: str, model: weam_tf.TextModel, valid: weam_tf.data.Pairs, metric: str = "bleu"
) -> list[keras.callbacks.Callback]:
    return [
        weam_tf.callbacks.WarmUp(),
        weam_tf.callbacks.Validation(model, valid, metric, path=f"{out}/model.keras"),
        weam_tf.callbacks.Progress(),
        weam_tf.callbacks.CSVLog(f"{out}/log.csv"),
        weam_tf.callbacks.Checkpoint(out),
    ]


def show(
    ours: dict[str, float], method: str, pairs: int, theirs: dict[str, list[float]], corpus: str
) -> None:
    """Print our figures under the paper's. A row of theirs may lack the last columns."""
    rows = {f"The paper, {name}": figures for name, figures in theirs.items()}
    rows[f"This run, {method}"] = list(ours.values())
    print(f"\nThe paper trained on {corpus}. This run trained on {pairs:,} pairs.")
    print(" " * 32 + "".join(f"{name:>20}" for name in ours))
    for name, figures in rows.items():
        print(f"{name:32}" + "".join(f"{figure:20.2f}" for figure in figures))
