"""Anki's exports, treebanks, the corners of PO and XLIFF, and formats that are refused by name."""

import gettext
import gzip
import json
import shutil
import subprocess
import zipfile

import pytest

from tests.text.test_columns import PHONES, saved
from tests.text.test_reading import write
from weam_tf import InputError
from weam_tf.data import read_pairs

NOTES = [("bread & salt", "pain et sel"), ("a < b", 'dit "oui"')]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "#separator:tab\n#html:true\n#tags column:3\n"
        "<b>br</b>ead&nbsp;&amp; salt\tpain<br>et<div>sel</div>[sound:a.mp3]\tfood\n"
        'a &lt; b\t"<span class=""x"">dit</span>\n""oui""<img src=""a.png"">"\t\n',
        "#separator:Semicolon\n#html:false\n#guid column:1\n#notetype column:2\n#deck column:3\n"
        'k!x;Basic;One;bread & salt;pain et sel\n"q#p";Basic;Two;a < b;"dit ""oui"""\n',
        '#separator:Pipe\n#columns:Front|Back\nbread & salt|pain et sel\na < b|"dit ""oui"""\n',
    ],
)
def test_an_anki_export_gives_plain_text(tmp_path, name, text):
    pairs = read_pairs(path := write(tmp_path / name, text))
    assert list(pairs) == list(read_pairs(path, columns=pairs.columns)) == NOTES


def test_markup_stays_unless_the_file_says_that_it_is_html(tmp_path):
    for top in ("", "#separator:tab\n#html:false\n"):
        path = write(tmp_path / "a.txt", top + "bold\t<b>&nbsp;\n")
        assert list(read_pairs(path)) == [("bold", "<b>&nbsp;")]


TREEBANK = """# sent_id = 1
# text = "Vom\tHaus #
1	"	"	PUNCT	_	Side=Ini	4	punct	_	_
2-3	Vom	_	_	_	_	_	_	_	_
2	Von	von	ADP	_	Case=Dat	4	case	_	_
3	dem	der	DET	_	Case=Dat|Number=Sing	4	det	_	_
3.1	ist	sein	AUX	_	_	_	_	4:cop	_

# sent_id = 2
1	#	#	SYM	_	Foreign=Yes	0	root	_	_
"""


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_a_treebank_gives_its_words(tmp_path, name):
    assert list(read_pairs(path := write(tmp_path / name, TREEBANK), columns="3+4+6,2")) == [
        ('"\tPUNCT;Side=Ini', '"'),
        ("von\tADP;Case=Dat", "Von"),
        ("der\tDET;Case=Dat|Number=Sing", "dem"),
        ("#\tSYM;Foreign=Yes", "#"),
    ]
    with pytest.raises(InputError, match="CoNLL-U.*--columns"):
        read_pairs(path)


PLS = (
    '<lexicon version="1.0"\n xmlns="http://www.w3.org/2005/01/pronunciation-lexicon">\n\t<lexeme/>'
)


@pytest.mark.parametrize("name", ["a.txt", "a.dict"])
@pytest.mark.parametrize(
    ("text", "format"),
    [
        ('MNCL\n("tab" nil (((t ae b) 1)))\n', "Festival"),
        (';; addenda\n("tab" n (t ae1 b))\n', "Festival"),
        ('(lex.add.entry\n \'("tab" n (((t ae b) 1))))\n', "Festival"),
        (PLS, "PLS"),
        (f'<?xml version="1.0"?>\n<!-- ours -->\n{PLS}', "PLS"),
        ('<?xml version="1.0"?>\n<tmx>\n\t<body/>\n</tmx>', "XML"),
    ],
)
def test_a_format_with_no_reader_is_refused_by_name(tmp_path, name, text, format):
    with pytest.raises(InputError, match=f"{format}.*cannot be read"):
        read_pairs(write(tmp_path / name, text))


def test_a_strict_workbook_is_refused_by_name(tmp_path):
    usual = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    strict = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
    with (
        zipfile.ZipFile(saved(tmp_path / "a.xlsx", PHONES)) as book,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as copy,
    ):
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(usual, strict))
    with pytest.raises(InputError, match="Strict Open XML"):
        read_pairs(tmp_path / "b.xlsx")


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.xlsx", "a.jsonl"])
@pytest.mark.parametrize(
    "header",
    [
        ("pronunciation", "word"),
        ("completion", "prompt"),
        ("IPA", "Spelling"),
        ("answer", "question"),
        ("target_text", "source_text"),
        ("Translation (de)", "Original"),
    ],
)
def test_known_names_decide_the_sides(tmp_path, name, header):
    rows = [header, *(row[::-1] for row in PHONES)]
    assert list(read_pairs(saved(tmp_path / name, rows))) == PHONES
    assert list(read_pairs(saved(tmp_path / name, [row[::-1] for row in rows]))) == PHONES
    counted = [(str(place or "id"), *row) for place, row in enumerate(rows)]
    assert list(read_pairs(saved(tmp_path / name, counted))) == PHONES


def test_names_that_allow_two_readings_decide_nothing(tmp_path):
    record = {"word": "a", "ipa": "b", "translation": "c"}
    with pytest.raises(InputError, match="--columns"):
        read_pairs(write(tmp_path / "a.jsonl", json.dumps(record)))


CATALOGUE = r"""#note with charset=KOI8-R
msgid ""
msgstr "Content-Type: text/plain; "
"charset=ENCODING\n"

#,fuzzy
msgid "Close"
msgstr "Auf"

#= no-wrap
#|msgid "Doors"
msgid"Door" "s" msgstr "TUMLAUTren"

#.glued
#:a.c:1
msgid
"Back\\slash \"\x41" "B\101\""
msgstr "für \\101" # checked

#~msgid "Gone"
#~msgstr "Weg"

#,c-format,fuzzy
msgctxt "menu"
msgid "%d"
msgstr "%d"
"""
MESSAGES = [("Doors", "Türen"), ('Back\\slash "ABA"', "für \\101")]


def catalogue(encoding):
    escaped = "".join(f"\\{byte:o}" for byte in "ü".encode(encoding))
    return CATALOGUE.replace("ENCODING", encoding).replace("UMLAUT", escaped).encode(encoding)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_catalogue_with_unusual_comments_and_escapes(tmp_path, encoding):
    assert list(read_pairs(write(tmp_path / "a.po", catalogue(encoding)))) == MESSAGES
    packed = gzip.compress(catalogue(encoding))
    assert list(read_pairs(write(tmp_path / "a.po.gz", packed))) == MESSAGES


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_msgfmt_reads_that_catalogue_alike(tmp_path, encoding):
    path = write(tmp_path / "a.po", catalogue(encoding))
    subprocess.run(["msgfmt", path, "-o", tmp_path / "a.mo"], check=True)
    with (tmp_path / "a.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)._catalog
    assert dict(read_pairs(path)) == {source: text for source, text in compiled.items() if source}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('msgid "a"\nmsgid "b"\nmsgstr "c"\n', "line 2"),
        ('msgstr "c"\n', "line 1"),
        ('msgid "a"\nmsgstr "b\n', "line 2"),
        ('msgid "a"\n', "middle of an entry"),
        ('msgid "a"\nmsgstr "\\374"\n', "escapes that are not utf-8"),
    ],
)
def test_a_broken_catalogue_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write(tmp_path / "a.po", text))


def test_a_code_that_xliff_2_keeps_aside_may_be_a_break(tmp_path):
    def unit(code):
        return f"""<unit><originalData><data id="d">{code}</data></originalData><segment>
        <source>one<ph dataRef="d"/>two</source>
        <target>eins<pc dataRefStart="d">zwei</pc></target></segment></unit>"""

    units = "".join(map(unit, ["&lt;br/>", "&lt;b>", '<cp hex="000A"/>']))
    path = write(tmp_path / "a.xlf", f'<xliff version="2.0"><file>{units}</file></xliff>')
    spaced = ("one two", "eins zwei")
    assert list(read_pairs(path)) == [spaced, ("onetwo", "einszwei"), spaced]


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ('<mrk mtype="seg" mid="2">Zwei.</mrk>', [("Two.", "Zwei.")]),
        ('<mrk mtype="seg" mid="1">Eins.</mrk> <mrk mtype="seg" mid="2"/>', [("One.", "Eins.")]),
        (
            '<mrk mtype="seg" mid="2">Zwei.</mrk> <mrk mtype="seg" mid="1">Eins.</mrk>',
            [("One.", "Eins."), ("Two.", "Zwei.")],
        ),
        ("Eins. Zwei.", [("One. Two.", "Eins. Zwei.")]),
    ],
)
def test_the_segments_of_an_xliff_1_unit_are_paired_by_id(tmp_path, target, wanted):
    text = f"""<xliff version="1.2"><trans-unit><source>One. Two.</source><seg-source>
    <g><mrk mtype="seg" mid="1">One.</mrk></g> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>
    <target>{target}</target></trans-unit></xliff>"""
    assert list(read_pairs(write(tmp_path / "a.xlf", text))) == wanted
