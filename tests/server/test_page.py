"""The page, in Chromium."""

import shutil

import pytest

import weam_tf
from tests.helpers import EXPORT, tiny_model
from tests.server.running import serving
from weam_tf.data import CharTokenizer

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="document.title=1">'
SEVEN_ANSWERS = "".join(f"bob\t{' '.join('b' * count)}\n" for count in range(1, 8))


@pytest.fixture
def browsing():
    return pytest.importorskip("playwright.sync_api")


@pytest.fixture
def page(browsing):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with browsing.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()


def test_it_shows_ranked_answers_and_their_alignment_and_text_stays_text(browsing, page, tmp_path):
    (lexicon := tmp_path / "words.tsv").write_text(f"oboe\t{MARKUP}\n" + SEVEN_ANSWERS)
    with serving(EXPORT, "--lexicon", lexicon) as server:
        fetched, errors = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address := f"http://127.0.0.1:{server.port}/")
        page.fill("textarea", f"cab\n\n{MARKUP}\noboe\nbob\ncab3\n{'cab' * 200}")
        page.get_by_role("button", name="Answer").click()
        cab, markup, oboe, bob, cab3, long = map(page.locator("section").nth, range(6))
        browsing.expect(cab.locator("td")).to_have_count(9)
        assert cab.locator("th").all_inner_texts() == ["", *"cab", "k", "ɑ", "b"]
        assert cab.locator("bdi").count() > 1 and cab.locator("bdi").first.inner_text() == "k ɑ b"
        assert 50 < float(cab.locator(".probability").first.inner_text().rstrip("%")) <= 100
        assert markup.locator("h2").inner_text() == oboe.locator("bdi").inner_text() == MARKUP
        assert "no answer" in cab3.inner_text() and "does not know: 3" in cab3.inner_text()
        assert cab3.locator(".probability").count() == 0
        assert "was cut" in long.inner_text() and "too long for its alignment" in long.inner_text()
        assert bob.locator("bdi").count() == 7 and "more answers" not in bob.inner_text()
        assert "From the lexicon" in oboe.inner_text()
        assert page.locator("img").count() == 0 and page.title() == "weam"
        assert fetched == [address, f"{address}answers"] and not errors
        page.screenshot(path=tmp_path / "page.png")

        page.fill("textarea", "a\n" * 101)
        page.press("textarea", "Control+Enter")
        browsing.expect(page.locator("#status")).to_contain_text("100 texts")


def test_a_saved_model_tells_of_further_answers_and_of_no_answer(browsing, page, tmp_path):
    (lexicon := tmp_path / "words.tsv").write_text(SEVEN_ANSWERS)
    letters = CharTokenizer.from_texts(["bob"])
    sizes = [letters.vocabulary_size] * 2
    model = weam_tf.TextModel(tiny_model("teacher-forcing", *sizes), letters, letters)
    with serving(model.export(tmp_path / "saved", lexicon=lexicon)) as server:
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.fill("textarea", "bob\n1994")
        page.get_by_role("button", name="Answer").click()
        bob, year = map(page.locator("section").nth, range(2))
        browsing.expect(bob).to_contain_text("more answers than the 5 that", timeout=60_000)
        assert "cannot read it" in year.inner_text() and "4 of its tokens" in year.inner_text()
