"""The brief: a short Word document of who took part, the themes and the findings.

It states what the page states and computes no finding of its own. Every word of the input passes
through the page's `Privacy`. The chart is a table with shaded bars, so that it can be edited.
"""

import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from lla.analysis.corrections import describe_corrections
from lla.analysis.result import Result
from lla.graph.labels import BETWEEN_SIDES
from lla.lenses.compare import Comparison
from lla.messages import Detail, bare_lines, counted, joined, percent, printable
from lla.reporting.blocks import Block, Section
from lla.reporting.page_data import about_analysis, at_least
from lla.reporting.privacy import Privacy, without_advice
from lla.reporting.sections import sections_for

_PAGES = 2
# From the fullest brief down: the themes in the chart, the themes with quotations, and the most
# characters of a section whose figures follow its lead. The first that fits is written.
_EXTENTS = (
    *((15, 6, math.inf), (12, 5, math.inf), (10, 4, math.inf), (10, 3, math.inf), (10, 3, 900)),
    *((8, 3, 700), (8, 3, 550), (8, 3, 400), (8, 3, 250), (8, 3, 0), (6, 2, 0)),
)
_QUOTATIONS = 2
_QUOTATION_CHARACTERS = 200
_NAMED_GROUPS = 12
_LISTED_IDEAS = 5
_LISTED_WINNERS = 15

# In millimetres. The page is A4, and the columns of each table add up to the text's width.
_PAGE, _MARGIN = (210, 297), 20
_FACT_COLUMNS, _CHART_COLUMNS = (40, 130), (62, 16, 28, 64)
_CODE_COLUMNS = (82, 20, 28, 40)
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
# Of the font size: a line's height, and a character's width in Calibri.
_LINE_HEIGHT, _CHARACTER_WIDTH = 1.22, 0.43
# The share of a page that stays empty where a heading moves to the next with its text.
_BREAK_LOSS = 0.08
# Hebrew, Arabic, Syriac, Thaana and N'Ko, and what stands between two of their letters.
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RTL_RUN = re.compile(rf"([{_RTL}](?:[\W\d]*[{_RTL}])*)")
_RTL_START = re.compile(rf"[\W\d]*[{_RTL}]")
# What XML forbids, beside the control characters.
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")
_PROPERTY_CHARACTERS = 255
# A fixed date, so that equal input gives an equal file.
_DATE = datetime(2000, 1, 1)


def write_brief(
    questions: Mapping[str, tuple[list[Result], Privacy]], title: str, path: Path
) -> None:
    """Write the fullest brief that fits two pages, or one for each of a survey's questions."""
    parts = {
        name: _Part(privacy, _participation(results, privacy), sections_for(results, privacy))
        for name, (results, privacy) in questions.items()
    }
    for part in parts.values():
        title = part.privacy.text(title)
    for extent in _EXTENTS:
        document = _draft(parts, title, *extent)
        if _pages(document) <= max(_PAGES, len(parts)):
            break
    _save(document, path)


@dataclass(frozen=True)
class _Part:
    """What the brief says of one question."""

    privacy: Privacy
    participation: list[tuple[str, str]]
    sections: list[Section]


def _draft(parts: Mapping[str, _Part], title: str, charted: int, main: int, detail: float) -> Any:
    """Return the document. A decision opens it, and each of several questions gets a part."""
    document = _new_document(title)
    level = 2 if len(parts) > 1 else 1
    for name, part in parts.items():
        privacy = part.privacy
        if len(parts) > 1:
            _add_heading(document, privacy.text(name), 1)
        themes = privacy.analysis.themes.sort(-pl.col("share").round(9), "theme")
        sections = [section for section in part.sections if not section.first]
        if decisions := [section for section in part.sections if section.first]:
            _add_findings(document, decisions, charted, math.inf, privacy, level)
            # Beside the winners, the ideas "in the lead" would read as a second decision.
            sections = [section for section in sections if section.title != "Standings"]
        _add_heading(document, "Who took part", level)
        _add_table(document, part.participation, _FACT_COLUMNS)
        if len(themes):
            _add_chart(document, themes, charted, privacy, level)
            _add_main_themes(document, themes.head(main), privacy, level)
        if sections:
            _add_heading(document, "Findings", level)
            _add_findings(document, sections, charted, detail, privacy, level + 1)
    _add_heading(document, "Method and limits", 1)
    for line in _method(privacy):
        _add_paragraph(document, line, "List Bullet")
    if any(part.sections for part in parts.values()):
        _add_paragraph(document, "The full report has the figures and limits of every finding.")
    return document


def _pages(document: Any) -> float:
    """Estimate the length in pages. Only a word processor can measure it."""
    styles = {document.styles[name].style_id: sizes for name, sizes in _STYLES.items()}

    def height(paragraph: Any, width: int) -> float:
        size, before, after = styles[paragraph._p.style or "Normal"]
        cells = sum(1 + (unicodedata.east_asian_width(c) in ("W", "F")) for c in paragraph.text)
        lines = math.ceil(cells * size * _CHARACTER_WIDTH / Mm(width).pt)
        return before + max(lines, 1) * size * _LINE_HEIGHT + after

    width, length = (side - 2 * _MARGIN for side in _PAGE)
    points = sum(height(paragraph, width) for paragraph in document.paragraphs)
    for row in (row for table in document.tables for row in table.rows):
        points += max(height(c.paragraphs[0], c.width.mm - _CELL_PADDING) for c in row.cells)
    pages = float(points / Mm(length).pt)
    return pages + _BREAK_LOSS * int(pages)


def _participation(results: list[Result], privacy: Privacy) -> list[tuple[str, str]]:
    """Return the page's headline figures, and the sizes of the groups that were compared."""
    about = about_analysis(privacy.analysis, privacy)
    rows = [("Ideas analysed", f"{about['total']:,}")]
    if about.get("people"):
        rows.append(("People who wrote", f"{about['at_least']}{about['people']:,}"))
    if "span" in about:
        rows.append(("Dates", " to ".join(dict.fromkeys(about["span"]))))
    for result in results:
        if isinstance(result, Comparison) and not privacy.is_author(result.by):
            sizes = result.groups.sort(-pl.col("ideas"), "group")["group", "ideas"].rows()
            groups = (f"{privacy.text(group)} ({ideas:,})" for group, ideas in sizes)
            rows.append((f"Ideas by {privacy.text(result.by)}", joined(groups, _NAMED_GROUPS)))
    # The tally counts every row, even where only a cluster's sample is at hand.
    tally = privacy.analysis.tally
    if copies := tally.filter("copy", pl.col("set_aside").is_null())["rows"].sum():
        rows.append(("Copies among them", f"{copies:,}, which repeat another idea and are counted"))
    aside = tally.drop_nulls("set_aside").group_by("set_aside").agg(pl.col("rows").sum())
    if len(aside):
        reasons = aside.sort("rows", "set_aside", descending=[True, False]).rows()
        why = joined(f"{privacy.text(reason)} ({count:,})" for reason, count in reasons)
        rows.append(("Rows set aside", f"{aside['rows'].sum():,}, in no count or share: {why}"))
    return rows


def _add_chart(
    document: Any, themes: pl.DataFrame, most: int, privacy: Privacy, level: int
) -> None:
    """Add a bar for each large theme. With the rows for the rest, the counts add up to all."""
    # A row for the rest would take the place of a single theme.
    most += len(themes) == most + 1
    analysis, rest = privacy.analysis, themes[most:]
    charted = themes.head(most)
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
    if len(apart := charted.filter(theme_class="anomalous")["label"]):
        names = joined(f"“{privacy.text(label)}”" for label in apart)
        lead += f" Having little wording in common with the rest: {names}."
    _add_paragraph(document, lead).paragraph_format.keep_with_next = True
    header = ("Theme", "Ideas", "Share" if weight is None else "Weighted share", "")
    rows = [(label, f"{ideas:,}", percent(share), "") for label, ideas, share in items]
    table = _add_figures(document, [header, *rows], _CHART_COLUMNS)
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
        line = f"{counted(theme['ideas'], 'idea')}, {percent(theme['share'])} {share}"
        if people := theme.get("authors"):
            line += f", from {at_least(privacy.analysis)}"
            line += "1 person" if people == 1 else f"{people:,} people"
        line += "."
        if doubtful := theme["ideas"] - theme["sure"]:
            line += f" {doubtful:,} of the ideas may not belong here."
        sides = [*filter(None, privacy.text(theme["description"] or "").split(BETWEEN_SIDES))]
        # Of the typical ideas, prefer those that add to the description and need no cut.
        typical = sorted(
            _quotable(theme["examples"], privacy),
            key=lambda idea: (
                any(_holds(idea[1], side) for side in sides),
                len(idea[1]) > _QUOTATION_CHARACTERS,
            ),
        )[:_QUOTATIONS]
        # A description is one person's sentence, and the others in the theme may disagree with it.
        fresh = (side for side in sides if not any(_holds(text, side) for _, text in typical))
        for opening, side in zip(("One person writes", "Also said"), fresh, strict=False):
            line += f" {opening}: “{side}”"
        _add_paragraph(document, line).paragraph_format.keep_with_next = True
        _add_quotations(document, typical)


def _holds(text: str, sentence: str) -> bool:
    """Say whether the part of a text that would be quoted has the sentence."""
    return _one_line(sentence).rstrip("…") in _one_line(text)[:_QUOTATION_CHARACTERS]


def _add_findings(
    document: Any, sections: list[Section], rows: int, detail: float, privacy: Privacy, level: int
) -> None:
    """Add each section's lead, and all its findings or none, as the last often states a limit."""
    for section in sections:
        _add_heading(document, privacy.text(section.title), level)
        _add_paragraph(document, privacy.text(without_advice(section.lead)))
        findings = (each for each in section.sentences if not isinstance(each, Detail))
        sentences = [*filter(None, map(without_advice, findings))]
        # The codes are what a survey's client asked for, and are not sent without their limits.
        fits = sum(map(len, sentences)) <= detail or section.codes is not None
        if section.codes is not None:
            _add_codes(document, section.codes, rows, privacy)
        for sentence in sentences if fits else ():
            _add_paragraph(document, privacy.text(sentence), "List Bullet")
        most = _LISTED_WINNERS if section.first else _LISTED_IDEAS
        _add_quotations(document, _quotable(section.ids[:most], privacy))
        if len(section.ids) > most:
            _add_paragraph(document, f"These are the first {most} of {len(section.ids):,}.")


def _add_codes(document: Any, table: Block, most: int, privacy: Privacy) -> None:
    """Add the commonest codes from the page's table, each share with its interval."""
    weighted = privacy.analysis.options.weight is not None
    rows = [("Code", "Answers", "Weighted share" if weighted else "Share", "Likely between")]
    for code, ideas, share, low, high, *_ in table["cells"][:most]:
        span = f"{percent(low)} and {percent(high)}"
        rows.append((privacy.text(code), f"{ideas:,}", percent(share), span))
    if rest := max(table["total"] - most, 0):
        rows.append((counted(rest, "rarer code"), "", "", ""))
    _add_figures(document, rows, _CODE_COLUMNS)


def _method(privacy: Privacy) -> list[str]:
    basis = "their words" if privacy.analysis.embeddings is None else "their words and meaning"
    return [
        f"A program (lla {__version__}) grouped the ideas into themes by {basis}. An idea counts "
        "in one theme at most, and some will be misplaced, so the sizes are approximate. "
        + describe_corrections(privacy.analysis),
        "The figures describe those who wrote, who may differ from those who did not. Raising a "
        "theme is not support for it, and one person may have written several ideas.",
        "The quotations under a theme were chosen as typical of it. E-mail addresses and phone "
        "numbers are masked where they were recognised. Names are not"
        + (", except those shown as [masked]." if privacy.analysis.options.mask else "."),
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
        text = _one_line(" / ".join(bare_lines(whole)))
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
    return _write(document.add_paragraph(style=style), text)


def _write(paragraph: Any, text: str) -> Any:
    """Fill a paragraph. Word takes no direction from the letters, so each run is given its own."""
    text = _one_line(text)
    if _RTL_START.match(text):
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
    for at, stretch in enumerate(_RTL_RUN.split(text)):
        if stretch:
            is_sign = not any(map(str.isalnum, stretch)) and _RTL_START.match(text)
            paragraph.add_run(stretch).font.rtl = True if at % 2 or is_sign else None
    return paragraph


def _add_figures(document: Any, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> Any:
    """Add a table with a header, and figures after its first column. It stays on one page."""
    table = _add_table(document, rows, widths)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    for down, row in enumerate(table.rows):
        for across, cell in enumerate(row.cells):
            paragraph = cell.paragraphs[0]
            paragraph.paragraph_format.keep_with_next = down < len(rows) - 1
            if across and paragraph.text:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            for run in paragraph.runs if down == 0 else ():
                run.bold = True
    return table


def _add_table(document: Any, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> Any:
    table = document.add_table(len(rows), len(widths))
    table.autofit = False
    # Word reads a cell's width, and LibreOffice its column's.
    for column, width, texts in zip(table.columns, widths, zip(*rows, strict=True), strict=True):
        column.width = Mm(width)
        for cell, text in zip(column.cells, texts, strict=True):
            cell.width, cell.paragraphs[0].style = Mm(width), "Cell"
            _write(cell.paragraphs[0], text)
    return table


def _one_line(text: str) -> str:
    return " ".join(_NOT_CHARACTERS.sub("\ufffd", printable(text)).split())


def _save(document: Any, path: Path) -> None:
    """Write the archive again without the time of day, which python-docx gives each member."""
    document.save(draft := io.BytesIO())
    with ZipFile(draft) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
