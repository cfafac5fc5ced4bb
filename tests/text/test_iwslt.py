import tarfile
import unicodedata

import pytest

from tests.helpers import corpus
from weam_tf import InputError
from weam_tf.data import read_iwslt14, read_pairs
from weam_tf.text.iwslt import TEST_FILES

TAGS = ["<url>http://example.org</url>", "<keywords>a, b</keywords>", "<talkid>1</talkid>"]
TRAINING = {
    "de": [
        *TAGS,
        "<title>Über Öl</title>",
        "Ja.",
        "",
        "a " * 51,
        *(f"Satz {i}!" for i in range(30)),
    ],
    "en": [*TAGS, "<title>On Oil</title>", "Yes, I do.", "So.", "a " * 51],
}
TRAINING["en"] += [f"Line {i}." for i in range(30)]


@pytest.fixture
def release(tmp_path):
    (folder := tmp_path / "de-en").mkdir()
    for side, lines in TRAINING.items():
        (folder / f"train.tags.de-en.{side}").write_text("\n".join(lines) + "\n", "utf-8")
        for number, name in enumerate(TEST_FILES):
            segment = f'<seg id="1"> It\N{RIGHT SINGLE QUOTATION MARK}s {number}. </seg>'
            (folder / name.format(side)).write_text(f"<title>No</title>\n{segment}\n", "utf-8")
    with tarfile.open(tmp_path / "de-en.tgz", "w:gz") as archive:
        archive.add(folder, "de-en")
    return tmp_path


@pytest.mark.parametrize("form", ["de-en.tgz", "de-en", "."])
def test_the_release_is_filtered_and_split(release, form):
    train, valid, test = read_iwslt14(release / form)
    # Gone: the tags, a pair of unequal lengths, an empty one and a long one.
    assert list(train)[:2] == [("über öl", "on oil"), ("satz 0 !", "line 0 .")]
    assert len(train) == 30 and list(valid) == [("satz 21 !", "line 21 .")]
    assert list(test.targets) == [f"it &apos;s {number} ." for number in range(5)]


def test_resaved_files_give_the_same_pairs(release):
    for file in (release / "de-en").iterdir():
        decomposed = unicodedata.normalize("NFD", file.read_text("utf-8"))
        file.write_text(decomposed, "utf-8-sig", newline="\r\n")
    resaved, clean = (read_iwslt14(release / form) for form in ("de-en", "de-en.tgz"))
    assert list(map(list, resaved)) == list(map(list, clean))


def test_a_damaged_release_is_refused_with_the_cause(release):
    archive, folder = release / "de-en.tgz", release / "de-en"
    archive.write_bytes(archive.read_bytes()[:300])
    with pytest.raises(InputError, match="not a whole tar archive"):
        read_iwslt14(archive)
    (folder / "train.tags.de-en.en").write_text("One line.\n")
    with pytest.raises(InputError, match="not aligned: train.tags.de-en.de has 34"):
        read_iwslt14(folder)
    (folder / TEST_FILES[1].format("en")).unlink()
    with pytest.raises(InputError, match="has no IWSLT14.TEDX.dev2012.de-en.en.xml"):
        read_iwslt14(folder)


def test_the_real_release_gives_the_papers_test_set():
    folder = corpus("iwslt14-de-en")
    test = read_iwslt14(folder / "release")[2]
    assert list(test) == list(read_pairs(folder / "test.de", folder / "test.en"))
