"""The sampling layer of a variational autoencoder, with its KL loss."""

from typing import Any

import keras
from keras import ops

from weam_tf.ops import numerics
from weam_tf.ops.products import Tensor


@keras.saving.register_keras_serializable(package="weam_tf")
class VAESampler(keras.Layer):
    """Projects inputs to a diagonal Gaussian, and returns a sample in training or else the mean.

    The KL divergence from the standard normal (Eq 6), averaged over unmasked rows and multiplied
    by `kl_weight`, is added to `losses`.

    Args:
        latent_dim: Size of the sample.
        kl_weight: Weight of the KL loss. Held in the variable `kl_weight`.
        return_kl: Return `(sample, kl)` with each row's unweighted KL, and add no loss.
        seed: Seed of the noise.

    Call arguments:
        inputs: `(..., features)`.
        mask: `(...)`. Masked rows have no KL.
        noise: Optional standard normal values to sample with, in training or not.

    Returns:
        `(..., latent_dim)`. The KL is `(...)`, in float32 under mixed precision.

    >>> sampler = VAESampler(latent_dim=3)
    >>> sampler(ops.ones((2, 5)), training=True).shape, len(sampler.losses)
    (TensorShape([2, 3]), 1)
    """

    def __init__(
        self,
        latent_dim: int,
        kl_weight: float = 1.0,
        return_kl: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if latent_dim < 1:
            raise ValueError(f"latent_dim must be at least 1, not {latent_dim}.")
        self._arguments = (("kl_weight", kl_weight), ("seed", seed))
        self.supports_masking = True
        self.latent_dim = latent_dim
        self.return_kl = return_kl
        self.kl_weight = numerics.scalar_weight(self, "kl_weight", kl_weight)
        self.projection = keras.layers.Dense(
            2 * latent_dim, dtype=self.dtype_policy, name="projection"
        )
        self.seed_generator = keras.random.SeedGenerator(seed)

    def build(self, input_shape: Any) -> None:
        self.projection.build(input_shape)

    def call(
        self, inputs: Tensor, mask: Tensor = None, noise: Tensor = None, training: bool = False
    ) -> Tensor:
        mean, log_variance = ops.split(
            numerics.at_least_float32(self.projection(inputs)), 2, axis=-1
        )
        if training and noise is None:
            noise = keras.random.normal(ops.shape(mean), seed=self.seed_generator)
        sample = mean
        if noise is not None:
            sample = mean + ops.exp(log_variance / 2) * ops.cast(noise, mean.dtype)
        sample = ops.cast(sample, self.compute_dtype)

        kl = ops.sum(ops.square(mean) + ops.exp(log_variance) - log_variance - 1, axis=-1) / 2
        real = ops.ones_like(kl) if mask is None else ops.cast(mask, kl.dtype)
        kl = ops.where(real > 0, kl, ops.zeros_like(kl))
        if self.return_kl:
            return sample, kl
        weight = ops.cast(self.kl_weight, kl.dtype)
        self.add_loss(weight * ops.sum(kl) / ops.maximum(ops.sum(real), 1))
        return sample

    def compute_output_spec(self, inputs: Tensor, *args: Any, **kwargs: Any) -> Any:
        sample = keras.KerasTensor(self.compute_output_shape(inputs.shape), self.compute_dtype)
        kl = keras.KerasTensor(inputs.shape[:-1], self.variable_dtype)
        return (sample, kl) if self.return_kl else sample

    def compute_output_shape(self, input_shape: Any) -> Any:
        return (*input_shape[:-1], self.latent_dim)

    def get_config(self) -> dict[str, Any]:
        own = {"latent_dim": self.latent_dim, "return_kl": self.return_kl}
        return {**super().get_config(), **own, **dict(self._arguments)}
