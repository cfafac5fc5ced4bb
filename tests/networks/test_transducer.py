import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import softmax
from tests.inference.test_export import as_a_stranger
from weam_tf.base.ids import END
from weam_tf.data import WordTokenizer
from weam_tf.networks.transducer import head
from weam_tf.networks.transducer.network import Transducer

TAGS = (9, 10)


def model_of(**options):
    keras.utils.set_random_seed(0)
    network = Transducer(11, 11, TAGS, width=6, dtype="float64", **options)
    return weam_tf.NetworkModel(network, "teacher-forcing")


def by_every_alignment(gates, symbols, source, target):
    """Logits are by symbols written and by position. The last position is the end mark."""
    leave, skip, copy = 1 / (1 + np.exp(-gates))
    leave[:, -1] = skip[:, -1] = copy[:, source < 0] = 0
    symbols[:, :-1, END] = symbols[..., 0] = -np.inf
    chances, total = softmax(symbols), 0.0
    for places in itertools.combinations_with_replacement(range(len(source)), len(target)):
        path = 1.0
        for j, (a, b) in enumerate(itertools.pairwise((0, *places))):
            written = chances[j, b, target[j]]
            if a == b:
                path *= (1 - leave[j, a]) * written
            else:
                path *= leave[j, a] * skip[j, a + 1 : b].prod() * (1 - skip[j, b])
                path *= copy[j, b] * (source[b] == target[j]) + (1 - copy[j, b]) * written
        total += path
    return total


@pytest.mark.parametrize("seed", range(6))
def test_the_symbols_chances_multiply_to_the_sum_over_all_alignments(seed):
    rng = np.random.default_rng(seed)
    real, target = rng.integers(2, 7), [*rng.integers(3, 6, rng.integers(0, 5)), END]
    shape, copies = (len(target), real + 2), seed % 3  # the last two positions are padding
    gates, symbols = rng.normal(0, 2, (3, *shape)), rng.normal(0, 2, (*shape, 6))
    source = np.array([-1, *(rng.integers(3, 6, real - 2) if copies else [-1] * (real - 2))])
    source = np.array([*source, -1, -1, -1], np.int32)
    is_end = tf.range(real + 2)[None] == real - 1
    position, total = tf.one_hot([0], real + 2, dtype=tf.float64), 0.0
    for j, symbol in enumerate(target):
        choices = head.Choices(*map(tf.constant, (*gates[:, j, None], symbols[j, None])))
        choices = head.allowed(choices, is_end, tf.zeros_like(is_end))
        table = head.next_table(position, choices, tf.constant(source[None]) if copies else None)
        assert np.sum(table) == pytest.approx(1)
        total += head.symbol_logits(table).numpy()[0, symbol]
        position = head.position_after(table, tf.one_hot([symbol], 6))
    wanted = by_every_alignment(gates[..., :real], symbols[:, :real], source[:real], target)
    assert total == pytest.approx(np.log(wanted))


@pytest.mark.parametrize("options", [{}, {"copy": True, "layers": 2}], ids=str)
def test_stepping_equals_running_and_the_head_stays_on_the_text(options):
    network = model_of(**options).network
    source = tf.constant([[9, 3, 4, 5, 6], [9, 10, 7, 0, 0], [5, 0, 0, 0, 0]])
    inputs = network.embed(tf.constant([[END, 3, 8, 8], [END, 7, 7, 4], [END, 5, 2, 6]]))
    context = network.encode(source)
    state, whole = network.initial_state(context, 4), network.run(inputs, context)
    for time in range(4):
        logits, state, attention = network.step(inputs[:, time], state, context)
        assert_allclose(logits, whole[:, time], atol=1e-9)
        assert_allclose(np.sum(attention * np.isin(source, range(3, 9)), axis=1), 1)


def test_the_tags_count_and_their_order_and_padding_do_not():
    sources = [[9, 10, 3, 4, 0], [10, 9, 3, 4, 0], [9, 3, 4, 0, 0]]
    target = np.array([[5, 6, END]] * 3)
    losses = model_of()({"source": np.array(sources), "target": target})["loss"].numpy()
    alone = model_of()({"source": np.array([[9, 3, 4]]), "target": target[:1]})["loss"]
    assert_allclose(losses[0], losses[1])
    assert_allclose(losses[2], alone[0])
    assert np.abs(losses[0] - losses[2]).max() > 1e-3


@pytest.mark.parametrize(("scale", "padding"), [(100, 0), (1, 150)])
def test_gradients_stay_finite_where_it_is_sure_and_wrong_or_far_padded(scale, padding):
    keras.utils.set_random_seed(0)
    model = weam_tf.NetworkModel(Transducer(11, 11, width=6, copy=True), "teacher-forcing")
    for weight in (model.network.kernel, model.network.gates):
        weight.assign(scale * weight)
    source, target = np.random.default_rng(0).integers(3, 11, (2, 20, 12 + padding))
    source[:, 12:] = 0
    with tf.GradientTape() as tape:
        loss = model({"source": source, "target": target})["loss"]
    gradients = tape.gradient(loss, model.trainable_weights)
    assert np.isfinite(tf.linalg.global_norm(gradients))


def paradigms(stems):
    endings = {"N;SG": "", "N;PL": "lar"}
    rows = [(f"{x}\t{tags}", x + ending) for x in stems for tags, ending in endings.items()]
    return weam_tf.data.Pairs(*zip(*rows, strict=True))


@pytest.fixture(scope="module")
def inflector():
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("bkmrstaou"), rng.integers(3, 7))) for _ in range(100)]
    return weam_tf.train(paradigms(stems), network="transducer", verbose=0)


@pytest.mark.slow
@pytest.mark.parametrize("stem", ["mo", "bařu", "soñar", "kakakatosurumba"])
def test_it_inflects_unseen_stems_and_carries_unseen_letters_through(inflector, stem):
    test = paradigms([stem])
    assert inflector.generate(test.sources) == list(test.targets)


WORDS = WordTokenizer("abcde")
TEXTS = ["a b c", "", "e d"]


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """The files of a forward and a backward one, and of the second's weights facing forward."""
    folder = tmp_path_factory.mktemp("members")
    for name, seed, backwards in [("forward", 0, 0), ("backward", 1, 1), ("mirror", 1, 0)]:
        keras.utils.set_random_seed(seed)
        network = Transducer(*[WORDS.vocabulary_size] * 2, width=6)
        translator = weam_tf.TextModel(
            weam_tf.NetworkModel(network, "teacher-forcing"), WORDS, WORDS
        )
        network.backwards.assign([backwards])
        network.bias.assign_add([0, 3, 0, 0, 0, 0, 0, 0])  # so that it ends
        translator.save(folder / f"{name}.keras")
    return [folder / f"{name}.keras" for name in ("forward", "backward", "mirror")]


def test_a_backward_member_is_its_mirror_image(members):
    backward, mirror = map(weam_tf.load, members[1:])
    options = {"n_best": 3, "attention": True, "unknown": "ban", "min_length": 2}
    ours = backward.search(TEXTS, **options)
    theirs = mirror.search([text[::-1] for text in TEXTS], **options)
    for a, b in zip(ours[0] + ours[2], theirs[0] + theirs[2], strict=True):
        assert a.text == b.text[::-1] and a.log_probability == pytest.approx(b.log_probability)
        assert_allclose(a.attention, b.attention[::-1, ::-1], atol=1e-6)
    losses = backward.model({"source": np.array([[3, 4, 0]]), "target": np.array([[5, 6, END, 0]])})
    wanted = mirror.model({"source": np.array([[4, 3]]), "target": np.array([[6, 5, END]])})
    assert_allclose(losses["loss"][0], [*np.take(wanted["loss"], [1, 0, 2]), 0], atol=1e-6)
    with pytest.raises(weam_tf.InputError, match="right to left"):
        backward.generate(["a"], prefixes=["b"])


def test_a_pool_ranks_both_beams_by_the_mean_of_both_scores(members, tmp_path):
    alone = list(map(weam_tf.load, members[:2]))
    weam_tf.load(*members[:2]).save(tmp_path / "pool.keras")
    pool = weam_tf.load(tmp_path / "pool.keras")
    options = {"beam_size": 3, "n_best": 3, "unknown": "ban", "length_rule": "none"}
    found = pool.search(TEXTS, **options)
    assert [hypothesis.text for hypothesis in found[1]] == [""]
    for row in (0, 2):
        beams = [member.search(TEXTS, **options)[row] for member in alone]
        texts = sorted({hypothesis.text for beam in beams for hypothesis in beam})
        assert len(texts) > 3

        def scores(model, texts=texts, row=row):
            return [x.log_probability for x in model.score([TEXTS[row]] * len(texts), texts)]

        means = np.mean(list(map(scores, alone)), axis=0)
        assert_allclose(scores(pool), means, atol=1e-5)
        assert [x.text for x in found[row]] == [texts[i] for i in np.argsort(-means)[:3]]
        assert_allclose([x.log_probability for x in found[row]], -np.sort(-means)[:3], atol=1e-5)


def test_for_one_answer_the_directions_share_the_beam(members):
    alone, pool = list(map(weam_tf.load, members[:2])), weam_tf.load(*members[:2])
    options = {"unknown": "ban", "length_rule": "none"}
    greedy = [member.generate(TEXTS, beam_size=1, **options) for member in alone]
    wanted = [
        max(proposed, key=lambda x, text=text: pool.score([text], [x])[0].log_probability)
        for text, *proposed in zip(TEXTS, *greedy, strict=True)
    ]
    assert pool.generate(TEXTS, beam_size=3, **options) == wanted
    assert [x[0].text for x in pool.search(TEXTS, beam_size=3, n_best=2, **options)] != wanted


@pytest.mark.slow
def test_a_pool_takes_prefixes_samples_joins_another_and_exports(members, tmp_path):
    (pool := weam_tf.load(*members[:2])).save(path := tmp_path / "pool.keras")
    assert pool.generate(["a b"], prefixes=["e e"])[0].startswith("e e")
    (samples,) = pool.search(["a b"], sample=True, n_best=4, unknown="ban")
    scores = pool.score(["a b"] * 4, [sample.text for sample in samples])
    assert_allclose(*([x.log_probability for x in each] for each in (samples, scores)), atol=1e-5)
    larger = weam_tf.load(path, members[2]).model.network
    assert (len(larger.members), len(larger.backward.members)) == (2, 1)
    for xla in (False, True):
        served = as_a_stranger(
            pool.export(tmp_path / "out", xla=xla), {"serving_default": {"text": TEXTS}}
        )
        assert served["serving_default"]["text"] == pool.generate(TEXTS)


def test_an_unknown_letter_is_read_without_its_accent_and_is_still_named(caplog):
    letters = weam_tf.data.CharTokenizer("abe")
    network = Transducer(letters.vocabulary_size, WORDS.vocabulary_size, width=6)
    model = weam_tf.TextModel(weam_tf.NetworkModel(network, "teacher-forcing"), letters, WORDS)
    found = [x[0].log_probability for x in model.search(["abé", "abe", "abx"], max_length=3)]
    assert found[0] == pytest.approx(found[1]) != found[2] and "'é'" in caplog.text
    accented, plain = model.score(["abé", "abe"], ["a", "a"])
    assert accented.log_probability == pytest.approx(plain.log_probability)
