"""What a survey researcher hands over: the coded respondents, and a cross-table for each question.

Both rest on the same 0/1 matrices, so a column of the first sums to a count in the second. A
cross-table's marks are those of `lla.compare`: each group against the others of its column.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis
from lla.analysis.result import Result
from lla.arrays import Flags, Floats
from lla.errors import LlaError
from lla.io.filters import DROPPED
from lla.io.table import unique_names
from lla.io.values import as_numbers
from lla.lenses.compare import Comparison, contrasts
from lla.lenses.rows import GroupedRows, Rows, active_rows, group_rows
from lla.stats import ratio

# The reasons to set aside an answer, and not the person who gave it.
_UNANSWERED = ("blank", "non-answer", "no content word", DROPPED)
_MARKS = {"over": "▲", "under": "▼"}
# Below this base a share is off by 18 points or more, and researchers mark it by custom.
SMALL_BASE = 30
NO_THEME, CODE_PREFIX = "No theme", "Code: "

# Each question's analysis and results, by its name.
Coded = Mapping[str, tuple[Analysis, Sequence[Result]]]


@dataclass(frozen=True, eq=False)
class Banner:
    """The groups of one column. ``shares`` and ``marks`` have a row for each theme or code."""

    column: str
    groups: list[str]
    bases: list[int]
    effective_bases: list[float]
    shares: Floats
    marks: np.ndarray


@dataclass(frozen=True, eq=False)
class Crosstab:
    """One question's ``items`` (``kind``, ``label``, ``ideas``), by all and then by each column."""

    question: str
    items: pl.DataFrame
    banners: list[Banner]
    weighted: bool
    notes: list[str]


def crosstab(question: str, analysis: Analysis, results: Sequence[Result]) -> Crosstab:
    """Return the share of each theme and code among all answers, and in every compared group."""
    rows = active_rows(analysis)
    frames = list(_coding_frames(rows, results))
    items = pl.concat(
        labels.to_frame("label").select(
            kind=pl.lit(kind), label="label", ideas=pl.Series(held.sum(axis=0)).cast(pl.Int64)
        )
        for kind, labels, held in frames
    )
    weights = rows.survey_weights
    plain = [ratio(held.T @ weights, weights.sum()) for kind, _, held in frames if kind != "code"]
    shares = np.concatenate([*plain, *(each.codes["share"] for each in _codings(results))])
    size = [rows.effective_size]
    banners = [
        Banner("", ["Total"], [len(rows)], size, shares[:, None], np.full((len(items), 1), ""))
    ]
    notes = ["A base is the answers that were analysed. Blanks and non-answers are not in it."]
    for column, cells in _compared_groups(analysis, results).items():
        groups = group_rows(rows, cells)
        banners.append(_banner(groups, cells, results))
        notes += [*groups.notes, *rows.notes(column)]
    if len(banners) > 1:
        notes.append(
            "▲ and ▼ mark a share above or below that of the other groups of its column by more "
            "than chance explains: Fisher's exact test at 5%, with Holm's correction."
        )
    if min(min(each.effective_bases) for each in banners) < SMALL_BASE:
        notes.append(f"* marks a base that counts for under {SMALL_BASE}. Read it with care.")
    for coding in _codings(results):
        notes.append("An answer may have several codes, or none.")
        if not coding.coded:
            notes.append(
                "Nobody has checked the codes, so they are rough guesses and get no marks."
            )
        elif coding.estimated:
            notes.append(
                "A model coded some answers. The codes' shares and marks allow for its errors, and "
                "their numbers of answers do not."
            )
    return Crosstab(
        question, items, banners, rows.weighted, [*dict.fromkeys([*notes, *rows.notes()])]
    )


def respondents(questions: Coded) -> pl.DataFrame:
    """Return each person's id, weight, groups and answers, with a 0/1 for each theme or code.

    Those cells are empty where a person is not in the question's base. Rows that were withdrawn or
    filtered out are absent, and the passages of a document are one person.
    """
    table, names = pl.DataFrame(), ["id"]
    for question, (analysis, results) in questions.items():
        ideas, columns = analysis.ideas, []
        rows = Rows(analysis, np.arange(len(ideas)))
        if table.is_empty():
            groups = _compared_groups(analysis, results)
            columns += [
                analysis.column(name) if name in analysis.options.columns else groups[name]
                for name in dict.fromkeys(filter(None, (analysis.options.weight, *groups)))
            ]
            if analysis.options.weight is not None:
                columns[0] = _given_weights(columns[0], analysis.corpus.active)
        columns.append(ideas["text"].alias(question))
        for kind, labels, held in _coding_frames(rows, results):
            cells = held.astype(np.int8).T.toarray()
            # A non-answer that was given a code, such as "Don't know", keeps it.
            cells[:, ~(analysis.corpus.active | (cells.any(axis=0) & (kind == "code")))] = -1
            prefix = f"{question}: " * (len(questions) > 1) + CODE_PREFIX * (kind == "code")
            columns += [
                pl.Series(prefix + label, each).replace(-1, None)
                for label, each in zip(labels, cells, strict=True)
            ]
        # Names may repeat, so columns go by their positions until the end.
        own = pl.DataFrame({str(at): each for at, each in enumerate(columns, len(names))})
        names += [each.name for each in columns]
        own = own.with_columns(id=ideas["document" if analysis.options.passages else "id"])
        own = own.filter(ideas["set_aside"].is_in(_UNANSWERED).fill_null(True))
        if analysis.options.passages:
            text = own.columns[[each.name for each in columns].index(question)]
            own = own.group_by("id", maintain_order=True).agg(
                pl.col(name).str.join("\n") if name == text else pl.col(name).max()
                for name in own.columns[:-1]
            )
        own = own.select("id", pl.exclude("id"))
        table = own if table.is_empty() else table.join(own, "id", maintain_order="left")
    return table.rename(dict(zip(table.columns, unique_names(names), strict=True)))


def _given_weights(cells: pl.Series, active: Flags) -> pl.Series:
    """Return the weights as numbers, since a spreadsheet leaves text out of its sums."""
    try:
        return as_numbers(cells)
    except LlaError:  # A row that is set aside needs no weight, and may hold any word.
        return as_numbers(cells.set(pl.Series(~active), None))


def _coding_frames(
    rows: Rows, results: Sequence[Result]
) -> Iterator[tuple[str, pl.Series, csr_array]]:
    """Yield the kind and labels of the themes and of any codes, and a 1 for each that a row has."""
    yield "theme", rows.themes["label"], rows.in_theme
    if (rows.analysis.theme_index[rows.analysis.corpus.active] < 0).any():
        yield "none", pl.Series([NO_THEME]), csr_array((rows.theme < 0)[:, None].astype(np.int8))
    for coding in _codings(results):
        codes = coding.codes["code"]
        yield "code", codes, rows.holding(coding.assignments["id", "code"], codes)


def _codings(results: Sequence[Result]) -> list[Any]:
    # Known by its name, as importing `Coding` would slow every report that has none.
    return [each for each in results if type(each).__name__ == "Coding"]


def _compared_groups(analysis: Analysis, results: Sequence[Result]) -> dict[str, pl.Series]:
    """Return each row's group in each comparison, by the name of its column."""
    ids = analysis.ideas.select("id")
    return {
        each.by: ids.join(each.members, "id", "left", maintain_order="left")["group"].alias(each.by)
        for each in results
        if isinstance(each, Comparison)
    }


def _banner(groups: GroupedRows, cells: pl.Series, results: Sequence[Result]) -> Banner:
    """Test the themes as one family, as the report does, and each list of codes as another."""
    found = [
        (kind, contrasts(groups, labels.to_frame("label"), held))
        for kind, labels, held in _coding_frames(groups.rows, ())
    ]
    found += [("code", coding.compare(cells).codes) for coding in _codings(results)]
    tables = []
    for kind, table in found:
        mark = pl.col("finding").replace_strict({} if kind == "none" else _MARKS, default="")
        tables.append(table.select(pl.col("share").cast(pl.Float64), mark.cast(pl.String)))
    shares, marks = (each.to_numpy().reshape(-1, len(groups)) for each in pl.concat(tables))
    bases = groups.ideas.tolist(), groups.sizes.tolist()
    return Banner(groups.column, groups.names.to_list(), *bases, shares, marks)
