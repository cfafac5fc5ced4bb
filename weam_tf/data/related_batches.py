"""Batches that come from a related corpus at first, and from the run's own afterwards."""

from typing import Any

import numpy as np

from weam_tf.data.batching import BatchPlan
from weam_tf.data.buckets import COSTS
from weam_tf.data.corpus import Corpus


class PlanWithRelated(BatchPlan):
    """A plan whose first batches hold random pairs of a related corpus.

    Those batches keep their shapes, so nothing more is compiled. A related pair that is too long
    for every shape is never drawn. Mixing the two corpora throughout was measured to be no better.

    Args:
        related: The related pairs, encoded by the same tokenizers.
        related_steps: The number of batches that are drawn from `related`.
        *args: The arguments of `BatchPlan`.
    """

    def __init__(self, related: Corpus, related_steps: int, *args: Any) -> None:
        super().__init__(*args)
        self.related, self.related_steps = related, related_steps
        room = np.array(self.shapes)[:, 1:]
        lengths = np.stack([related.source.lengths, related.target.lengths + 1], axis=1)
        fits = (lengths[:, :1] <= room[:, 0]) & (lengths[:, 1:] <= room[:, 1])
        cheapest = np.where(fits, room @ COSTS, np.inf).argmin(axis=1)
        self._related_rows = {
            shape: np.flatnonzero(fits[:, bucket] & (cheapest == bucket))
            for bucket, shape in enumerate(self.shapes)
        }

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "related": [self.related.digest(), self.related_steps]}

    def _contents(self, epoch: int, number: int) -> tuple[Corpus, np.ndarray, tuple[int, int, int]]:
        corpus, rows, shape = super()._contents(epoch, number)
        candidates = self._related_rows[shape]
        if epoch * len(self) + number >= self.related_steps or not len(candidates):
            return corpus, rows, shape
        random = np.random.default_rng([self.seed or 0, epoch, number, 3])
        return self.related, random.choice(candidates, shape[0]), shape
