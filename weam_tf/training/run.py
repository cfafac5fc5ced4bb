"""`weam train`: from settings to a trained run, through `model.fit`."""

import dataclasses
import importlib.util
import logging
import math

import keras
import tensorflow as tf

from weam_tf.data import batches
from weam_tf.data.batching import BatchPlan
from weam_tf.errors import InputError
from weam_tf.inference import TextModel, load
from weam_tf.models import Method, Seq2Seq
from weam_tf.models.learning_rate import adam
from weam_tf.models.strategies import check_strategy_allows
from weam_tf.networks.options import NetworkFlags
from weam_tf.search.length_prior import LengthPrior
from weam_tf.training.checkpoint import Checkpoint
from weam_tf.training.logs import CSVLog
from weam_tf.training.replicas import default_strategy, is_chief
from weam_tf.training.run_data import RunData
from weam_tf.training.run_folder import RunFolder
from weam_tf.training.settings import DEFAULT_EPOCHS, Settings
from weam_tf.training.stop_at import StopAt
from weam_tf.training.validation import Validation
from weam_tf.training.warm_up import WarmUp

SHAPE_SETTINGS = tuple(name for name in NetworkFlags.names() if name != "dropout")
VOCABULARY_SETTINGS = (
    *("tokenizer", "target_tokenizer", "tokenizer_files"),
    *("shared_vocab", "min_count", "vocab_size"),
)

log = logging.getLogger(__name__)


def train(settings: Settings, verbose: int = 2) -> float | None:
    """Train, or carry on training, the run in `settings.out`. Returns its best validation score."""
    try:
        return _train(settings, default_strategy(), verbose)
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise ConnectionError(
            "Lost contact with another worker. Start all of them again to carry on."
        ) from error


def _train(settings: Settings, strategy: tf.distribute.Strategy, verbose: int) -> float | None:
    if settings.tensorboard and not importlib.util.find_spec("tensorboard"):
        raise InputError("--tensorboard needs the tensorboard package: pip install tensorboard.")
    gpus = tf.config.list_logical_devices("GPU")
    replicas = strategy.num_replicas_in_sync
    mixed = "mixed_float16" if replicas == 1 else "mixed_bfloat16"
    precision = settings.precision or (mixed if gpus else "float32")
    xla = replicas == 1 if settings.xla is None else settings.xla
    check_strategy_allows(strategy, xla, settings.accumulate > 1, precision == "mixed_float16")
    log.info(
        f"Training on {'GPU' if gpus else 'CPU'}{f' x {replicas}' if replicas > 1 else ''} "
        f"in {precision} with XLA {'on' if xla else 'off'}."
    )

    folder, chief = RunFolder(settings.out), is_chief(strategy)
    with folder.claimed(settings, chief):
        parent = load(settings.init_from) if settings.init_from else None
        if parent:
            _check_fits(parent, settings)
        cached = folder.data.exists()
        data = RunData.load(folder.data) if cached else RunData.prepare(settings, parent)
        plan = BatchPlan(data.train, settings.batch_tokens, settings.buckets, settings.seed)
        steps = settings.steps or len(plan) * (settings.epochs or DEFAULT_EPOCHS)

        keras.utils.set_random_seed(settings.seed)
        with strategy.scope():
            model = _model(settings, data, parent, precision)
            model.compile(_optimizer(settings, steps), jit_compile=xla)
            dataset = plan.dataset()
            held_out = batches(
                data.valid, data.source, data.target, shuffle=False, buckets=1,
                batch_tokens=settings.batch_tokens, max_length=settings.max_length,
            )  # fmt: skip
        # Written only now, so that a mistake in the files does not tie the folder to them.
        if chief and not cached:
            folder.write_record()
            data.save(folder.data)
        log.info(
            f"{settings.method}: {len(data.train):,} pairs, {data.source.vocabulary_size:,} and "
            f"{data.target.vocabulary_size:,} ids, {model.count_params():,} weights, "
            f"{steps:,} steps."
        )

        translator = TextModel(model, data.source, data.target, settings.max_length)
        translator.length_prior = LengthPrior.count(
            data.train.source.lengths, data.train.target.lengths
        )
        validation = Validation(
            translator, data.valid, settings.metric, path=folder.model, patience=settings.patience
        )
        callbacks = [
            WarmUp(steps),
            StopAt(steps),
            validation,
            CSVLog(folder.log),
            Checkpoint(folder.path, settings.checkpoint_steps),
        ]
        if settings.tensorboard and chief:
            callbacks.append(keras.callbacks.TensorBoard(folder.path / "logs", write_graph=False))
        model.fit(
            dataset,
            validation_data=held_out,
            epochs=math.ceil(steps / len(plan)),
            callbacks=callbacks,
            verbose=verbose,
        )
    return validation.best


def _model(settings: Settings, data: RunData, parent: TextModel | None, precision: str) -> Seq2Seq:
    method = Method.named(
        settings.method,
        label_smoothing=settings.label_smoothing,
        kl_warm_up=settings.kl_warm_up,
        **settings.method_settings,
    )
    if parent:
        return parent.model.copy(method=method, dropout=settings.dropout, dtype=precision)
    return Seq2Seq(
        data.source.vocabulary_size,
        data.target.vocabulary_size,
        method,
        dropout=settings.dropout,
        share_embeddings=settings.shared_vocab,
        dtype=precision,
        **{name: getattr(settings, name) for name in SHAPE_SETTINGS},
    )


def _optimizer(settings: Settings, steps: int) -> keras.optimizers.Optimizer:
    return adam(
        math.ceil(steps / settings.accumulate),
        settings.learning_rate,
        gradient_accumulation_steps=settings.accumulate if settings.accumulate > 1 else None,
        use_ema=settings.ema is not None,
        ema_momentum=settings.ema or 0.99,
    )


def _check_fits(parent: TextModel, settings: Settings) -> None:
    """Refuse a setting that was given but that fine-tuning would have to ignore."""
    theirs = {
        **parent.model.get_config(),
        "tokenizer": parent.source.kind,
        "target_tokenizer": parent.target.kind,
        "shared_vocab": parent.model.get_config()["share_embeddings"],
    }
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        inherited = field.name in SHAPE_SETTINGS + VOCABULARY_SETTINGS
        if inherited and value not in (field.default, theirs.get(field.name)):
            flag = field.name.replace("_", "-")
            raise InputError(f"--{flag} cannot be set: it comes from {settings.init_from}.")
