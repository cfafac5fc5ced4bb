"""Deciding whether a gap between two runs' scores can be attributed to their methods."""

import statistics
from typing import Any

from weam_tf.evaluation.names import LOWER_IS_BETTER
from weam_tf.objectives.named_methods import MethodFlags

SIGNIFICANCE_LEVEL = 0.05
METHOD_SETTINGS = {"method", *MethodFlags.names()}


def differing(runs: list[dict[str, Any]]) -> list[str]:
    """Return the names of the settings on which the runs differ, ignoring runs with no record."""
    known = [run["settings"] for run in runs if run.get("settings")]
    names = dict.fromkeys(name for settings in known for name in settings)
    return [name for name in names if any(x.get(name) != known[0].get(name) for x in known)]


def verdict(run: dict[str, Any], baseline: dict[str, Any], figure: str) -> str:
    """State a run's gap to the baseline, and whether the method explains it.

    Args:
        run: One of the `runs` that `report.measure` returns.
        baseline: The first of those runs.
        figure: The name of the score to compare.
    """
    lead, p = run["scores"][figure] - baseline["scores"][figure], run["figure_p_value"]
    gap = f"{run['name']} against {baseline['name']}: {lead:+.1f} {figure} (p = {p:.3f})."
    if not (run["settings"] and baseline["settings"]):
        return f"{gap} No conclusion: one has no record of how it was trained."
    differences = set(differing([run, baseline]))
    if run["settings"]["minutes"]:
        differences.discard("steps")  # the steps follow from the time and the method
    if others := sorted(differences - METHOD_SETTINGS):
        return f"{gap} No conclusion on the method: they also differ in {', '.join(others)}."
    if not differences:
        return f"{gap} No conclusion: they have the same method."
    if p >= SIGNIFICANCE_LEVEL:
        return f"{gap} Only the method differs, and the gap could be luck."
    better = (lead < 0) if figure in LOWER_IS_BETTER else (lead > 0)
    return f"{gap} Only the method differs, and it {'helped' if better else 'hurt'}."


def verdicts_over_seeds(results: dict[str, Any]) -> list[str]:
    """State each method's gap to the first, in the results of `compare`, and whether to trust it.

    A gap is trusted if the paired bootstrap finds it for most seeds, and if the two methods' scores
    over the seeds do not overlap.
    """
    (baseline, first), *others = results["methods"].items()
    figure, sentences = results["metric"], []
    for method, row in others:
        ours, theirs, lead = row["scores"], first["scores"], row["difference"]
        better = (lead < 0) if figure in LOWER_IS_BETTER else (lead > 0)
        outcome = f"{method} is {'better' if better else 'worse'}"
        if row["p_values"] and statistics.median_high(row["p_values"]) >= SIGNIFICANCE_LEVEL:
            conclusion = "The gap could be the luck of the test pairs"
        elif min(ours) <= max(theirs) and min(theirs) <= max(ours):
            conclusion = "The gap could be the luck of training, since the seeds' scores overlap"
        elif len(ours) == 1:
            conclusion = f"With this one seed, {outcome}. Another seed may differ"
        else:
            conclusion = f"With every seed, {outcome}"
        sentences.append(f"{method} against {baseline}: {lead:+.1f} {figure}. {conclusion}.")
    return sentences
