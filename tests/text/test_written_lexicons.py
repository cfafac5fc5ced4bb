"""What `--format lexicon` and `lexiconp` write: Kaldi takes it, and it is read back."""

import math
import random
import re

import pytest

from tests.text.test_reading import write
from weam_tf.answering.kaldi import lexicon_lines
from weam_tf.answering.results import Hypothesis
from weam_tf.data import read_pairs
from weam_tf.text.layout import Layout

ODD_WORDS = [
    *("new york", "route 66", "bye bye", "version 1.0", "a", "don't", "#sharp", "#", "# of days"),
    *(
        ";;;",
        '"quoted"',
        '"so,"',
        '"open',
        'close"',
        "snake_case",
        "[noise]",
        "1994",
        "a,b",
        "東京",
    ),
]
PHONES = ["a", "b", "k", "AH0", "t͡ʃ", "ɛ", "ˈɔː", "9", "1", "2", "[", "?", "@"]
TAGS = [
    "N;PL",
    "V;PST;3;SG",
    "ADV",
    "noun",
    "de",
    "1",
    "0.5",
    "N,PL",
    "N;ABL(PL)",
    "Case=Nom|Num=Sg",
]
NAMES = ["out", "lexicon.txt", "lexiconp.txt", "a.tsv", "a.dict", "a.lex", "a.csv"]
LAYOUTS = {
    False: [Layout(), Layout(".tsv", "1,3"), Layout(".tsv", "de,en"), Layout(".txt", "2,3", ";")],
    True: [Layout(), Layout(".tsv", "1+3,2"), Layout(".tsv", "3+4+6,2"), Layout(".csv", "a+b,c")],
}


def found(*answers, **flags):
    return [
        Hypothesis(text, [], total, 0, flags.get("finished", True), [], truncated="cut" in flags)
        for text, total in answers
    ]


def made_up(seed, tagged):
    """Sources with their hypotheses, and the pairs that a lexicon of them should hold."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("abdeiklmnostu", k=chance.randint(3, 9)))

    answer = chance.choice(
        [
            lambda: " ".join(chance.choices(PHONES, k=chance.randint(1, 7))),
            lambda: "".join(chance.choices(PHONES, k=chance.randint(1, 7))),
            lambda: " ".join(word() for _ in range(chance.randint(1, 4))),
            word,
        ]
    )
    tags = chance.sample(TAGS, chance.choice([1, 2, len(TAGS)]))
    answered, pairs = {}, []
    for _ in range(chance.choice([1, 1, 2, 2, 3, 8, 60])):
        source = chance.choice(ODD_WORDS) if chance.random() < 0.3 else word()
        source += f"\t{chance.choice(tags)}" * tagged
        if source not in answered:
            totals = {answer(): -chance.expovariate(0.2) for _ in range(chance.randint(1, 3))}
            answered[source] = found(*totals.items())
            pairs += [(source, text) for text in sorted(totals, key=totals.get, reverse=True)]
    return list(answered.items()), pairs


def written(answered, weighted, tagged):
    return "".join(f"{line}\n" for line in lexicon_lines(answered, weighted, tagged))


def assert_kaldi_accepts(text):
    """The rules of `validate_dict_dir.pl` for `lexiconp.txt`, and for the names of its phones."""
    assert text.endswith("\n") and not re.search(r"[^\S \t\n]", text)
    lines = text[:-1].split("\n")
    assert len(set(lines)) == len(lines)
    for word, probability, *phones in map(str.split, lines):
        assert word not in ("<s>", "</s>", "<eps>", "#0")
        assert 0 < float(probability) <= 1 and phones
        assert not [phone for phone in phones if phone.startswith("#") or phone == "<eps>"]


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_whatever_is_written_is_read_back(tmp_path, weighted, tagged):
    for seed in range(300):
        answered, pairs = made_up(seed, tagged)
        text = written(answered, weighted, tagged)
        path = write(tmp_path / NAMES[seed % len(NAMES)], text)
        assert list(read := read_pairs(path)) == pairs, seed
        assert list(read_pairs(path, columns=read.columns)) == pairs, seed
        assert list(LAYOUTS[tagged][seed % 4].pairs_of(path, tagged)) == pairs, seed
        if weighted:
            assert_kaldi_accepts(text)
            ratios = [float(line.split("\t")[1]) for line in text.splitlines()]
            assert list(read.weights.items()) == list(enumerate(ratios))
            assert [line.split()[2:] for line in text.splitlines()] == [x.split() for _, x in pairs]


def test_both_formats_list_the_likeliest_answer_first():
    answered = [("ab", found(("a", -3.0), ("a b", -1.0), ("a  b", -2.0), ("b", -50.0)))]
    assert written(answered, False, False) == "ab\ta b\nab\ta\nab\tb\n"
    assert written(answered, True, False) == (
        f"ab\t1.000000\ta b\nab\t{math.exp(-2):.6f}\ta\nab\t0.000001\tb\n"
    )


def test_what_is_left_out_is_counted_in_one_warning(caplog):
    answered = [(word, found(("s", -1.0))) for word in ("<s>", "</s>", "<eps>", "#0", "a(2)")]
    answered += [("1994", found(("", 0.0))), ("mp3", found(("", 0.0))), (" ", found(("", 0.0)))]
    answered += [("long", found(("l", -1.0), cut=True)), ("hash", found(("#1 h", -1.0)))]
    answered += [("new\u00a0york", found(("n n", -1.0), finished=False) + found(("n y", -2.0)))]
    assert (text := written(answered, True, False)) == "new␣york\t1.000000\tn y\n"
    assert_kaldi_accepts(text)
    (warning,) = caplog.messages
    counts = re.findall(r": (\d) \(first at line (\d+)\)", warning)
    assert counts == [("4", "1"), ("1", "5"), ("2", "6"), ("1", "9"), ("1", "10"), ("1", "11")]


@pytest.mark.parametrize("layout", LAYOUTS[True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_corrected_lexicon_is_read(tmp_path, layout, weighted):
    sources = ["give up\tV;PST", "go\tV;PST", "cat\tN", "dog\tN", "ox\tN;PL"]
    text = written([(x, found(("wrong", -1.0))) for x in sources], weighted, True)
    text = text.replace("1.000000", "1", 2).replace("1.000000", "1.00E+00", 1)
    text = text.replace("1.000000", "", 1).replace("wrong", "gave up ", 1).replace("wrong", "", 1)
    text += "\nsheep\tN\t" + "0.5\t" * weighted + "sheep\n"
    path = write(tmp_path / "a.txt", "\ufeff" + text.replace("\n", "\r\n"))
    answers = ["gave up", "", "wrong", "wrong", "wrong", "sheep"]
    assert list(layout.pairs_of(path, True)) == list(
        zip([*sources, "sheep\tN"], answers, strict=True)
    )


@pytest.mark.parametrize("size", [1, 2, 6])
@pytest.mark.parametrize("tags", ["N", "V;PST"])
def test_unmarked_tags_are_told_from_the_training_files_layout(tmp_path, size, tags):
    rows = [(f"ba{letter}", f"ba{letter}ed") for letter in "bcdfgh"[:size]]
    wanted = [(f"{lemma}\t{tags}", form) for lemma, form in rows]
    for pattern in ("{0}\t{2}\t{1}\n", "{0}\t{1}\t{2}\n", "{0}\t{2}\t1.000000\t{1}\n"):
        path = write(tmp_path / "a.tsv", "".join(pattern.format(*row, tags) for row in rows))
        assert list(Layout(".tsv", "1+3,2").pairs_of(path, True)) == wanted


def test_the_models_alphabet_tells_its_output_from_a_file_with_the_target_first(tmp_path):
    for text in (
        "дом\tdom\nмода\tmoda\n",
        "dom\tдом\nmoda\tмода\n",
        "dom\t1.0\tдом\nmoda\t1.0\tмода\n",
    ):
        pairs = Layout(".tsv", "2,1").pairs_of(write(tmp_path / "a", text), False, [*"adom"])
        assert list(pairs) == [("dom", "дом"), ("moda", "мода")]
