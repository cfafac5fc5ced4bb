"""A model's limits on its outputs: their length, and the ids that they may hold."""

import dataclasses
import functools

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.ids import MAX_LENGTH, PAD
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.records import Array, Arrays, Request
from weam_tf.settings.search import SearchOptions

# An output may be this many times as long as the training pairs' ratio of lengths would make it.
LENGTH_HEADROOM = 1.5


@dataclasses.dataclass(frozen=True)
class Bounds:
    """What search needs to know about a model in order to limit its outputs.

    Attributes:
        forbidden: A boolean mask, `(words,)`, of the ids that no output may hold.
        blank: A boolean mask, `(words,)`, of the ids that show nothing.
        attends: Whether the network has attention weights.
        calibration: The temperature of a model whose beam search ranks by its raw logits.
    """

    max_source_length: int
    length_prior: LengthPrior | None
    forbidden: np.ndarray
    blank: np.ndarray
    attends: bool
    calibration: Array = None

    def check(self, options: SearchOptions, attention: bool) -> None:
        """Raise `InputError` if the model lacks the attention or length prior that is needed."""
        if (attention or options.unknown == "copy") and not self.attends:
            raise InputError("This model has no attention to return or to copy by.")
        if options.length_rule == "prior" and self.length_prior is None:
            raise InputError("This model has no length prior. Call count_lengths(pairs) first.")

    def request(
        self,
        xp: Arrays,
        source: Array,
        options: SearchOptions,
        keys: Array,
        prefixes: Array = None,
        banned_after_prefix: Array = None,
    ) -> Request:
        """Return the `Request` for the padded ids `source`, `(batch, time)`.

        The keys, the prefixes and their banned words are as `Request` describes them.
        """
        lengths = xp.count(source != PAD)
        forced = 0 if prefixes is None else xp.count(prefixes != PAD)
        usual = xp.gather(self._default_limits, lengths) + forced + options.min_length - 1
        limits = xp.where(lengths == 0, 0, options.max_length or usual)
        prior = xp.gather(self._prior, lengths) if options.length_rule == "prior" else None
        never, blank = (xp.constant(x) if x.any() else None for x in (self.forbidden, self.blank))
        # The length rule `none` ranks by the reported probability, which is the calibrated one.
        ranks_raw = not options.sample and options.beam_size > 1 and options.length_rule != "none"
        calibration = self.calibration if ranks_raw else None
        return Request(
            limits, keys, prefixes, prior, banned_after_prefix, never, blank, calibration
        )

    @functools.cached_property
    def _default_limits(self) -> np.ndarray:
        lengths = np.arange(self.max_source_length + 1, dtype=np.int32)
        if self.length_prior is None:
            return 2 * lengths + 10
        ratio = max(2, LENGTH_HEADROOM * self.length_prior.ratio)
        limits = np.minimum(ratio * lengths, 2 * MAX_LENGTH).astype(np.int32) + 10
        return np.maximum(limits, self.length_prior.longest_targets(self.max_source_length) + 1)

    @functools.cached_property
    def _prior(self) -> np.ndarray:
        assert self.length_prior is not None
        longest = int(self._default_limits[-1])
        return self.length_prior.log_probabilities(self.max_source_length, longest)
