"""The page, in Chromium."""

import os
import shutil
import signal

import pytest

import weam_tf
from tests.helpers import EXPORT, tiny_model
from tests.server.running import serving
from weam_tf.data import CharTokenizer, read_pairs
from weam_tf.text.formats.reviews import ReviewRow, review_lines

pytestmark = pytest.mark.slow
MARKUP = '</script><img src=x onerror="document.title=1">'
SEVEN_ANSWERS = "".join(f"bob\t{' '.join('b' * count)}\n" for count in range(1, 8))


@pytest.fixture
def expect():
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(expect):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as driver:
        opened, errors = driver.chromium.launch(executable_path=chromium).new_page(), []
        opened.on("pageerror", errors.append)
        yield opened
        assert not errors


def visit(page, server):
    page.goto(address := f"http://127.0.0.1:{server.port}/")
    return address


def answer(page, text):
    page.fill("#lines", text)
    page.get_by_role("button", name="Answer", exact=True).click()
    return page.locator("#results > tbody")


def downloaded(page, folder):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(path := folder / "review.tsv")
    return path


def letter_model(source, target):
    sizes = source.vocabulary_size, target.vocabulary_size
    return weam_tf.TextModel(tiny_model("teacher-forcing", *sizes), source, target)


def test_rows_show_answers_and_notes_and_text_stays_text(expect, page, tmp_path):
    (lexicon := tmp_path / "words.tsv").write_text(f"oboe\t{MARKUP}\n" + SEVEN_ANSWERS)
    with serving(EXPORT, "--lexicon", lexicon, "--example", MARKUP, "--name", "sounds") as server:
        fetched, logged = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: logged.append(message.text))
        address = visit(page, server)
        expect(page.locator("#task")).to_contain_text("reads words, and writes symbols")
        expect(page.locator("#task")).to_contain_text("up to 20 letters")
        expect(page.locator("#symbols")).to_contain_text("Letters: a b c e o x")
        expect(page.locator("#tab")).to_be_hidden()

        rows = answer(page, f"cab\n\n{MARKUP}\noboe\nbob\ncab3\n{'cab' * 200}")
        cab, markup, oboe, bob, cab3, long = map(rows.nth, range(6))
        expect(cab.locator(".answer")).to_have_value("k ɑ b")
        assert 50 < float(cab.locator(".probability").inner_text().rstrip("%")) <= 100
        assert cab.bounding_box()["height"] < 30
        for row in (cab, bob, long):
            row.locator(".source").click()
        assert cab.locator(".alignment th").all_inner_texts() == ["", *"cab", "k", "ɑ", "b"]
        assert markup.locator("bdi").inner_text() == oboe.locator(".answer").input_value() == MARKUP
        assert cab3.locator(".notes").inner_text() == "No answer. The model does not know: 3"
        assert "was cut" in long.inner_text() and "too long for an alignment" in long.inner_text()
        assert bob.locator(".choice").count() == 7 and "more answers" not in bob.inner_text()
        assert "From the lexicon" in oboe.inner_text()
        assert page.locator("img").count() == 0 and page.title() == "sounds"
        assert fetched == [address, f"{address}answers"] and not logged
        page.screenshot(path=tmp_path / "page.png", full_page=True)

        page.check("#sort")
        states = [row.get_attribute("class") for row in rows.all()]
        assert states == ["unreadable"] * 2 + ["unsure"] + [""] * 3


def test_checked_rows_are_saved_as_the_command_writes_them(expect, page, tmp_path):
    typed = {"-cab": "=1+1", "TRUE": '"a, b', "٣": "mar-1"}
    with serving(EXPORT) as server:
        visit(page, server)
        rows = answer(page, "\n".join(["box", "cab", "box", *typed]))
        rows.first.locator(".source").click()
        second = rows.first.locator(".choice bdi").nth(1).inner_text()
        rows.first.locator(".choice").nth(1).click()
        for place, text in enumerate(typed.values(), start=2):
            rows.nth(place).locator(".answer").fill(text)
        expect(page.locator("#summary")).to_have_text("5 rows, 4 checked")
    path = downloaded(page, tmp_path)
    assert dict(read_pairs(path)) == {"box": second, "cab": "k ɑ b", **typed}
    header, box, _, *others = (x.split("\t") for x in path.read_text("utf-8").splitlines())
    wanted = [
        x.split("\t") for x in review_lines(ReviewRow(x, [y], 0, 1) for x, y in typed.items())
    ]
    assert header == wanted[0] and [x[:2] for x in others] == [x[:2] for x in wanted[1:]]
    assert box[3:5] == ["2", "b ɔ k s"]

    page.check("#only")
    page.click("#copy")
    page.fill("#lines", "")
    page.press("#lines", "Control+v")
    copied = [line.split("\t")[0] for line in page.input_value("#lines").splitlines()]
    assert copied == ["word", "box", "\\-cab", "\\TRUE", "\\٣"]


def test_a_reload_a_refusal_and_a_hung_server_lose_nothing(expect, page):
    with serving(EXPORT) as server:
        page.clock.install()
        visit(page, server)
        rows, status = answer(page, "cab\nbox"), page.locator("#status")
        (first := rows.first.locator(".answer")).fill("k æ b")
        page.fill("#lines", "not sent")
        page.reload()
        expect(page.locator("#lines")).to_have_value("not sent")
        expect(first).to_have_value("k æ b")

        answer(page, "\n".join(map(str, range(101))))
        expect(status).to_contain_text("100 texts")
        os.kill(server.process.pid, signal.SIGSTOP)
        answer(page, "ace")
        page.clock.fast_forward(121_000)
        expect(status).to_contain_text("did not answer")
        assert rows.count() == 2 and first.input_value() == "k æ b"

        answer(page, "ace")
        answer(page, "cob")
        os.kill(server.process.pid, signal.SIGCONT)
        expect(rows.locator(".source")).to_have_text(["cob", "cab"])
        page.clock.fast_forward(121_000)
        assert status.inner_text() == "" and rows.last.locator(".answer").input_value() == "k æ b"


def test_a_tagged_model_has_an_example_a_tab_and_a_column_of_tags(expect, page, tmp_path):
    letters = CharTokenizer.from_texts(["kar"])
    letter_model(letters.with_tags(["kar\tN;PL"]), letters).save(path := tmp_path / "m.keras")
    with serving(path) as server:
        visit(page, server)
        page.fill("#lines", "ka")
        page.press("#lines", "Control+a")
        page.click("#tab")
        assert page.input_value("#lines") == "ka\t"
        page.press("#lines", "Control+z")
        assert page.input_value("#lines") == "ka"
        page.fill("#lines", "")
        page.click("#example")
        page.locator(".answer").fill("karlar", timeout=60_000)
        ((source, target),) = read_pairs(downloaded(page, tmp_path))
        assert (source, target) == (page.input_value("#lines"), "karlar")
        assert sorted(source[:3]) == sorted("kar") and source[3:] == "\tN;PL"


def test_a_model_of_sentences_shows_none_of_its_words(expect, page, saved, tmp_path):
    with serving(saved) as server:
        visit(page, server)
        assert "zwei" not in page.content() and page.locator("#example").is_hidden()
        expect(page.locator("#task")).to_contain_text("reads sentences, and writes sentences")
        rows = answer(page, "eins zwei\neins hund")
        expect(rows.first.locator(".answer")).to_have_value("one two", timeout=60_000)
        expect(rows.last).to_contain_text("does not know: hund")
        assert read_pairs(downloaded(page, tmp_path)).targets[0] == "one two"


def test_a_saved_model_tells_of_further_answers_and_of_no_answer(expect, page, tmp_path):
    (lexicon := tmp_path / "words.tsv").write_text(SEVEN_ANSWERS)
    model = letter_model(*[CharTokenizer.from_texts(["bob"])] * 2)
    with serving(model.export(tmp_path / "saved", lexicon=lexicon)) as server:
        visit(page, server)
        bob, year = map(answer(page, "bob\n1994").nth, range(2))
        bob.locator(".source").click(timeout=60_000)
        expect(bob).to_contain_text("more answers than the 5 that")
        expect(year).to_contain_text("No answer. The model does not know: 4 of its tokens")


def test_leaving_asks_first_while_corrections_are_unsaved(page, tmp_path):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    with serving(EXPORT) as server:
        visit(page, server)
        answer(page, "box").locator(".answer").fill("b")
        for _ in range(2):
            page.click("h1")  # a browser asks only on a page that has been used
            page.reload()
        assert asked == ["beforeunload"] * 2
        downloaded(page, tmp_path)
        page.reload()
    assert len(asked) == 2
