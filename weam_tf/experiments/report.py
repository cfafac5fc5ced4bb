"""The numbers of `weam report`: a run's scores and mistakes, and how its method compares."""

import csv
import functools
import logging
import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.data import CharTokenizer, Pairs
from weam_tf.evaluation import evaluate, paired_bootstrap
from weam_tf.evaluation.metrics import evaluate_pairs, rows_to_score, tokens_of
from weam_tf.evaluation.names import FIGURES, suited_metrics, suited_tokenizer
from weam_tf.evaluation.overlap import edit_distance, repeated_share
from weam_tf.evaluation.references import by_output, grouped_by_source
from weam_tf.experiments import mistakes, probes
from weam_tf.inference import TextModel, load
from weam_tf.runs.run_folder import MAY_CHANGE, RunFolder
from weam_tf.storage.training_sources import count_in_training
from weam_tf.text.tags import text_of

__all__ = ["measure"]

# BLEU is also reported for up to this many groups of source lengths.
LENGTH_GROUPS = 5
# The most test sentences whose bundles and attention are drawn.
MAX_EXAMPLES = 3
# The longest source or target that fits a figure. Longer ones are shown only if too few fit.
MAX_EXAMPLE_TOKENS = 14

log = logging.getLogger(__name__)


def measure(
    runs: Sequence[PathLike], test: Pairs, beam_size: int = 5, tokenize: str | None = None
) -> dict[str, Any]:
    """Measure everything that the report shows, and return it as JSON values.

    Args:
        runs: Run folders or model files. The first is the baseline.
        test: The pairs to measure on.
        beam_size: The beam size for the outputs that are scored.
        tokenize: As in `weam_tf.evaluate`. The default suits the targets and the baseline's
            tokenizer.
    """
    if not runs or not len(test):
        raise InputError("A report needs at least one run and one test pair.")
    models = list(map(load, runs))
    tokenize = tokenize or suited_tokenizer(models[0].target.kind, test.targets)
    references = list(test.targets)
    source_lengths, target_lengths = (
        tokenizer.split(texts).row_lengths().numpy()
        for tokenizer, texts in [(models[0].source, test.sources), (models[0].target, references)]
    )
    examples = _examples(source_lengths, target_lengths)

    def bleu(outputs: list[str], rows: Sequence[int] = range(len(test))) -> float:
        chosen = [outputs[i] for i in rows], test.at(np.array(rows))
        return evaluate_pairs(*chosen, ["bleu"], tokenize=tokenize, warn=False)["bleu"]

    folders = [RunFolder(Path(run) if Path(run).is_dir() else Path(run).parent) for run in runs]
    settings = list(map(_settings, runs, folders))
    figure = (settings[0] or {}).get("metric", "bleu")
    figure = "bleu" if figure.startswith("distinct") else figure  # the bootstrap cannot test it

    def p_value(figure: str, *both: list[str]) -> float:
        scored, scored_against = rows_to_score(test, figure)
        first, second = ([outputs[row] for row in scored] for outputs in both)
        return paired_bootstrap(first, second, scored_against, figure, tokenize)

    measured: list[dict[str, Any]] = []
    baseline = None
    described = zip(runs, _names(runs), folders, settings, models, strict=True)
    for path, name, folder, own, model in described:
        log.info(f"Measuring {name}.")
        outputs = model.generate(test.sources, beam_size=beam_size)
        scores = evaluate_pairs(outputs, test, list(FIGURES), tokenize=tokenize)
        tokens, wanted = tokens_of(outputs, tokenize), tokens_of(references, tokenize)
        measured.append(
            {
                "name": name,
                "scores": scores,
                "p_value": baseline and p_value("bleu", baseline, outputs),
                "figure_p_value": baseline and p_value(figure, baseline, outputs),
                "settings": own,
                "seconds": own and folder.seconds(),
                "in_training": count_in_training(Path(path), test.sources),
                **_mistakes(model, test, outputs, tokenize, beam_size),
                "by_tag": _by_tag(test, outputs) if model.source.tagged else [],
                "length_ratio": sum(map(len, tokens)) / max(sum(map(len, wanted)), 1),
                "repeated_tokens": repeated_share(tokens),
                "temperature": model.temperature,
                "by_length": [
                    {"source_tokens": label, "sentences": len(rows), "bleu": bleu(outputs, rows)}
                    for label, rows in _length_groups(source_lengths).items()
                ],
                "noise": probes.noise_curves(model, test, bleu),
                "recovery": probes.recovery(model, test),
                "training": _training_log(folder.log),
                "examples": [
                    _example(model, test.sources[i], references[i], beam_size) for i in examples
                ],
            }
        )
        baseline = baseline or outputs
    return {
        "sentences": len(test),
        "beam_size": beam_size,
        "figure": figure,
        "metrics": suited_metrics(references, list(map(text_of, test.sources))),
        "of_words": models[0].is_word_model(),
        "signatures": scores.signatures,
        "sources": scores.counts["exact_match"],
        "repeated_reference_tokens": repeated_share(wanted),
        "runs": measured,
    }


def _mistakes(
    model: TextModel, test: Pairs, outputs: list[str], tokenize: str, beam_size: int
) -> dict[str, Any]:
    """Return the worst outputs, with a word's alignment, and the commonest confusions.

    A source counts once, and is compared with the nearest of its targets.
    """
    rows, references = grouped_by_source(test)
    ours = tokens_of([outputs[row] for row in rows], tokenize)
    nearest = [
        min(tokens_of(listed, tokenize), key=functools.partial(edit_distance, output))
        for output, listed in zip(ours, by_output(references), strict=True)
    ]
    worst = mistakes.worst([test.sources[row] for row in rows], ours, nearest)
    if model.is_word_model() and model.attends:
        sources = [each["source"] for each in worst]
        found = model.search(sources, beam_size=beam_size, attention=True, warn=False)
        for each, hypotheses in zip(worst, found, strict=True):
            if hypotheses and (best := hypotheses[0]).attention is not None and best.source_tokens:
                weights = best.attention.tolist()
                each["alignment"] = mistakes.alignment(best.source_tokens, best.tokens, weights)
    return {
        "wrong": sum(map(operator.ne, ours, nearest)),
        "worst": worst,
        "confusions": mistakes.confusions(ours, nearest),
    }


def _by_tag(test: Pairs, outputs: list[str]) -> list[dict[str, Any]]:
    """Count the errors by tag. A source counts once, and any of its targets is right."""
    rows, references = grouped_by_source(test)
    right = [
        evaluate([outputs[row]], [[x] for x in own], "exact_match", warn=False)["exact_match"] > 0
        for row, own in zip(rows, by_output(references), strict=True)
    ]
    return mistakes.by_tag([test.sources[row] for row in rows], right)


def _settings(run: PathLike, folder: RunFolder) -> dict[str, Any] | None:
    """Return the settings that affect the model, and its files' hashes, or None if unrecorded."""
    if not folder.record.exists() or Path(run) not in (folder.path, folder.model):
        return None
    settings = folder.recorded_values()
    hashes = {name: " ".join(each) for name, each in folder.read_record()["contents"].items()}
    return {name: x for name, x in settings.items() if name not in MAY_CHANGE} | hashes


def _names(runs: Sequence[PathLike]) -> list[str]:
    """Name each run by its path, without the leading and trailing parts that all paths share."""
    parts = [Path(run).absolute().parts for run in runs]
    if len(set(parts)) == 1:
        return [path[-1] for path in parts]
    start = len(os.path.commonprefix(parts))  # type: ignore[arg-type]
    end = len(os.path.commonprefix([path[::-1] for path in parts]))  # type: ignore[type-var]
    return ["/".join(path[start : len(path) - end]) or path[-1] for path in parts]


def _length_groups(lengths: np.ndarray) -> dict[str, list[int]]:
    """Group the sentences' indices by source length, in groups of about equal size."""
    edges = np.unique(
        np.quantile(lengths, np.linspace(0, 1, LENGTH_GROUPS + 1)[1:], method="lower")
    )
    groups = [np.flatnonzero(np.searchsorted(edges, lengths) == i) for i in range(len(edges))]
    return {_span(lengths[rows]): rows.tolist() for rows in groups}


def _span(lengths: np.ndarray) -> str:
    return "-".join(map(str, sorted({lengths.min(), lengths.max()})))


def _examples(source_lengths: np.ndarray, target_lengths: np.ndarray) -> list[int]:
    """Return the indices of the first sentences that fit a figure, whatever their outputs are."""
    excess = np.maximum(np.maximum(source_lengths, target_lengths) - MAX_EXAMPLE_TOKENS, 0)
    order = np.argsort(excess, kind="stable").tolist()
    return [i for i in order if source_lengths[i] and target_lengths[i]][:MAX_EXAMPLES]


def _example(model: TextModel, source: str, reference: str, beam_size: int) -> dict[str, Any]:
    """Return a model's output, attention and bundles for one sentence."""
    attends = model.model.network.attends
    best = model.search([source], beam_size=beam_size, attention=attends)[0][0]
    weights, alignment = None if best.attention is None else best.attention.tolist(), None
    if weights and isinstance(model.source, CharTokenizer):
        alignment = mistakes.alignment(best.source_tokens, best.tokens, weights)
    return {
        "source": source,
        "reference": reference,
        "output": best.text,
        "source_tokens": best.source_tokens,
        "output_tokens": best.tokens,
        "attention": weights,
        "alignment": alignment,
        "margin": probes.margin_of(model),
        "bundles": probes.bundles(model, source, reference),
    }


def _training_log(path: Path) -> list[dict[str, float]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            return [{n: float(x) for n, x in row.items() if x} for row in csv.DictReader(file)]
        except (ValueError, TypeError):
            raise InputError(f"{path} is not the log that training wrote.") from None
