"""Building the model, the batches and the callbacks that `model.fit` needs for a run."""

import copy
import dataclasses
import functools
import math
import random
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.limits import cores
from weam_tf.base.memory import check_fits
from weam_tf.callbacks.stop_at import StopAt
from weam_tf.callbacks.validation import Validation
from weam_tf.data.batching import BatchPlan
from weam_tf.data.corpus import Corpus
from weam_tf.data.stems import Stems
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.data.word_vectors import WordVectors
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.inference import TextModel
from weam_tf.models import Method, NetworkModel, weight_names
from weam_tf.models.building import new_model
from weam_tf.models.learning_rate import WarmHoldDecay, adam_on, muon_on, set_weight_decay
from weam_tf.models.program_names import with_stable_names
from weam_tf.models.shared_steps import SharedSteps
from weam_tf.models.strategies import check_strategy_allows
from weam_tf.models.warm_up import WarmUp
from weam_tf.objectives.named_methods import METHODS
from weam_tf.runs.inputs.parent import Parent
from weam_tf.runs.inputs.run_data import RunData
from weam_tf.runs.lstm_members import lstm_settings
from weam_tf.runs.settings import Settings

# The copies of the weights that must fit in memory: the weights themselves, their gradient, Adam's
# two moments, and two each for validation and for saving.
COPIES = 8


class Setup:
    """What `weam_tf.prepare` chose and built, for a `model.fit` of your own.

    Attributes:
        settings: Every setting of `weam train`, each an attribute named like its flag.
        model: The compiled `NetworkModel`, which for the LSTM is a `Seq2Seq`.
        translator: The model's `TextModel`, with the tokenizers.
        batches: The training data.
        epochs: The number of epochs that the schedules span.
        callbacks: `WarmUp`, `StopAt` and `Validation`, which leaves the best weights in the model.
    """

    def __init__(
        self,
        settings: Settings,
        data: RunData,
        parent: Parent | None,
        strategy: tf.distribute.Strategy,
    ) -> None:
        self.settings, self.data = settings, data
        self._parent, self._strategy = parent, strategy
        self._stems = Stems(data.train, settings.made_up_stems) if settings.made_up_stems else None
        self._plan_batches(settings.seed)
        valid = self.encoded_valid = Corpus.encode(
            data.valid, data.source, data.target, settings.max_length, copy=settings.copies
        )
        report_unknown(valid, "validation pairs", trains=False, always=True)
        one_replica = strategy.num_replicas_in_sync == 1
        self._on_one_cpu = one_replica and not tf.config.list_logical_devices("GPU")
        update_only = settings.quick_start or settings.family.large_products
        update_only &= settings.xla is None and self._on_one_cpu
        xla = one_replica and not update_only if settings.xla is None else settings.xla
        scales_loss = settings.precision == "mixed_float16"
        check_strategy_allows(strategy, xla, settings.accumulate > 1, scales_loss)

        check_fits(settings.family.weights(vars(settings), data.sizes), COPIES, "to train")

        keras.utils.set_random_seed(settings.seed)
        with strategy.scope():
            self.held_out = BatchPlan(valid, settings.batch_tokens, 1, None).dataset()
        self._assemble(xla)
        self.model.compiles_update = update_only

    @property
    def steps(self) -> int:
        """The number of batches that each member trains on."""
        return self.settings.steps_for(len(self.plan))

    @property
    def epochs(self) -> int:
        """The number of epochs that `steps` spans. The last may be partial."""
        return math.ceil(self.steps / len(self.plan))

    @property
    def callbacks(self) -> list[keras.callbacks.Callback]:
        """The callbacks that `fit` needs: `WarmUp`, `StopAt` and `Validation`."""
        self.validation.every = math.ceil(self.epochs / (self.settings.validations or self.epochs))
        return [WarmUp(self.steps), StopAt(self.steps), self.validation]

    @functools.cached_property
    def workers(self) -> list[Self]:
        """One setup for each member that can train at the same time, starting with this one."""
        side_by_side = self._on_one_cpu and self.settings.family.side_by_side
        count = min(self.settings.ensemble, cores()) if side_by_side else 1
        others = [copy.copy(self) for _ in range(count - 1)]
        if not others:
            return [self]
        steps = self._shared_steps = SharedSteps(self.model)
        for other in others:
            other._build(self.model.jit_compile)
            other.validation = self.validation.for_another(other.translator)
            steps.share_with(other.model)
        return [self, *others]

    def for_lstm_members(self) -> Self:
        """Return a setup for the ensemble's LSTM members, which `is_lstm` identifies."""
        other = copy.copy(self)
        vars(other).pop("workers", None)
        other.settings = lstm_settings(self.settings)
        other._assemble(self.model.jit_compile)
        other.validation.scoring_lock = self.validation.scoring_lock
        return other

    def set_length(self, steps: int, members: int) -> None:
        """Set the steps and ensemble size that fit `--minutes`, once a step has been timed."""
        settings = dataclasses.replace(self.settings, epochs=None, steps=steps, ensemble=members)
        for worker in self.workers:
            worker.settings = settings
        self._schedule.set_steps(self._updates)

    def set_weight_decay(self, decay: float) -> None:
        """Change the decay before training starts. It is a constant of the compiled update."""
        settings = dataclasses.replace(self.settings, weight_decay=decay)
        for worker in self.workers:
            worker.settings = settings
            set_weight_decay(worker.model.optimizer, decay)
        if len(self.workers) > 1:
            self._shared_steps.retrace_update()
        else:
            self._make_train_function()

    def start_member(self, number: int) -> None:
        """Reset this setup to train the member `number`, without tracing or compiling again.

        Each member has its own seed. Every second member works from right to left, if the network
        can.
        """
        seed = (self.settings.seed + number) % 2**31
        self._plan_batches(seed)
        # Seeding TensorFlow would drop the compiled steps of the members that are under way.
        (random.seed if self.settings.family.side_by_side else keras.utils.set_random_seed)(seed)
        fresh = weight_names.values_of(weight_names.variables_of(self._new_model(number)))
        weight_names.assign(weight_names.training_state(self.model), fresh | self._new_optimizer)
        # A parent's weights fit only the direction that they were trained in.
        if self.model.network.backwards is not None and not self._parent:
            self.model.network.backwards.assign([number % 2])

    def _assemble(self, xla: bool) -> None:
        """Build the learning rate schedule, the compiled model and the validation callback."""
        settings = self.settings
        with self._strategy.scope():
            self._schedule = WarmHoldDecay(
                settings.learning_rate, self._updates, decay=settings.decay
            )
            if settings.minutes:
                self._schedule.leave_open()
        self._build(xla)
        optimizer = weight_names.optimizer_variables(self.model.optimizer)
        self._new_optimizer = weight_names.values_of(optimizer) if settings.ensemble > 1 else {}
        self.validation = Validation(
            self.translator, self.data.valid, settings.metric, patience=settings.patience,
            with_loss=settings.select == "score-and-loss",
        )  # fmt: skip

    def _build(self, xla: bool) -> None:
        """Build and compile a new model, and wrap it in a `TextModel`."""
        with self._strategy.scope():
            self.model = self._new_model()
            self.model.compile(self._optimizer(), jit_compile=xla)
            self._make_train_function()
            self.model.make_test_function()
        self.model.test_function = with_stable_names(self.model.test_function, "test")
        data, (source, target) = self.data, (self.data.train.source, self.data.train.target)
        self.translator = TextModel(self.model, data.source, data.target, self.settings.max_length)
        self.translator.length_prior = LengthPrior.count(source.lengths, target.lengths)

    def _make_train_function(self) -> None:
        self.model.make_train_function(force=True)
        label = "train", self.settings.weight_decay
        self.model.train_function = with_stable_names(self.model.train_function, *label)

    @property
    def _updates(self) -> int:
        """The number of optimizer updates, which gradient accumulation makes fewer than steps."""
        return math.ceil(self.steps / self.settings.accumulate)

    def _plan_batches(self, seed: int) -> None:
        settings = self.settings
        self.plan = BatchPlan(
            self.data.train, settings.batch_tokens, settings.buckets, seed, self._stems,
            settings.family.least_hiding,
        )  # fmt: skip
        with self._strategy.scope():
            self.batches = self.plan.dataset()

    def _new_model(self, member: int = 0) -> NetworkModel:
        """Return a member's uncompiled model: a copy of the parent's, or else a fresh one."""
        settings, family, sizes = self.settings, self.settings.family, self.data.sizes
        own = settings.method_settings
        if METHODS[settings.method].reads_text:
            own["tokenizer"] = self.data.target
        method = Method.named(
            settings.method,
            label_smoothing=settings.label_smoothing,
            kl_warm_up=settings.kl_warm_up,
            **own,
        )
        tags = family.tag_arguments(np.flatnonzero(self.data.source.tag_mask).tolist())
        if self._parent:
            changes = {name: getattr(settings, name) for name in family.changeable} | tags
            model = self._parent.model(
                member, family.network_class(), sizes, method, dtype=settings.precision, **changes
            )
        else:
            model = self._fresh_model(method, family.arguments(vars(settings)) | tags)
        family.adapt(model.network, vars(settings), self.data.train)
        return model

    def _fresh_model(self, method: Method, arguments: dict[str, Any]) -> NetworkModel:
        """Return a new model, with any pretrained weights and word vectors loaded."""
        settings, family, sizes = self.settings, self.settings.family, self.data.sizes
        model = new_model(family.network_class(), sizes, method, settings.precision, **arguments)
        family.fill(model.network, vars(settings))
        tables = family.word_tables(model.network)
        if settings.embeddings and not tables:
            raise InputError(f"The network {family.name} has no tables for --embeddings to fill.")
        for table, vectors in zip(tables, self._vectors, strict=False):
            table.assign(vectors.placed_in(table.numpy()))
        return model

    @functools.cached_property
    def _vectors(self) -> list[WordVectors]:
        """The pretrained word vectors for the source, and for a target with its own table."""
        files = self.settings.embeddings
        sides = [self.data.source] + ([] if self.settings.shared_vocab else [self.data.target])
        return WordVectors.for_sides(files, sides) if files else []

    def _optimizer(self) -> keras.optimizers.Optimizer:
        settings = self.settings
        optimizer = (muon_on if settings.optimizer == "muon" else adam_on)(
            self._schedule,
            weight_decay=settings.weight_decay or None,
            gradient_accumulation_steps=settings.accumulate if settings.accumulate > 1 else None,
            use_ema=settings.ema is not None,
            ema_momentum=settings.ema or 0.99,
        )
        if settings.weight_decay:
            optimizer.exclude_from_weight_decay([w for w in self.model.weights if w.ndim < 2])
        return optimizer
