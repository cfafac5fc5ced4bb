"""The commands that use a trained run."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from weam_tf.cli.console import counting
from weam_tf.runs.files import read_for_model
from weam_tf.settings.flags import add_flags, given
from weam_tf.settings.search import SearchOptions
from weam_tf.text.lines import encodings_for, iter_lines
from weam_tf.text.segments import read_texts, texts_of


def define_runs(parser: argparse.ArgumentParser, count: str = "+") -> None:
    text = "a run's folder, or a .keras file; several make an ensemble"
    parser.add_argument("runs", nargs=count, metavar="RUN", help=text)
    parser.add_argument(
        "--fast", action="store_true", help="multiply in bfloat16; a few outputs may differ"
    )


def define_layout(parser: argparse.ArgumentParser) -> None:
    text = "of a file of pairs, as in weam train (default: the run's)"
    parser.add_argument("--columns", metavar="SOURCE,TARGET", help=text)
    parser.add_argument("--delimiter", metavar="CHARACTER", help=text)


def _define_reading(parser: argparse.ArgumentParser) -> None:
    define_runs(parser)
    parser.add_argument("--batch-size", type=int, default=64, metavar="N", help="(default: 64)")
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME[,NAME]", help="of the input, or of each file"
    )


def load_runs(arguments: argparse.Namespace) -> Any:
    from weam_tf.inference import load

    return load(*arguments.runs, fast=arguments.fast)


def search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = given(arguments, SearchOptions)
    SearchOptions(**options)  # refuse a mistake before the slow loading
    return options


def define_generate(parser: argparse.ArgumentParser) -> None:
    _define_reading(parser)
    add_flags(parser, SearchOptions)
    parser.add_argument("--prefixes", metavar="FILE", help="how each output must start")
    parser.add_argument("--json", action="store_true", help="print hypotheses with their scores")
    parser.add_argument("--attention", action="store_true", help="add the weights; implies --json")
    parser.add_argument(
        "--interactive", action="store_true", help="answer each line at once, as at a terminal"
    )


def run_generate(arguments: argparse.Namespace) -> None:
    """Write one line to stdout for each line of stdin."""
    options = search_options(arguments)
    interactive = arguments.interactive or sys.stdin.isatty()
    as_json = arguments.json or arguments.attention or options.get("n_best", 1) > 1
    encodings = encodings_for(2 if arguments.prefixes else 1, arguments.encoding)
    results = load_runs(arguments).stream(
        texts_of(iter_lines(sys.stdin.buffer, "The input", encodings[0]), "The input"),
        prefixes=arguments.prefixes and read_texts(arguments.prefixes, encodings[1]),
        attention=arguments.attention,
        batch_size=arguments.batch_size,
        window=1 if interactive else None,
        **options,
    )
    for found in results if interactive else counting(results):
        if as_json:
            print(json.dumps(list(map(_as_dict, found)), ensure_ascii=False), flush=True)
        else:
            print(found[0].text if found else "", flush=True)


def _as_dict(hypothesis: Any) -> dict[str, Any]:
    fields = {n: getattr(hypothesis, n) for n in ("text", "score", "log_probability", "finished")}
    if hypothesis.attention is not None:
        fields["tokens"], fields["source_tokens"] = hypothesis.tokens, hypothesis.source_tokens
        fields["attention"] = hypothesis.attention.astype(float).round(4).tolist()
    return fields


def define_score(parser: argparse.ArgumentParser) -> None:
    _define_reading(parser)
    parser.add_argument("file", metavar="FILE", help="of pairs, or of the sources")
    parser.add_argument("targets", metavar="TARGETS", nargs="?", help="aligned with the sources")
    define_layout(parser)
    parser.add_argument("--tokens", action="store_true", help="after a tab, add each token's own")


def run_score(arguments: argparse.Namespace) -> None:
    """Print the log-probability of each target line, end token included."""
    # The parser gives the runs all that it can.
    files, last = [*filter(None, [arguments.file, arguments.targets])], Path(arguments.runs[-1])
    if len(arguments.runs) > 1 and not last.is_dir() and last.suffix != ".keras":
        files.insert(0, arguments.runs.pop())
    layout = arguments.columns, arguments.delimiter, arguments.encoding
    pairs = read_for_model(arguments.runs[0], files, *layout)
    model = load_runs(arguments)
    for score in model.score(pairs.sources, pairs.targets, arguments.batch_size):
        by_token = " ".join(f"{x:.6f}" for x in score.token_log_probabilities)
        print(f"{score.log_probability:.6f}" + (f"\t{by_token}" if arguments.tokens else ""))


def define_export(parser: argparse.ArgumentParser) -> None:
    define_runs(parser)
    parser.add_argument("directory", metavar="DIR", help="gets DIR/1, then DIR/2, and so on")
    add_flags(parser, SearchOptions)
    parser.add_argument("--xla", action="store_true", help="compile the search; see the manual")


def run_export(arguments: argparse.Namespace) -> None:
    """Write a SavedModel for TF Serving, and print its path."""
    options = search_options(arguments)
    from weam_tf.inference import load

    model = load(*arguments.runs)
    print(model.export(arguments.directory, xla=arguments.xla, fast=arguments.fast, **options))


COMMANDS = {
    "generate": (define_generate, run_generate),
    "score": (define_score, run_score),
    "export": (define_export, run_export),
}
