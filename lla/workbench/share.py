"""The routes of the Share screen: what is masked, the report's settings, and the files."""

import re
import warnings
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.options import check_columns, check_mask
from lla.errors import LlaError
from lla.groups import read_groups
from lla.messages import listed, quoted
from lla.project import Project
from lla.reporting.folder import BRIEF, PAGE, check_folder
from lla.reporting.masking import Words, inflected
from lla.reporting.page_data import page_title
from lla.reporting.privacy import masked_pieces, privacy_for
from lla.workbench.jobs import Job, Routes
from lla.workbench.start import groupable

routes = Routes()

WORKBOOK, STEERING = "report.xlsx", "steering.toml"
# The files that people edit, with the option of `lla.report` that writes each.
_EDITABLE = {BRIEF: "brief", WORKBOOK: "xlsx"}
_PAGE_SIZE = 30
_CONTEXT_CHARACTERS = 110


@routes.get
def view(job: Job) -> dict[str, Any]:
    project = job.project
    analysis, settings = project.analysis, project.settings
    options, show = analysis.options, _setting(project, "show")
    offered = [name for name in options.columns if name not in (options.author, *options.text)]
    groups = _setting(project, "group")
    edited = _edited(project)
    written = [name for name in (PAGE, *_EDITABLE) if (project.folder / name).is_file()]
    return {
        "title": settings.get("title", ""),
        "default_title": page_title(analysis, None),
        "columns": offered,
        "show": show,
        "always_shown": [*privacy_for(analysis, (), []).shown, *groups],
        "groupable": [name for name in offered if name in (*_groupable(analysis), *groups)],
        "group": groups,
        "author": options.author,
        "mask": options.mask,
        "counts": dict(_pieces(project)["kind"].value_counts().rows()),
        "ready": [name for name in written if project.exported and name not in edited],
        "outdated": PAGE in written and not project.exported,
        "edited": edited,
    }


@routes.get
def pieces(job: Job) -> dict[str, Any]:
    """Return a page of the pieces of one ``kind``, or of the ideas that hold a ``word``."""
    ideas = job.project.analysis.ideas.filter(pl.col("set_aside").is_null()).select("id", "text")
    reading = job.project.analysis.model.preprocessor
    words = inflected([job.get("word", str, "")], reading, ideas["text"])
    if words.terms[0]:
        found = ideas.filter(words.are_in(ideas["text"])).select("id", column=pl.lit("text"))
    else:
        found = _pieces(job.project).filter(kind=job.get("kind"))
    page = found.slice(max(job.get("offset", int, 0), 0), _PAGE_SIZE)
    entries = page.join(ideas, "id", maintain_order="left").to_dicts()
    for entry in entries:
        text = entry.pop("text")
        own = Words((entry["piece"],)) if entry.get("kind") == "word" else words
        if entry["column"] == "text" and (spans := own.spans(text)):
            start, end = spans[0]
        elif entry["column"] != "text" or (start := text.find(entry["piece"])) < 0:
            entry |= {"before": "", "after": f" · {text[:_CONTEXT_CHARACTERS]}"}
            continue
        else:
            end = start + len(entry["piece"])
        first, last = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
        entry["before"] = re.sub(r"^\S{0,20}", "…", text[first:start]) if first else text[:start]
        entry["piece"] = text[start:end]
        entry["after"] = text[end:last] + "…" * (last < len(text))
    return {"total": len(found), "entries": entries}


@routes.get
def idea(job: Job) -> str:
    """Return an idea's whole text, as it would be shared."""
    analysis = job.project.analysis
    text = analysis.ideas["text"].slice(analysis.row_of(job.get("id")), 1)
    return str(privacy_for(analysis, (), []).texts(text).item())


@routes.post
def mask(job: Job) -> None:
    masks = job.project.analysis.options.mask
    (word,) = check_mask([job.get("word")])
    if word not in masks:
        job.project.change(f"Masked {quoted(word)}", mask=[*masks, word])


@routes.post
def unmask(job: Job) -> None:
    masks, word = job.project.analysis.options.mask, job.get("word")
    if word in masks:
        job.project.change(f"Unmasked {quoted(word)}", mask=[m for m in masks if m != word])


@routes.post
def withdraw(job: Job) -> None:
    job.project.edit(withdraw=[job.get("id")], progress=job.progress)


@routes.post
def title(job: Job) -> None:
    text = job.get("title").strip()
    told = f"Set the title to {quoted(text)}" if text else "Removed the title"
    job.project.change(told, title=text or None)


@routes.post
def show(job: Job) -> None:
    names = job.get("columns", list[str])
    privacy_for(job.project.analysis, names, [])
    job.project.change(f"Let the report show {listed(names) or 'no further column'}", show=names)


@routes.post
def group(job: Job) -> None:
    analysis, names = job.project.analysis, job.get("columns", list[str])
    for name in names:
        read_groups(analysis, name, analysis.corpus.active.nonzero()[0])
    job.project.change(f"Compared by {listed(names) or 'no group'}", group=names)


@routes.post
def export(job: Job) -> list[str]:
    """Write the report, and the brief and the workbook unless they are edited. Return notes."""
    edited = _edited(job.project)
    wanted = {option: name not in edited for name, option in _EDITABLE.items()}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        job.project.export(progress=job.progress, **wanted)
    return [str(each.message) for each in caught if each.category is UserWarning]


@routes.post
def keep(job: Job) -> str:
    """Give an edited file a name of its own, so that a new one can be written. Return the name."""
    if (name := job.get("name")) not in _edited(job.project):
        raise LlaError(f"{quoted(name)} is not an edited file. Reload the page.")
    path = job.project.folder / name
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    return path.rename(next(each for each in names if not each.exists())).name


@routes.get
def file(job: Job) -> Path:
    """Return a file to download. One of an earlier state may hold what is now masked."""
    project, name = job.project, job.get("name")
    if name == STEERING:
        job.workbench.uploads.mkdir(parents=True, exist_ok=True)
        path = job.workbench.uploads / STEERING
        path.write_bytes(project.steering().encode())
        return path
    if name not in (PAGE, *_EDITABLE):
        raise LlaError(f"There is no file {quoted(name)} to download.")
    if not (project.exported and (project.folder / name).is_file() and _is_ours(project, name)):
        raise LlaError(f"{name} does not have your latest changes. Go to Share, and export again.")
    return project.folder / name


def _setting(project: Project, name: str) -> list[str]:
    """Return the columns that a setting names, or else the run's option."""
    value = project.settings.get(name, project.analysis.options.keywords.get(name))
    return check_columns(value, name)


def _edited(project: Project) -> list[str]:
    return [name for name in _EDITABLE if not _is_ours(project, name)]


def _is_ours(project: Project, name: str) -> bool:
    try:
        check_folder(project.folder, (), [name])
    except LlaError:
        return not (project.folder / name).exists()
    return True


def _pieces(project: Project) -> pl.DataFrame:
    return _pieces_of(project.analysis, (*_setting(project, "show"), *_setting(project, "group")))


@lru_cache(maxsize=1)
def _pieces_of(analysis: Analysis, show: tuple[str, ...]) -> pl.DataFrame:
    """List a readable piece once, with the number of its ``ideas``, as one mask hides them all."""
    same = ("kind", "piece")
    found = masked_pieces(analysis, show).with_columns(ideas=pl.len().over(same))
    return found.filter(pl.col("masked") | pl.struct(same).is_first_distinct())


@lru_cache(maxsize=1)
def _groupable(analysis: Analysis) -> list[str]:
    return groupable(pl.DataFrame([analysis.column(name) for name in analysis.options.columns]))
