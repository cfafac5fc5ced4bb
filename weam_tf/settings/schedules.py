"""Values that change as training goes on."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

from weam_tf.base.errors import check_choice

# A Keras variable, and its value as a function of the share of training done.
Schedule = tuple[Any, Callable[[float], float]]

# Each curve rises on [0, 1]. The last two are the decays of Bengio et al. (2015), turned upside
# down.
CURVES = {
    "linear": lambda x: x,
    "exponential": lambda x: -(0.01**x),
    "inverse-sigmoid": lambda x: math.tanh(5 * (x - 0.5)),
}


@dataclasses.dataclass(frozen=True)
class Ramp:
    """A schedule: `start` until progress `begin`, then along `curve` to `end` at progress `until`.

    Progress is the share of training steps done. The curve is `"linear"`; `"exponential"`, which
    moves fastest at first; or `"inverse-sigmoid"`, which moves fastest half-way.

    >>> [Ramp(0.0, 1.0, begin=0.5)(progress) for progress in (0.25, 0.75, 1.0)]
    [0.0, 0.5, 1.0]
    """

    start: float
    end: float
    begin: float = 0.0
    until: float = 1.0
    curve: str = "linear"

    def __post_init__(self) -> None:
        check_choice("curve", self.curve, CURVES)

    def __call__(self, progress: float) -> float:
        if progress >= self.until:
            return self.end
        if progress <= self.begin:
            return self.start
        x = (progress - self.begin) / (self.until - self.begin)
        first, now, last = map(CURVES[self.curve], (0, x, 1))
        return self.start + (self.end - self.start) * (now - first) / (last - first)
