"""Comparing several methods, each trained with several seeds on one corpus and one budget."""

import dataclasses
import json
import logging
import multiprocessing.connection
import os
import signal
import statistics
import sys
import threading
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError, TrainingDiverged, check_choice
from weam_tf.base.files import write_text
from weam_tf.base.imports import import_all
from weam_tf.base.limits import cores
from weam_tf.base.memory import keep_freed_memory
from weam_tf.evaluation import evaluate, paired_bootstrap
from weam_tf.evaluation.intervals import ACCURACY, described_accuracy
from weam_tf.evaluation.metrics import rows_to_score, tokens_of
from weam_tf.evaluation.names import METRIC_OF, suited_tokenizer
from weam_tf.evaluation.overlap import repeated_share
from weam_tf.evaluation.references import ReferenceSets
from weam_tf.experiments.verdict import verdicts_over_seeds
from weam_tf.objectives.named_methods import METHODS, MethodFlags, settings_of
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.inputs.files import layout_to_keep, read_files
from weam_tf.runs.inputs.holding_out import held_out
from weam_tf.runs.settings import FileFlags
from weam_tf.settings.search import SearchOptions
from weam_tf.text.pairs import Pairs

__all__ = ["compare"]

# A method may not change these settings, or the comparison would be unfair.
SHARED = (
    *("train", "valid", "columns", "delimiter", "encoding", "out", "method", "seed", "metric"),
    *("epochs", "steps", "minutes", "batch_tokens", "max_length", "tags", "related"),
)

# The settings of `weam train` that were given. The data decides the others.
Given = dict[str, Any]

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class _Outputs:
    """What one run's process sends back for scoring."""

    texts: list[str]
    noisy_texts: list[str]  # greedy, under noise as large as the decoder's inputs
    references: ReferenceSets
    tokenize: str
    metric: str


def compare(
    settings: Mapping[str, Any],
    methods: Sequence[str],
    seeds: Sequence[int] = (1, 2, 3),
    test: Sequence[str] = (),
    beam_size: int = 5,
    jobs: int = 1,
    imports: Sequence[str] = (),
) -> dict[str, Any]:
    """Train and score every run that is not done, and write results.md and results.json.

    Each run has a process of its own, so a script must call this under `if __name__ == ...`.

    Args:
        settings: The settings of `weam train`. `init_from` starts every run from one model.
        methods: The methods' names, the baseline first. A name such as `m-weam:margin=2,loss=all`
            changes settings for that method alone.
        seeds: The seeds to train each method with.
        test: The files to score on. The default, the validation pairs, is right for tuning. Without
            the setting `valid`, all runs hold out the same training pairs for validation.
        beam_size: The beam size for the outputs that are scored.
        jobs: How many runs train at a time.
        imports: Modules that each run's process must import, to register a network of your own.

    Returns:
        The contents of results.json.
    """
    files = FileFlags.picked_from(settings)
    files.check_complete()
    if not (methods and seeds) or len(set(methods)) < len(methods) or len(set(seeds)) < len(seeds):
        raise InputError("Give each method and each seed once.")
    if jobs < 1:
        raise InputError("Give --jobs at least 1.")
    SearchOptions(beam_size=beam_size)
    # Seeds go outermost, so that an unfinished comparison has every method.
    runs = {(m, seed): _settings_of(settings, m, seed) for seed in seeds for m in methods}
    outputs = _run_all(runs, tuple(test), beam_size, jobs, imports)
    figure = outputs[methods[0], seeds[0]].metric
    results = {
        "metric": figure,
        "scored_on": list(test or files.valid or files.train),
        "outputs": len(outputs[methods[0], seeds[0]].texts),
        "beam_size": beam_size,
        "seeds": list(seeds),
        "methods": {
            method: _summary(
                [outputs[method, seed] for seed in seeds],
                [outputs[methods[0], seed] for seed in seeds],
                figure,
            )
            for method in methods
        },
    }
    results["verdicts"] = verdicts_over_seeds(results)
    write_text(Path(settings["out"], "results.json"), json.dumps(results, indent=2) + "\n")
    write_text(Path(settings["out"], "results.md"), table(results))
    return results


def table(results: dict[str, Any]) -> str:
    """Format the results of `compare` as a Markdown table, followed by its verdicts."""
    rows = [
        [
            *("Method", f"Mean {results['metric']}", "Standard deviation", "By seed"),
            *("Against the first", "Paired bootstrap p, by seed"),
            *("Greedy, under noise", "Repeated tokens"),
        ],
        ["---"] * 8,
    ]
    for number, (method, row) in enumerate(results["methods"].items()):
        rows.append(
            [
                method.replace("|", r"\|"),
                f"{row['mean']:.2f}",
                "" if row["deviation"] is None else f"{row['deviation']:.2f}",
                ", ".join(f"{score:.2f}" for score in row["scores"]),
                f"{row['difference']:+.2f}" if number else "",
                ", ".join(f"{p:.3f}" for p in row["p_values"]) if number else "",
                f"{row['under_noise']:.2f}",
                f"{row['repeated_tokens']:.1f}%",
            ]
        )
    if results["metric"] == ACCURACY:
        means = [row["mean"] for row in results["methods"].values()]
        cells = ["On average", "---", *(described_accuracy(x, results["outputs"]) for x in means)]
        rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "".join(f"{line}\n" for line in [*lines, "", *(f"- {x}" for x in results["verdicts"])])


def _settings_of(shared: Mapping[str, Any], method: str, seed: int) -> Given:
    """Return the settings of one run, applying any changes that follow the method's name."""
    name, _, listed = method.partition(":")
    check_choice("method", name, METHODS)
    for_others = set(MethodFlags.names()) - set(settings_of(name))
    values = {key: value for key, value in shared.items() if key not in for_others}
    for change in filter(None, listed.split(",")):
        key, _, text = change.partition("=")
        key = key.replace("-", "_")
        if key in SHARED:
            raise InputError(f"{method} changes {key}, which all methods must share.")
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = text
    out = Path(shared["out"], method.replace(":", ",").replace("/", "_"), f"seed-{seed}")
    values.update(method=name, seed=seed, out=str(out))
    return checked_flags(values)


def _run_all(
    runs: dict[Any, Given], test: tuple[str, ...], beam_size: int, jobs: int, imports: Sequence[str]
) -> dict[Any, _Outputs]:
    """Train each run in its own process, `jobs` at a time, and collect the outputs."""
    threads = None if jobs == 1 else max(1, cores() // jobs)
    spawn = multiprocessing.get_context("spawn")
    waiting = list(runs)
    running: dict[Any, tuple[Any, Any]] = {}
    outputs: dict[Any, _Outputs] = {}
    log.info(f"{len(runs)} runs, each with a .log file beside its folder.")
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                key, (receiver, sender) = waiting.pop(0), spawn.Pipe(duplex=False)
                arguments = (sender, runs[key], test, beam_size, threads, imports)
                (child := spawn.Process(target=_child, args=arguments)).start()
                running[receiver] = key, child
                sender.close()
            for ready in multiprocessing.connection.wait(running):
                key, child = running.pop(ready)
                outputs[key] = _result(ready, runs[key])
                child.join()
                log.info(f"{len(outputs)} of {len(runs)} done: {runs[key]['out']}")
    finally:
        for _, child in running.values():
            child.terminate()  # the child saves a checkpoint before it exits
            child.join()
    return outputs


def _result(receiver: Any, settings: Given) -> _Outputs:
    """Receive a child's outputs, or raise the error that stopped it."""
    try:
        result = receiver.recv()
    except EOFError:
        raise ChildProcessError(
            f"{settings['out']} stopped; see the .log file beside it."
        ) from None
    if isinstance(result, Exception):
        raise result
    return result


def _child(
    sender: Any,
    settings: Given,
    test: tuple[str, ...],
    beam_size: int,
    threads: int | None,
    imports: Sequence[str],
) -> None:
    """Train one run in a child process, log to a file, and send back the outputs or an error."""
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    keep_freed_memory()
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # so that jobs can share a GPU
    if threads:
        os.environ["TF_NUM_INTRAOP_THREADS"] = str(threads)
    out = Path(settings["out"])
    out.parent.mkdir(parents=True, exist_ok=True)
    sys.stdout = sys.stderr = out.with_suffix(".log").open("a", 1, "utf-8")
    logging.getLogger("weam_tf").addHandler(logging.StreamHandler())
    logging.getLogger("weam_tf").setLevel(logging.INFO)
    try:
        import_all(imports)
        sender.send(_train_and_generate(settings, test, beam_size))
    except (InputError, TrainingDiverged, OSError) as error:
        sender.send(error)


def _stop_with_parent() -> None:
    """Stop this process when its parent ends, since a killed parent cannot stop its children."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _train_and_generate(given: Given, test: tuple[str, ...], beam_size: int) -> _Outputs:
    # Imported here so that only the children load TensorFlow.
    from weam_tf.experiments.probes import input_size
    from weam_tf.inference import load
    from weam_tf.runs.run import train

    files = FileFlags.picked_from(given)
    if test:
        read_files(test, files)  # report a bad file before training, not after
    split = None if files.valid else _common_split(files)
    settings = train(given, pairs=split, converts=False)
    if split and not test:
        pairs = split[1]
    else:
        pairs = read_files(test or files.valid, files, found=settings.columns)
    model = load(settings.out)
    texts = model.generate(pairs.sources, beam_size=beam_size)
    write_text(Path(settings.out).with_suffix(".out"), "".join(f"{text}\n" for text in texts))
    rows, references = rows_to_score(pairs, settings.metric)
    sources, texts = ([each[row] for row in rows] for each in (pairs.sources, texts))
    noisy = model.generate(sources, beam_size=1, input_noise=input_size(model, pairs), warn=False)
    tokenize = suited_tokenizer(model.target.kind, pairs.targets)
    return _Outputs(texts, noisy, references, tokenize, settings.metric)


def _common_split(files: FileFlags) -> tuple[Pairs, Pairs, Pairs | None]:
    """Return the training, validation and related pairs, split in the same way for every seed."""
    pairs = read_files(files.train, files)
    related = read_files(files.related, files, layout_to_keep(pairs)) if files.related else None
    return *held_out(pairs, seed=0), related


def _summary(runs: list[_Outputs], baselines: list[_Outputs], figure: str) -> dict[str, Any]:
    """Score one method's runs, and test each against the baseline's run with the same seed."""
    references, tokenize = baselines[0].references, baselines[0].tokenize

    def score(texts: list[str]) -> float:
        return evaluate(texts, references, METRIC_OF[figure], tokenize=tokenize)[figure]

    scores = [score(run.texts) for run in runs]
    testable = [] if METRIC_OF[figure] == "distinct" else zip(baselines, runs, strict=True)
    return {
        "scores": scores,
        "mean": statistics.fmean(scores),
        "deviation": statistics.stdev(scores) if len(scores) > 1 else None,
        "difference": statistics.fmean(scores)
        - statistics.fmean(score(b.texts) for b in baselines),
        "p_values": [
            paired_bootstrap(first.texts, run.texts, references, figure, tokenize)
            for first, run in testable
        ],
        "under_noise": statistics.fmean(score(run.noisy_texts) for run in runs),
        "repeated_tokens": statistics.fmean(
            repeated_share(tokens_of(run.texts, tokenize)) for run in runs
        ),
    }
