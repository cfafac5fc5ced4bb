"""The weight decay of a run whose length or learning rate is not the chosen one.

At every update, AdamW shrinks the weights by the learning rate times the weight decay. For a family
with `scales_weight_decay`, the decay is adjusted so that this product, summed over the whole run,
stays the same.
"""

from collections.abc import Mapping
from typing import Any

from weam_tf.networks.defaults import FEW_STEPS
from weam_tf.networks.task import Task
from weam_tf.runs.settings import Settings

MAX_WEIGHT_DECAY = Settings.__dataclass_fields__["weight_decay"].metadata["bounds"]["at most"]


def for_flags(task: Task, chosen: Mapping[str, Any], given: Mapping[str, Any]) -> float:
    """Return the chosen decay, adjusted for the given length, batch size and learning rate."""

    def total_rate(values: Mapping[str, Any]) -> float:
        passes = values["epochs"] * task.repeats
        steps = values.get("steps") or task.steps(passes, values["batch_tokens"])
        return values["learning_rate"] * max(steps / values.get("accumulate", 1), FEW_STEPS)

    return _rounded(chosen["weight_decay"] * total_rate(chosen) / total_rate({**chosen, **given}))


def for_minutes(settings: Settings, usual_steps: int, steps: int) -> float:
    """Return the decay for the steps that fit in a run's minutes.

    A run that lacks the time for its usual steps does not overfit, so its decay is never raised.
    """
    usual, actual = (max(x / settings.accumulate, FEW_STEPS) for x in (usual_steps, steps))
    return _rounded(settings.weight_decay * min(usual / actual, 1))


def _rounded(decay: float) -> float:
    """Round a decay to three significant digits, and keep it within the flag's range."""
    return min(float(f"{decay:.3g}"), MAX_WEIGHT_DECAY)
