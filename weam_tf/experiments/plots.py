"""The report's plots. Each takes part of `report.measure`'s result and returns a figure."""

import functools
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from weam_tf.base.ids import JOINER
from weam_tf.text.lines import printable

__all__ = ["attention", "bundles", "by_length", "noise", "recovery", "training"]

Runs = Sequence[dict[str, Any]]

# The titles of the columns of the training log that are plotted.
CURVES = {
    "loss": "Training loss (differs by method)",
    "val_bleu": "Validation BLEU",
    "val_loss": "Validation cross-entropy",
    "feed_rate": "Self-feeding rate",
    "target_anchor_rate": "Rate of anchoring on the target",
    "temperature": "Feed temperature",
    "margin": "Margin",
    "kl_weight": "KL weight",
    "bundle_size": "Mean words in a bundle",
    "masked_targets": "Share of masked targets",
}
# Matplotlib's marker codes, one for each run in turn.
MARKERS = "osD^v<>p"
# Fallback fonts for Chinese, Japanese and Korean text, used if they are installed.
CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "PingFang SC")


def _styled(plot: Callable[..., Figure]) -> Callable[..., Figure]:
    """Decorate a plotting function so that it draws in the report's style."""

    @functools.wraps(plot)
    def styled(*arguments: Any) -> Figure:
        installed = set(font_manager.get_font_names())
        style: Any = {
            "text.parse_math": False,  # a sentence with two dollar signs is not a formula
            "text.usetex": False,
            "font.family": ["DejaVu Sans", *installed.intersection(CJK_FONTS), "sans-serif"],
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "figure.constrained_layout.use": True,
        }
        with matplotlib.rc_context(style):
            return plot(*arguments)

    return styled


def _shown(token: str) -> str:
    """Make a token printable, and drop its joiner, which would look like a missing glyph."""
    return "\n".join(map(printable, token.replace(JOINER, "").split("\n")))


def _lines(axes: Any, runs: Runs, points: Callable[[Any], Any], x: str, y: str) -> list[Any]:
    """Draw a line for each run through `points(run)`, on axes labelled `x` and `y`."""
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    return [
        axes.plot(*points(run), color=f"C{i}", marker=MARKERS[i % len(MARKERS)], markersize=4)[0]
        for i, run in enumerate(runs)
    ]


def _with_legend(figure: Figure, lines: list[Any], runs: Runs) -> Figure:
    names = [printable(run["name"]) for run in runs]
    figure.legend(lines, names, loc="outside upper center", ncols=min(len(runs), 4), frameon=False)
    return figure


@_styled
def noise(runs: Runs) -> Figure:
    """Plot each run's BLEU against noise on the decoder's inputs: the paper's Figure 4."""
    figure = Figure((9, 3.4))
    labels = {"absolute": "Sigma", "relative": "Sigma / root mean square of the inputs"}
    for axes, (key, label) in zip(figure.subplots(1, 2, sharey=True), labels.items(), strict=True):

        def points(run: Any, key: str = key) -> Any:
            return run["noise"]["sigma"], run["noise"][key]

        lines = _lines(axes, runs, points, label, "BLEU, greedy")
    return _with_legend(figure, lines, runs)


@_styled
def recovery(runs: Runs) -> Figure:
    """Plot the accuracy that each run loses, by distance from one wrong word."""

    def points(run: Any) -> Any:
        return run["recovery"]["distance"], run["recovery"]["accuracy_lost"]

    figure = Figure((9, 3.2))
    axes = figure.subplots()
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    lines = _lines(axes, runs, points, "Tokens after the wrong word", "Accuracy lost, points")
    return _with_legend(figure, lines, runs)


@_styled
def by_length(runs: Runs) -> Figure:
    """Plot each run's BLEU by source length."""

    def points(run: Any) -> Any:
        groups = run["by_length"]
        labels = [f"{group['source_tokens']}\n({group['sentences']})" for group in groups]
        return labels, [group["bleu"] for group in groups]

    figure = Figure((9, 3.2))
    lines = _lines(figure.subplots(), runs, points, "Source tokens (sentences)", "BLEU")
    return _with_legend(figure, lines, runs)


@_styled
def training(runs: Runs) -> Figure:
    """Plot each run's losses, validation scores, warm-up schedules and bundle size, by epoch."""
    logged = dict.fromkeys(name for run in runs for row in run["training"] for name in row)
    scores = [n for n in logged if n.startswith("val_") and n not in ("val_loss", "val_kl")]
    titles = {**{name: name.replace("val_", "Validation ") for name in scores}, **CURVES}
    names = [name for name in titles if name in logged]
    rows = max(math.ceil(len(names) / 3), 1)
    figure, lines = Figure((9, 0.4 + 2.2 * rows)), []
    for place, name in enumerate(names, start=1):

        def points(run: Any, name: str = name) -> Any:
            epochs = [row for row in run["training"] if name in row]
            return [row["epoch"] for row in epochs], [row[name] for row in epochs]

        axes = figure.add_subplot(rows, 3, place)
        lines = _lines(axes, runs, points, "Epoch", textwrap.fill(printable(titles[name]), 24))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        if name == "bundle_size":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
    return _with_legend(figure, lines, runs) if lines else figure


@_styled
def bundles(example: dict[str, Any]) -> Figure:
    """Draw each step's bundle and weights under its reference word: the paper's Figure 1.

    `example` is one item of a run's `examples`.
    """
    steps = example["bundles"][:40]
    widths = [max(4, *map(len, [step["target"], *step["words"]])) + 2 for step in steps]
    depth = max(len(step["words"]) + (step["size"] > len(step["words"])) for step in steps)
    figure = Figure((max(0.082 * sum(widths), 2), 0.42 * (depth + 1) + 0.25))
    axes = figure.subplots()
    axes.set(xlim=(0, sum(widths)), ylim=(depth + 0.5, -0.5))
    axes.set_axis_off()
    if "margin" in example:
        axes.set_title(f"Margin {example['margin']:g}", loc="left", fontsize=9)
    left = 0
    for step, width in zip(steps, widths, strict=True):
        cells: list[tuple[str, Any]] = [(step["target"], "0.85")]
        cells += [
            (f"{word}\n{p:.2f}", (1, 0.6, 0.1, 0.1 + 0.7 * p)) for word, p in step["words"].items()
        ]
        if more := step["size"] - len(step["words"]):
            cells.append((f"+{more}", "none"))
        for row, (text, colour) in enumerate(cells):
            axes.barh(row, width - 0.4, 0.92, left + 0.2, color=colour)
            axes.text(left + width / 2, row, _shown(text), ha="center", va="center")
        left += width
    return figure


@_styled
def attention(example: dict[str, Any]) -> Figure:
    """Draw the top layer's attention from each output token to the source.

    `example` is one item of a run's `examples`.
    """
    outputs = list(map(_shown, example["output_tokens"][:40]))
    sources = list(map(_shown, example["source_tokens"]))
    figure = Figure((2.4 + 0.21 * len(sources), 1.5 + 0.21 * len(outputs)))
    axes = figure.subplots()
    mesh = axes.pcolormesh(example["attention"][:40], cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(mesh, label="Attention", ticks=[0, 1])
    axes.set(xlabel="Source", ylabel="Output")
    axes.invert_yaxis()
    axes.set_xticks([i + 0.5 for i in range(len(sources))], sources, rotation=90)
    axes.set_yticks([i + 0.5 for i in range(len(outputs))], outputs)
    # Ticks can be made again when the figure is drawn, outside this module's style.
    for label in axes.get_xticklabels() + axes.get_yticklabels():
        label.set_parse_math(False)
    return figure
