"""What the Codes and Jury screens share: a result as the report draws it, and files to download."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.workbench.jobs import Job

if TYPE_CHECKING:
    from lla.reporting.blocks import Section

# The ideas in one page of a list.
PAGE = 50


def sections(analysis: Analysis, *results: Result) -> dict[str, Any]:
    """Return the report's sections for some results, with the texts and themes that they name."""
    made = _sections(analysis, results)
    ids = {id for section in made for block in section.blocks for id in block.get("ids", ())}
    named = analysis.ideas.select("id", "text").filter(pl.col("id").is_in(list(ids)))
    return {
        "sections": [section.record() for section in made],
        "facets": [facet.name for section in made for facet in section.facets],
        "ideas": named.to_dict(),
        "themes": analysis.themes["theme", "label", "theme_class"],
    }


def facet_members(job: Job, analysis: Analysis, result: Result) -> pl.DataFrame:
    """Return the ``id`` of each idea behind a count, which is one ``name`` of a ``facet``."""
    for facet in _sections(analysis, (result,))[0].facets:
        if facet.name == job.get("facet"):
            return facet.members.filter(value=job.get("name")).select("id")
    raise LlaError("That count is out of date. Reload the page.")


def _sections(analysis: Analysis, results: tuple[Result, ...]) -> "list[Section]":
    from lla.reporting.privacy import privacy_for
    from lla.reporting.sections import sections_for

    privacy = replace(privacy_for(analysis, (), []), judge_names=True)
    # A section on the changes since an earlier run may come first.
    return sections_for(list(results), privacy)[-len(results) :]


def paged(job: Job, table: pl.DataFrame) -> dict[str, Any]:
    """Return the page of a list of ideas that a request asks for."""
    if words := job.get("search", str, "").strip().lower():
        found = pl.col("text").str.to_lowercase().str.contains(words, literal=True)
        table = table.filter(found | (pl.col("id").str.to_lowercase() == words))
    return {"total": len(table), "ideas": table.slice(max(job.get("start", int, 0), 0), PAGE)}


def scratch_file(job: Job, name: str, write: Callable[[Path], object]) -> Path:
    """Write a file to download. It goes with the uploads when the workbench stops."""
    folder = job.workbench.uploads / secrets.token_hex(4)
    folder.mkdir(parents=True)
    write(folder / name)
    return folder / name
