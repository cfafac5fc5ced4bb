"""PO and XLIFF catalogues, and Excel workbooks."""

import datetime
import gzip

import openpyxl
import pytest

from tests.text.test_reading import write
from weam_tf import InputError
from weam_tf.data import read_pairs

PAIRS = [("Open the door", "Öffne die Tür"), ('Say "hi" & go', 'Sag "hallo" & geh')]
PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"

msgctxt "menu"
msgid "Open "
"the\tdoor"
msgstr "Öffne\ndie Tür\n"

#, c-format, fuzzy
msgid "Close"
msgstr "Öffnen"

msgid "Later"
msgstr ""

msgid "Say \"hi\" & go"
msgstr "Sag \"hallo\" & geh"

#~ msgid "Gone"
#~ msgstr "Weg"
"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" target-language="de"><body><group>
<trans-unit id="1"><source>Open<x ctype="lb"/>the <g id="b">door</g></source>
  <target state="final">Öffne die
     <bpt id="b">&lt;b&gt;</bpt>Tür<ept id="b">&lt;/b&gt;</ept></target></trans-unit>
<trans-unit id="2"><source>Close</source><target state="needs-review-translation">Auf</target>
</trans-unit>
<trans-unit id="3"><source>Later</source><alt-trans><target>Eher</target></alt-trans></trans-unit>
<trans-unit id="4"><source>Soon</source><target state="new">Soon</target></trans-unit>
<trans-unit id="5"><source>Say "hi" &amp; go</source><target>Sag "hallo" &amp; geh</target>
</trans-unit></group>
<group translate="no"><trans-unit id="6"><source>ACME</source><target>ACME</target></trans-unit>
</group></body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
<file id="f"><unit id="1">
<segment><source>Open<ph id="1" type="fmt" subType="xlf:lb"/>the <pc id="2">door</pc></source>
  <target>Öffne<cp hex="000B"/>die <sc id="2"/>Tür<ec startRef="2"/></target></segment>
<ignorable><source> </source></ignorable>
<segment state="reviewed"><source>Say "hi" &amp; go</source><target>Sag "hallo" &amp; geh</target>
</segment></unit>
<unit id="2"><segment state="initial"><source>Soon</source><target>Soon</target></segment></unit>
<unit id="3"><segment><source>Later</source></segment></unit></file></xliff>"""


@pytest.mark.parametrize(
    ("name", "content", "skipped"),
    [
        ("a.po", PO, "3 of 5 entries: 1 fuzzy, 1 obsolete, 1 untranslated"),
        ("a.po", "\ufeff" + PO.replace("\n", "\r\n"), "3 of 5"),
        ("a.po", PO.replace("CHARSET", "ISO-8859-1").encode("latin-1"), "3 of 5"),
        ("a.po.gz", gzip.compress(PO.encode(), mtime=0), "3 of 5"),
        ("a.xlf", XLIFF_1, "4 of 6 entries: 1 fuzzy, 3 untranslated"),
        ("a.xliff", XLIFF_2, "2 of 4 entries: 2 untranslated"),
        ("a.xliff", XLIFF_2.encode("utf-16"), "2 of 4"),
    ],
    ids=range(7),
)
def test_only_finished_entries_are_pairs(tmp_path, caplog, name, content, skipped):
    pairs = read_pairs(path := write(tmp_path / name, content))
    assert (list(pairs), pairs.columns) == (PAIRS, None)
    assert f"skipped {skipped}" in caplog.text
    assert list(read_pairs(path, columns="2,1")) == [pair[::-1] for pair in PAIRS]


@pytest.mark.parametrize(
    ("rule", "forms", "wanted"),
    [
        ("n != 1", "ab", "ab"),
        ("0", "a", "aa"),
        ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3", "abcd", "bd"),
    ],
)
def test_a_plural_follows_the_catalogues_rule(tmp_path, rule, forms, wanted):
    text = f'msgid ""\nmsgstr "Plural-Forms: nplurals={len(forms)}; plural={rule};\\n"\n\n'
    text += 'msgid "day"\nmsgid_plural "days"\n'
    text += "".join(f'msgstr[{number}] "{form}"\n' for number, form in enumerate(forms))
    pairs = read_pairs(write(tmp_path / "a.po", text))
    assert list(pairs) == [("day", wanted[0]), ("days", wanted[1])]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.po", 'msgid "a"\nmsgstr "b"\nwhat\n', r"as a PO file: .*line 3"),
        ("a.po", 'msgid "a"\nmsgstr ""\n', "no translated entry: 1 untranslated"),
        ("a.xlf", XLIFF_1[:-9], "cannot be read as XLIFF"),
        ("a.xlf", XLIFF_1.replace("</file>", '</file><file target-language="it"/>'), "to it"),
        ("a.xlsx", "not a workbook", "cannot be read as an Excel workbook"),
    ],
    ids=range(5),
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write(tmp_path / name, text))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_the_pairs_is_read(tmp_path, caplog):
    rows = [(), *((None, *pair) for pair in PAIRS)]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"], ["By", "me"]], pairs=rows)
    assert list(read_pairs(path)) == PAIRS
    assert "read the sheet 'pairs' and left out 'notes'" in caplog.text
    workbook(path, large=PAIRS * 3, named=[("one", "two"), ("a", "b")])
    assert list(read_pairs(path, columns="two,one")) == [("b", "a")]
    with pytest.raises(InputError, match="a.xlsx is a file of pairs, but .*one text a line"):
        read_pairs(path, write(tmp_path / "targets", "one\ntwo\n"))


def test_cells_that_are_not_text(tmp_path):
    cells = {
        7: "7",
        2.0: "2",
        0.1 + 0.2: "0.3",
        True: "TRUE",
        "#N/A": "",
        "a\tb_x000D_\nc": "a b c",
    }
    cells[datetime.date(2020, 3, 1)] = "2020-03-01"
    path = workbook(tmp_path / "a.xlsx", cells=[("x", cell) for cell in cells])
    assert list(read_pairs(path).targets) == list(cells.values())
