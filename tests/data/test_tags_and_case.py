import random

import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import quick, tiny_model
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from weam_tf import InputError
from weam_tf.base.ids import UNKNOWN
from weam_tf.data import CharTokenizer, Pairs
from weam_tf.data.tokenizers.tokenizer_kinds import KINDS, from_json, to_json

TEXTS = ["ev", "heyet", "ev kedisi"]
SOURCES = ["ev\tN;GEN;PL", "heyet\tN;ABL(PL;PSS(2,PL))", "ev kedisi\tV"]


def tokens(tokenizer, *texts):
    return [[token.decode() for token in row] for row in tokenizer.split(texts).to_list()]


def random_tags(rng, owner=None, depth=0):
    """Their text, and the name of each, written without a parser."""
    texts, names = [], set()
    for tag in rng.choices(["N", "PL", "2", "V.PTCP", "É"], k=rng.randint(1, 3)):
        names.add(f"{owner}({tag})" if owner else tag)
        if depth < 3 and rng.random() < 0.3:
            inner, more = random_tags(rng, tag, depth + 1)
            tag, names = f"{tag}({inner})", names | more
        texts.append(tag)
    return rng.choice([";", ",", "; ", "\t"]).join(texts), names


def test_nested_tags_are_named_after_their_owners():
    rng = random.Random(0)
    texts, names = zip(*(random_tags(rng) for _ in range(300)), strict=True)
    sources = ["a\t)(;;(", "", *(f"a\t{text}" for text in texts)]
    found = tokens(CharTokenizer("a").with_tags(sources), *sources)
    assert found[:2] == [["a"], []]
    for row, wanted in zip(found[2:], names, strict=True):
        assert row[-1] == "a" and sorted(row[:-1]) == sorted(f"<tag {name}>" for name in wanted)


@pytest.mark.parametrize("kind", quick("word", "char", "sentencepiece", of=KINDS))
def test_tags_are_a_set_beside_any_kind_of_token(kind):
    plain = KINDS[kind].from_texts(TEXTS * 5)
    tagged = from_json(to_json(plain.with_tags(SOURCES)))
    first, second, third = tagged.encode(["ev\tN;GEN;PL", "ev\tPL; N;GEN;N\r", "ev\tXX"]).to_list()
    text = plain.encode(["ev"]).to_list()[0]
    assert first == second and first[3:] == text and min(first[:3]) >= plain.vocabulary_size
    assert third == [UNKNOWN, *text]
    assert tagged.decode([first]).numpy()[0].decode() == "ev\tN;GEN;PL"
    assert not tagged.tag_mask[tagged.encode(["<tag N>\tXX"]).values].any()
    assert tokens(plain, "ev\theyet") == tokens(plain, "ev heyet")


@pytest.mark.parametrize(
    ("known", "case", "typed", "wanted"),
    [
        ("bavu", "lower", "BaVU <unk>", "bavu <unk>"),
        ("ıişk", "lower", "IŞIK İŞ", "ışık iş"),
        ("ik", "lower", "IKİ", "iki"),
        ("οδς", "lower", "ΟΔΟΣ", "οδος"),
        ("BAVU", "upper", "Bavu <unk>", "BAVU <unk>"),
        ("İIŞ", "upper", "işı", "İŞI"),
    ],
)
def test_input_is_folded_to_the_one_case(known, case, typed, wanted):
    tokenizer = from_json(to_json(CharTokenizer(known).reading(case)))
    assert "".join(tokens(tokenizer, typed)[0]) == wanted


@pytest.fixture(scope="module")
def copier():
    """An untrained model with one vocabulary, which would be glad to write or copy a tag."""
    source = CharTokenizer.from_texts(TEXTS).with_tags(SOURCES).reading("lower", tagged=True)
    size, parts = source.vocabulary_size, dict.fromkeys(["copy", "share_embeddings"], True)
    model = tiny_model("teacher-forcing", size, size, **parts)
    return weam_tf.TextModel(model, source, source.reading())


@pytest.mark.parametrize("options", [{"sample": True, "unknown": "copy"}, {"beam_size": 20}])
def test_tags_are_never_written_or_copied(copier, options):
    found = copier.search([*SOURCES, "e\tNEW;N;PL;GEN"], n_best=20, warn=False, **options)
    written = {token for each in found for hypothesis in each for token in hypothesis.tokens}
    assert len(written) > 2 and not [token for token in written if "tag" in token]


def test_training_never_hides_a_tag_behind_a_spare_id(copier):
    pairs = Pairs(SOURCES[:1] * 2, ["evlerin"] * 2)
    batches = weam_tf.data.batches(pairs, copier.source, copier.target, copy=True)
    rows = np.concatenate([batch["source"] for batch in batches.repeat(30)])
    assert (rows[:, :3] == copier.source.encode(SOURCES[:1])[0][:3].numpy()).all()
    assert (rows[:, 3:] >= copier.source.vocabulary_size).any()


def test_missing_tags_are_refused_and_unknown_ones_are_named(copier, caplog):
    with pytest.raises(InputError, match="Line 3, 'heyet', has no tags"):
        copier.generate([SOURCES[0], "", "heyet"])
    with pytest.raises(InputError, match="Source 2, .* has no tags"):
        weam_tf.data.batches(Pairs([SOURCES[0], "ev\t;"], ["a", "b"]), copier.source, copier.target)
    assert copier.generate(["", "ev\tN;DUAL", "eq\tN;DUAL", "ev" * 30_000 + "\tN"])[0] == ""
    assert caplog.text.count("the tag 'DUAL'") == 1 and "Line 2 has the tag" in caplog.text
    assert "Line 3 has 'q'" in caplog.text and "Line 4 was cut" in caplog.text


def test_an_export_reads_tags_and_case_as_python_does(copier, tmp_path):
    path = copier.export(tmp_path, beam_size=2)
    assert_stock_serving_can_run(path)
    typed = ["EV\tPL;GEN;N", "Heyet\tABL(PSS(PL,2);PL);N", ""]
    answers = as_a_stranger(path, {"serving_default": {"text": typed}})["serving_default"]
    wanted = [each[0] for each in copier.search([*SOURCES[:2], ""], beam_size=2)]
    assert answers["text"] == [hypothesis.text for hypothesis in wanted]
    assert answers["score"] == pytest.approx([x.score for x in wanted], abs=1e-4)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"missing from input\] \[2\]"):
        tf.saved_model.load(path).signatures["serving_default"](text=tf.constant([typed[0], "ev"]))
