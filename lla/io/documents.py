"""Documents, each of which is one idea: text, Markdown, HTML, Word and PDF."""

import io
from pathlib import Path

import polars as pl

from lla.errors import LlaError
from lla.io.cells import text_series
from lla.io.decoding import to_utf8
from lla.io.files import read_file, unpack
from lla.io.messages import about, counted, listed, reason
from lla.io.table import Table

DOCUMENTS = (".txt", ".md", ".markdown", ".html", ".htm", ".docx", ".pdf")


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
        text = to_utf8(data, encoding, notes).decode()
        if extension in (".html", ".htm"):
            from inscriptis import get_text

            text = get_text(text)
        return text.strip()
    except ImportError as error:
        raise LlaError(
            f"Reading {extension} files needs the documents extra. "
            "Run pip install '.[documents]' in your clone of lla."
        ) from error
    except LlaError:
        raise
    except Exception as error:
        # Each parser has errors of its own, and those of the libraries below it.
        raise LlaError(
            f"The document cannot be read ({reason(error)}). "
            "Save it again without a password, or remove it."
        ) from error


def _pdf_text(data: bytes) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(data) as document:
        text = "\n".join(page.get_textpage().get_text_bounded() for page in document)
    # PDFium marks a hyphen at the end of a line with one of these.
    return text.replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "")


def _word_text(data: bytes) -> str:
    import docx

    # Asking for every paragraph element also finds those in tables.
    body = docx.Document(io.BytesIO(data)).element.body
    return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))
