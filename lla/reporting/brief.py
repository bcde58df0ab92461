"""The brief: a short Word document of who took part, the themes and the findings.

It states what the page states and computes no finding of its own. Every word of the input passes
through the page's `Privacy`. The chart is a table with shaded bars, so that it can be edited.
"""

import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
import polars as pl
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from lla import __version__
from lla.analysis.result import Result
from lla.lenses.compare import Comparison
from lla.messages import counted, joined, percent, printable
from lla.reporting.page_data import about_analysis
from lla.reporting.privacy import Privacy, without_advice
from lla.reporting.sections import sections_for

# With these, one question and a few findings fill about two pages.
_CHARTED_THEMES = 15
_MAIN_THEMES, _MAIN_THEMES_IN_A_SURVEY = 6, 3
_QUOTATIONS = 2
_QUOTATION_CHARACTERS = 200
_NAMED_GROUPS = 12
_LISTED_IDEAS = 5
# The sections whose finding is a list of ideas, which is their first block.
_IDEA_LISTS = ("Shortlist", "Selection")

# In millimetres. The page is A4, and the columns of each table add up to the text's width.
_PAGE, _MARGIN = (210, 297), 20
_FACT_COLUMNS, _CHART_COLUMNS = (40, 130), (62, 16, 28, 64)
_LONGEST_BAR, _CELL_PADDING = 59, 4
_INK, _BAR_COLOUR = "17324D", "5B93CC"
# Size, space before and space after, in points.
_STYLES = {
    "Normal": (10, 0, 4),
    "Title": (22, 0, 8),
    "Heading 1": (14, 12, 4),
    "Heading 2": (11, 8, 2),
    "Heading 3": (10, 6, 2),
    "Quote": (10, 0, 2),
    "List Bullet": (10, 0, 2),
    "Cell": (9, 1, 1),
    "Bar": (7, 2, 2),
}
# What XML forbids, beside the control characters.
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")
_PROPERTY_CHARACTERS = 255
# A fixed date, so that equal input gives an equal file.
_DATE = datetime(2000, 1, 1)


def write_brief(
    questions: Mapping[str, tuple[list[Result], Privacy]], title: str, path: Path
) -> None:
    """Write the brief. With several questions, each gets a part under its own heading."""
    for _, privacy in questions.values():
        title = privacy.text(title)
    document = _new_document(title)
    several = len(questions) > 1
    level, main = (2, _MAIN_THEMES_IN_A_SURVEY) if several else (1, _MAIN_THEMES)
    for name, (results, privacy) in questions.items():
        if several:
            _add_heading(document, privacy.text(name), 1)
        themes = privacy.analysis.themes.sort(-pl.col("ideas"), "theme")
        _add_heading(document, "Who took part", level)
        _add_table(document, _participation(results, privacy), _FACT_COLUMNS)
        if len(themes):
            _add_chart(document, themes, privacy, level)
            _add_main_themes(document, themes.head(main), privacy, level)
        _add_findings(document, results, privacy, level)
    _add_heading(document, "Method and limits", 1)
    for line in _method(privacy):
        _add_paragraph(document, line, "List Bullet")
    _save(document, path)


def _participation(results: list[Result], privacy: Privacy) -> list[tuple[str, str]]:
    """Return the page's headline figures, and the sizes of the groups that were compared."""
    about = about_analysis(privacy.analysis, privacy)
    rows = [("Ideas analysed", f"{about['total']:,}")]
    if about.get("people"):
        rows.append(("People", f"{about['people']:,}"))
    if "span" in about:
        rows.append(("Dates", " to ".join(dict.fromkeys(about["span"]))))
    for result in results:
        if isinstance(result, Comparison) and not privacy.is_author(result.by):
            sizes = result.groups.sort(-pl.col("ideas"), "group")["group", "ideas"].rows()
            groups = (f"{privacy.text(group)} ({ideas:,})" for group, ideas in sizes)
            rows.append((f"Ideas by {privacy.text(result.by)}", joined(groups, _NAMED_GROUPS)))
    # The tally counts every row, even where only a cluster's sample is at hand.
    if aside := int(privacy.analysis.tally["rows"].sum()) - about["total"]:
        rows.append(("Rows set aside", f"{aside:,}, which are in no count or share"))
    return rows


def _add_chart(document: Any, themes: pl.DataFrame, privacy: Privacy, level: int) -> None:
    """Add a bar for each large theme. With the rows for the rest, the counts add up to all."""
    analysis, rest = privacy.analysis, themes[_CHARTED_THEMES:]
    charted = themes.head(_CHARTED_THEMES)
    sizes = charted["label", "ideas", "share"].rows()
    items = [(privacy.text(label), ideas, share) for label, ideas, share in sizes]
    if len(rest):
        ideas, share = rest["ideas", "share"].sum().row(0)
        items.append((counted(len(rest), "smaller theme"), ideas, share))
    if unplaced := analysis.idea_count - int(themes["ideas"].sum()):
        items.append(("In no theme", unplaced, max(1 - float(themes["share"].sum()), 0)))
    _add_heading(document, "What people raised", level)
    lead = f"{counted(len(themes), 'theme')} in {counted(analysis.idea_count, 'idea')}."
    if (weight := analysis.options.weight) is not None:
        lead += f" Shares are weighted by “{privacy.text(weight)}”. Counts are not."
    _add_paragraph(document, lead).paragraph_format.keep_with_next = True
    header = ("Theme", "Ideas", "Share" if weight is None else "Weighted share", "")
    rows = [(label, f"{ideas:,}", percent(share), "") for label, ideas, share in items]
    table = _add_table(document, [header, *rows], _CHART_COLUMNS)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    for cell in table.rows[0].cells:
        cell.paragraphs[0].runs[0].bold = True
    for cell in (*table.columns[1].cells, *table.columns[2].cells):
        cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    shares = charted["share"].to_list()
    for cell, share in zip(table.columns[3].cells[1:], shares, strict=False):
        if share:
            # A bar is a shaded paragraph, which its indent cuts to length.
            bar, length = cell.paragraphs[0], _LONGEST_BAR * share / max(shares)
            bar.style = "Bar"
            bar.paragraph_format.right_indent = Mm(_CHART_COLUMNS[3] - _CELL_PADDING - length)


def _add_main_themes(document: Any, themes: pl.DataFrame, privacy: Privacy, level: int) -> None:
    _add_heading(document, "The main themes", level)
    share = "of all" if privacy.analysis.options.weight is None else "as a weighted share"
    for theme in themes.iter_rows(named=True):
        _add_heading(document, privacy.text(theme["label"]), level + 1)
        line = f"{counted(theme['ideas'], 'idea')}, {percent(theme['share'])} {share}."
        if description := privacy.text(theme["description"] or ""):
            line += f" In their words: “{description}”"
        _add_paragraph(document, line).paragraph_format.keep_with_next = True
        # Of the typical ideas, prefer those that add to the description and need no cut.
        typical = sorted(
            _quotable(theme["examples"], privacy),
            key=lambda idea: (idea[1] in description, len(idea[1]) > _QUOTATION_CHARACTERS),
        )
        _add_quotations(document, typical[:_QUOTATIONS])


def _add_findings(document: Any, results: list[Result], privacy: Privacy, level: int) -> None:
    """Add each section's sentences. None is cut for length, as the last often states a limit."""
    sections = sections_for(results, privacy)
    if sections:
        _add_heading(document, "Findings", level)
    for section in sections:
        _add_heading(document, privacy.text(section.title), level + 1)
        for sentence in filter(None, map(without_advice, section.sentences)):
            _add_paragraph(document, privacy.text(sentence), "List Bullet")
        if section.title in _IDEA_LISTS:
            ids = section.blocks[0]["ids"]
            _add_quotations(document, _quotable(ids[:_LISTED_IDEAS], privacy))
            if len(ids) > _LISTED_IDEAS:
                _add_paragraph(document, f"These are the first {_LISTED_IDEAS} on the list.")


def _method(privacy: Privacy) -> list[str]:
    basis = "their words" if privacy.analysis.embeddings is None else "their words and meaning"
    return [
        f"A program (lla {__version__}) grouped the ideas into themes by {basis}. An idea counts "
        "in one theme at most, and some will be misplaced, so the sizes are approximate.",
        "The figures describe those who wrote, who may differ from those who did not. Raising a "
        "theme is not support for it, and one person may have written several ideas.",
        "The quotations under a theme were chosen as typical of it. E-mail addresses and phone "
        "numbers are masked where they were recognised. Names are not.",
    ]


def _quotable(ids: Sequence[str], privacy: Privacy) -> list[tuple[str, str]]:
    """Return the id and text that the page shows for each idea, unless it is set aside or empty."""
    ideas = privacy.analysis.ideas["id", "text", "set_aside"].with_row_index("row")
    wanted = pl.DataFrame({"id": pl.Series(ids, dtype=pl.String)})
    found = wanted.join(ideas, "id", maintain_order="left").filter(
        pl.col("set_aside").is_null(), pl.col("text").str.strip_chars() != ""
    )
    if found.is_empty():
        return []
    return list(zip(privacy.ids(found["row"]), privacy.texts(found["text"]), strict=True))


def _add_quotations(document: Any, ideas: list[tuple[str, str]]) -> None:
    """Quote masked texts. A cut before the mask could leave half of an address unrecognised."""
    for id, whole in ideas:
        text = _one_line(whole)
        if len(text) > _QUOTATION_CHARACTERS:
            # Back to the end of a word, if the script has spaces.
            text = re.sub(r" \S{0,30}$", "", text[:_QUOTATION_CHARACTERS]) + " […]"
        quotation = _add_paragraph(document, f"“{text}”", "Quote")
        quotation.add_run(f" (idea {_one_line(id)})").italic = False


def _new_document(title: str) -> Any:
    """Return a document with our styles and its title, and no trace of the library's template."""
    document: Any = docx.Document()
    page, styles = document.sections[0], document.styles
    page.page_width, page.page_height = map(Mm, _PAGE)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
    for name in ("Cell", "Bar"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    shading = {qn("w:val"): "clear", qn("w:fill"): _BAR_COLOUR}
    styles["Bar"].element.get_or_add_pPr().append(OxmlElement("w:shd", shading))
    for name, (size, before, after) in _STYLES.items():
        style, spacing = styles[name], styles[name].paragraph_format
        style.font.size, spacing.space_before, spacing.space_after = Pt(size), Pt(before), Pt(after)
        if name.startswith(("Title", "Heading")):
            style.font.color.rgb = RGBColor.from_string(_INK)
    styles["Normal"].font.name = "Calibri"
    styles["Normal"].paragraph_format.line_spacing = 1
    styles["Quote"].paragraph_format.left_indent = Mm(6)
    properties = document.core_properties
    properties.title = _one_line(title)[:_PROPERTY_CHARACTERS]
    properties.author = properties.comments = ""
    properties.created = properties.modified = _DATE
    links = document.part.package.rels
    for id in [id for id, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del links[id]
    _add_paragraph(document, title, "Title")
    return document


def _add_heading(document: Any, text: str, level: int) -> None:
    _add_paragraph(document, text, f"Heading {level}")


def _add_paragraph(document: Any, text: str, style: str | None = None) -> Any:
    return document.add_paragraph(_one_line(text), style)


def _add_table(document: Any, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> Any:
    table = document.add_table(len(rows), len(widths))
    table.autofit = False
    # Word reads a cell's width, and LibreOffice its column's.
    for column, width, texts in zip(table.columns, widths, zip(*rows, strict=True), strict=True):
        column.width = Mm(width)
        for cell, text in zip(column.cells, texts, strict=True):
            cell.width, cell.text = Mm(width), _one_line(text)
            cell.paragraphs[0].style = "Cell"
    return table


def _one_line(text: str) -> str:
    return " ".join(_NOT_CHARACTERS.sub("\ufffd", printable(text)).split())


def _save(document: Any, path: Path) -> None:
    """Write the archive again without the time of day, which python-docx gives each member."""
    document.save(draft := io.BytesIO())
    with ZipFile(draft) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
