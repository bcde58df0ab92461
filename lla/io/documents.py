"""Documents, each of which is one idea: text, Markdown, HTML, Word and PDF."""

import ctypes
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError, MissingExtraError
from lla.io.files import check_growth, open_archive, read_file, to_utf8, unpack
from lla.io.table import Table, text_series
from lla.messages import about, counted, listed, reason

DOCUMENTS = (".txt", ".md", ".markdown", ".html", ".htm", ".docx", ".pdf")
# About what PDFium holds in memory for a letter of a page, and for a byte of its drawing commands.
PDF_LETTER_BYTES = 250
PDF_COMMAND_BYTES = 10

# What is not read in Word: deleted, struck, moved or hidden text, the prompt of an unfilled field,
# the second copy of a text box that is kept for older programs, and the readings above a word.
_UNSEEN = (
    ".//w:del[*] | .//w:moveFrom[*] | .//w:tr[w:trPr/w:del] | .//w:rt"
    " | .//w:r[w:rPr/*[self::w:vanish or self::w:strike or self::w:dstrike]"
    "[not(@w:val='0' or @w:val='false' or @w:val='off')]]"
    " | .//w:sdt[w:sdtPr/w:showingPlcHdr[not(@w:val='0' or @w:val='false' or @w:val='off')]]"
    " | .//*[local-name()='Fallback'][../*[local-name()='Choice']] | .//w:tabs"
)
_STYLE = "translate(@style, 'ABDEHILNOPSTVY ', 'abdehilnopstvy')"
_UNSEEN_HTML = (
    f"//*[@hidden or contains({_STYLE}, 'display:none') or contains({_STYLE}, 'visibility:hidden')]"
    " | //template | //noscript | //del | //s | //strike | //option[not(@selected)]"
)
_WORD_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_folder(folder: Path, encoding: str | None = None) -> Table:
    """Read the documents in a folder and below it. An idea's id is its path in the folder."""
    # An earlier report in the folder is not one of its documents.
    reports = {path.parent for path in folder.rglob("analysis.lla")} - {folder}
    found = {
        path.relative_to(folder).as_posix(): path
        for path in folder.rglob("*")
        if path.is_file() and path.parent not in reports
    }
    names = sorted(n for n in found if not any(p.startswith((".", "~$")) for p in n.split("/")))
    others = [name for name in names if not name.lower().endswith(DOCUMENTS)]
    names = [name for name in names if name.lower().endswith(DOCUMENTS)]
    if not names:
        raise LlaError(
            "The folder holds no txt, md, html, docx or pdf document. "
            + (f"To read tables, name the files: {listed(others)}." if others else "Name another.")
        )
    texts, notes = [], []
    for name in names:
        own: list[str] = []
        with about(name):
            texts.append(document_text(*unpack(read_file(found[name]), name), encoding, own))
        notes += [f"{name}: {note}" for note in own]
    table = table_from_documents(names, texts)
    table.notes += notes
    if others:
        table.notes.append(f"Skipped the files that are not documents: {listed(others)}.")
    table.paths = tuple(found[name] for name in names)
    return table


def table_from_documents(names: list[str], texts: list[str]) -> Table:
    """Return a row for each document, with its name as the id."""
    table = Table(pl.DataFrame([text_series("id", names), text_series("text", texts)]))
    if blank := [name for name, text in zip(names, texts, strict=True) if not text]:
        table.notes.append(
            f"Found no text in {counted(len(blank), 'document')}: {listed(blank)}. "
            "A scan needs text recognition first."
        )
    return table


def document_text(data: bytes, extension: str, encoding: str | None, notes: list[str]) -> str:
    """Return what a reader sees in a document.

    >>> document_text(b"<h1>Trees</h1><script>x</script>", ".html", None, [])
    'Trees'
    """
    try:
        if extension == ".pdf":
            return _pdf_text(data).strip()
        if extension == ".docx":
            return _word_text(data).strip()
        if extension in (".html", ".htm"):
            return _html_text(to_utf8(data, encoding, notes, _declared(data))).strip()
        return to_utf8(data, encoding, notes).decode().strip()
    except ImportError as error:
        raise MissingExtraError.of(f"Reading {extension} files", "documents") from error
    except LlaError:
        raise
    except Exception as error:
        # Each parser has errors of its own, and those of the libraries below it.
        raise LlaError(
            f"The document cannot be read ({reason(error)}). "
            "Save it again without a password, or remove it."
        ) from error


def _declared(page: bytes) -> str | None:
    """Return the code page that a web page names, as a browser would take it."""
    from w3lib.encoding import html_body_declared_encoding

    return html_body_declared_encoding(page)


def _html_text(data: bytes) -> str:
    from inscriptis import Inscriptis
    from lxml import html

    if not data.strip():
        return ""
    page = html.document_fromstring(data, html.HTMLParser(encoding="utf-8", huge_tree=True))
    for element in page.xpath(f"({_UNSEEN_HTML})[parent::*]"):
        element.drop_tree()
    for element in page.xpath("//input[not(@type) or @type='text'] | //textarea | //option"):
        element.tag, element.text = "div", element.text or element.get("value")
    # Laid out side by side, the lines of neighbouring cells would run into each other.
    for element in list(page.iter("table", "tr", "td", "th", "caption")):
        element.tag = "div"
    return "\n".join(line.strip() for line in Inscriptis(page).get_text().splitlines())


def _pdf_text(data: bytes) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(data) as document:
        _check_pdf(data)
        document.init_forms()
        parts = []
        for page in document:
            parts += [page.get_textpage().get_text_bounded(), *_pdf_answers(document, page)]
            page.close()
    text = "\n".join(part for part in parts if part).replace("\r\n", "\n").replace("\r", "\n")
    # PDFium marks a hyphen at the end of a line with one of these.
    return text.replace("\x02", "").replace("\ufffe", "")


def _check_pdf(data: bytes) -> None:
    """Refuse a PDF whose pages would fill the memory. PDFium unpacks them with no limit."""
    import pypdf

    # Its warnings are about flaws that PDFium reads past.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    remedy = "Print it to a new PDF, or save its text."
    unpacked = 0
    forms: dict[int, int] = {}

    def cost(content: bytes, owner: Any) -> int:
        """Return the memory for a page or a form, with each form as often as it is drawn."""
        nonlocal unpacked
        unpacked += len(content)
        check_growth(max(unpacked, PDF_COMMAND_BYTES * len(content)), len(data), remedy)
        texts = b"".join(re.findall(rb"(?s)\bBT\b.*?(?:\sET\b|\Z)", content))
        letters = len(texts) - len(re.sub(rb"\([^()]*\)|<[^<>]*>", b"", texts))
        size = PDF_COMMAND_BYTES * len(content) + PDF_LETTER_BYTES * letters
        objects = owner
        for key in ("/Resources", "/XObject"):
            objects = objects.get(key, pypdf.generic.NullObject()).get_object()
            objects = objects if isinstance(objects, dict) else {}
        for name, count in Counter(re.findall(rb"(/[^\s/]+)\s+Do\b", content)).items():
            key = name.decode("latin-1")
            if key in objects and (form := objects[key]).get("/Subtype") == "/Form":
                if id(form) not in forms:
                    forms[id(form)] = 0  # A form may draw itself.
                    forms[id(form)] = cost(form.get_data(), form)
                size += count * forms[id(form)]
        check_growth(size, len(data), remedy)
        return size

    try:
        for page in pypdf.PdfReader(io.BytesIO(data)).pages:
            if (contents := page.get_contents()) is not None:
                cost(contents.get_data(), page)
    except pypdf.errors.LimitReachedError as error:
        raise LlaError(f"A page of the file unpacks to too much to read. {remedy}") from error
    except LlaError:
        raise
    except Exception:
        # PDFium mends damage that pypdf reports with errors of any type.
        return


def _pdf_answers(document: Any, page: Any) -> list[str]:
    """Return what was typed onto a page, from the top down. It is not among the page's own text."""
    from pypdfium2 import raw

    typed = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
    unseen = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
    form, answers = document.formenv, []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, text, box = raw.FPDFAnnot_GetSubtype(annotation), "", raw.FS_RECTF()
        if kind == raw.FPDF_ANNOT_FREETEXT:
            text = _pdf_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and not form:
            text = _pdf_string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        elif form and raw.FPDFAnnot_GetFormFieldType(form, annotation) in typed:
            text = _pdf_string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        if not raw.FPDFAnnot_GetFlags(annotation) & unseen:
            raw.FPDFAnnot_GetRect(annotation, box)
            answers.append((-box.top, box.left, text))
        raw.FPDFPage_CloseAnnot(annotation)
    return [text for *_, text in sorted(answers)]


def _pdf_string(getter: Any, *arguments: Any) -> str:
    """Call a PDFium function once for the size of its UTF-16 result, and again for the result."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _word_text(data: bytes) -> str:
    """Return the body as it reads with every tracked change accepted, and then its footnotes."""
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsmap
    from lxml.etree import XPath

    archive = open_archive(data)
    notes = [name for name in archive.namelist() if re.fullmatch(r"word/(foot|end)notes.xml", name)]
    parts = [docx.Document(io.BytesIO(data)).element.body]
    parts += [parse_xml(archive.read(name)) for name in sorted(notes, reverse=True)]
    for part in parts:
        for element in XPath(_UNSEEN, namespaces=nsmap)(part):
            element.getparent().remove(element)
    return "".join(piece for part in parts for piece in _word_pieces(part))


def _word_pieces(element: Any) -> Iterator[str]:
    """Yield the text below an element. A text box follows the paragraph that it is anchored in."""
    kind = str(element.tag).rpartition("}")[2]
    if kind == "t":
        yield element.text or ""
    elif kind in _WORD_CHARACTERS:
        yield _WORD_CHARACTERS[kind]
    elif kind != "txbxContent":
        for child in element:
            yield from _word_pieces(child)
    if kind == "p":
        # A paragraph whose mark was deleted runs on into the next.
        if element.find("{*}pPr/{*}rPr/{*}del") is None:
            yield "\n"
        for box in element.iterfind(".//{*}txbxContent"):
            if next(box.iterancestors("{*}p")) is element:
                yield from (piece for child in box for piece in _word_pieces(child))
