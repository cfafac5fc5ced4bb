"""Memory and tracing that a wide beam, a long text or a new seed must not cost."""

import gc
import sys

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow.python.framework import kernels

import weam_tf
from tests.helpers import graph, number_pairs, run, tiny_batch, tiny_model, tiny_translator
from weam_tf import InputError
from weam_tf.answering import answerer
from weam_tf.decoding import budget
from weam_tf.inference import text_model
from weam_tf.inference.graphs.budget import by_length
from weam_tf.models.precision import suited_precision


def test_a_wide_beam_gets_smaller_batches(monkeypatch):
    sizes = []
    monkeypatch.setattr(answerer, "map_rows", lambda _f, _r, size, *_: sizes.append(size) or [])
    monkeypatch.setattr(weam_tf.TextModel, "_traced", lambda *_: object())
    translator = tiny_translator()
    for beam in (5, 1000):
        translator.generate(["eins"], beam_size=beam)
    assert sizes[0] == 64 and 1 <= sizes[1] <= budget.NUMBERS / 1000**2


def test_one_long_text_pads_no_other():
    lengths, shapes = np.array([2, 50, 3, 1, 3]), []
    ids = tf.constant((np.arange(50) < lengths[:, None]) * lengths[:, None], tf.int32)

    def doubled(source, target):
        shapes.append(target.shape)
        return 2 * tf.cast(target, tf.float32)

    assert_allclose(by_length(doubled, ids[:, :1], ids, positions=10), 2 * ids)
    assert shapes == [(1, 50), (3, 3), (1, 1)]


def test_scores_do_not_depend_on_the_chunks(monkeypatch):
    translator, pairs = tiny_translator(), number_pairs(12)
    whole = translator.score(pairs.sources, pairs.targets)
    monkeypatch.setattr(budget, "NUMBERS", 1200)
    again = weam_tf.TextModel(translator.model, translator.source, translator.target)
    for one, other in zip(whole, again.score(pairs.sources, pairs.targets), strict=True):
        assert_allclose(one.token_log_probabilities, other.token_log_probabilities, atol=1e-5)


def test_a_new_seed_draws_anew_with_the_same_graph():
    translator = tiny_translator()
    drawn = [translator.generate(["eins"] * 9, sample=True, seed=seed) for seed in (1, 2, 1)]
    assert drawn[0] == drawn[2] != drawn[1] and len(translator._functions) == 1


def test_a_traced_step_is_freed_with_its_model():
    def graphs_alive():
        gc.collect(), gc.collect()
        return sum(type(x).__name__.endswith("FuncGraph") for x in gc.get_objects())

    before, model = graphs_alive(), tiny_model("teacher-forcing")
    model.compile(jit_compile=False)
    model.fit(tiny_batch(), verbose=0)
    assert graphs_alive() > before
    del model
    assert graphs_alive() <= before


def test_a_model_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"about 42,000,\S+ weights needs at least 168,000\.\d GB"):
        weam_tf.Seq2Seq(9, 9, width=1_000_000)
    model = weam_tf.Seq2Seq(300, 200, width=32, layers=2)
    assert 0.7 < model.network.options.min_weights(300, 200) / model.count_params() <= 1


@pytest.mark.parametrize(
    ("cards", "precision"),
    [([(7, 5)], "mixed_float16"), ([(8, 0), (7, 0)], "float32"), ([(8, 6)] * 2, "mixed_bfloat16")],
)
def test_cards_get_a_precision_that_they_have(cards, precision, monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: cards)
    details = lambda card: {"compute_capability": card}  # noqa: E731
    monkeypatch.setattr(tf.config.experimental, "get_device_details", details)
    assert suited_precision(len(cards), 256) == precision


def has_gpu_kernel(node):
    return any(
        kernel.device_type in ("GPU", "DEFAULT")
        and all(
            node.attr[each.name].type in each.allowed_values.list.type for each in kernel.constraint
        )
        for kernel in kernels.get_registered_kernels_for_op(node.op).kernel
    )


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="This TensorFlow has no GPU kernels")
@pytest.mark.parametrize("options", [{"block_ngrams": 2}, {"sample": True, "top_p": 0.9}])
def test_every_operation_in_the_search_loop_has_a_gpu_kernel(options):
    graphs = tiny_translator(tracking=True)._graphs(1.0)
    search = graph(lambda ids: graphs.search_ids(ids, text_model.SearchOptions(**options)))
    definition = search.get_concrete_function(
        tf.TensorSpec([None] * 2, "int32")
    ).graph.as_graph_def()
    nodes = [node for function in definition.library.function for node in function.node_def]
    assert len(nodes) > 100
    lacking = {
        (node.op, *(tf.as_dtype(x.type).name for x in node.attr.values() if x.type))
        for node in nodes
        if not has_gpu_kernel(node)
    }
    assert lacking == set()


def test_a_search_leaves_the_embeddings_readable_without_a_copy():
    translator = tiny_translator()
    translator.generate(["eins"])
    table = translator.model.network.embeddings.value
    first, second = (np.from_dlpack(table.value()) for _ in range(2))
    assert np.shares_memory(first, second)


@pytest.mark.slow
@pytest.mark.parametrize("pooled", [True, False])
def test_a_freed_tensor_is_not_faulted_in_again(pooled):
    code = f"""if True:
        import os, resource
        del os.environ["TF_CPU_ALLOCATOR_USE_BFC"]
        {"" if pooled else "os.environ['TF_CPU_ALLOCATOR_USE_BFC'] = 'false'"}
        import tensorflow as tf, weam_tf
        for _ in range(3):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            tf.fill([2**26], 1.0)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
    """
    # oneDNN has a pool of its own. The tensor has 128 pages, even if they are huge ones.
    faults = int(run([sys.executable, "-c", code], env={"TF_ENABLE_ONEDNN_OPTS": "0"}).stdout)
    assert (faults < 100) == pooled
