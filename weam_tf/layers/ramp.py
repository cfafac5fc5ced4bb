import dataclasses


@dataclasses.dataclass(frozen=True)
class Ramp:
    """A schedule: `start` until progress `begin`, then linear to `end` at progress `until`.

    Progress is the share of training steps done.

    >>> [Ramp(0.0, 1.0, begin=0.5)(progress) for progress in (0.25, 0.75, 1.0)]
    [0.0, 0.5, 1.0]
    """

    start: float
    end: float
    begin: float = 0.0
    until: float = 1.0

    def __call__(self, progress: float) -> float:
        if progress >= self.until:
            return self.end
        if progress <= self.begin:
            return self.start
        share = (progress - self.begin) / (self.until - self.begin)
        return self.start + (self.end - self.start) * share
