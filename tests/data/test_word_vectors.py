import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

from weam_tf import InputError
from weam_tf.data import TextTokenizer, WordTokenizer
from weam_tf.data.word_vectors import WordVectors, read_vectors

GLOVE = "the 1 0 0\n. . . 9 9 9\nnaïve 0 -2e0 0\n. 0 0 3\nthe 7 7 7\n"
FORMS = {
    "glove.txt": GLOVE.encode(),
    "word2vec.txt": f"5 3\n{GLOVE}".encode(),
    "fasttext.vec.gz": gzip.compress(f"5 3\n{GLOVE}".replace("\n", " \n").encode()),
    "windows.txt": f"\ufeff{GLOVE}\n".replace("\n", "\r\n").replace("ï", "i\u0308").encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_rows(name, tmp_path):
    (path := tmp_path / name).write_bytes(FORMS[name])
    words = TextTokenizer(["The", "other", "naïve", "￭."])
    (found,) = WordVectors.for_sides([path], [words])
    assert found.ids == [3, 5, 6]
    assert_allclose(found.vectors, np.diag([1, -2, 3]))


@pytest.mark.parametrize("width", [4, 12])
def test_vectors_of_another_size_keep_their_angles(width):
    rng = np.random.default_rng(0)
    vectors, table = (
        rng.normal(size=(20, 4)) @ rng.normal(size=(4, 8)),
        rng.normal(size=(30, width)),
    )
    placed = WordVectors(list(range(5, 25)), list(100 * vectors)).placed_in(table)
    rows = placed[5:25, :8]
    products, wanted = rows @ rows.T, vectors @ vectors.T
    assert_allclose(products / products.max(), wanted / wanted.max(), atol=1e-6)
    assert np.sqrt(np.mean(rows**2)) == pytest.approx(table.std())
    assert_allclose(placed[:5], table[:5])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "a 1 2\nb 1\n", "line 2, is not a word and 2 numbers"),
        ("a.txt", "a\nb\n", "line 1, is not a word and its numbers"),
        ("a.txt", "a 1 nan\n", "line 1, holds something"),
        ("a.bin", "", "is binary"),
    ],
)
def test_a_bad_file_is_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / name, {"a", "b"})


def test_a_file_that_covers_nothing_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text(GLOVE, "utf-8")
    with pytest.raises(InputError, match="no word of the vocabulary"):
        WordVectors.for_sides([tmp_path / "a.txt"], [WordTokenizer(["hund"])])


def test_a_word_cut_in_mid_character_is_skipped_and_counted(tmp_path, caplog):
    (path := tmp_path / "cut.vec").write_bytes(b"3 2\nein 1 2\nm\xc3 3 4\nzwei 5 6\n")
    assert list(read_vectors(path, {"ein", "zwei", "m"})) == ["ein", "zwei"]
    assert "Skipped 1 words" in caplog.text
