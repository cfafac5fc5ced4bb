"""The commands that compare runs."""

import argparse
import signal
import sys

from weam_tf.base.errors import InputError
from weam_tf.cli.evaluate_command import ENCODING_HELP
from weam_tf.cli.inference_commands import define_layout
from weam_tf.cli.train_command import define_train, setting_values
from weam_tf.evaluation.names import TOKENIZERS
from weam_tf.inference.loading import read_for_model


def define_report(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam report`."""
    parser.add_argument("runs", nargs="+", metavar="RUN", help="the baseline first")
    parser.add_argument(
        "--test", required=True, nargs="+", metavar="FILE", help="of pairs, or two aligned"
    )
    text = "the page to write (default: report.html)"
    parser.add_argument("--out", default="report.html", metavar="FILE.html", help=text)
    parser.add_argument("--beam", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument("--tokenize", choices=TOKENIZERS, help="(default: suits the first run)")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME[,NAME]", help=ENCODING_HELP)
    define_layout(parser)


def run_report(arguments: argparse.Namespace) -> None:
    """Write a page, and the same numbers as JSON, on a run's mistakes or on several methods."""
    if not arguments.out.endswith(".html"):
        raise InputError("--out must end in .html.")
    layout = arguments.columns, arguments.delimiter, arguments.encoding
    test = read_for_model(arguments.runs[0], arguments.test, *layout)
    from weam_tf.experiments.page import write_report
    from weam_tf.experiments.report import measure

    write_report(measure(arguments.runs, test, arguments.beam, arguments.tokenize), arguments.out)
    print(arguments.out)


def define_compare(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam compare`, which include most of those of `weam train`."""
    parser.add_argument(
        "--methods",
        required=True,
        nargs="+",
        metavar="NAME",
        help="the baseline first; NAME:setting=value,... changes settings for one",
    )
    text = "each method is trained once with each seed (default: 1 2 3)"
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], metavar="N", help=text)
    text = "the files to score on (default: the validation pairs)"
    parser.add_argument("--test", nargs="+", default=[], metavar="FILE", help=text)
    parser.add_argument("--beam", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at a time")
    define_train(parser, leave_out=("method", "seed", "folds"))
    parser.usage = "%(prog)s --train FILE... --out FOLDER --methods NAME... [flags]"


def run_compare(arguments: argparse.Namespace) -> None:
    """Train several methods with several seeds on one budget, and say which does best."""
    from weam_tf.experiments.compare import compare, table

    # SIGTERM becomes an exception, so that the runs are told to save and stop too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    values, methods = setting_values(arguments), arguments.methods
    results = compare(
        values,
        methods,
        arguments.seeds,
        arguments.test,
        arguments.beam,
        arguments.jobs,
        arguments.imports,
    )
    print(table(results), end="")


COMMANDS = {
    "report": (define_report, run_report),
    "compare": (define_compare, run_compare),
}
