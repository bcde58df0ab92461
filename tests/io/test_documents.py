"""A document's text is what its reader sees."""

import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from lla.errors import LlaError
from lla.io.dataset import read_dataset


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts):
    return f"<w:p>{''.join(parts)}</w:p>"


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


BOX = f"<w:pict><w:txbxContent>{paragraph(run('In a box'))}</w:txbxContent></w:pict>"
TWO_BOXES = (
    '<w:r><mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
    f"<mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>"
)
DELETED = "<w:del><w:r><w:delText>really </w:delText><w:br/></w:r></w:del>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            paragraph(run("We do "), f"<w:ins>{run('not ')}</w:ins>", run("agree")),
            "We do not agree",
        ),
        (paragraph(run("We "), DELETED, run("agree")), "We agree"),
        (
            paragraph(
                f"<w:moveFrom>{run('b')}</w:moveFrom>{run('a')}<w:moveTo>{run('b')}</w:moveTo>"
            ),
            "ab",
        ),
        (paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", run("a")) + paragraph(run("b")), "ab"),
        (paragraph(run("Answer: "), control(run("Oaks"))), "Answer: Oaks"),
        (control(paragraph(run("Oaks"))) + paragraph(run("Elms")), "Oaks\nElms"),
        (paragraph(run("Name:"), control(run("Click here"), "<w:showingPlcHdr/>")), "Name:"),
        (paragraph(run("Plant "), TWO_BOXES, run("oaks")), "Plant oaks\nIn a box"),
        (paragraph(run("a", "<w:vanish/>"), run("b", '<w:vanish w:val="0"/>')), "b"),
        (
            paragraph(f"<w:smartTag>{run('a')}</w:smartTag><w:fldSimple>{run('b')}</w:fldSimple>"),
            "ab",
        ),
        (paragraph("<w:r><w:instrText>FORMTEXT</w:instrText></w:r>", run("Oaks")), "Oaks"),
    ],
    ids=lambda value: value[-20:],
)
def test_word(body, text, saved):
    document, content = docx.Document(), io.BytesIO()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    document.save(content)
    assert read_dataset(saved(content.getvalue(), "a.docx")).texts.to_list() == [text]


FORM = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R 6 0 R 8 0 R 9 0 R]>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R
/Annots[7 0 R 5 0 R 8 0 R 9 0 R 10 0 R]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 9 280 Td (Your views) Tj ET
endstream endobj
5 0 obj<</Subtype/Widget/FT/Tx/T(a)/V(Later buses\\rplease)/Rect[9 200 99 220]>>endobj
6 0 obj<</FT/Tx/T(b)/V<FEFF0141006F0064017A>/Kids[7 0 R]>>endobj
7 0 obj<</Subtype/Widget/Parent 6 0 R/Rect[9 100 99 120]>>endobj
8 0 obj<</Subtype/Widget/FT/Btn/T(c)/V/Off/Rect[9 70 19 80]>>endobj
9 0 obj<</Subtype/Widget/FT/Tx/T(d)/V(Hidden)/F 2/Rect[9 50 99 60]>>endobj
10 0 obj<</Subtype/FreeText/Contents(Typed on top)/Rect[9 10 99 30]>>endobj
trailer<</Root 1 0 R>>"""


def test_a_filled_pdf_form(saved):
    text = "Your views\nLater buses\nplease\nŁodź\nTyped on top"
    assert read_dataset(saved(FORM, "a.pdf")).texts.to_list() == [text]


def test_the_cells_of_a_web_page_stay_apart(saved):
    page = "<table><tr><td>Plant more<br>trees<td>Run later<br>buses</table><p hidden>Menu</p>"
    assert read_dataset(saved(page, "a.html")).texts[0] == "Plant more\ntrees\nRun later\nbuses"


@pytest.mark.parametrize(
    ("head", "encoding", "text"),
    [
        ('<meta charset="ISO-8859-2">', "iso8859-2", "Więcej ścieżek i źródeł"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?>', "iso8859-2", "Příští škola"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">', "koi8-r", "Парк"),
        ('<meta charset="ISO-8859-1">', "cp1252", "Don’t spend €5"),
        ('<meta charset="utf-8">', "utf-8", "Więcej"),
    ],
)
def test_a_web_page_declares_its_encoding(head, encoding, text, saved):
    assert read_dataset(saved(f"{head}<p>{text}".encode(encoding), "a.html")).texts[0] == text


def packed_pdf(*contents):
    """Return a PDF whose page has the first content. Each can draw the next as the form /X."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): each for key, each in entries.items()})

    writer, resources = PdfWriter(), named()
    for content in reversed(contents):
        stream = StreamObject()
        stream.set_data(content)
        stream.update(named(Subtype=NameObject("/Form"), Resources=resources))
        reference = writer._add_object(stream.flate_encode(1))
        own, resources = resources, named(XObject=named(X=reference))
    writer.add_blank_page(600, 800).update(named(Contents=reference, Resources=own))
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


def test_a_pdf_that_would_fill_the_memory_is_refused(saved):
    text = b"BT /F 9 Tf 9 9 Td (Trees) Tj ET "
    assert read_dataset(saved(packed_pdf(b"/X Do", text), "a.pdf")).texts[0] == "Trees"
    for contents in (
        [b" " * 11_000_000],
        [text.replace(b"Trees", b"ab " * 200_000)],
        [b"/X Do " * 100] * 3 + [text],
    ):
        with pytest.raises(LlaError, match="100 MB"):
            read_dataset(saved(packed_pdf(*contents), "a.pdf"))


def test_a_web_page_gives_its_answers_and_no_struck_text(saved):
    page = (
        '<p>We do <del>not</del> want<input value="oaks"><input type="hidden" value="7">'
        '<select><option>No<option selected>Yes</select><b style="DISPLAY: NONE">Menu</b>'
    )
    assert read_dataset(saved(page, "a.html")).texts[0].split() == [
        "We",
        "do",
        "want",
        "oaks",
        "Yes",
    ]


def test_struck_text_in_word_is_left_out(saved):
    from docx import Document

    document, file = Document(), io.BytesIO()
    paragraph = document.add_paragraph("We do ")
    paragraph.add_run("not ").font.strike = True
    paragraph.add_run("want it").font.strike = False
    document.save(file)
    assert read_dataset(saved(file.getvalue(), "a.docx")).texts[0] == "We do want it"
