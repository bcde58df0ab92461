"""`report`: the files that an analysis and its results become."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory
from lla.analysis.options import as_list, check_choice
from lla.analysis.result import Result
from lla.analysis.storage import QUESTIONS, save
from lla.errors import LlaError
from lla.io.filters import EXCLUDED
from lla.io.table import unique_names
from lla.io.write import write_csv
from lla.messages import quoted
from lla.parallel import in_background, release_free_memory
from lla.reporting.crosstabs import Coded, Crosstab, crosstab, respondents
from lla.reporting.folder import (
    BRIEF,
    PAGE,
    PARTS,
    SAVED,
    Place,
    Writer,
    check_folder,
    write_folder,
)
from lla.reporting.guards import guard_report, retire_jury_reports
from lla.reporting.network import NETWORK_FORMATS, write_network
from lla.reporting.page import gather_results, render_questions, write_page
from lla.reporting.page_data import page_title
from lla.reporting.privacy import Privacy, privacy_for
from lla.reporting.workbook import write_workbook
from lla.study import Study
from lla.survey import Survey

# A heading can be a whole paragraph, and a sheet's name has room for 31 characters in all.
_FOLDER_CHARACTERS, _SHEET_PREFIX_CHARACTERS = 40, 12

Tables = dict[str, pl.DataFrame]


def report(
    analysis: Analysis | SpreadAnalysis | Study | Survey,
    out: Place,
    *results: Result | pl.DataFrame,
    show: str | Iterable[str] = (),
    xlsx: bool = False,
    brief: bool = False,
    network: str | None = None,
    subthemes: bool = False,
    title: str | None = None,
    judge_names: bool = False,
    protect: Place | Iterable[Place] = (),
) -> Path:
    """Write the page, the tables and the saved analysis into a folder, and return the folder.

    Each result adds a section and its CSV files, and a `Study` brings its own. ``show`` names input
    columns that the page may hold, ``network`` is "graphml" or "gexf", and ``protect`` lists
    further inputs that must survive. The page numbers the judges unless ``judge_names``.
    ``brief`` adds a short Word document, which is masked as the page is.
    A `Survey` gets one page and one workbook, and a folder for each question. See docs/report.md.
    """
    inputs = as_list(protect)
    if not all(isinstance(path, str | os.PathLike) for path in inputs):
        raise LlaError(f"protect is {quoted(protect)}. Give a path, or a list of them.")
    if network is not None:
        check_choice(network, "network format", NETWORK_FORMATS)
    studies = _studies(analysis, results)
    pages = {}
    for name, study in studies.items():
        own = in_memory(study.analysis)
        inputs += [*own.options.paths, *study.inputs]
        findings = gather_results(own, study.results)
        pages[name] = findings, replace(privacy_for(own, show, findings), judge_names=judge_names)
        release_free_memory()
    writers = _table_writers(analysis, studies, pages, subthemes, network, xlsx)
    title = page_title(own, title)
    if brief:
        from lla.reporting.brief import write_brief

        writers[BRIEF] = partial(write_brief, pages, title)
    analyses = {name: privacy.analysis for name, (_, privacy) in pages.items()}
    guard = partial(guard_report, analyses=[*analyses.values()], inputs=inputs)
    check_folder(out, inputs, ())
    render = partial(render_questions, pages, title, subthemes)
    release_free_memory()
    with in_background(render, len(own.corpus.words.ids)) as page:
        writers[PAGE] = lambda path: write_page(page(), path)
        home = write_folder(out, writers, inputs, guard)
    folders = _question_table(analyses)["folder"] if isinstance(analysis, Survey) else [""]
    for folder, each in zip(folders, analyses.values(), strict=True):
        retire_jury_reports(home / folder, each, inputs)
    return home


def _table_writers(
    given: object,
    studies: dict[str, Study],
    pages: dict[str, tuple[list[Result], Privacy]],
    subthemes: bool,
    network: str | None,
    xlsx: bool,
) -> dict[str, Writer]:
    """Return all files but the page and the brief. A survey has a folder for each question."""
    coded = {name: (privacy.analysis, findings) for name, (findings, privacy) in pages.items()}
    tables, files = {}, {}
    for name, study in studies.items():
        tables[name] = _tables(*coded[name], subthemes)
        if isinstance(study.analysis, SpreadAnalysis):
            del tables[name]["ideas"]
        files[name] = _writers(study.analysis, tables[name])
        if network is not None:
            files[name][f"network.{network}"] = partial(write_network, pages[name][1])
    if isinstance(given, Survey):
        index = _question_table({name: each for name, (each, _) in coded.items()})
        writers: dict[str, Writer] = {QUESTIONS: partial(write_csv, index)}
        for name, folder in zip(files, index["folder"], strict=True):
            writers[folder] = partial(write_folder, writers=files[name], protect=())
        sheets = partial(_survey_sheets, index, tables, coded)
    else:
        (writers,) = files.values()
        sheets = partial(_study_sheets, tables[name], coded)
    if xlsx:
        writers["report.xlsx"] = lambda path: write_workbook(_redacted(sheets(), coded), path)
    return writers


def _studies(given: Any, results: tuple[Any, ...]) -> dict[str, Study]:
    """Return what is to be reported as a study for each question."""
    if isinstance(given, Survey):
        if results:
            raise LlaError("A survey brings its own results. Ask for them in lla.run_survey.")
        return given.studies
    study = given if isinstance(given, Study) else Study(given, (), ())
    name = ", ".join(in_memory(study.analysis).options.text) or "text"
    return {name: replace(study, results=(*study.results, *results))}


def _writers(analysis: Analysis | SpreadAnalysis, tables: Tables) -> dict[str, Writer]:
    """Return the files of one analysis."""
    writers: dict[str, Writer] = {
        f"{name}.csv": partial(write_csv, table) for name, table in tables.items()
    }
    if isinstance(analysis, SpreadAnalysis):
        from lla.cluster.partitions import write_parts

        writers[PARTS] = partial(write_parts, analysis.ideas)
    writers[SAVED] = partial(save, in_memory(analysis))
    return writers


def _question_table(analyses: dict[str, Analysis]) -> pl.DataFrame:
    """List the questions, each with a folder whose name any file system keeps apart."""
    stems = [re.sub(r"[^\w-]+", "_", name)[:_FOLDER_CHARACTERS].strip("_-") for name in analyses]
    distinct = unique_names([PARTS, *(stem.casefold() or "question" for stem in stems)])[1:]
    table = {
        "question": list(analyses),
        "folder": [a if a.casefold() == b else b for a, b in zip(stems, distinct, strict=True)],
        "ideas": [analysis.idea_count for analysis in analyses.values()],
        "themes": [len(analysis.themes) for analysis in analyses.values()],
    }
    return pl.DataFrame(table)


def _redacted(
    sheets: dict[str, pl.DataFrame | Crosstab], coded: Coded
) -> dict[str, pl.DataFrame | Crosstab]:
    """Leave a withdrawn row only its id and the reason, in every sheet."""
    ideas = pl.concat(analysis.ideas["id", "set_aside"] for analysis, _ in coded.values())
    withdrawn = ideas.filter(set_aside=EXCLUDED)["id"]
    if withdrawn.is_empty():
        return sheets
    shown = pl.col("id").cast(pl.String).is_in(withdrawn.implode()).ne_missing(True)
    for name, sheet in sheets.items():
        if isinstance(sheet, pl.DataFrame) and "id" in sheet.columns:
            # In `ideas`, a column called reason is the input's.
            cells = pl.exclude("id", "set_aside" if "set_aside" in sheet.columns else "reason")
            sheets[name] = sheet.with_columns(pl.when(shown).then(cells).name.keep())
    return sheets


def _study_sheets(tables: Tables, coded: Coded) -> dict[str, pl.DataFrame | Crosstab]:
    ((name, (analysis, results)),) = coded.items()
    if analysis.population is not None:  # Only a sample of a cluster's rows is at hand.
        return {**tables}
    handed: dict[str, pl.DataFrame | Crosstab]
    handed = {"respondents": respondents(coded), "crosstab": crosstab(name, analysis, results)}
    return dict(
        zip(unique_names([*tables, *handed]), [*tables.values(), *handed.values()], strict=True)
    )


def _survey_sheets(
    index: pl.DataFrame, tables: dict[str, Tables], coded: Coded
) -> dict[str, pl.DataFrame | Crosstab]:
    """Start each question's sheets with its name, or its number if the names do not fit."""
    fit = (index["folder"].str.len_chars() <= _SHEET_PREFIX_CHARACTERS).all()
    prefixes = index["folder"].to_list() if fit else [str(n + 1) for n in range(len(index))]
    sheets: dict[str, pl.DataFrame | Crosstab] = {
        "questions": index.with_columns(sheets=pl.Series(prefixes)),
        "respondents": respondents(coded),
    }
    for prefix, name in zip(prefixes, coded, strict=True):
        sheets[f"{prefix} crosstab"] = crosstab(name, *coded[name])
    for prefix, own in zip(prefixes, tables.values(), strict=True):
        sheets |= {f"{prefix} {stem}": table for stem, table in own.items()}
    return sheets


def _tables(analysis: Analysis, results: Iterable[Result], subthemes: bool) -> Tables:
    """Return every table by the stem of its file. Stems that repeat are numbered."""
    tables = [("ideas", analysis.ideas), ("themes", analysis.themes), ("pairs", analysis.pairs)]
    if subthemes:
        tables += [("subthemes", analysis.subthemes), ("memberships", analysis.memberships)]
    if analysis.changes is not None:
        tables.append(("changes", analysis.changes))
    for result in results:
        tables += result.tables().items()
    stems = unique_names([re.sub(r"[^\w-]", "_", name).lower() for name, _ in tables])
    return {stem: table for stem, (_, table) in zip(stems, tables, strict=True)}
