"""The contract of a family, through whole runs. A new one of ours is tested by being listed."""

import itertools
import sys

import keras
import numpy as np
import pytest
from allpairspy import AllPairs

import weam_tf
from tests.helpers import ROOT, number_pairs, quick, run
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from tests.networks.own_parts import Stepping
from tests.pretrained.checkpoints import TINY
from tests.runs.test_checkpoint import assert_same
from tests.saved_runs import stopped
from weam_tf import InputError
from weam_tf.data import Pairs
from weam_tf.models.weight_names import values_of, weights_of
from weam_tf.networks.families import FAMILIES
from weam_tf.objectives.named_methods import METHODS
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.settings import family_of

NAMES = [*FAMILIES, "Stepping"]
PAIRS, VALID = number_pairs(60), number_pairs(10, seed=1)
TEXTS = ["eins zwei", "vier"]


def small(name, **more):
    own = {"width": 8, "layers": 1}
    own = {key: x for key, x in own.items() if key in family_of(name).options.names()}
    if name == "pretrained":
        own = {"pretrained": str(TINY / "t5"), "softmax_words": 40}
    return {"network": name, "batch_tokens": 60, "buckets": 1, "xla": False, **own, **more}


@pytest.fixture(autouse=True)
def _untimed(monkeypatch):
    monkeypatch.setattr("weam_tf.runs.fitting.time_estimate._time_steps", lambda *_: (1.0, 1.0))


def assert_learns(setup):
    before = setup.model.evaluate(setup.batches, verbose=0, return_dict=True)["loss"]
    setup.model.fit(setup.batches, epochs=setup.epochs, callbacks=setup.callbacks[:2], verbose=0)
    assert setup.model.evaluate(setup.batches, verbose=0, return_dict=True)["loss"] < before


def is_wanted(case):
    """Whether to test a combination, of which `AllPairs` may have filled in only the start."""
    _, name, precision, compiler = [*case, None, None, None][:4]
    if precision == "mixed_float16":
        return family_of(name).supports_float16
    # Most other tests train in float32 without XLA.
    return (precision, compiler) != ("float32", "no-xla")


FACTORS = [
    list(METHODS),
    [name for name in NAMES if name != "two-way-lstm"],  # its step is the LSTM's
    ["float32", "mixed_float16", "mixed_bfloat16"],
    ["xla", "no-xla"],
]
PAIRWISE = [
    *map(tuple, AllPairs(FACTORS, filter_func=is_wanted)),
    ("teacher-forcing", "two-way-lstm", "mixed_float16", "no-xla"),
    ("teacher-forcing", "two-way-lstm", "mixed_bfloat16", "no-xla"),
]


def test_the_pairwise_cases_cover_every_pair_of_values():
    """`AllPairs` is greedy, and with a filter it may stop early."""

    def pairs_in(cases):
        return {pair for case in cases for pair in itertools.combinations(case, 2)}

    assert pairs_in(filter(is_wanted, itertools.product(*FACTORS))) <= pairs_in(PAIRWISE)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "name", "precision", "compiler"), PAIRWISE)
def test_each_method_trains_it(method, name, precision, compiler):
    xla = compiler == "xla"
    settings = small(name, method=method, precision=precision, xla=xla, epochs=6)
    setup = weam_tf.prepare(PAIRS, VALID, **settings)
    assert setup.model.jit_compile == xla
    assert setup.model.network.dtype_policy.name == precision
    assert keras.config.dtype_policy().name == "float32"
    assert_learns(setup)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_trains_on_two_replicas(name):
    script = f"""if True:
        import tensorflow as tf
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
        from tests.networks.test_families import *
        with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
            setup = weam_tf.prepare(PAIRS, VALID, **small({name!r}, epochs=6))
        assert_learns(setup)
        print(setup.model.distribute_strategy.num_replicas_in_sync)
    """
    assert run([sys.executable, "-c", script], cwd=ROOT).stdout == "2\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_an_ensemble_of_it_resumes_exactly_and_exports(name, tmp_path):
    def train(out, **settings):
        return weam_tf.train(PAIRS, VALID, out=tmp_path / out, verbose=0, **settings)

    settings = small(name, epochs=2, ensemble=2, checkpoint_steps=3)
    whole = train("whole", **settings)
    stopped(lambda: train("broken", **settings))
    unmade = "model.keras" if family_of(name).trains_concurrently else "member-2"
    assert not (tmp_path / "broken" / unmade).exists()
    resumed = train("broken")
    assert_same(resumed.model.get_weights(), whole.model.get_weights())

    path = resumed.export(tmp_path / "export")
    assert_stock_serving_can_run(path)
    answer = as_a_stranger(path, {"serving_default": {"text": TEXTS}})["serving_default"]
    assert answer["text"] == whole.generate(TEXTS)


@pytest.mark.parametrize("name", quick("Stepping", of=NAMES))
def test_it_is_fine_tuned_on_new_words_and_tags(name, tmp_path):
    parent = weam_tf.prepare(PAIRS, VALID, **small(name, method="weam"))
    parent.translator.save(path := tmp_path / "parent.keras")
    sources = [f"{text}\tN;{'AB'[row % 2]}" for row, text in enumerate([*PAIRS.sources, "sechs"])]
    more = Pairs(sources, [*PAIRS.targets, "six"])
    tuned = weam_tf.prepare(more, more, init_from=path, dropout=0.05, xla=False)
    assert (tuned.settings.network, tuned.settings.method) == (family_of(name).name, "weam")
    target = tuned.translator.target
    assert tuned.translator.source.tagged and target.decode(target.encode(["six"])) == ["six"]
    ours = values_of(weights_of(tuned.model))
    for key, theirs in values_of(weights_of(parent.model)).items():
        if key.startswith("network/") and key != "network/usage":
            np.testing.assert_array_equal(ours[key][tuple(map(slice, theirs.shape))], theirs)


@keras.saving.register_keras_serializable(package="tests")
class Sized(Stepping):
    def __init__(self, source_words, target_words, hidden=4, seed=7, **kwargs):
        super().__init__(source_words, target_words, width=hidden, **kwargs)


@keras.saving.register_keras_serializable(package="tests")
class Demanding(Stepping):
    def __init__(self, source_words, target_words, table, **kwargs):
        super().__init__(source_words, target_words, **kwargs)


def test_a_users_class_brings_its_arguments_as_settings():
    setup = weam_tf.prepare(PAIRS, VALID, network=Sized, hidden=6, seed=3, xla=False)
    assert type(setup.model.network) is Sized and setup.model.network.embeddings.shape[1] == 6
    assert (setup.settings.network, setup.settings.hidden) == ("tests>Sized", 6)
    assert setup.model.network.get_config()["seed"] == 7


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"network": Sized, "heads": 2}, "--heads belongs to the network lstm, and not to tests>S"),
        ({"hidden": 2}, "--hidden belongs to the network tests>Sized, and not to lstm"),
        ({"network": "Sized", "hiden": 2}, "Did you mean 'hidden'"),
        ({"network": "Nothing"}, "Nothing is unknown. Choose from .*lstm.*--import MODULE"),
        ({"network": type("Unlisted", (Stepping,), {})}, "register_keras_serializable"),
        ({"network": Demanding}, "cannot build tests>Demanding: missing .*'table'"),
        ({"network": Sized, "hidden": print}, "JSON"),
    ],
)
def test_a_mistake_about_a_family_is_named(given, message):
    with pytest.raises(InputError, match=message):
        checked_flags(given)
