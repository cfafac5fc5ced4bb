"""`weam evaluate`: the scores of a model on a test file, or of outputs against references."""

import argparse
import json
import logging
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from weam_tf.base.errors import InputError, check_choice
from weam_tf.cli.console import counting
from weam_tf.cli.inference_commands import (
    define_layout,
    define_runs,
    load_runs,
    read_for_runs,
    search_options,
)
from weam_tf.evaluation.intervals import ACCURACY, accuracy_interval, described_accuracy
from weam_tf.evaluation.metrics import Scores, evaluate, evaluate_pairs
from weam_tf.evaluation.names import (
    DEFAULT_METRICS,
    FIGURES,
    SAMPLE,
    TOKENIZERS,
    WORD_METRICS,
    suited_metrics,
    suited_tokenizer,
)
from weam_tf.evaluation.words import Texts
from weam_tf.runs.choosing.text_statistics import TextStatistics
from weam_tf.settings.flags import Joined, add_flags
from weam_tf.settings.search import SearchOptions
from weam_tf.storage.training_sources import count_in_training, described_overlap
from weam_tf.text.formats import READERS, is_file_of_pairs
from weam_tf.text.lines import (
    aligned_length,
    encodings_for,
    is_blank,
    normalized_spaces,
    uncompressed_name,
)
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs
from weam_tf.text.segments import read_texts
from weam_tf.text.tags import text_of

ENCODING_HELP = "one for all files, or one for each"
USAGE = "Give a run and --test FILE, or --hypotheses FILE and --references FILE."
# Fewer references than this are too few to warn that they look like pairs.
FEW_LINES = 5

log = logging.getLogger(__name__)


def define_evaluate(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam evaluate`."""
    parser.usage = "%(prog)s (RUN --test FILE | --hypotheses FILE --references FILE) [flags]"
    define_runs(parser, count="*")
    parser.add_argument(
        "--test", nargs="+", metavar="FILE", help="files of pairs, or two aligned files"
    )
    parser.add_argument("--hypotheses", metavar="FILE", help="outputs, one a line")
    text = "aligned with the outputs, or one file of pairs"
    parser.add_argument("--references", metavar="FILE", nargs="+", action="extend", help=text)
    define_layout(parser)
    usual = f"{','.join(DEFAULT_METRICS)}, or for words {','.join(WORD_METRICS)}"
    parser.add_argument("--metrics", help=f"any of {','.join(FIGURES)} (default: {usual})")
    text = (
        "for BLEU and the error rate (default: 13a, unless the text or the run calls for another)"
    )
    parser.add_argument("--tokenize", choices=TOKENIZERS, help=text)
    parser.add_argument("--stem", action="store_true", help="stem English words for ROUGE")
    parser.add_argument("--lowercase", action="store_true", help="ignore case in BLEU")
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", nargs="+", action=Joined, help=ENCODING_HELP
    )
    parser.add_argument("--json", action="store_true", help="print one object")
    add_flags(parser.add_argument_group("With a run"), SearchOptions)


def run_evaluate(arguments: argparse.Namespace) -> None:
    """Score a run on a test file, or a file of outputs against references."""
    forms = [(arguments.runs, arguments.test), (arguments.hypotheses, arguments.references)]
    if sorted(sum(map(bool, form)) for form in forms) != [0, 2]:
        raise InputError(USAGE)
    metrics = [name.strip() for name in arguments.metrics.split(",")] if arguments.metrics else []
    for name in metrics:
        check_choice("metric", name, FIGURES)
    scores = (_of_model if arguments.runs else _of_outputs)(arguments, metrics)
    print(_as_json(scores) if arguments.json else _as_lines(scores))


def _as_json(scores: Scores) -> str:
    values: dict[str, object] = {**scores}
    values |= {f"{name}_signature": text for name, text in scores.signatures.items()}
    if count := scores.counts.get(ACCURACY):
        values[f"{ACCURACY}_count"] = count
        values[f"{ACCURACY}_interval"] = accuracy_interval(scores[ACCURACY], count)
    return json.dumps(values)


def _as_lines(scores: Scores) -> str:
    notes = dict(scores.signatures)
    if count := scores.counts.get(ACCURACY):
        notes[ACCURACY] = described_accuracy(scores[ACCURACY], count)
    lines = (f"{name:17}{score:6.2f}  {notes.get(name, '')}" for name, score in scores.items())
    return "\n".join(map(str.rstrip, lines))


def _of_model(arguments: argparse.Namespace, metrics: list[str]) -> Scores:
    options = search_options(arguments)
    pairs = read_for_runs(arguments, arguments.test, arguments.encoding)
    model = load_runs(arguments)
    results = counting(model.stream(pairs.sources, **options))
    outputs = [found[0].text if found else "" for found in results]
    if overlap := count_in_training(Path(arguments.runs[0]), pairs.sources):
        log.log(logging.WARNING if overlap[0] else logging.INFO, described_overlap(*overlap))
    return _against_pairs(arguments, outputs, pairs, metrics, model.target.kind)


def _of_outputs(arguments: argparse.Namespace, metrics: list[str]) -> Scores:
    if search_options(arguments) or arguments.fast:
        raise InputError(f"The flags of the search need a run. {USAGE}")
    paths = [arguments.hypotheses, *arguments.references]
    encodings = encodings_for(len(paths), arguments.encoding)
    layout = {"columns": arguments.columns, "delimiter": arguments.delimiter}
    lines = list(read_texts(paths[0], encodings[0]))
    given = zip(paths[1:], encodings[1:], strict=True)
    if any(layout.values()) or any(_holds_pairs(*file, lines) for file in given):
        if len(paths) > 2:
            raise InputError("A file of pairs must be the only one after --references.")
        pairs = read_pairs(paths[1], encoding=encodings[1], **layout)
        outputs = _outputs_for(pairs, lines, paths[0], encodings[0], layout)
        return _against_pairs(arguments, outputs, pairs, metrics, None)
    files = [lines, *map(list, map(read_texts, paths[1:], encodings[1:]))]
    length = aligned_length(dict(zip(paths, files, strict=True)))
    outputs, *references = (texts[:length] for texts in files)
    _warn_of_unread_columns(paths[1], references[0], outputs)
    tokenize = arguments.tokenize or suited_tokenizer(None, references[0])
    metrics = metrics or suited_metrics(references[0])
    return evaluate(outputs, references, metrics, tokenize=tokenize, **_switches(arguments))


def _switches(arguments: argparse.Namespace) -> dict[str, bool]:
    return {"stem": arguments.stem, "lowercase": arguments.lowercase}


def _holds_pairs(path: str, encoding: str, outputs: list[str]) -> bool:
    """Return whether a file given as references is really a file of pairs."""
    if not is_file_of_pairs(path, encoding):
        return False
    if uncompressed_name(path).suffix in READERS:
        return True
    # A few lines of phones look like a lexicon with spaces, but the outputs have their first words.
    lines = [line for line in read_texts(path, encoding) if not is_blank(line)]
    written = {word for output in outputs for word in output.split()}
    return statistics.fmean("\t" in x or x.split()[0] not in written for x in lines) > 0.5


def _warn_of_unread_columns(path: str, references: list[str], outputs: list[str]) -> None:
    """Warn if each reference has one delimiter that no output has, as a file of pairs would."""
    for mark in ",;|":
        parted = re.compile(rf"[^{mark}]*[^{mark}\s\d][{mark}][^{mark}\s][^{mark}]*").fullmatch
        if (
            len(references) >= FEW_LINES
            and all(map(parted, references))
            and mark not in "".join(outputs)
        ):
            log.warning(
                f"Each line of {path} has one {mark!r}, as in {references[0][:60]!r}, and no "
                f"output has. If they are pairs, give --delimiter '{mark}'."
            )


def _outputs_for(
    pairs: Pairs, lines: list[str], path: str, encoding: str, layout: dict[str, str]
) -> list[str]:
    """Return the output for each pair.

    The file of outputs may have a line for each pair, a line for each distinct source, or pairs.
    """
    sources = list(map(normalized_spaces, pairs.sources))
    distinct = list(dict.fromkeys(sources))
    if any("\t" in line.strip() for line in lines) and is_file_of_pairs(path, encoding):
        answers: dict[str, str] = {}
        for source, output in read_pairs(path, encoding=encoding, **layout):
            answers.setdefault(normalized_spaces(source), output)  # the best of several comes first
        if lacking := [source for source in distinct if source not in answers]:
            raise InputError(f"{path} has no output for {lacking[0]!r}.")
        return [answers[source] for source in sources]
    # A file of pairs may have blank lines, for which weam generate writes blank ones.
    filled = [line for line in lines if not is_blank(line)]
    for outputs in (lines, filled):
        if len(outputs) == len(sources):
            return outputs
        if len(outputs) == len(distinct):
            answers = dict(zip(distinct, outputs, strict=True))
            return [answers[source] for source in sources]
    raise InputError(
        f"The files are not aligned: {path} has {len(lines):,} lines, but the references are "
        f"{len(sources):,} pairs with {len(distinct):,} different sources."
    )


def _against_pairs(
    arguments: argparse.Namespace,
    outputs: list[str],
    pairs: Pairs,
    metrics: list[str],
    kind: str | None,
) -> Scores:
    if not len(pairs):
        raise InputError("There are no pairs to score.")
    usual = suited_metrics(pairs.targets, list(map(text_of, pairs.sources)))
    if not kind and usual == list(WORD_METRICS) and _would_be_spelled(pairs.targets):
        kind = "char"
    metrics = metrics or usual
    tokenize = arguments.tokenize or suited_tokenizer(kind, pairs.targets)
    return evaluate_pairs(outputs, pairs, metrics, tokenize=tokenize, **_switches(arguments))


def _would_be_spelled(targets: Sequence[str]) -> bool:
    """Whether a run would write these words letter by letter, as it does names with spaces."""
    return not Texts(targets).are_symbols() and not TextStatistics(targets[:SAMPLE]).is_closed


COMMANDS = {"evaluate": (define_evaluate, run_evaluate)}
