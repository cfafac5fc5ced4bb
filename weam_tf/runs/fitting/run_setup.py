"""Building the model, the batches and the callbacks that `model.fit` needs for a run."""

import math
import random

import keras
import tensorflow as tf

from weam_tf.callbacks.stop_at import StopAt
from weam_tf.callbacks.validation import Validation
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.inference import TextModel
from weam_tf.models import Method, NetworkModel, weight_names
from weam_tf.models.learning_rate import WarmHoldDecay, adam_on, muon_on, set_weight_decay
from weam_tf.models.program_names import with_stable_names
from weam_tf.models.strategies import check_strategy_allows
from weam_tf.models.warm_up import WarmUp
from weam_tf.objectives.named_methods import METHODS
from weam_tf.runs.fitting.run_batches import RunBatches
from weam_tf.runs.settings import Settings
from weam_tf.starting_points.starting_point import StartingPoint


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
        run_batches: RunBatches,
        start: StartingPoint,
        validation: Validation | None = None,
    ) -> None:
        """Build and compile a model. `validation` is that of another model of the same shape."""
        self.settings, self.run_batches, self._start = settings, run_batches, start
        self.data = data = run_batches.data
        self.plan, self.batches = run_batches.training(settings, settings.seed)
        xla, compiles_update = _compilation(settings, run_batches.strategy)
        with run_batches.strategy.scope():
            self._schedule = WarmHoldDecay(
                settings.learning_rate, self._updates, decay=settings.decay
            )
            if settings.minutes:
                self._schedule.allow_new_length()
            self.model = self._new_model(member=0)
            self.model.compile(self._optimizer(), jit_compile=xla)
            self._make_train_function()
            self.model.make_test_function()
        self.model.compiles_update = compiles_update
        self.model.test_function = with_stable_names(self.model.test_function, "test")
        optimizer = weight_names.optimizer_variables(self.model.optimizer)
        self._new_optimizer = weight_names.values_of(optimizer) if settings.models > 1 else {}

        self.translator = TextModel(self.model, data.source, data.target, settings.max_length)
        lengths = data.train.source.lengths, data.train.target.lengths
        self.translator.length_prior = LengthPrior.count(*lengths)
        if validation:
            self.validation = validation.shared_with(self.translator)
        else:
            self.validation = Validation(
                self.translator, data.valid, settings.metric, patience=settings.patience,
                with_loss=settings.select == "score-and-loss",
            )  # fmt: skip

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
        # A model that has seen only related pairs must not be kept, nor use up the patience.
        self.validation.first_epoch = (self.settings.related_steps or 0) // len(self.plan)
        self.validation.every = math.ceil(self.epochs / (self.settings.validations or self.epochs))
        return [WarmUp(self.steps), StopAt(self.steps), self.validation]

    def change_settings(self, settings: Settings) -> None:
        """Take another length, ensemble size, weight decay or number of related steps.

        Training must not have started. A new weight decay replaces the model's `train_function`.
        """
        before, self.settings = self.settings, settings
        if settings.related_steps != before.related_steps:
            self.plan, self.batches = self.run_batches.training(settings, settings.seed)
        if settings.minutes:
            self._schedule.set_steps(self._updates)
        if settings.weight_decay != before.weight_decay:
            set_weight_decay(self.model.optimizer, settings.weight_decay)
            self._make_train_function()  # the decay is a constant of the compiled update

    def start_member(self, number: int) -> None:
        """Reset this setup to train another member, without tracing or compiling again.

        Each member has its own seed. Every second member works from right to left, if the network
        can. In a check, `number` counts the members of one fold after those of another.
        """
        seed = (self.settings.seed + number) % 2**31
        fold, member = divmod(number, self.settings.ensemble)
        self.plan, self.batches = self.run_batches.training(self.settings, seed, fold)
        if self.settings.family.trains_concurrently:
            random.seed(seed)  # seeding TensorFlow would drop the other members' compiled steps
        else:
            keras.utils.set_random_seed(seed)
        fresh = weight_names.values_of(weight_names.variables_of(self._new_model(member)))
        weight_names.assign(weight_names.training_state(self.model), fresh | self._new_optimizer)
        if self.model.network.backwards is not None and not self._start.fixes_directions:
            self.model.network.backwards.assign([member % 2])

    def _make_train_function(self) -> None:
        self.model.make_train_function(force=True)
        label = "train", self.settings.weight_decay
        self.model.train_function = with_stable_names(self.model.train_function, *label)

    @property
    def _updates(self) -> int:
        """The number of optimizer updates, which gradient accumulation makes fewer than steps."""
        return math.ceil(self.steps / self.settings.accumulate)

    def _new_model(self, member: int) -> NetworkModel:
        """Return the uncompiled model that a member starts from."""
        settings, data = self.settings, self.data
        own = settings.method_settings
        if METHODS[settings.method].reads_text:
            own["tokenizer"] = data.target
        method = Method.named(
            settings.method,
            label_smoothing=settings.label_smoothing,
            kl_warm_up=settings.kl_warm_up,
            **own,
        )
        tokenizers = data.source, data.target
        model = self._start.model(settings.family, vars(settings), tokenizers, method, member)
        settings.family.adapt(model.network, vars(settings), data.train)
        return model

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


def is_on_one_cpu(strategy: tf.distribute.Strategy) -> bool:
    """Return whether a run under `strategy` has one replica and no GPU."""
    return strategy.num_replicas_in_sync == 1 and not tf.config.list_logical_devices("GPU")


def _compilation(settings: Settings, strategy: tf.distribute.Strategy) -> tuple[bool, bool]:
    """Return whether XLA compiles the whole step, and whether it compiles only the update."""
    update_only = settings.quick_start or settings.family.large_products
    update_only &= settings.xla is None and is_on_one_cpu(strategy)
    usual = strategy.num_replicas_in_sync == 1 and not update_only
    xla = usual if settings.xla is None else settings.xla
    scales_loss = settings.precision == "mixed_float16"
    check_strategy_allows(strategy, xla, settings.accumulate > 1, scales_loss)
    return xla, update_only
