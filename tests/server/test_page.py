"""The page, in Chromium."""

import shutil

import pytest

from tests.helpers import EXPORT
from tests.server.running import serving

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="document.title=1">'


def test_it_shows_ranked_answers_and_their_alignment_and_text_stays_text(tmp_path):
    browsing = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    (lexicon := tmp_path / "words.tsv").write_text(f"oboe\t{MARKUP}\n")
    with serving(EXPORT, "--lexicon", lexicon) as server, browsing.sync_playwright() as driver:
        page, fetched, errors = driver.chromium.launch(executable_path=chromium).new_page(), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address := f"http://127.0.0.1:{server.port}/")
        page.fill("textarea", f"cab\n\n{MARKUP}\noboe")
        page.get_by_role("button", name="Answer").click()
        cab, markup, oboe = (page.locator("section").nth(place) for place in range(3))
        browsing.expect(cab.locator("td")).to_have_count(9)
        assert cab.locator("th").all_inner_texts() == ["", *"cab", "k", "ɑ", "b"]
        assert cab.locator("bdi").count() > 1 and cab.locator("bdi").first.inner_text() == "k ɑ b"
        assert 50 < float(cab.locator(".probability").first.inner_text().rstrip("%")) <= 100
        assert markup.locator("h2").inner_text() == oboe.locator("bdi").inner_text() == MARKUP
        assert "does not know" in markup.inner_text() and "was cut" in markup.inner_text()
        assert "From the lexicon" in oboe.inner_text()
        assert page.locator("img").count() == 0 and page.title() == "weam"
        assert fetched == [address, f"{address}answers"] and not errors
        page.screenshot(path=tmp_path / "page.png")

        page.fill("textarea", "a\n" * 101)
        page.press("textarea", "Control+Enter")
        browsing.expect(page.locator("#status")).to_contain_text("100 texts")
