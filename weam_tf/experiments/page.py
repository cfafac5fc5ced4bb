"""The report as one HTML page that needs no other file and runs no script."""

import base64
import collections
import io
import json
import warnings
from collections.abc import Collection, Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from weam_tf.base.files import PathLike, write_text
from weam_tf.evaluation.intervals import ACCURACY, described_accuracy
from weam_tf.evaluation.names import FIGURES
from weam_tf.experiments import plots
from weam_tf.experiments.mistakes import MAX_WORST_OUTPUTS
from weam_tf.experiments.verdict import differing, verdict
from weam_tf.storage.training_sources import described_overlap

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
img { max-width: 100%; vertical-align: top }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0 }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e6e6e6 }
th:first-child { text-align: left }
.wide { overflow-x: auto; overflow-wrap: normal }
.wide img { min-width: min(40rem, var(--drawn)) }
.differs { background: #fff3c4 } del { color: #b3261e } ins { color: #146c2e }
.note { color: #555 }
.mistakes th, .mistakes td { text-align: left; vertical-align: top }
.mistakes span { display: inline-grid; vertical-align: top; padding: 0 .3rem; text-align: center }
.maps { display: flex; flex-wrap: wrap; gap: 1rem } figure { margin: 0; max-width: 100% }
"""
MAX_WORST_SENTENCES = 20  # that the page lists for each run
# The settings that the page shows even if all runs agree on them.
MAIN_SETTINGS = ("method", "epochs", "steps", "width", "layers", "dropout", "learning_rate")
# The title of each score on the page.
SCORES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "distinct1": "Distinct-1",
    "distinct2": "Distinct-2",
    "exact_match": "Exact match",
    "token_error_rate": "Token error rate",
}


def write_report(report: dict[str, Any], path: PathLike) -> None:
    """Write the result of `measure` to `path` as a page, and beside it as JSON."""
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{_text('title', _heading(report))}<style>{STYLE}</style>"
    )
    write_text(path, "\n".join([head, *_sections(report), "</html>\n"]))
    write_text(Path(path).with_suffix(".json"), json.dumps(report, ensure_ascii=False) + "\n")


def _heading(report: dict[str, Any]) -> str:
    """Return the question that several runs answer, or the result of a single run."""
    (run, *others), figure = report["runs"], _figures(report)[0]
    if others:
        return "Did self-feeding help?"
    unit, count = "words" if report["of_words"] else "texts", report["sources"]
    if figure == ACCURACY:
        return f"{round(run['scores'][figure] * count / 100):,} of {count:,} {unit} right"
    return f"{SCORES[figure]} {run['scores'][figure]:.1f} on {report['sentences']:,} test {unit}"


def _figures(report: dict[str, Any]) -> list[str]:
    """Return the scores to show, the main one first. A single run gets those that suit its task."""
    metrics = list(FIGURES) if report["runs"][1:] else report["metrics"]
    suited = [figure for metric in metrics for figure in FIGURES[metric]]
    own = [report["figure"]] if report["runs"][0]["settings"] else []
    return [figure for figure in dict.fromkeys(own + suited) if figure in SCORES]


def _sections(report: dict[str, Any]) -> Iterator[str]:
    """Yield the HTML of the page's body, piece by piece."""
    first, *others = runs = report["runs"]
    yield _text("h1", _heading(report))
    yield from (_text("p", verdict(run, first, report["figure"])) for run in others)
    if first["in_training"]:
        yield _text("p", described_overlap(*first["in_training"]))
    yield _note(
        f"There are {report['sentences']:,} test pairs, and the beam is {report['beam_size']}."
    )
    if others:
        yield _note(
            "The p-values come from a paired bootstrap over the test pairs. They leave out the "
            "luck of training, which weam compare measures with several seeds."
        )
    yield "<h2>Scores</h2>"
    yield _table(report)
    figures, signatures = _figures(report), report["signatures"].items()
    yield _note(
        " ".join(f"{SCORES[name]}: {text}." for name, text in signatures if name in figures)
    )
    for run in runs:
        yield from _mistakes(run, MAX_WORST_OUTPUTS if report["of_words"] else MAX_WORST_SENTENCES)
    yield "<h2>Settings</h2>"
    if others:
        yield _note("Marked rows differ between the runs.")
    yield _settings(runs)
    if "bleu" in figures and len(first["by_length"]) > 1:
        yield "<h2>BLEU by source length</h2>"
        yield _image(plots.by_length(runs), "BLEU by source length")
    curves = [{**run, "training": _with_curves(run["training"])} for run in runs]
    if any(run["training"] for run in curves):
        yield "<h2>Training</h2>"
        yield _image(plots.training(curves), "Training curves")
    if others or (first["settings"] or {}).get("method") not in (None, "teacher-forcing"):
        yield from _self_feeding(runs)


def _with_curves(epochs: list[dict[str, float]]) -> list[dict[str, float]]:
    """Leave out of a training log the values that only one epoch has, which make no curve."""
    counts = collections.Counter(name for epoch in epochs for name in epoch)
    rows = [{name: x for name, x in epoch.items() if counts[name] > 1} for epoch in epochs]
    return list(filter(None, rows))


def _self_feeding(runs: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the sections on input noise, recovery from a wrong word, bundles and attention."""
    yield "<h2>Noise on the decoder's inputs</h2>"
    yield _note("A flatter line is a model less upset by inputs that it was not trained on.")
    yield _image(plots.noise(runs), "BLEU against noise")
    yield "<h2>Recovery from one wrong word</h2>"
    yield _note("One word of each reference is replaced at random, and the rest is fed as it is.")
    yield _image(plots.recovery(runs), "Accuracy lost by distance")
    yield "<h2>Bundles and attention</h2>"
    yield _note("Under each reference word (grey): the words that M-WEAM would feed, with weights.")
    for examples in zip(*(run["examples"] for run in runs), strict=True):
        yield from _example(examples, [run["name"] for run in runs])


def _settings(runs: list[dict[str, Any]]) -> str:
    """Return the table of the runs' settings, with the rows that differ marked."""
    marked = differing(runs)
    rows = {"minutes taken": [f"{r['seconds'] / 60:.1f}" if r["seconds"] else "?" for r in runs]}
    for name in dict.fromkeys([*marked, *MAIN_SETTINGS]):
        cells = [(r["settings"] or {name: "?"}).get(name) for r in runs]
        if any(cell is not None for cell in cells):
            rows[name] = ["" if cell is None else str(cell) for cell in cells]
    return _grid([run["name"] for run in runs], rows.items(), marked)


def _mistakes(run: dict[str, Any], most: int) -> Iterator[str]:
    """Yield the section on one run's mistakes, which lists up to `most` of its outputs."""
    yield _text("h2", f"Mistakes of {run['name']}")
    if not (shown := run["worst"][:most]):
        yield _text("p", "Every output equals its reference.")
        return
    yield _note(
        f"These are {len(shown):,} of the {run['wrong']:,} outputs that differ from their "
        f"references, worst first. What is struck out is wrong, and what is underlined is missing."
    )
    yield '<div class="wide"><table class="mistakes">'
    for output in shown:
        marked = [
            escape(ours) if ours == theirs else f"{_text('del', ours)} {_text('ins', theirs)}"
            for ours, theirs in output["stretches"]
        ]
        aligned = (
            f"<span>{_text('b', letter)}{escape(written)}</span>"
            for letter, written in output.get("alignment", ())
        )
        source = _text("th", output["source"])
        yield f"<tr>{source}<td>{' '.join(marked)}<td>{''.join(aligned)}</tr>"
    yield "</table></div>"
    yield _note("The commonest confusions of one token.")
    rows = [
        (x["reference"] or "(nothing)", [x["output"] or "(nothing)", str(x["times"])])
        for x in run["confusions"]
    ]
    yield _grid(["Output", "Times"], rows, corner="Reference")
    if run["by_tag"]:
        yield _note("Errors by tag. A word counts under each of its tags.")
        rows = [
            (x["tag"], [f"{x['words']:,}", f"{x['wrong']:,}", f"{x['wrong'] / x['words']:.0%}"])
            for x in run["by_tag"]
        ]
        yield _grid(["Words", "Wrong", "Share"], rows, corner="Tag")


def _grid(
    head: list[str],
    rows: Iterable[tuple[str, list[str]]],
    marked: Collection[str] = (),
    corner: str = "",
) -> str:
    """Return an HTML table. The rows named in `marked` are highlighted."""
    lines = ["<tr>" + "".join(_text("th", name) for name in [corner, *head])]
    for name, cells in rows:
        opening = '<tr class="differs">' if name in marked else "<tr>"
        lines.append(opening + _text("th", name) + "".join(_text("td", x) for x in cells))
    return f'<div class="wide"><table>{"</tr>".join(lines)}</tr></table></div>'


def _table(report: dict[str, Any]) -> str:
    """Return the table of the runs' scores."""
    runs = report["runs"]
    figures = _figures(report)
    rows = {SCORES[name]: [f"{run['scores'][name]:.1f}" for run in runs] for name in figures}
    if ACCURACY in figures:
        scores = (run["scores"][ACCURACY] for run in runs)
        rows["Exact matches"] = [described_accuracy(x, report["sources"]) for x in scores]
    if "bleu" in figures:
        repeats = f"Repeated tokens (references: {report['repeated_reference_tokens']:.1f}%)"
        rows["Length ratio"] = [f"{run['length_ratio']:.3f}" for run in runs]
        rows[repeats] = [f"{run['repeated_tokens']:.1f}%" for run in runs]
    if runs[1:]:
        rows |= {
            "p of BLEU against the first": ["", *(f"{run['p_value']:.3f}" for run in runs[1:])],
            "Root mean square of the inputs": [f"{run['noise']['input_rms']:.2f}" for run in runs],
            "Calibrated temperature": [f"{run['temperature']:.2f}" for run in runs],
        }
    return _grid([run["name"] for run in runs], rows.items())


def _example(examples: tuple[dict[str, Any], ...], names: list[str]) -> Iterator[str]:
    """Yield the section on one test sentence, given each run's example for it."""
    yield _text("h3", examples[0]["source"])
    yield _note(f"Reference: {examples[0]['reference']}")
    maps = []
    for name, example in zip(names, examples, strict=True):
        yield f"<p>{_text('b', name)}: {escape(example['output'])}</p>"
        if example["alignment"]:
            letters, written = map(list, zip(*example["alignment"], strict=True))
            yield _grid(letters, [("Writes", written)], corner="Reads")
        yield _image(plots.bundles(example), f"Bundles of {name}")
        if example["attention"]:
            image = _image(plots.attention(example), f"Attention of {name}")
            maps.append(f"<figure>{_text('figcaption', name)}{image}</figure>")
    yield f'<div class="maps">{"".join(maps)}</div>'


def _text(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _image(figure: Figure, description: str) -> str:
    """Embed a figure as SVG. Its text stays text, so that the browser's fonts draw any script."""
    svg = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "weam_tf"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    data = base64.b64encode(svg.getvalue()).decode()
    # On a phone a figure scrolls, since it would be unreadable at the screen's width.
    style = f"--drawn: {figure.get_figwidth():.1f}in"
    source = f"data:image/svg+xml;base64,{data}"
    image = f'<img alt="{escape(description)}" style="{style}" src="{source}">'
    return f'<div class="wide">{image}</div>'
