"""The commands that use a trained run."""

import argparse
import itertools
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from weam_tf.answering.kaldi import FORMATS, lexicon_lines
from weam_tf.answering.multilingual.summary import lexicon_table, words_summary
from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.answering.onnx.folder import Folder, is_export
from weam_tf.answering.onnx.summary import export_summary
from weam_tf.base.errors import InputError
from weam_tf.cli.console import counting
from weam_tf.inference.loading import is_multilingual, load, read_for_model
from weam_tf.inference.onnx_cache import read_cache
from weam_tf.settings.export import ExportOptions
from weam_tf.settings.flags import add_flags, given
from weam_tf.settings.search import RunningTextOptions, SearchOptions
from weam_tf.text.lines import encodings_for, iter_lines, printable
from weam_tf.text.pairs import Pairs
from weam_tf.text.segments import read_texts, texts_of


def define_runs(
    parser: argparse.ArgumentParser, count: str | int = "+", answers: bool = True
) -> None:
    """Add the models to load, with `count` as argparse's `nargs`.

    A command that `answers` with the model also gets `--fast` and `--language`.
    """
    text = "a run's folder, a .keras file or an ONNX export"
    text += "" if count == 1 else "; several runs make an ensemble"
    parser.add_argument("runs", nargs=count, metavar="RUN", help=text)
    if answers:
        text = "multiply in bfloat16; a few outputs may differ"
        parser.add_argument("--fast", action="store_true", help=text)
        text = "for a pretrained model for words, such as deu; weam info lists them"
        parser.add_argument("--language", metavar="CODE", help=text)
    else:
        parser.set_defaults(language=None)


def define_layout(parser: argparse.ArgumentParser) -> None:
    """Add `--columns` and `--delimiter`, which describe a file of pairs."""
    text = "the layout of a file of pairs, as in weam train (default: the run's)"
    parser.add_argument("--columns", metavar="SOURCE,TARGET", help=text)
    parser.add_argument("--delimiter", metavar="CHARACTER", help=text)


def _define_reading(parser: argparse.ArgumentParser) -> None:
    define_runs(parser)
    parser.add_argument(
        "--batch-size", type=int, metavar="N", help="texts at once (default: about 64)"
    )
    parser.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME[,NAME]",
        help="the encoding of the input, or of each file",
    )


def define_lexicon(parser: argparse.ArgumentParser, encoding: bool = True) -> None:
    """Add `--lexicon` and the flags that describe its file, with `--encoding` if `encoding`."""
    text = "pairs whose sources are looked up, and not given to the model; repeat it for more files"
    parser.add_argument("--lexicon", action="append", default=[], metavar="FILE", help=text)
    define_layout(parser)
    if encoding:
        parser.add_argument(
            "--encoding", default="utf-8", metavar="NAME", help="the lexicon's encoding"
        )


def read_for_runs(arguments: argparse.Namespace, files: Sequence[str], encoding: str) -> Pairs:
    """Read files of pairs as the first of the models that the arguments name expects them."""
    layout = arguments.columns, arguments.delimiter, encoding
    return read_for_model(arguments.runs[0], files, *layout, language=arguments.language)


def lexicon_pairs(arguments: argparse.Namespace, encoding: str) -> Pairs | None:
    """Read the files that `--lexicon` names, or return None if there are none."""
    if arguments.lexicon:
        return read_for_runs(arguments, arguments.lexicon, encoding)
    if arguments.columns or arguments.delimiter:
        raise InputError("--columns and --delimiter describe the file after --lexicon.")
    return None


def load_runs(arguments: argparse.Namespace, lexicon: Pairs | None = None) -> Any:
    """Load the model that the arguments name. Several runs make an ensemble.

    A single run's ONNX copy is used if it has one, unless a flag needs the Keras model.
    """
    first, *more = arguments.runs
    needs_keras = more or arguments.fast or getattr(arguments, "sample_latent", False)
    if not (needs_keras or arguments.language) and (model := read_cache(Path(first))):
        model.lexicon = None if lexicon is None else model.lexicon_of(lexicon)
        return model
    return load(*arguments.runs, fast=arguments.fast, lexicon=lexicon, language=arguments.language)


def search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the search options that are given on the command line."""
    options = given(arguments, SearchOptions)
    if not any(is_export(Path(run)) for run in arguments.runs):  # an export has its own defaults
        SearchOptions(**options)  # refuse a mistake before the slow loading
    return options


def running_text_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options for running text that are given on the command line."""
    options = given(arguments, RunningTextOptions)
    RunningTextOptions(**options)  # refuse a mistake before the slow loading
    return options


def define_generate(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam generate`."""
    _define_reading(parser)
    add_flags(parser, SearchOptions)
    add_flags(parser, RunningTextOptions)
    parser.add_argument("--prefixes", metavar="FILE", help="how each output must start")
    define_lexicon(parser, encoding=False)
    text = "a line for each input, or lines of source, tab and answer; lexiconp adds probabilities"
    parser.add_argument("--format", choices=("text", *FORMATS), help=text)
    text = "write each lemma's forms, for all sets of tags that hold any tags given after a tab"
    parser.add_argument("--paradigm", action="store_true", help=text)
    parser.add_argument("--json", action="store_true", help="print hypotheses with their scores")
    parser.add_argument("--attention", action="store_true", help="add the weights; implies --json")
    parser.add_argument(
        "--interactive", action="store_true", help="answer each line at once, as at a terminal"
    )


def run_generate(arguments: argparse.Namespace) -> None:
    """Write an answer to stdout for each line of stdin."""
    options = search_options(arguments) | running_text_options(arguments)
    as_json = arguments.json or arguments.attention
    if as_json and arguments.format:
        raise InputError("--format does not go with --json or --attention.")
    if arguments.paradigm and (
        as_json or arguments.format or arguments.prefixes or options.get("n_best", 1) > 1
    ):
        raise InputError(
            "--paradigm writes one form in each row of its own table, so it takes no --format, "
            "--json, --attention, --prefixes or --n-best."
        )
    interactive = arguments.interactive or sys.stdin.isatty()
    inputs = 1 + bool(arguments.prefixes)
    encodings = encodings_for(inputs + len(arguments.lexicon), arguments.encoding)
    model = load_runs(arguments, lexicon_pairs(arguments, ",".join(encodings[inputs:])))
    lines = iter_lines(sys.stdin.buffer, "The input", encodings[0])
    texts = texts_of(_flushing(lines), "The input")
    options |= {**_batch_size(arguments), "window": 1 if interactive else None}
    if arguments.paradigm:
        from weam_tf.answering.paradigms import paradigms, write_forms  # it imports the readers

        forms = paradigms(model, texts, **options)
        write_forms(forms if interactive else counting(forms, "forms"), model.layout, sys.stdout)
        return
    sources, echoed = itertools.tee(texts)
    results = model.stream(
        sources,
        prefixes=arguments.prefixes and read_texts(arguments.prefixes, encodings[1]),
        attention=arguments.attention,
        **options,
    )
    counted = results if interactive else counting(results)
    answered = ((next(echoed, ""), found) for found in counted)
    if arguments.format in FORMATS:
        outputs = lexicon_lines(answered, arguments.format == "lexiconp", model.source.tagged)
    elif as_json or (options.get("n_best", 1) > 1 and not arguments.format):
        lists = ([each.as_json() for each in found] for _, found in answered)
        outputs = (json.dumps(each, ensure_ascii=False) for each in lists)
    else:
        outputs = (found[0].text if found else "" for _, found in answered)
    for line in outputs:
        sys.stdout.write(f"{line}\n")


def _batch_size(arguments: argparse.Namespace) -> dict[str, int]:
    return {} if arguments.batch_size is None else {"batch_size": arguments.batch_size}


def _flushing(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines, and flush the answers so far before waiting for the next line."""
    for line in lines:
        yield line
        sys.stdout.flush()


def define_score(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam score`."""
    _define_reading(parser)
    parser.add_argument("file", metavar="FILE", help="of pairs, or of the sources")
    parser.add_argument("targets", metavar="TARGETS", nargs="?", help="aligned with the sources")
    define_layout(parser)
    parser.add_argument("--tokens", action="store_true", help="after a tab, add each token's own")


def run_score(arguments: argparse.Namespace) -> None:
    """Print the log-probability of each target line, end token included."""
    # argparse assigns as many arguments as it can to the runs, so the last run may be the sources.
    files, last = [*filter(None, [arguments.file, arguments.targets])], Path(arguments.runs[-1])
    if len(arguments.runs) > 1 and not last.is_dir() and last.suffix != ".keras":
        files.insert(0, arguments.runs.pop())
    pairs = read_for_runs(arguments, files, arguments.encoding)
    model = load_runs(arguments)
    for score in model.score(pairs.sources, pairs.targets, **_batch_size(arguments)):
        by_token = " ".join(f"{x:.6f}" for x in score.token_log_probabilities)
        print(f"{score.log_probability:.6f}" + (f"\t{by_token}" if arguments.tokens else ""))


def define_export(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam export`."""
    define_runs(parser, answers=False)
    text = "gets the SavedModel DIR/1, then DIR/2, and so on; or becomes the ONNX export"
    parser.add_argument("directory", metavar="DIR", help=text)
    add_flags(parser, ExportOptions)
    define_lexicon(parser)
    add_flags(parser, SearchOptions)


def run_export(arguments: argparse.Namespace) -> None:
    """Write a SavedModel for TF Serving, or an ONNX export, and print its path."""
    options, kind = (
        search_options(arguments),
        vars(ExportOptions(**given(arguments, ExportOptions))),
    )
    if exports := [run for run in arguments.runs if is_export(Path(run))]:
        raise InputError(f"{exports[0]} is an export already. Give the run that it came from.")
    if is_multilingual(name := arguments.runs[0]):
        raise InputError(f"{name} needs no export. To ship a model of one language, fine-tune it.")
    model = load(*arguments.runs, lexicon=lexicon_pairs(arguments, arguments.encoding))
    print(model.export(arguments.directory, **kind, **options))


def define_info(parser: argparse.ArgumentParser) -> None:
    """Add the argument of `weam info`."""
    parser.add_argument("run", metavar="RUN", help="a run's folder, a .keras file or an export")


def run_info(arguments: argparse.Namespace) -> None:
    """Say what a run, a model file or an ONNX export is."""
    table = []
    if is_multilingual(arguments.run):
        file = WordsFile(arguments.run)
        facts, table = words_summary(file), ["", *map(printable, lexicon_table(file))]
    elif is_export(path := Path(arguments.run)):
        facts = export_summary(Folder(path))
    else:
        from weam_tf.runs.summary import summary

        facts = summary(path)
    for name, text in facts.items():
        lines = textwrap.wrap(printable(text), 68, break_long_words=False, break_on_hyphens=False)
        print(name.ljust(12) + f"\n{' ' * 12}".join(lines))
    for line in table:
        print(line)


COMMANDS = {
    "generate": (define_generate, run_generate),
    "score": (define_score, run_score),
    "export": (define_export, run_export),
    "info": (define_info, run_info),
}
