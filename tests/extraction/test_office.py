import re
from datetime import datetime, time, timedelta
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from docx import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl import Workbook
from PIL import Image

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import office
from chatapp.extraction.cells import shown

W = nsdecls("w")
MORNING = datetime.fromisoformat("2024-02-01 09:30")


def edited(document, part, change):
    original, result = BytesIO(), BytesIO()
    document.save(original)
    with ZipFile(original) as source, ZipFile(result, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name.endswith(part) else source.read(name))
    return result.getvalue()


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_document_keeps_its_headings_lists_and_tables_in_order(pieces):
    document = Document()
    document.add_heading("Leave", 1)
    document.add_paragraph("Ask first.")
    for style in ("List Bullet", "List Number", "List Number"):
        document.add_paragraph("Item", style)
    document.add_heading("Days", 2)
    table = document.add_table(3, 2)
    for cell, words in zip(table._cells, ["Who", "Days", "Staff", "20", "", "25\nlater"], strict=True):
        cell.text = words
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_paragraph("That is all.")
    assert [(p.heading, p.text) for p in pieces("a.docx", document)] == [
        ("Leave", "# Leave\n\nAsk first.\n\n- Item\n1. Item\n2. Item\n\n"),
        (
            "Leave > Days > Who | Days",
            "## Days\n\n| Who | Days |\n| Staff | 20 |\n| Staff | 25 later |\n\nThat is all.\n\n",
        ),
    ]


def test_a_document_reads_with_its_changes_accepted_and_its_notes(text):
    document = Document()
    runs = """<w:r><w:t>Pay </w:t></w:r><w:del><w:r><w:delText>10</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>20</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
        <w:r><w:footnoteReference w:id="1"/></w:r>"""
    control = f"<w:sdt {W}><w:sdtContent><w:p>{runs}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(0, parse_xml(control))
    note = f"""<w:footnotes {W}>
        <w:footnote w:id="1"><w:p><w:r><w:t>Net.</w:t></w:r></w:p></w:footnote></w:footnotes>"""
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, note.encode())
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert text("a.docx", document) == "Pay 20[^1]\n\n[^1]: Net.\n"


def test_clauses_have_the_numbers_that_word_shows(text):
    document = Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="99">{levels}</w:abstractNum>'))
    clauses = numbering.add_num(99).numId
    for depth in (0, 1, 1, 0, 1):
        place = document.add_paragraph("x")._p.get_or_add_pPr().get_or_add_numPr()
        place.get_or_add_numId().val, place.get_or_add_ilvl().val = clauses, depth
    assert text("a.docx", document) == "I. x\n  I(a) x\n  I(b) x\nII. x\n  II(a) x\n\n"


def test_a_document_of_pictures_is_a_scan(pieces):
    document, scan = Document(), BytesIO()
    Image.new("L", (9, 9)).save(scan, "PNG")
    document.add_picture(scan)
    with pytest.raises(Invalid, match="scan"):
        pieces("a.docx", document)


def test_each_visible_sheet_is_a_heading_over_a_table(pieces):
    book = workbook(["Prices"], [], ["part", "since", "off"], ["M8", MORNING.date(), 0.125])
    book.active["C4"].number_format = "0.0%"
    book.create_sheet("Blank")
    book.create_sheet("Stock").append(["part", "left"])
    book.create_sheet("Hidden").append(["secret"])
    book["Hidden"].sheet_state = "hidden"
    assert [(p.heading, p.text) for p in pieces("a.xlsx", book)] == [
        (
            "Sheet > part | since | off",
            "# Sheet\n\nPrices\n| part | since | off |\n| M8 | 2024-02-01 | 12.5% |\n\n",
        ),
        ("Stock > part | left", "# Stock\n\n| part | left |\n\n"),
    ]


def test_a_formula_is_its_saved_result_or_else_itself(text):
    book = workbook(["sum", "product"], ["=1+2", "=2*3"])
    assert text("a.xlsx", book).endswith("| =1+2 | =2*3 |\n\n")
    saved = edited(book, "sheet1.xml", lambda xml: re.sub(rb"(?<=1\+2</f>)<v(></v|\s*/)>", b"<v>3</v>", xml))
    assert text("a.xlsx", saved).endswith("| 3 | =2*3 |\n\n")


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (2.675, "0.00\\ [$€-407]", "2.68 €"),
        (-1234, "#,##0_);[Red](#,##0)", "(1,234)"),
        (-5, "0;[Red]0", "-5"),
        (-5.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(5.50)"),
        (501, "00000", "00501"),
        (5550123, "000\\-0000", "555-0123"),
        (1_250_000, '0.0#,," M"', "1.25 M"),
        (0.5, "# ?/?", "0.5"),
        (True, "General", "TRUE"),
        (MORNING, "m/d/yy h:mm", "2024-02-01 09:30"),
        (MORNING, "mmm-yy", "2024-02"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=30), "[h]:mm", "30:00:00"),
    ],
)
def test_a_value_reads_as_a_person_sees_it(value, number_format, expected):
    assert shown(value, number_format) == expected


@pytest.mark.parametrize("claim", [b"A1:XFD1048576", b"A1"])
def test_the_size_that_a_sheet_claims_is_ignored(text, claim):
    data = edited(workbook(["a", "b"], [1, 2]), "sheet1.xml", lambda xml: xml.replace(b"A1:B2", claim))
    assert text("a.xlsx", data).endswith("| a | b |\n| 1 | 2 |\n\n")


def test_a_row_far_beyond_the_last_possible_one_is_refused(pieces):
    data = edited(workbook(["a"], [1]), "sheet1.xml", lambda xml: xml.replace(b'r="2"', b'r="9999999999"'))
    with pytest.raises(TooLarge, match="1,048,576 rows"):
        pieces("a.xlsx", data)


def test_an_archive_is_measured_before_it_is_unpacked(pieces, monkeypatch):
    monkeypatch.setattr(office, "TREE_BYTES", 2 * 2**20)
    monkeypatch.setattr(office, "UNPACKED_BYTES", 4 * 2**20)
    with pytest.raises(TooLarge, match="unpack to more than 2 MB"):
        pieces("a.docx", edited(Document(), "document.xml", lambda _: bytes(2 * 2**20)))
    with pytest.raises(TooLarge, match="unpacks to more than 4 MB"):
        pieces("a.xlsx", edited(Workbook(), "sheet1.xml", lambda _: bytes(4 * 2**20)))


def test_a_sheet_that_breaks_off_is_damaged(pieces):
    with pytest.raises(Invalid, match="damaged"):
        pieces("a.xlsx", edited(workbook(*[["a", 1]] * 99), "sheet1.xml", lambda xml: xml[:-200]))
