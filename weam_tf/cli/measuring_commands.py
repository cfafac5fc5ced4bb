"""The commands that score outputs and compare runs."""

import argparse
import json
import signal
import sys

from weam_tf.base.errors import InputError
from weam_tf.cli.train_command import define_train, setting_values
from weam_tf.evaluation import evaluate
from weam_tf.evaluation.names import DEFAULT_METRICS, FIGURES, TOKENIZERS
from weam_tf.settings.flags import Joined
from weam_tf.text.lines import aligned_length, encodings_for
from weam_tf.text.reading import read_pairs
from weam_tf.text.segments import read_texts

ENCODING_HELP = "one for all files, or one for each"


def define_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hypotheses", required=True, metavar="FILE")
    parser.add_argument("--references", required=True, metavar="FILE", nargs="+", action="extend")
    parser.add_argument(
        "--metrics",
        default=",".join(DEFAULT_METRICS),
        help=f"any of {','.join(FIGURES)} (default: %(default)s)",
    )
    parser.add_argument("--tokenize", default="13a", choices=TOKENIZERS, help="for BLEU")
    parser.add_argument("--stem", action="store_true", help="stem English words for ROUGE")
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", nargs="+", action=Joined, help=ENCODING_HELP
    )
    parser.add_argument("--json", action="store_true", help="print one object")


def run_evaluate(arguments: argparse.Namespace) -> None:
    """Score a file of outputs against one or more files of references."""
    paths = [arguments.hypotheses, *arguments.references]
    files = list(map(list, map(read_texts, paths, encodings_for(len(paths), arguments.encoding))))
    length = aligned_length(dict(zip(paths, files, strict=True)))
    files = [texts[:length] for texts in files]
    metrics = [name.strip() for name in arguments.metrics.split(",")]
    scores = evaluate(
        files[0], files[1:], metrics, tokenize=arguments.tokenize, stem=arguments.stem
    )
    if arguments.json:
        signatures = {f"{name}_signature": text for name, text in scores.signatures.items()}
        print(json.dumps({**scores, **signatures}))
        return
    for name, score in scores.items():
        print(f"{name:17}{score:6.2f}  {scores.signatures.get(name, '')}".rstrip())


def define_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the baseline first")
    parser.add_argument(
        "--test", required=True, nargs="+", metavar="FILE", help="two aligned, or one of pairs"
    )
    parser.add_argument("--out", default="report.html", metavar="FILE.html")
    parser.add_argument("--beam", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument("--tokenize", choices=TOKENIZERS, help="(default: suits the first run)")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME[,NAME]", help=ENCODING_HELP)


def run_report(arguments: argparse.Namespace) -> None:
    """Write a page, and the same numbers as JSON, on whether self-feeding helped."""
    if not arguments.out.endswith(".html"):
        raise InputError("--out must end in .html.")
    if len(arguments.test) > 2:
        raise InputError("Give --test one file of pairs, or two aligned files, after the runs.")
    from weam_tf.experiments.page import write_report
    from weam_tf.experiments.report import measure

    test = read_pairs(*arguments.test, encoding=arguments.encoding)
    write_report(measure(arguments.runs, test, arguments.beam, arguments.tokenize), arguments.out)
    print(arguments.out)


def define_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        required=True,
        nargs="+",
        metavar="NAME",
        help="the baseline first; NAME:setting=value,... changes settings for one",
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], metavar="N")
    parser.add_argument("--test", nargs="+", default=[], metavar="FILE", help="(default: --valid)")
    parser.add_argument("--beam", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at a time")
    define_train(parser, leave_out=("method", "seed"))
    parser.usage = "%(prog)s --train FILE... --valid FILE... --out FOLDER --methods NAME... [flags]"


def run_compare(arguments: argparse.Namespace) -> None:
    """Train several methods with several seeds on one budget, and print a table."""
    from weam_tf.experiments.compare import compare, table

    # As an exception, so that the runs are told to save and stop too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    values, methods = setting_values(arguments), arguments.methods
    results = compare(
        values, methods, arguments.seeds, arguments.test, arguments.beam, arguments.jobs
    )
    print(table(results), end="")


COMMANDS = {
    "evaluate": (define_evaluate, run_evaluate),
    "report": (define_report, run_report),
    "compare": (define_compare, run_compare),
}
