"""The summary that `lla analyze` prints, as lines or as data for JSON."""

import shutil
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis, in_memory
from lla.analysis.result import Result
from lla.io.table import as_text, unique_names
from lla.messages import counted, printable, quoted
from lla.study import ReadingList, Study
from lla.survey import Survey

_MEANINGS = {
    "popular": "much talked about",
    "emerging": "less talked about",
    "anomalous": "little wording in common with the rest",
}
# The paper's classes go by word pairs, so they make no claim about a theme's size.
_PAPER_MEANINGS = {
    "popular": "the largest, and those with the most word pairs",
    "emerging": "neither popular nor anomalous",
    "anomalous": "the least connected to the rest",
}
# A screen or two. themes.csv and --json have every theme.
_THEMES_PER_CLASS = 15
# Up to about this many ideas, embeddings add the most and take only seconds.
_FEW_IDEAS = 2_000
_WIDEST = 110


def summary_lines(study: Study | Survey, options: Namespace) -> list[str]:
    """Return the summary of a study, or of each question of a survey, and where to go next."""
    if isinstance(study, Survey):
        lines = []
        for name, each in study.studies.items():
            lines += ["", "", _cut(f"Question: {name}", _width()), "=" * 40]
            lines += _study_lines(each, options)
        del lines[:2]
    else:
        lines = _study_lines(study, options)
    if options.out is None:
        return [*lines, "", "Add --out DIR for a report to open in a browser, and every table."]
    return [*lines, "", f"Wrote the tables and the report. Open {options.out}/report.html."]


def _study_lines(study: Study, options: Namespace) -> list[str]:
    """Return the themes by class, the top ideas, the further results and the notes."""
    analysis, results = in_memory(study.analysis), study.results
    lines = [f"{counted(analysis.idea_count, 'idea')} in {counted(len(analysis.themes), 'theme')}"]
    if analysis.options.weight is not None:
        lines.append(f"Shares are weighted by {quoted(analysis.options.weight)}. Counts are not.")
    for name, meaning in (_PAPER_MEANINGS if analysis.options.paper else _MEANINGS).items():
        themes = analysis.themes.filter(theme_class=name).sort(-pl.col("ideas"), "theme")
        if len(themes):
            lines += [
                "",
                f"{name.title()} themes: {meaning}",
                " theme   ideas    sure share  label",
            ]
            lines += _theme_lines(analysis, themes, options.subthemes)
    if len(top := top_ideas(analysis, options.sort, options.top)):
        order = "" if options.sort == "rank" else f" by {options.sort}"
        rounds = f", ranked within {analysis.options.within}" if analysis.options.within else ""
        lines += ["", f"Top ideas{order}{rounds} (by wording, not support)", *idea_lines(top)]
    for result in results:
        if isinstance(result, ReadingList):
            lines += ["", *_reading_list(analysis, result)]
        else:
            lines += ["", *result_lines(result)]
    notes = _notes(analysis, results)
    lines += ["", "Notes", *(line for note in notes for line in _wrapped(note))]
    by_words = analysis.options.text and not analysis.options.paper and not analysis.embeddings
    if by_words and analysis.idea_count <= _FEW_IDEAS:
        lines += ["", "In a small set, words seldom recur. Add --embeddings to group by meaning."]
    return lines


def summary_data(study: Study | Survey, options: Namespace) -> dict[str, Any]:
    """Return what `summary_lines` shows, with every theme and with whole texts."""
    if isinstance(study, Survey):
        return {"questions": {name: summary_data(s, options) for name, s in study.studies.items()}}
    analysis, results = in_memory(study.analysis), study.results
    top = top_ideas(analysis, options.sort, options.top).drop(analysis.options.columns.values())
    subthemes = analysis.subthemes.drop("ids").to_dicts() if options.subthemes else None
    coverage = [each.coverage for each in results if isinstance(each, ReadingList)]
    return {
        "rows": analysis.tally["rows"].sum(),
        "ideas": analysis.idea_count,
        "weight": analysis.options.weight,
        "quality": asdict(analysis.quality),
        "themes": analysis.themes.to_dicts(),
        **({} if subthemes is None else {"subthemes": subthemes}),
        "top_ideas": top.to_dicts(),
        "results": dict(
            zip(
                unique_names([each.title for each in results]),
                map(_result_data, results),
                strict=True,
            )
        ),
        "notes": [*_notes(analysis, results), *coverage],
    }


def top_ideas(analysis: Analysis, sort: str, count: int) -> pl.DataFrame:
    """Return the best ideas by a score, one of each copy group."""
    ideas, active = analysis.ideas, pl.col("set_aside").is_null()
    first = pl.col("rank") if sort == "rank" else -pl.col(sort)
    second = "overall_rank" if analysis.options.within else "rank"
    group = pl.coalesce("duplicate_of", "id")
    # Only the leading rows need sorting, and copies can crowd out at most their own number.
    key = pl.when(active).then(first)
    leading = ideas.filter(key <= key.bottom_k(count + ideas["duplicate_of"].count()).max())
    top = leading.sort(first, second, "text", "id").filter(group.is_first_distinct()).head(count)
    if analysis.options.text:
        return top
    # A record with no text is shown by its attributes.
    names = [each.column for each in analysis.options.attributes]
    cells = (name + "=" + as_text(top[analysis.options.columns[name]]) for name in names)
    return top.with_columns(text=pl.concat_str(cells, separator=", ", ignore_nulls=True))


def idea_lines(ideas: pl.DataFrame) -> list[str]:
    """Return a heading and a line for each idea."""
    width = max(2, *ideas["id"].str.len_chars())
    lines = [f"  rank  {'id':<{width}}  theme  text"]
    for rank, id, theme, copies, text in ideas["rank", "id", "theme", "copies", "text"].rows():
        start = f"{rank:>6}  {id:<{width}}  {'-' if theme is None else theme:>5}  "
        lines.append(start + _cut(f"(×{copies}) " * (copies > 1) + text, _width() - len(start)))
    return lines


def merit_lines(ideas: pl.DataFrame) -> list[str]:
    """Return a heading and a line for each idea, with those of its figures that the table has."""
    if ideas.is_empty():
        return []
    formats = {
        "rank": ("rank", "{rank:,}"),
        "merit": ("merit (90%)", "{merit:.2f} ({merit_low:.2f} to {merit_high:.2f})"),
        "marks": ("marks", "{marks}"),
        "chance": ("chance", "{chance:.0%}"),
        "cost": ("cost", "{cost:,.12g}"),
        "id": ("id", "{id}"),
    }
    rows = ideas.rows(named=True)
    columns = [
        [heading, *("-" if row[name] is None else form.format(**row) for row in rows)]
        for name, (heading, form) in formats.items()
        if name in ideas.columns
    ]
    widths = [max(map(len, column)) + 2 for column in columns]
    starts = ("".join(map(str.rjust, cells, widths)) + "  " for cells in zip(*columns, strict=True))
    texts = ["text", *ideas["text"]]
    return [s + _cut(text, _width() - len(s)) for s, text in zip(starts, texts, strict=True)]


def result_lines(result: Result) -> list[str]:
    """Return a further result's title and findings."""
    return [result.title, *(line for sentence in result.summary() for line in _wrapped(sentence))]


def _notes(analysis: Analysis, results: Iterable[Result]) -> list[str]:
    return [*analysis.notes, *(line for result in results for line in result.advice())]


def _result_data(result: Result) -> list[Any]:
    if isinstance(result, ReadingList):
        return result.entries.to_dicts()
    return result.summary()


def _reading_list(analysis: Analysis, shortlist: ReadingList) -> list[str]:
    heading, *lines = idea_lines(
        shortlist.entries[["id"]].join(analysis.ideas, "id", maintain_order="left")
    )
    reasons = (_cut(reason, _width() - 10) for reason in shortlist.entries["reason"])
    both = (
        each for line, why in zip(lines, reasons, strict=True) for each in (line, " " * 10 + why)
    )
    return [
        "Shortlist: a reading list, not a list of winners",
        *_wrapped(shortlist.coverage),
        heading,
        *both,
    ]


def _theme_lines(analysis: Analysis, themes: pl.DataFrame, with_subthemes: bool) -> list[str]:
    lines = []
    shown, rest = themes[:_THEMES_PER_CLASS], themes[_THEMES_PER_CLASS:]
    for theme, ideas, sure, share, label in shown[
        "theme", "ideas", "sure", "share", "label"
    ].rows():
        lines.append(f"{theme:>6} {ideas:>7,} {sure:>7,} {share:>5.0%}  {label}")
        if with_subthemes and len(parts := analysis.subthemes.filter(theme=theme)) > 1:
            lines += [f"{n:>14,}{'':18}{name}" for n, name in parts["ideas", "label"].rows()]
    if len(rest):
        ideas, sure, share = rest["ideas", "sure", "share"].sum().row(0)
        lines.append(
            f"{ideas:>14,} {sure:>7,} {share:>5.0%}  … in {counted(len(rest), 'smaller one')}"
        )
    return lines


def _width() -> int:
    return min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - 1


def _cut(text: str, width: int) -> str:
    width = max(width, 30)
    line = " ".join(printable(text[: 4 * width]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def _wrapped(sentence: str) -> list[str]:
    width = max(_width(), 40)
    return textwrap.wrap(printable(sentence), width, initial_indent="  ", subsequent_indent="    ")
