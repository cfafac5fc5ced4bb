import json

import pytest
import sacrebleu

import weam_tf
from tests.helpers import EXPORT
from weam_tf.cli.main import main

LEXICON = "read\tr iy d\nread\tr eh d\nlive\tl ih v\n\nuse\ty uw z\n"
FOR_WORDS = ["exact_match", "token_error_rate", "exact_match_count", "exact_match_interval"]


@pytest.fixture
def scores(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def evaluate(outputs, references, *flags, status=0):
        (tmp_path / "outputs").write_text(outputs, "utf-8")
        (tmp_path / "references").write_text(references, "utf-8")
        files = ["--hypotheses", "outputs", "--references", "references"]
        assert main(["evaluate", *files, "--json", *flags]) == status
        printed = capfd.readouterr()
        return printed.err if status else json.loads(printed.out)

    return evaluate


@pytest.mark.parametrize(
    "outputs",
    [
        "r eh d\nr eh d\nl ay v\ny uw z\n",
        "r eh d\nr eh d\nl ay v\n\ny uw z\n",
        "r eh d\nl ay v\ny uw z\n",
        "use\ty uw z\nlive\tl ay v\nlive\tl ih v\nread\tr eh d\n",
    ],
    ids=["for each pair", "for each line", "for each source", "as pairs"],
)
def test_a_file_of_pairs_gives_each_source_all_its_answers(scores, outputs):
    found = scores(outputs, LEXICON)
    assert [found["exact_match"], found["token_error_rate"]] == pytest.approx([200 / 3, 100 / 9])
    assert found["exact_match_count"] == 3
    assert found["exact_match_interval"] == pytest.approx([20.77, 93.85], abs=0.01)


def test_a_lexicon_with_spaces_is_pairs_and_its_sounds_alone_are_not(scores):
    sounds = "CH AW1 T\nSH IY1 P\nTH IH1 NG\n"
    lexicon = "chout CH AW1 T\nsheep SH IY1 P\nthing TH IH1 NG\n"
    for references in (sounds, lexicon):
        assert scores(sounds, references, "--metrics", "exact_match")["exact_match"] == 100


def test_pairs_with_another_delimiter_are_pointed_out(tmp_path, capfd):
    (tmp_path / "outputs").write_text("a b\n" * 5)
    (tmp_path / "references").write_text("ab;a b\n" * 5)
    flags = [f"--hypotheses={tmp_path}/outputs", f"--references={tmp_path}/references"]
    assert main(["evaluate", *flags]) == 0 and "give --delimiter ';'" in capfd.readouterr().err
    assert main(["evaluate", *flags, "--delimiter", ";"]) == 0
    printed = capfd.readouterr().out
    assert printed.split()[:2] == ["exact_match", "100.00"]
    assert "1 of 1 right, 95% interval 20.7 to 100.0" in printed


def test_columns_turn_it_round_and_other_counts_are_refused(scores):
    assert scores("read\nread\nlive\nuse\n", LEXICON, "--columns", "2,1")["exact_match"] == 100
    assert "4 pairs with 3 different sources" in scores("a\nb\n", LEXICON, status=2)


def test_several_sentences_for_a_source_are_several_references(scores):
    first, second = ["the dog runs in the park", "a cat sleeps"], ["a dog is in a park", None]
    rows = f"der hund läuft im park\t{first[0]}\nder hund läuft im park\t{second[0]}\n"
    outputs = ["a dog runs in the park", "a cat sleeps"]
    found = scores("\n".join(outputs), f"{rows}eine katze schläft\t{first[1]}\n")
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [first, second]).score)


def test_tokenised_text_is_scored_as_it_stands(scores):
    references = ["it &apos;s a dog , i think .", "we don &apos;t know the way ."]
    outputs = ["it &apos;s a cat , i think .", "we don &apos;t know a way ."]
    wanted = sacrebleu.corpus_bleu(outputs, [references], tokenize="none").score
    assert scores("\n".join(outputs), "\n".join(references))["bleu"] == pytest.approx(wanted)
    assert sacrebleu.corpus_bleu(outputs, [references]).score > wanted + 3


def test_exact_match_sees_spaces(scores):
    flags = ["--metrics", "exact_match", "--tokenize", "char"]
    assert scores("3083\n1 000\n", "3 083\n1 000\n", *flags)["exact_match"] == 50


@pytest.mark.parametrize("flags", ["", "run", "--test a", "run --test a --hypotheses b"])
def test_it_takes_one_of_its_two_forms(flags, capfd):
    assert main(["evaluate", *flags.split()]) == 2
    assert "Give a run and --test FILE, or" in capfd.readouterr().err


SPELLINGS, WANTED, WRITTEN = ["sono", "tale", "mira"], "sɔno\ntale\nmira\n", "sono\ntale\nmir\n"


@pytest.mark.parametrize("as_pairs", [True, False])
def test_unspaced_words_are_scored_by_their_letters(scores, as_pairs):
    pairs = "".join(map("{}\t{}\n".format, SPELLINGS, WANTED.split()))
    references = pairs if as_pairs else WANTED
    wanted = {"exact_match": 100 / 3, "token_error_rate": 100 * 2 / 12}
    found = scores(WRITTEN, references)
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)
    whole_words = scores(WRITTEN, references, "--tokenize", "none")
    assert whole_words["token_error_rate"] == pytest.approx(200 / 3)


def test_names_with_spaces_are_scored_by_their_letters_too(scores):
    found = scores(
        "ivan petrof\nolga orlova\n", "иван петров\tivan petrov\nольга орлова\tolga orlova\n"
    )
    assert found["token_error_rate"] == pytest.approx(100 / 20)


def test_the_library_scores_unspaced_words_by_their_letters():
    found = weam_tf.evaluate(WRITTEN.split(), WANTED.split(), ["token_error_rate"])
    assert found["token_error_rate"] == pytest.approx(100 * 2 / 12)


@pytest.mark.parametrize(
    ("source", "target", "are_words"),
    [
        ("stamp", "S T AE1 M P", True),
        ("s t a m p", "s tʰ æ̃ m p", True),
        ("trump", "t_h r\\ V m p", True),
        ("new york", "n uː j ɔː ɹ k", True),
        ("中国", "zhong1 guo2", True),
        ("the cat sat on the mat", "the dog ran to the car", False),
        ("猫坐在垫子上。", "the cat sat on the mat", False),
        ("Go away now.", "Va-t'en d'ici tout de suite !", False),
    ],
)
def test_only_sentences_get_bleu(scores, source, target, are_words):
    found = scores(f"{target}\n", f"{source}\t{target}\n", "--columns", "1,2")
    assert list(found) == FOR_WORDS if are_words else "bleu" in found


def test_a_run_on_words_gets_only_the_metrics_for_words(tmp_path, capfd):
    (tmp_path / "test.tsv").write_text("stamp\tS T AE M P\nplant\tP L AE N T\n")
    assert main(["evaluate", str(EXPORT), "--test", f"{tmp_path}/test.tsv", "--json"]) == 0
    assert list(json.loads(capfd.readouterr().out)) == FOR_WORDS
