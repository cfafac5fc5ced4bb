"""The callback that scores a model on held-out pairs and keeps its best weights."""

import copy
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import keras

from weam_tf.answering.answerer import Answerer
from weam_tf.base.errors import InputError, check_choice
from weam_tf.base.files import PathLike
from weam_tf.base.memory import hand_back_freed_memory
from weam_tf.data import Pairs
from weam_tf.evaluation import evaluate
from weam_tf.evaluation.names import LOWER_IS_BETTER, METRIC_OF, WORD_METRICS, suited_tokenizer
from weam_tf.evaluation.references import ReferenceSets, grouped_by_source
from weam_tf.inference import TextModel
from weam_tf.inference.graphs.calibration import best_temperature
from weam_tf.models.devices import is_chief
from weam_tf.models.weight_names import Snapshot, assign, snapshot_of, weights_of
from weam_tf.storage.model_file import description_of

# The loss steadies a noisy score, but it worsens while the score still improves. With more
# validation pairs than this, the score is less noisy, so the loss is given less weight.
NOISY_PAIRS = 100
# The most sample outputs that are kept for display.
MAX_SAMPLES = 3

log = logging.getLogger(__name__)


class Validation(keras.callbacks.Callback):
    """After each epoch, scores greedy outputs on held-out pairs and keeps the best model.

    The score is logged as `val_<metric>`. When training ends, `translator` has the best weights
    and a temperature calibrated on the pairs. With an optimizer's `use_ema`, the averaged weights
    are the ones scored and kept. A source that is listed with several targets is scored once,
    against all of them.

    Args:
        translator: The `TextModel` of the model in training.
        pairs: The validation pairs.
        metric: `bleu`, or another figure of `weam_tf.evaluate`. Token errors break the ties of
            `exact_match`.
        path: A `.keras` file to write each new best model to.
        patience: Stop after this many epochs without a new best.
        tokenize: As in `weam_tf.evaluate`. The default suits the targets and their tokenizer.
        every: The number of epochs between validations. The last epoch is always validated.
        with_loss: Whether the best model is the one with the least product of its error and its
            calibrated cross-entropy. That is steadier than the score alone. The more pairs there
            are, the less the cross-entropy counts.
    """

    # This callback runs before the others, which may monitor or log the score.
    order = -1
    # The epochs before this one, counted from 0, are not validated.
    first_epoch = 0
    best: float | None
    wait: int
    _cost: float | None
    _temperature: float
    # A few sources, each with a reference and its latest output.
    samples: Sequence[tuple[str, str, str]] = ()

    def __init__(
        self,
        translator: TextModel,
        pairs: Pairs,
        metric: str = "bleu",
        *,
        path: PathLike | None = None,
        patience: int | None = None,
        tokenize: str | None = None,
        every: int = 1,
        with_loss: bool = False,
    ) -> None:
        super().__init__()
        check_choice("metric", metric, METRIC_OF)
        if not len(pairs):
            raise InputError("There are no validation pairs.")
        if path is not None and not str(path).endswith(".keras"):
            raise InputError(f"The file's name must end in .keras, and {path} does not.")
        if every < 1:
            raise InputError(f"every must be at least 1, not {every}.")
        self.every = every
        self.with_loss = with_loss
        self._groups_sources = self._breaks_ties = self._normalizes = True
        self._tokenize_was_given = tokenize is not None
        self.translator = translator
        self.pairs = pairs
        self.metric = metric
        self.path = path
        self.patience = patience
        self.tokenize = tokenize or suited_tokenizer(translator.target.kind, pairs.targets)
        # The weights are scored in a float32 copy of the model on one device, whatever precision
        # and devices the training uses.
        self._twin = TextModel(
            translator.model.copy(dtype="float32"),
            translator.source,
            translator.target,
            translator.max_source_length,
        )
        self.scoring_lock = threading.Lock()

    def shared_with(self, translator: TextModel) -> Self:
        """Return a callback for another model of the same shape, which may train concurrently.

        The two callbacks share the copy of the model that does the scoring, so nothing is traced
        again.
        """
        other = copy.copy(self)
        other.translator = translator
        return other

    def release_graphs(self) -> None:
        """Free the scoring graphs, which hold much memory. They are traced again if needed."""
        self._twin.forget_graphs()

    def on_train_begin(self, logs: Any = None) -> None:
        self.best, self._cost, self.wait, self._temperature = None, None, 0, 1.0
        self._weights: Snapshot = {}

    def score_of(self, translator: Answerer, warn: bool = False) -> float:
        """Return a model's greedy score on the validation pairs. `warn` is as in `evaluate`."""
        return self._scores_of(translator, warn)[self.metric]

    def _scores_of(self, translator: Answerer, warn: bool) -> dict[str, float]:
        sources, references = self.sources_and_references()
        outputs = translator.generate(sources, beam_size=1, warn=False)
        rows = range(0, len(sources), -(-len(sources) // MAX_SAMPLES))
        self.samples = [(sources[row], references[0][row] or "", outputs[row]) for row in rows]
        metrics = WORD_METRICS if self.metric == "exact_match" else [METRIC_OF[self.metric]]
        # A resumed run's error rate must count the same tokens as its best score so far did.
        at_spaces = self.metric in WORD_METRICS and self.tokenize == "13a"
        tokenize = "none" if at_spaces else self.tokenize
        return evaluate(outputs, references, metrics, tokenize=tokenize, warn=warn)

    def sources_and_references(self) -> tuple[list[str], ReferenceSets]:
        """Return the sources that are scored, and their references."""
        if not self._groups_sources:
            return list(self.pairs.sources), [list(self.pairs.targets)]
        rows, references = grouped_by_source(self.pairs)
        return [self.pairs.sources[row] for row in rows], references

    def _error(self, score: float) -> float:
        """Convert a score to an error, for which lower is always better."""
        return score if self.metric in LOWER_IS_BETTER else 100 - score

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        last = epoch + 1 == self.params["epochs"] or self.model.stop_training
        if last or (epoch >= self.first_epoch and not (epoch + 1) % self.every):
            with self.scoring_lock:
                self._validate(logs)

    def _validate(self, logs: dict[str, float]) -> None:
        """Score the weights, keep them if they are the best so far, and apply early stopping."""
        weights = self._weights_to_score()
        assign(weights_of(self._twin.model), weights)
        self._twin.length_prior = self.translator.length_prior
        self._twin.normalizes = self._normalizes
        scores = self._scores_of(self._twin, warn=self.best is None)
        score = logs[f"val_{self.metric}"] = scores[self.metric]

        cost, losses = self._error(score), None
        if self.metric == "exact_match" and self._breaks_ties:
            rate = scores["token_error_rate"]
            cost += 100 / len(self.pairs) * rate / (100 + rate)  # less than one wrong answer
        if self.with_loss:
            losses = self._twin.losses_by_temperature(self.pairs)
            weight = min(1.0, (NOISY_PAIRS / len(self.pairs)) ** 0.5)
            cost = (cost + 1) * float(losses.min()) ** weight  # at no error, the loss still decides
        improved = self._cost is None or cost < self._cost
        self.wait = 0 if improved else self.wait + self.every
        # A tie goes to the later model: a score stuck at 0 or 100 says nothing against it.
        if improved or cost == self._cost:
            self.best, self._cost, self._weights = score, cost, weights
            losses = self._twin.losses_by_temperature(self.pairs) if losses is None else losses
            self._temperature = self._twin.temperature = best_temperature(losses)
            if self.path is not None and is_chief(self.model):
                hand_back_freed_memory()  # saving copies the weights twice
                self._twin.save(self.path)
        if self.patience is not None and self.wait >= self.patience:
            self.model.stop_training = True

    def on_train_end(self, logs: Any = None) -> None:
        if self._weights:
            assign(weights_of(self.model), self._weights)
            self.translator.temperature = self._temperature
            if self.path is not None and is_chief(self.model):
                with self.scoring_lock:
                    self._rewrite_if_lost(Path(self.path))

    def _rewrite_if_lost(self, path: Path) -> None:
        """Write the best model again if its file is missing or damaged.

        A resumed run has its best weights from the checkpoint, whatever has become of the file.
        """
        try:
            description_of(path)
        except InputError as error:
            log.warning(f"{error} Writing it again from the checkpoint.")
            assign(weights_of(self._twin.model), self._weights)
            self._twin.temperature = self._temperature
            self._twin.length_prior = self.translator.length_prior
            self._twin.save(path)

    def _weights_to_score(self) -> Snapshot:
        """Return a snapshot of the weights, or of their moving average if `use_ema` is on."""
        if not getattr(self.model.optimizer, "inner_optimizer", self.model.optimizer).use_ema:
            return snapshot_of(weights_of(self.model))
        current = snapshot_of(weights_of(self.model))
        self.model.optimizer.finalize_variable_values(self.model.trainable_weights)
        averaged = snapshot_of(weights_of(self.model))
        assign(weights_of(self.model), current)
        return averaged

    def get_state(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "cost": self._cost,
            "groups_sources": self._groups_sources,
            "breaks_ties": self._breaks_ties,
            "normalizes": self._normalizes,
            "tokenize": self.tokenize,
            "wait": self.wait,
            "temperature": self._temperature,
            "weights": self._weights,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.best = state["best"]
        self._cost = state.get("cost", None if self.best is None else self._error(self.best))
        # A run from an older release keeps its way of scoring, so that later scores compare with
        # its best one. Format 1 scored each pair alone.
        self._groups_sources = state.get("groups_sources", False)
        # Format 2 broke no ties, and did not check whether the references were tokenised.
        self._breaks_ties = state.get("breaks_ties", False)
        # Release 0.3.0 passed unknown characters to a word model without normalising them.
        self._normalizes = state.get("normalizes", False)
        if not self._tokenize_was_given:
            self.tokenize = state.get("tokenize") or suited_tokenizer(self.translator.target.kind)
        self.wait = state["wait"]
        self._temperature = state["temperature"]
        self._weights = state["weights"]
