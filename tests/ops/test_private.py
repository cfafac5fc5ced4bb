"""Each private name of TensorFlow and Keras still does what we use it for."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from weam_tf.ops import private


@pytest.mark.parametrize("xla", [False, True])
def test_is_compiling(xla):
    assert bool(tf.function(lambda: tf.constant(private.is_compiling()), jit_compile=xla)()) == xla


def test_a_barrier_reaches_xla_and_changes_no_value():
    compiled, x = tf.function(private.behind_barrier, jit_compile=True), tf.constant([1.0, 2.0])
    assert "opt-barrier" in compiled.experimental_get_compiler_ir(x)(stage="hlo")
    assert compiled(x).numpy().tolist() == [1, 2]


def test_mapped_graph():
    graph = private.mapped_graph(tf.data.Dataset.range(3).map(tf.square).map(tf.abs))
    assert {"Abs", "Square"} & {op.type for op in graph.get_operations()} == {"Abs"}


def test_uncast_value_keeps_32_bits_inside_a_mixed_layer():
    class Probe(keras.Layer):
        def build(self):
            self.weight = self.add_weight((), "ones")

        def call(self, x):
            return self.weight.value, private.uncast_value(self.weight)

    values = Probe(dtype="mixed_float16")(tf.ones(1))
    assert [x.dtype for x in values] == [tf.float16, tf.float32]


def test_an_optimizer_names_its_variables_by_the_path():
    private.set_path(variable := keras.Variable(np.ones(2)), "a/b")
    (optimizer := keras.optimizers.SGD(momentum=0.5)).build([variable])
    assert variable.path == "a/b" and optimizer.variables[-1].name == "a_b_momentum"


def test_sublayers():
    outer, inner, dense = keras.Layer(), keras.Layer(), keras.layers.Dense(1)
    outer.parts, inner.dense = [inner], dense
    assert private.sublayers(outer) == [inner]
    assert private.sublayers(outer, recursive=True) == [inner, dense]


def test_a_frozen_weight_is_still_one_that_was_made_trainable():
    (layer := keras.layers.BatchNormalization()).build((None, 2))
    layer.trainable = False
    assert [weight.name for weight in private.made_trainable(layer)] == ["gamma", "beta"]


def test_rate_or_schedule():
    schedule = keras.optimizers.schedules.CosineDecay(0.1, 9)
    assert private.rate_or_schedule(keras.optimizers.Adam(schedule)) is schedule


@pytest.mark.parametrize(("kind", "built"), [(keras.Model, True), (private.BuiltModel, False)])
def test_fit_builds_a_model_under_a_strategy_unless_it_is_a_built_model(kind, built):
    calls = []

    class Model(kind):
        def train_step(self, data):
            return {"loss": tf.constant(0.0)}

    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        inputs = keras.Input([1])
        outputs = keras.layers.Lambda(lambda x: calls.append(x) or x)(inputs)
        (model := Model(inputs, outputs)).compile("sgd", "mse")
    calls.clear()
    model.fit(np.ones((2, 1)), np.ones((2, 1)), verbose=0)
    assert bool(calls) == built
