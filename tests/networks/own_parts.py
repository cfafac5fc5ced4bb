"""Networks and an objective as users would write them, with public names only; and ours."""

import keras
import tensorflow as tf
from keras import ops

import weam_tf
from weam_tf.layers import VAESampler
from weam_tf.networks.transducer.network import Transducer


@keras.saving.register_keras_serializable(package="tests")
class Stepping(weam_tf.Network):
    """A GRU with attention and a loss of its own. It has `step` and no `run`."""

    attends = True

    def __init__(self, source_words, target_words, width=8, dropout=0.2, **kwargs):
        super().__init__(**kwargs)
        self.source_table = keras.layers.Embedding(source_words, width, "glorot_normal")
        self.embeddings = self.add_weight((target_words, width), "glorot_normal")
        self.places = self.add_weight((120, width), "glorot_normal")
        self.sampler = VAESampler(width, return_kl=True)
        self.own_loss_weight = self.sampler.kl_weight
        self.cell = keras.layers.GRUCell(width)
        self.dropout = keras.layers.Dropout(dropout)
        self.output_layer = keras.layers.Dense(target_words)

    def encode(self, source, training=False):
        real = ops.cast(source != 0, self.compute_dtype)[..., None]
        places = ops.cast(self.places, self.compute_dtype)[: ops.shape(source)[1]]
        memory = self.source_table(source) + places
        start, kl = self.sampler(ops.sum(memory * real, 1) / ops.sum(real, 1), training=False)
        return {"memory": memory, "real": source != 0, "start": start, "kl": kl}

    def own_loss(self, context):
        return context["kl"]

    def initial_state(self, context, length):
        return context["start"]

    def step(self, inputs, state, context, training=False):
        state, _ = self.cell(inputs, [state])
        scores = ops.sum(context["memory"] * state[:, None], axis=-1)
        attention = ops.softmax(ops.where(context["real"], scores, ops.full_like(scores, -1e4)))
        read = ops.sum(attention[..., None] * context["memory"], axis=1)
        both = self.dropout(ops.concatenate([state, read], axis=-1), training=training)
        return self.output_layer(both), state, attention


@keras.saving.register_keras_serializable(package="tests")
class Running(weam_tf.Network):
    """Causal attention over the source and the inputs. It has `run` and no `step`."""

    input_scale = 2.0

    def __init__(self, source_words, target_words, width=8, dropout=0.2, **kwargs):
        super().__init__(**kwargs)
        self.source_table = keras.layers.Embedding(source_words, width, "glorot_normal")
        self.target_table = keras.layers.Embedding(target_words, width, "glorot_normal")
        self.target_table.build()
        self.places = keras.layers.Embedding(240, width, "glorot_normal")
        self.attentions = [keras.layers.MultiHeadAttention(1, width, use_bias=False) for _ in "12"]
        self.dropout = keras.layers.Dropout(dropout)
        self.dense = keras.layers.Dense(width, "tanh")

    @property
    def embeddings(self):
        return self.target_table.embeddings

    def with_positions(self, x):
        return x + self.places(ops.arange(ops.shape(x)[1]))

    def encode(self, source, training=False):
        return self.dropout(
            self.with_positions(self.source_table(source)), training=training
        ), source != 0

    def run(self, inputs, context, training=False):
        x, (memory, real) = self.with_positions(inputs), context
        x += self.attentions[0](x, x, use_causal_mask=True)
        x += self.attentions[1](x, memory, attention_mask=real[:, None])
        return self.dense(self.dropout(x, training=training))

    def project(self, outputs, context):
        return 2 * ops.matmul(outputs, ops.transpose(ops.cast(self.embeddings, outputs.dtype)))


@keras.saving.register_keras_serializable(package="tests")
class ConfidencePenalty(weam_tf.models.Objective):
    """Teacher forcing, less a share of each prediction's entropy."""

    def __init__(self, share=0.1, **kwargs):
        super().__init__(**kwargs)
        self.share = share

    def train(self, network, targets, contexts):
        logits = network.forced_logits(targets, contexts[0], training=True)
        entropy = -tf.reduce_sum(tf.nn.softmax(logits) * tf.nn.log_softmax(logits), axis=-1)
        record = self.record(logits, targets)
        return {**record, "loss": record["loss"] - self.share * entropy, "entropy": entropy}

    def logged(self):
        return {"entropy": "entropy"}

    def get_config(self):
        return {**super().get_config(), "share": self.share}


def model_of(network, method, source_size=9, target_size=11, seed=0, dtype="float32", **options):
    keras.utils.set_random_seed(seed)
    if network == "copying":
        parts = ["copy", "share_embeddings", "tracking", "coverage", "feed_forward"]
        more = {**dict.fromkeys(parts, True), "lstm_gain": 2.0}
        rates = dict.fromkeys(["embedding_dropout", "word_dropout"], options.get("dropout", 0.2))
        model = model_of(
            "lstm", method, *[target_size] * 2, seed, dtype, heads=2, **more, **rates, **options
        )
        # At their first values of zero, some weights would hide the gradients of others.
        for weight in model.trainable_weights:
            weight.assign_add(keras.random.normal(weight.shape, stddev=0.1, dtype=weight.dtype))
        return model
    if network == "transducer":
        rates = dict.fromkeys(["dropout", "word_dropout"], options.get("dropout", 0.2))
        own = {"width": 8, "copy": True, "dtype": dtype, **rates, **options}
        return weam_tf.NetworkModel(Transducer(target_size, target_size, [8], **own), method)
    if network == "lstm":
        options = {"width": 8, "layers": 1, "dropout": 0.2, "start": "bridge", **options}
        return weam_tf.Seq2Seq(source_size, target_size, method, dtype=dtype, **options)
    kind = {"stepping": Stepping, "running": Running}[network]
    model = weam_tf.NetworkModel(kind(source_size, target_size, **options), method)
    return model if dtype == "float32" else model.copy(dtype=dtype)
