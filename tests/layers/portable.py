"""Checks the backend-neutral layers and the margin loss against NumPy, under $KERAS_BACKEND."""

import keras
import numpy as np
from keras import ops
from numpy.testing import assert_allclose

from tests.layers import tied_models
from weam_tf.layers import MarginLoss, MarginRelaxedSoftmax, SoftEmbeddingFeed, VAESampler

random = np.random.default_rng(0)
logits, table = random.normal(size=(6, 5)).astype("f"), random.normal(size=(5, 3)).astype("f")
wanted = random.normal(size=(6, 3)).astype("f")


def bundle(z):
    weights = np.exp(z) * (z > z.max(-1, keepdims=True) - 1)
    return weights / weights.sum(-1, keepdims=True)


class Mixer(keras.Model):
    def __init__(self):
        super().__init__()
        self.shift = self.add_weight((5,), "zeros")
        self.softmax, self.feed = MarginRelaxedSoftmax(1.0), SoftEmbeddingFeed()

    def call(self, x):
        return self.feed(self.softmax(x + self.shift), ops.convert_to_tensor(table))


def error(shift):
    return np.mean((bundle(logits + shift) @ table - wanted) ** 2)


model = Mixer()
assert_allclose(model.predict(logits, verbose=0), bundle(logits) @ table, atol=1e-5)
model.compile(keras.optimizers.SGD(1.0), "mse")
model.fit(logits, wanted, verbose=0)
slopes = [(error(step) - error(-step)) / 2e-6 for step in 1e-6 * np.eye(5)]
assert_allclose(-model.shift.numpy(), slopes, atol=1e-4)

sampler = VAESampler(2, return_kl=True)
sample, kl = map(ops.convert_to_numpy, sampler(logits, noise=ops.ones((6, 2))))
mean, log_variance = np.split(logits @ sampler.projection.kernel.numpy(), 2, axis=-1)
assert_allclose(sample, mean + np.exp(log_variance / 2), atol=1e-5)
assert_allclose(kl, np.sum(mean**2 + np.exp(log_variance) - log_variance - 1, -1) / 2, atol=1e-5)

keras.utils.set_random_seed(0)
classes = np.arange(200) % 4 + 1
model = keras.Sequential([keras.layers.Embedding(5, 8), VAESampler(8, 0.01), keras.layers.Dense(5)])
model.compile(keras.optimizers.Adam(0.05), MarginLoss(ignore_class=0))
model.fit(classes, classes, epochs=15, verbose=0)
assert (model.predict(classes, verbose=0).argmax(-1) == classes).all()
losses = [float(MarginLoss(ignore_class=0)(ids, logits[: len(ids)])) for ids in ([1, 2], [1, 2, 0])]
assert_allclose(*losses, rtol=1e-6)

for use in (tied_models.plain, tied_models.in_another_branch, tied_models.in_a_subclassed_model):
    model = tied_models.model_of(use)
    tied_models.check_trains_alike(model, tied_models.saved_and_loaded(model))
print(keras.backend.backend())
