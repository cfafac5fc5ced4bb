"""What stands between a lexicon's word and its sounds, its comments, and its joined answers."""

import itertools
import random

import pytest

from tests.text.test_reading import write
from weam_tf import InputError
from weam_tf.data import read_pairs

VOWELS = {"a": "AA1", "e": "EH0", "i": "IY1", "o": "OW0", "u": "UW1"}
IPA = str.maketrans("aeiorg", "ɑɛɪɔɹɡ")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def words(size):
    chance = random.Random(size)
    made = ("".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(2 * size))
    return list(dict.fromkeys(made))[:size]


def phones(word):
    return " ".join(VOWELS.get(letter, letter.upper()) for letter in word)


def entries(size):
    """Every fourth word has a second pronunciation."""
    for place, word in enumerate(words(size)):
        yield word, phones(word), 1
        if place % 4 == 0:
            yield word, phones(word[:-1]), 2


def read(path, lines, **options):
    return list(read_pairs(write(path, "".join(f"{line}\n" for line in lines)), **options))


@pytest.mark.parametrize("size", [5, 60])
@pytest.mark.parametrize("name", ["a.dict", "a.txt"])
@pytest.mark.parametrize(
    "gaps", [(" ", " "), ("\t", "\t"), ("\t", " "), (" ", "\t"), ("\t\t", "   ")]
)
@pytest.mark.parametrize(
    "between",
    [
        "[{w}]",
        "[]",
        "{w}",
        "{W}",
        "{n}",
        "({n})",
        "0.5",
        "=",
        "->",
        "[{W}] 0.5",
        "{w} {n}",
        "1.0 {w}",
    ],
)
def test_whatever_stands_between_is_left_out(tmp_path, name, size, gaps, between):
    lines = [
        gaps[0].join([word, between.format(w=word, W=word.upper(), n=number)]) + gaps[1] + sounds
        for word, sounds, number in entries(size)
    ]
    assert read(tmp_path / name, lines) == [entry[:2] for entry in entries(size)]


def test_a_counter_is_found_though_the_sample_parts_the_variants(tmp_path):
    listed = [(word, phones(word + "ai"[:n]), n + 1) for word in words(1500) for n in range(3)]
    lines = [f"{word} {number} {sounds}" for word, sounds, number in listed]
    assert read(tmp_path / "a.txt", lines) == [entry[:2] for entry in listed]


@pytest.mark.parametrize("rare", ["[other]", "0.25", "2"])
def test_an_annotation_may_stand_on_some_lines_only(tmp_path, rare):
    lines = [f"{word} {rare * (n == 2)} {sounds}" for word, sounds, n in entries(40)]
    assert read(tmp_path / "a.txt", lines) == [entry[:2] for entry in entries(40)]


def test_counts_are_left_out_and_only_probabilities_are_weights(tmp_path):
    listed = list(entries(40))
    path = tmp_path / "a.dict"
    counted = [f"{word} {7 * place + 3} {sounds}" for place, (word, sounds, _) in enumerate(listed)]
    assert read(path, counted) == [entry[:2] for entry in listed]
    read(path, [f"{word} {number} {sounds}" for word, sounds, number in listed])
    assert not read_pairs(path).weights
    read(path, [f"{word} [{word}] {1 / number} {sounds}" for word, sounds, number in listed])
    assert list(read_pairs(path).weights.values()) == [1 / entry[2] for entry in listed]


@pytest.mark.parametrize("name", ["a.dict", "a.txt"])
@pytest.mark.parametrize("gap", " \t")
@pytest.mark.parametrize(
    "odd",
    [
        [("a", "a"), ("ai", "ai EH0"), ("B", "B IY1")],
        [
            ("#sharp-sign", "S AA1 R P"),
            ("#", "P AA1 N D"),
            (";semi", "S EH0 M IY1"),
            ("%", "P EH0"),
        ],
        [("[noise]", "[noise]"), ("[", "B R AA1 K"), ("bado", "[ B AA1 ] D OW0"), ("=", "IY1 K")],
        [("oeuf", "9 F"), ("eux", "2"), ("un", "1 N"), ("deux", "2 D")],
        [("badoki", "B AA1 # D OW0 K IY1"), ("bado", "B AA1 D OW0 #")],
    ],
)
def test_odd_words_and_phones_are_kept(tmp_path, name, gap, odd):
    rows = [*odd, *((word, phones(word)) for word in words(60))]
    assert read(tmp_path / name, map(gap.join, rows)) == rows


@pytest.mark.parametrize("gap", " \t")
@pytest.mark.parametrize(
    "pattern", ["{tone} {0} {tone}", "{tone} {0}", "| {0} | {0}", "[+v] {0} [+v] S"]
)
def test_a_leading_symbol_that_is_a_sound_is_kept(tmp_path, gap, pattern):
    tones = itertools.cycle([1, 3, 1, 4, 2])
    rows = [(word, pattern.format(phones(word), tone=next(tones))) for word in words(60)]
    assert read(tmp_path / "a.dict", map(gap.join, rows)) == rows


@pytest.mark.parametrize("size", [4, 60])
@pytest.mark.parametrize("name", ["a.dict", "a.txt"])
@pytest.mark.parametrize("gap", " \t")
def test_comments_of_any_mark_are_skipped(tmp_path, name, gap, size):
    rows = [(word, phones(word)) for word in words(size)]
    top = [
        "## Our words, 2nd edition",
        "##",
        "#kept by the club",
        "#\tcopyright",
        "// a list",
        ";; A",
    ]
    lines = [*top, *map(gap.join, rows), "# cat K AA1 T", "#-----", "% the end"]
    lines[len(top)] += " # checked twice"
    assert read(tmp_path / name, lines) == rows


def test_a_comment_in_a_table_is_not_a_pair(tmp_path):
    lines = ["# from the notebook", "good day\tguten Tag", "#", "# of days\tAnzahl Tage"]
    assert read(tmp_path / "a.tsv", lines) == [
        ("good day", "guten Tag"),
        ("# of days", "Anzahl Tage"),
    ]


@pytest.mark.parametrize("size", [4, 60])
@pytest.mark.parametrize("name", ["a.dict", "a.txt"])
@pytest.mark.parametrize("answer", [phones, str.upper])
def test_tabs_may_line_the_columns_up(tmp_path, name, size, answer):
    rows = [(word, answer(word)) for word in words(size)]
    lines = [word + "\t" * (1 + place % 3) + sounds for place, (word, sounds) in enumerate(rows)]
    assert read(tmp_path / name, ["# aligned", *lines]) == rows


def test_a_note_does_not_take_the_place_of_a_missing_answer(tmp_path):
    lines = [f"{word}\t{phones(word)}\t" for word in words(30)]
    assert read(tmp_path / "a.tsv", [*lines, "bado\t\task"])[-1] == ("bado", "")


@pytest.mark.parametrize("name", ["a.dict", "a.txt"])
@pytest.mark.parametrize("between", ["", "0.5\t", "0.9\t0.1\t1.2\t1.0\t"])
def test_tabs_may_part_the_phones(tmp_path, name, between):
    rows = [(word, phones(word)) for word in words(30)]
    lines = [f"{word}\t{between}" + sounds.replace(" ", "\t") for word, sounds in rows]
    assert read(tmp_path / name, lines) == rows


def test_columns_of_short_labels_are_not_phones(tmp_path):
    labels = itertools.cycle(["N\tSG\tACC", "V\tPL\tPST", "N\tPL\tDAT"])
    lines = [f"{word}\t{next(labels)}" for word in words(30)]
    with pytest.raises(InputError, match="--columns"):
        read(tmp_path / "a.tsv", lines)


@pytest.mark.parametrize("between", ["", "0.5", "[{}]"])
def test_ipa_needs_no_spaces_and_no_tab(tmp_path, between):
    rows = [(word, word.translate(IPA)) for word in words(30)]
    lines = [f"{word}  {between.format(word)} {sounds}" for word, sounds in rows]
    assert read(tmp_path / "a.txt", [";;; notes", *lines]) == rows


@pytest.mark.parametrize("size", [3, 40, 3000])
@pytest.mark.parametrize(
    ("answer", "separator"),
    [
        *((lambda word: word.translate(IPA), mark) for mark in (",", ", ", ";", " | ")),
        *((phones, mark) for mark in (",", ", ", " , ")),
        (str.upper, ","),
    ],
)
def test_joined_answers_are_pairs_of_their_own(tmp_path, size, answer, separator):
    listed = {word: [answer(word)] for word in words(size)}
    for word in list(listed)[::1000]:
        listed[word].append(answer(word[:-1]))
    lines = [f"{word}\t{separator.join(answers)}" for word, answers in listed.items()]
    assert read(tmp_path / "a.tsv", lines) == [(x, y) for x in listed for y in listed[x]]


@pytest.mark.parametrize(
    "answer",
    [
        lambda word: f"{word} is here, or {word} was",
        lambda word: f"{word}, {word[::-1]}",
        lambda word: f"{word[:2]},{word[2:]}",
        lambda word: f"{len(word)},000",
        lambda word: "今天很好,我们出去走走吧",
        lambda word: "N,PL",
        lambda word: "not_checked,_ask_again",
    ],
)
def test_other_commas_stay_text(tmp_path, answer):
    rows = [(x, answer(x) if place % 3 else x.upper()) for place, x in enumerate(words(40))]
    rows += [("so,", "SO,"), (",", ",")]
    assert read(tmp_path / "a.tsv", map("\t".join, rows)) == rows


def test_a_comma_may_be_a_phone(tmp_path):
    rows = [(x, phones(x).replace(" ", " , ", place % 2)) for place, x in enumerate(words(40))]
    assert read(tmp_path / "a.dict", map("\t".join, rows)) == rows
