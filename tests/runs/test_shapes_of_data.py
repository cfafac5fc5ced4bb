"""Small tasks of many shapes. What is chosen from some pairs must serve unseen ones."""

import functools
import random

import numpy as np
import pytest

from tests.helpers import quick
from tests.runs.test_choosing import settings_for
from weam_tf.base.ids import UNKNOWN
from weam_tf.data import Pairs
from weam_tf.data.corpus import Corpus
from weam_tf.evaluation import evaluate
from weam_tf.evaluation.names import METRIC_OF, suited_tokenizer
from weam_tf.runs.inputs.vocabularies import tokenizers_for

LATIN, CYRILLIC = "abdegiklmnoprstu", "абдегиклмнопрсту"
THAI = "กขคงจชดตนบปมยรลวสหอา"
PHONES = [f"{letter.upper()}{stress}" for letter in LATIN for stress in ("", "H1")]
ENDINGS = {"": "V;INF", "s": "V;3;SG", "ed": "V;PST", "ing": "V;PTCP", "en": "V;PTCP(PST)"}


class Shapes:
    """Each method gives the pairs of one new item."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.vocabulary = [self.word() for _ in range(3000)]

    def word(self, alphabet=LATIN):
        return "".join(self.rng.choices(alphabet, k=self.rng.randint(4, 9)))

    def words(self, count):
        """As in a language, a few are common and most are rare."""
        return [self.vocabulary[int(3000 ** self.rng.random()) - 1] for _ in range(count)]

    def lexicon(self):
        word = self.word()
        return [(word, " ".join(PHONES[2 * LATIN.index(x) + (x == word[0])] for x in word))]

    def lexicon_with_repeats(self):
        return self.lexicon() * self.rng.randint(2, 6)

    def lexicon_backwards(self):
        return [pair[::-1] for pair in self.lexicon()]

    def names_with_several_spellings(self):
        name = self.word().translate(str.maketrans(LATIN, CYRILLIC)).title()
        return [(name, self.word().title()) for _ in range(3)]

    def spellings_of_one_name(self):
        return [pair[::-1] for pair in self.names_with_several_spellings()]

    def lemmas(self):
        stem = self.word()
        return [(stem + ending, stem) for ending in ENDINGS]

    def lemmas_of_many_forms(self):
        stem = self.word()
        return [(stem + a + b, stem) for a in ENDINGS for b in "aeiou"]

    def paradigms(self):
        stem = self.word()
        return [(f"{stem}\t{tags}", stem + ending) for ending, tags in ENDINGS.items()]

    def digits(self):
        number = self.rng.randrange(10**8)
        return [(str(number), f"{number:,}".replace(",", " "))]

    def digits_backwards(self):
        return [pair[::-1] for pair in self.digits()]

    def restoring_case(self):
        text = " ".join(self.words(10))
        return [(text, text.capitalize() + ".")]

    def unspaced(self):
        words = [word.translate(str.maketrans(LATIN, THAI[:16])) for word in self.words(8)]
        return [("".join(words), " ".join(words))]

    def labels(self):
        return [(" ".join(self.words(12)), self.rng.choice(["good", "bad", "no opinion"]))]

    def templates_with_names(self):
        name = self.word().title()
        return [(f"book a table for {name}", f"reserve ( table , {name} )")]

    def paragraphs(self):
        words = self.words(self.rng.randint(100, 200))
        return [(" ".join(words), " ".join(word[::-1] for word in words))]


SHAPES = [name for name in vars(Shapes) if name[0] != "_" and name not in ("word", "words")]


@functools.cache
def task(shape, seed):
    """Training pairs, and pairs of other items."""
    make, rng = getattr(Shapes(seed), shape), random.Random(seed)
    items = rng.choice([300, 1000, 5000]) // (5 if "many" in shape else 1)
    sides = ([pair for _ in range(count) for pair in make()] for count in (items, 100))
    return [Pairs(*zip(*pairs, strict=True)) for pairs in sides]


def choices(pairs):
    return settings_for(pairs)


@pytest.mark.parametrize("seed", quick(1, of=range(6)))
@pytest.mark.parametrize("shape", SHAPES)
def test_the_chosen_tokenizers_read_and_write_unseen_texts(shape, seed):
    train, unseen = task(shape, seed)
    settings = choices(train)
    source, target = tokenizers_for(train, settings, None)
    corpus = Corpus.encode(unseen, source, target, settings.max_length)
    assert len(corpus) == len(unseen)
    assert UNKNOWN not in corpus.source.ids and UNKNOWN not in corpus.target.ids
    written = target.decode(target.encode(unseen.targets)).numpy()
    assert [text.decode() for text in written] == list(unseen.targets)

    tokenize = suited_tokenizer(target.kind, unseen.targets)
    metric, figure = METRIC_OF[settings.metric], settings.metric
    unchanged = evaluate(unseen.sources, unseen.targets, metric, tokenize=tokenize, warn=False)
    assert unchanged[figure] < 95


@pytest.mark.parametrize("shape", SHAPES)
def test_doubling_or_shuffling_changes_no_choice(shape):
    train, _ = task(shape, 0)
    rows = np.random.default_rng(0).permutation(len(train))
    clean, shuffled = choices(train), choices(train.at(rows))
    assert shuffled == clean
    doubled = train.at(np.tile(rows, 2))
    assert {**vars(choices(doubled)), "epochs": clean.epochs} == vars(clean)


@pytest.mark.parametrize(
    ("shape", "wanted"),
    [
        ("lexicon_with_repeats", {"target_tokenizer": "word", "case": "lower", "tags": False}),
        ("lexicon_backwards", {"tokenizer": "word", "case": "upper", "metric": "exact_match"}),
        ("names_with_several_spellings", {"tokenizer": "char", "case": "keep"}),
        ("lemmas_of_many_forms", {"tokenizer": "char", "copy": True}),
        ("paradigms", {"tokenizer": "char", "copy": True, "tags": True}),
        ("digits", {"tokenizer": "char", "copy": True}),
        ("labels", {"target_tokenizer": "word", "metric": "exact_match"}),
        ("paragraphs", {"tokenizer": "sentencepiece", "target_tokenizer": None}),
    ],
)
def test_what_a_shape_gets(shape, wanted):
    settings = choices(task(shape, 1)[0])
    assert {name: getattr(settings, name) for name in wanted} == wanted


def test_a_few_capitals_are_folded_unless_the_targets_carry_them_over():
    def with_capitals(shape, sides):
        pairs = [
            tuple(
                x.title() if side in sides and row % 50 == 0 else x for side, x in enumerate(pair)
            )
            for row, pair in enumerate(task(shape, 1)[0])
        ]
        return Pairs(*zip(*pairs, strict=True))

    assert choices(with_capitals("lexicon", [0])).case == "lower"
    assert choices(with_capitals("lemmas", [0, 1])).case == "keep"
    words = task("lexicon", 1)[0].sources
    sounds = [" ".join(word).replace("s t", "S t") for word in words]
    assert choices(Pairs(sounds, words)).case == "keep"


def test_text_after_a_tab_is_no_tags():
    shapes = Shapes(0)
    sources = [f"{shapes.word()}\t{' '.join(shapes.words(5))}" for _ in range(300)]
    assert not choices(Pairs(sources, sources)).tags


def test_one_runaway_line_moves_no_limit():
    train, _ = task("restoring_case", 1)
    more = Pairs([*train.sources, "word " * 100_000], [*train.targets, "word"])
    assert choices(more).max_length == choices(train).max_length == 200


@pytest.mark.parametrize(
    "pairs", [[("a", "b")], [("\u2585", " ")], [("a " * 30, "\u2585 " * 30)] * 9]
)
def test_a_degenerate_corpus_still_gets_its_choices(pairs):
    assert choices(Pairs(*zip(*pairs, strict=True))).epochs > 0
