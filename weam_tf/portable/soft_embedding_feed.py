"""A Keras layer that turns a distribution over words into a mean embedding."""

from typing import Any

import keras
from keras import ops

from weam_tf.ops import numerics
from weam_tf.ops.products import Tensor, product, rows
from weam_tf.portable.shared_weight import as_graph_input


@keras.saving.register_keras_serializable(package="weam_tf")
class SoftEmbeddingFeed(keras.Layer):
    """The mean of word embeddings under a distribution over the words (Eq 5 and 11).

    Gradients reach both the distribution and the embeddings.

    Args:
        rate: When `targets` is given, the probability that a position gets the mean rather than
            its target's exact embedding. Held in the variable `rate`.
        seed: Seed of the random choice between the two.

    Call arguments:
        probabilities: `(..., words)`. Its Keras mask is passed on.
        embeddings: `(words, width)`. A layer's variable, such as `table.embeddings`, stays tied to
            that layer when the model is saved and loaded.
        targets: Optional ids, `(...)`.
        coins: Optional numbers in [0, 1), `(...)`, used in place of the layer's random draws.
        words: Optional ids, `(..., k)`. `probabilities` is then `(..., k)` and covers only these.

    Returns:
        `(..., width)`.

    >>> embeddings = ops.array([[1.0, 0.0], [0.0, 1.0], [9.0, 9.0]])
    >>> SoftEmbeddingFeed()(ops.array([0.75, 0.25, 0.0]), embeddings).numpy()
    array([0.75, 0.25], dtype=float32)
    """

    def __init__(self, rate: float = 1.0, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        numerics.check_rate("rate", rate)
        self._arguments = (("rate", rate), ("seed", seed))
        self.supports_masking = True
        self.rate = numerics.scalar_weight(self, "rate", rate)
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.built = True

    def __call__(self, probabilities: Tensor, embeddings: Tensor, *args: Any, **kwargs: Any) -> Any:
        if keras.backend.is_keras_tensor(probabilities) and isinstance(embeddings, keras.Variable):
            embeddings = as_graph_input(embeddings, probabilities)
        return super().__call__(probabilities, embeddings, *args, **kwargs)

    def call(
        self,
        probabilities: Tensor,
        embeddings: Tensor,
        targets: Tensor = None,
        coins: Tensor = None,
        words: Tensor = None,
    ) -> Tensor:
        probabilities = ops.cast(probabilities, self.compute_dtype)
        embeddings = ops.cast(embeddings, self.compute_dtype)
        if words is None:
            mean = product("...v,vd->...d", probabilities, embeddings)
        else:
            mean = ops.sum(probabilities[..., None] * rows(words, embeddings), axis=-2)
        if targets is None:
            return mean
        if coins is None:
            coins = keras.random.uniform(ops.shape(targets), seed=self.seed_generator)
        return ops.where(ops.less(coins, self.rate)[..., None], mean, rows(targets, embeddings))

    def compute_output_shape(self, probabilities_shape: Any, embeddings_shape: Any) -> Any:
        return (*probabilities_shape[:-1], embeddings_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dict(self._arguments)}
