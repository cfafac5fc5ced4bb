from typing import Any

import keras

from weam_tf.data import Pairs
from weam_tf.errors import InputError, check_choice
from weam_tf.evaluation import evaluate
from weam_tf.evaluation.names import LOWER_IS_BETTER, METRIC_OF, suited_tokenizer
from weam_tf.files import PathLike
from weam_tf.inference import TextModel
from weam_tf.models.weight_names import Values, assign, values_of, weights_of
from weam_tf.training.replicas import is_chief


class Validation(keras.callbacks.Callback):
    """After each epoch, scores greedy outputs on held-out pairs and keeps the best model.

    The score is logged as `val_<metric>`. When training ends, `translator` has the best weights
    and a temperature calibrated on the pairs. With an optimizer's `use_ema`, the averaged weights
    are the ones scored and kept.

    Args:
        translator: The `TextModel` of the model in training.
        pairs: The validation pairs.
        metric: `bleu`, or another figure of `weam_tf.evaluate`.
        path: A `.keras` file to write each new best model to.
        patience: Stop after this many epochs without a new best.
        tokenize: As in `weam_tf.evaluate`. The default follows the target's tokenizer.
    """

    # Before other callbacks, which may watch or log the score.
    order = -1
    best: float | None
    wait: int

    def __init__(
        self,
        translator: TextModel,
        pairs: Pairs,
        metric: str = "bleu",
        *,
        path: PathLike | None = None,
        patience: int | None = None,
        tokenize: str | None = None,
    ) -> None:
        super().__init__()
        check_choice("metric", metric, METRIC_OF)
        if not len(pairs):
            raise InputError("There are no validation pairs.")
        if path is not None and not str(path).endswith(".keras"):
            raise InputError(f"The file's name must end in .keras, and {path} does not.")
        self.translator = translator
        self.pairs = pairs
        self.metric = metric
        self.path = path
        self.patience = patience
        self.tokenize = tokenize or suited_tokenizer(translator.target.kind)
        # A float32 twin on one device takes the weights to be scored, whatever the training uses.
        self._twin = TextModel(
            translator.model.copy(dtype="float32"),
            translator.source,
            translator.target,
            translator.max_source_length,
        )

    def on_train_begin(self, logs: Any = None) -> None:
        self.set_state({"best": None, "wait": 0, "temperature": 1.0, "weights": {}})

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        weights = self._weights_to_score()
        assign(weights_of(self._twin.model), weights)
        self._twin.length_prior = self.translator.length_prior
        outputs = self._twin.generate(self.pairs.sources, beam_size=1)
        metrics, references = [METRIC_OF[self.metric]], self.pairs.targets
        scores = evaluate(outputs, references, metrics, tokenize=self.tokenize, warn=epoch == 0)
        score = logs[f"val_{self.metric}"] = scores[self.metric]

        sign = -1 if self.metric in LOWER_IS_BETTER else 1
        improved = self.best is None or sign * score > sign * self.best
        self.wait = 0 if improved else self.wait + 1
        # A tie goes to the later model: a score stuck at 0 or 100 says nothing against it.
        if improved or score == self.best:
            self.best, self._weights = score, weights
            self._temperature = self._twin.calibrate(self.pairs)
            if self.path is not None and is_chief(self.model):
                self._twin.save(self.path)
        if self.patience is not None and self.wait >= self.patience:
            self.model.stop_training = True

    def on_train_end(self, logs: Any = None) -> None:
        if self._weights:
            assign(weights_of(self.model), self._weights)
            self.translator.temperature = self._temperature

    def _weights_to_score(self) -> Values:
        current = self.model.get_weights()
        self.model.optimizer.finalize_variable_values(self.model.trainable_weights)
        averaged = values_of(weights_of(self.model))
        self.model.set_weights(current)
        return averaged

    def get_state(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "wait": self.wait,
            "temperature": self._temperature,
            "weights": self._weights,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.best = state["best"]
        self.wait = state["wait"]
        self._temperature = state["temperature"]
        self._weights = state["weights"]
