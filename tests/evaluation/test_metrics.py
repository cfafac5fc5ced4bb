import functools
import json
import random
import sys
import unicodedata

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from tests.helpers import run, weam
from weam_tf import InputError, evaluate
from weam_tf.data import Pairs
from weam_tf.evaluation import paired_bootstrap
from weam_tf.evaluation.metrics import rows_to_score
from weam_tf.evaluation.names import suited_tokenizer
from weam_tf.evaluation.overlap import edit_distance, repeated_share
from weam_tf.evaluation.trivial import COMMONEST, LOOKING_UP, baseline_memory, best_trivial

WORDS = ["The", "dogs", "dog", "runs", "running,", "quickly.", "it's", "3.5", "<unk>", "a-b"]


def sentences(seed, count=40):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(4, 12))) for _ in range(count)]


def spoilt(texts, share, seed=0):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < share else w for w in text.split()) for text in texts]


def write(path, texts, ending="\n"):
    path.write_bytes("".join(text + ending for text in texts).encode())
    return path


@pytest.mark.parametrize("tokenize", ["13a", "none"])
def test_bleu_and_chrf_equal_the_sacrebleu_command(tmp_path, tokenize):
    outputs = write(tmp_path / "out", [*spoilt(sentences(0), 0.2)[:-1], ""])
    references = [write(tmp_path / f"ref{seed}", sentences(seed)) for seed in (0, 1)]
    theirs = [sys.executable, "-m", "sacrebleu", *references, "-i", outputs, "-tok", tokenize]
    bleu, chrf = json.loads(run([*theirs, "-m", "bleu", "chrf", "-w", "6"]).stdout)
    write(references[0], ["\ufeff" + sentences(0)[0], *sentences(0)[1:]], "\r\n")
    flags = ["--hypotheses", outputs, "--references", *references, "--tokenize", tokenize]
    printed = weam("evaluate", *flags, "--json").stdout
    ours = json.loads(printed)
    assert (ours["bleu"], ours["chrf"]) == pytest.approx((bleu["score"], chrf["score"]), abs=1e-5)
    assert ours["bleu_signature"] == bleu["signature"]
    assert {"rouge1", "rouge2", "rougeL", "distinct1", "distinct2"} < set(ours)
    assert weam("evaluate", *flags, "--json").stdout == printed
    assert bleu["signature"] in weam("evaluate", *flags, "--metrics", "bleu").stdout


def test_an_unknown_word_does_not_match_the_word_it_stands_for(trained):
    references = ["one two three Zebra one"]
    outputs = [t.decode() for t in trained.target.decode(trained.target.encode(references)).numpy()]
    assert outputs == ["one two three <unk> one"]
    scores = evaluate(outputs, references, ["bleu", "token_error_rate"], tokenize="none")
    assert scores["bleu"] < 50 and scores["token_error_rate"] == 20


@pytest.mark.parametrize("stem", [False, True])
def test_rouge_equals_rouge_score_on_english(stem):
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=stem)
    outputs, references = ([x.replace("<unk>", "bark") for x in sentences(n)] for n in (0, 1))
    theirs = list(map(scorer.score, references, outputs))
    expected = {name: 100 * sum(each[name].fmeasure for each in theirs) / 40 for name in theirs[0]}
    assert evaluate(outputs, references, "rouge", stem=stem) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["我们走吧，好吗？", "Собака бежит по улице.", "कुत्ता दौड़ता है"])
def test_rouge_reads_any_script(text):
    assert set(evaluate([text], [text], "rouge").values()) == {100}
    assert 0 < evaluate([text[: len(text) // 2]], [text], "rouge")["rouge1"] < 100


@pytest.mark.parametrize("missing", ["", " \u200b", None])
def test_a_blank_is_no_reference(missing):
    outputs = ["we went home early", ""]
    full = ["we went home early after the long match", "yes"]
    metrics = ["bleu", "chrf", "rouge", "exact_match", "token_error_rate"]
    alone = evaluate(outputs, full, metrics)
    assert alone["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [full]).score)
    assert alone["bleu"] < 30 and alone["exact_match"] == 0
    assert evaluate(outputs, [[missing, full[1]], [full[0], missing]], metrics) == alone
    for figure in ("bleu", "rouge1", "token_error_rate"):
        expected = paired_bootstrap(outputs, full, full, figure)
        assert paired_bootstrap(outputs, full, [[missing] * 2, full], figure) == expected


def test_an_output_with_no_reference_is_reported(caplog):
    assert evaluate(["a", "b"], [None, "b"], "exact_match") == {"exact_match": 50}
    assert "1 of 2 outputs have no reference" in caplog.text
    with pytest.raises(InputError, match="Text 1 is float"):
        evaluate(["a"], [float("nan")])


def test_a_perfect_output_is_perfect_against_decomposed_references(caplog):
    outputs = ["tôi đã đến trường sớm", "오늘 날씨 가 좋다"]
    references = [unicodedata.normalize("NFD", text) for text in outputs]
    scores = evaluate(outputs, references, ["bleu", "chrf", "rouge", "exact_match"])
    assert list(scores.values()) == pytest.approx([100] * 6) and "NFC" in caplog.text


@pytest.mark.parametrize("marker", ["UNK", "<unk>", "[UNK]", "unk"])
def test_an_unknown_word_matches_nothing(marker):
    metrics = ["rouge", "rougeLsum", "exact_match", "token_error_rate"]
    scores = evaluate(["<unk> shares fall"], [f"{marker} shares fall"], metrics)
    assert scores == pytest.approx(evaluate(["x shares fall"], ["y shares fall"], metrics))


def test_rouge_lsum_equals_rouge_score_however_sentences_are_parted():
    output, reference = ["It rained all day.", "We won!"], ["We won the game.", "It rained."]
    theirs = RougeScorer(["rougeL", "rougeLsum"]).score("\n".join(reference), "\n".join(output))
    assert theirs["rougeLsum"].fmeasure > theirs["rougeL"].fmeasure
    for parting in ("\n", " <n> ", " "):
        ours = evaluate([parting.join(output)], [parting.join(reference)], "rougeLsum")
        assert ours == pytest.approx({"rougeLsum": 100 * theirs["rougeLsum"].fmeasure})


def test_a_sources_answers_are_its_references_unless_aligned_sentences_repeat_by_chance():
    lexicon = Pairs(["bow", "cat", "bow"], ["B AW", "K AE T", "B OW"])
    for figure in ("exact_match", "bleu"):
        assert rows_to_score(lexicon, figure) == ([0, 1], [["B AW", "K AE T"], ["B OW", None]])
    sentences = Pairs([*"abcdefghijk", "a"], list("ABCDEFGHIJKL"))
    assert rows_to_score(sentences, "bleu") == (list(range(12)), [list("ABCDEFGHIJKL")])
    assert len(rows_to_score(sentences, "exact_match")[0]) == 11
    sentences.columns = "1,2"
    assert len(rows_to_score(sentences, "bleu")[0]) == 11


def test_distinct_exact_match_error_rate_and_repeats_by_hand():
    outputs, references = ["a a b", "a  b", ""], [["a b", "a b", "c d"], ["x", "x", "c"]]
    scores = evaluate(outputs, references, ["distinct", "exact_match", "token_error_rate"])
    assert scores == pytest.approx(
        {"distinct1": 40, "distinct2": 40, "exact_match": 100 / 3, "token_error_rate": 40}
    )
    assert repeated_share([output.split() for output in outputs]) == 20


def test_edit_distance_against_its_definition():
    @functools.cache
    def slow(a, b):
        if not a or not b:
            return len(a + b)
        return min(slow(a[1:], b) + 1, slow(a, b[1:]) + 1, slow(a[1:], b[1:]) + (a[0] != b[0]))

    rng = random.Random(0)
    for _ in range(200):
        a, b = ("".join(rng.choices("abc", k=rng.randint(0, 6))) for _ in "ab")
        assert edit_distance(a, b) == slow(a, b)


@pytest.mark.parametrize(
    ("text", "tokenize", "advice"),
    [
        ("我们明天一起去北京吧", "13a", "--tokenize zh"),
        ("พรุ่งนี้เราจะไปโรงเรียนด้วยกัน", "13a", "--tokenize char"),
        ("ថ្ងៃស្អែកយើងទៅសាលារៀន", "zh", "--tokenize char"),
        ("我们明天一起去北京看长城吧", "none", "--tokenize char"),
        ("我们 明天 一起 去 北京 吧", "none", None),
        ("a small pu@@ ppy runs", "none", "BPE"),
        ("a small <unk> runs", "none", "untouched references"),
        ("K AE T", "13a", "--metrics chrf"),
        ("我们明天一起去北京吧", "zh", None),
        ("a dog runs in 東京 today", "13a", None),
    ],
)
def test_unsuitable_bleu_settings_get_advice(text, tokenize, advice, caplog):
    evaluate([text], [text], "bleu", tokenize=tokenize)
    assert advice in caplog.text if advice else not caplog.text


@pytest.mark.parametrize(
    ("text", "tokenize"),
    [
        ("我们明天一起去北京吧", "char"),
        ("พรุ่งนี้เราจะไปโรงเรียนด้วยกัน แล้วกลับบ้านตอนเย็น", "char"),
        ("我们 明天 一起 去 北京 吧", "none"),
        ("a dog runs in 東京 today", "13a"),
    ],
)
def test_the_default_tokenizer_suits_the_script(text, tokenize, caplog):
    assert suited_tokenizer("sentencepiece", [text, None]) == tokenize
    assert evaluate([text], [text], "bleu", tokenize=tokenize) == {"bleu": 100} and not caplog.text


@pytest.mark.parametrize("figure", ["bleu", "chrf", "rougeL", "exact_match", "token_error_rate"])
def test_the_bootstrap_tells_a_real_gap_from_luck(figure):
    references = sentences(0, 200)
    good, poor = spoilt(references, 0.05), spoilt(references, 0.3)
    # Two systems that are each good on one half.
    first, second = good[:100] + poor[100:], poor[:100] + good[100:]
    assert paired_bootstrap(good, poor, references, figure) < 0.01
    assert paired_bootstrap(first, second, references, figure) > 0.05
    assert paired_bootstrap(good, good, references, figure) == 1


def test_mistakes_are_named(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'rouge'"):
        evaluate(["a"], ["a"], ["rogue"])
    with pytest.raises(InputError, match="no hypotheses"):
        evaluate([], [])
    flags = [
        "--hypotheses",
        write(tmp_path / "a", "ab"),
        "--references",
        write(tmp_path / "b", "a"),
    ]
    assert "a has 2 lines but" in weam("evaluate", *flags, status=2).stderr


def test_long_files_are_scored_in_parts_with_sacrebleus_result(monkeypatch):
    monkeypatch.setattr("weam_tf.evaluation.metrics.LINES_AT_ONCE", 2)
    outputs = ["a b c d e", "b c d e f", "c d x", "a a a a", "e f g h i"]
    sets = [["a b c d f", "b c d e f", "c d", "a b a a", "e f g h"], ["a b", "c", None, None, "i"]]
    ours = evaluate(outputs, sets, ["bleu", "chrf"], warn=False)
    for name, scorer in {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF()}.items():
        assert ours[name] == scorer.corpus_score(outputs, sets).score
        assert ours.signatures[name] == str(scorer.get_signature())


def test_the_trivial_baselines_look_up_repeat_or_guess():
    train = Pairs(["a", "a", "a", "b", "c", "d"], ["x", "y", "y", "z", "z", "z"])

    def best(sources, targets):
        memory = baseline_memory(train, sources)
        return best_trivial(sources, [targets], "exact_match", "none", memory, tagged=True)

    assert best(["a", "e", "f"], ["y", "e", "g"]) == (LOOKING_UP, pytest.approx(200 / 3))
    assert best(["e\tN", "f\tN"], ["e", "g"]) == ("the source itself", 50)
    assert best(["e", "f"], ["z", "z"]) == (COMMONEST, 100)


def test_lower_cased_bleu_is_sacrebleus():
    outputs, references = (
        ["The Mill is a Pub by the river ."],
        ["the mill is a pub near the river ."],
    )
    scores = evaluate(outputs, references, ["bleu"], lowercase=True)
    assert scores["bleu"] == sacrebleu.corpus_bleu(outputs, [references], lowercase=True).score
    assert scores["bleu"] > evaluate(outputs, references, ["bleu"])["bleu"]
    assert "case:lc" in scores.signatures["bleu"]
