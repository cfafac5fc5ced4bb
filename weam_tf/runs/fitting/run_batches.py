"""The batches that the members of a run train and validate on."""

import tensorflow as tf

from weam_tf.data.batching import BatchPlan
from weam_tf.data.corpus import Corpus
from weam_tf.data.related_batches import PlanWithRelated
from weam_tf.data.stems import Stems
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.runs.inputs.run_data import RunData
from weam_tf.runs.settings import Settings


class RunBatches:
    """Makes batches from a run's data, for all of its members.

    Attributes:
        data: The run's tokenizers and pairs.
        strategy: The distribution strategy that the run trains under.
        encoded_valid: The validation pairs as token ids.
        validation: The dataset of `encoded_valid`.
    """

    def __init__(self, settings: Settings, data: RunData, strategy: tf.distribute.Strategy) -> None:
        self.data, self.strategy = data, strategy
        self._stems = Stems(data.train, settings.made_up_stems) if settings.made_up_stems else None
        self.encoded_valid = Corpus.encode(
            data.valid, data.source, data.target, settings.max_length, copy=settings.copies
        )
        report_unknown(self.encoded_valid, "validation pairs", trains=False, always=True)
        with strategy.scope():
            plan = BatchPlan(self.encoded_valid, settings.batch_tokens, buckets=1, seed=None)
            self.validation = plan.dataset()

    def training(
        self, settings: Settings, seed: int, fold: int = 0
    ) -> tuple[BatchPlan, tf.data.Dataset]:
        """Return the plan and the dataset of a member's batches.

        Args:
            settings: The member's settings.
            seed: Fixes the order of the batches.
            fold: In a check, the fold that the member does not train on.
        """
        data = self.data
        arguments = (
            data.train, settings.batch_tokens, settings.buckets, seed, self._stems,
            settings.family.min_hiding_rate, None if data.folds is None else data.folds == fold,
        )  # fmt: skip
        if data.related:
            plan: BatchPlan = PlanWithRelated(data.related, settings.related_steps or 0, *arguments)
        else:
            plan = BatchPlan(*arguments)
        with self.strategy.scope():
            return plan, plan.dataset()
