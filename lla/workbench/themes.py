"""The routes of the Themes screen.

A *view* is a list of ideas and a page of it. Every change answers with the view that the screen
will show next, so that one round trip does both.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.edits import RESTORABLE, suggest_moves
from lla.analysis.review import placement_table
from lla.arrays import Flags, Floats, Ints, group_sizes
from lla.errors import LlaError
from lla.io.ids import among
from lla.messages import counted, quoted
from lla.project import Project
from lla.reporting.page_data import MOST_CHARACTERS
from lla.workbench.jobs import Job, Routes

routes = Routes()

PAGE = 25
# The lists of ideas that are no theme.
_LISTS = ("all", "new", "none", "aside")
# Like ideas are only moved once read, so no more are offered than anyone reads at a time.
_OFFERED = 40
# The offer learns from so many of the ideas that were moved, whose ids must fit in an address.
_LEADERS = 100
# An edit changes some confidences, and must not shuffle a list that is being read. So a list keeps
# the order of the revision at which it was opened, and so many of those are remembered.
_KEPT_ORDERS = 8
_CONFIDENCES: WeakKeyDictionary[Project, dict[int, Floats]] = WeakKeyDictionary()


@routes.get
def view(job: Job) -> dict[str, Any]:
    """Return the themes, and one page of the ideas that the view lists."""
    project, asked = job.project, _view_of(job)
    revision, analysis = project.revision, project.analysis
    themes = _themes(project, analysis)
    name = _list_name(asked, analysis, themes)
    matching = _matching(asked, analysis)
    listed = matching & _members(project, analysis, name)
    rows = np.flatnonzero(listed & _only(asked, analysis))
    since, shown = _in_order(project, analysis, asked, rows, revision)
    if not asked.get("copies", str, ""):
        shown = shown[np.sort(np.unique(_groups(analysis)[shown], return_index=True)[1])]
    page = max(min(asked.get("page", int, 0), (len(shown) - 1) // PAGE), 0)
    ideas, theme = analysis.ideas, analysis.theme_index
    found = group_sizes(theme[matching], len(themes))
    lists = {each: _members(project, analysis, each) for each in _LISTS}
    said = dict(analysis.themes["theme", "description"].rows())
    return {
        "list": name,
        "since": since,
        "paper": analysis.options.paper,
        "english": analysis.model.preprocessor.languages[:1] == ("english",),
        "themes": themes.with_columns(found=found),
        "description": said.get(int(name)) if name.isdecimal() else None,
        "sizes": {each: members.sum() for each, members in lists.items()},
        "found": {each: (matching & members).sum() for each, members in lists.items()},
        "parts": _parts(ideas, listed, name),
        "count": len(rows),
        "cards": len(shown),
        "page": page,
        "page_size": PAGE,
        "ideas": _cards(project, analysis, shown[page * PAGE :][:PAGE], rows),
        "spellings": _spellings(asked, analysis),
    }


def _view_of(job: Job) -> Job:
    return Job(job.workbench, job.get("view", dict, {}))


def _unread(analysis: Analysis) -> dict[int, int]:
    """Count each theme's ideas that no person put there."""
    assignment = analysis.assignment
    fitted = analysis.corpus.by_row(np.where(assignment.moved, -1, assignment.theme), -1)
    sizes = group_sizes(fitted, len(assignment.numbers))
    return dict(zip(assignment.numbers.tolist(), sizes.tolist(), strict=True))


def _themes(project: Project, analysis: Analysis) -> pl.DataFrame:
    """Return the themes by index. A check lapses if a merge or a later export ``added`` ideas."""
    marks = project.settings.get("checked_themes", {})
    added = [
        max(size - marks[str(number)], 0) if str(number) in marks else None
        for number, size in _unread(analysis).items()
    ]
    table = pl.DataFrame({"theme": analysis.assignment.numbers}).join(
        analysis.themes["theme", "label", "theme_class", "ideas", "sure"],
        "theme",
        maintain_order="left",
    )
    table = table.with_columns(added=pl.Series(added, dtype=pl.Int64))
    return table.with_columns(checked=pl.col("added").eq_missing(0))


def _list_name(asked: Job, analysis: Analysis, themes: pl.DataFrame) -> str:
    """Return the list that was asked for or, if that theme is gone, the next one to check."""
    name: str = asked.get("list", str, "")
    if name.isdecimal() and len(name) < 10:
        name = str(analysis.log.theme_now(int(name)))
    numbers = themes.sort("checked", -pl.col("ideas"), "theme")["theme"].cast(pl.String).to_list()
    return name if name in (*_LISTS, *numbers) else next(iter(numbers), "none")


def _members(project: Project, analysis: Analysis, name: str) -> Flags:
    active = analysis.corpus.active
    match name:
        case "all":
            return active
        case "aside":
            return ~active
        case "none":
            return active & (analysis.theme_index < 0)
        case "new":
            return active & _is_new(project, analysis.ideas["id"])
    return (analysis.ideas["theme"] == int(name)).fill_null(False).to_numpy()


def _is_new(project: Project, ids: pl.Series) -> Flags:
    new = pl.Series(project.new_ids, dtype=pl.String)
    return among(ids, new).to_numpy() if len(new) else np.zeros(len(ids), bool)


def _groups(analysis: Analysis) -> Ints:
    """Return each row's copy group. A row that is set aside is alone."""
    group = analysis.corpus.representative
    return np.where(group >= 0, group, np.arange(len(group)))


def _matching(asked: Job, analysis: Analysis) -> Flags:
    """Say which rows hold the ``search`` and the ``word``, and are ``copies`` of an idea."""
    found = np.ones(len(analysis.ideas), bool)
    if search := asked.get("search", str, ""):
        found &= analysis.search_index.matches(search)
    if word := asked.get("word", str, ""):
        found &= analysis.search_index.counted_for(word)
    if id := asked.get("copies", str, ""):
        ids, texts, group = analysis.ideas["id"], analysis.ideas["text"], _groups(analysis)
        row = ids.index_of(id)
        found &= row is not None and group == group[row]
        if row is not None and asked.get("wording", str, ""):
            found &= (texts == texts[row]).to_numpy()
    return found


def _spellings(asked: Job, analysis: Analysis) -> list[list[str]]:
    search, word = asked.get("search", str, ""), asked.get("word", str, "")
    return analysis.search_index.spellings(search, word) if search or word else [[]]


def _only(asked: Job, analysis: Analysis) -> Flags:
    """Say which rows are in the part of the list that is asked for, as `_parts` names it."""
    only, ideas = asked.get("only", str, ""), analysis.ideas
    if only in ("sure", "doubtful"):
        return ideas["weakly_placed"].to_numpy() == (only == "doubtful")
    return (ideas["set_aside"].eq_missing(only) | (not only)).to_numpy()


def _parts(ideas: pl.DataFrame, listed: Flags, name: str) -> list[tuple[Any, ...]]:
    if name == "aside":
        return sorted(ideas["set_aside"].filter(listed).value_counts().rows())
    doubtful = int(ideas["weakly_placed"].to_numpy()[listed].sum())
    return [] if name == "none" else [("doubtful", doubtful), ("sure", listed.sum() - doubtful)]


def _in_order(
    project: Project, analysis: Analysis, asked: Job, rows: Ints, revision: int
) -> tuple[int, Ints]:
    """Return the revision whose confidences order the list, and the rows in order."""
    ideas, kept = analysis.ideas, _CONFIDENCES.setdefault(project, {})
    since = asked.get("since", int, revision)
    if len(confidence := kept.get(since, np.empty(0))) != len(ideas):
        since, confidence = revision, ideas["theme_confidence"].to_numpy()
        kept[since] = confidence
        for old in list(kept)[:-_KEPT_ORDERS]:
            kept.pop(old, None)
    key: np.ndarray
    match asked.get("order", str, ""):
        case "sure":
            key = -confidence[rows]
        case "rank":
            key = -analysis.merit[rows]
        case "copies":
            key = -ideas["copies"].to_numpy()[rows]
        case "file":
            key = rows
        case _:
            key = confidence[rows]
    return since, rows[np.argsort(key, kind="stable")]


def _cards(project: Project, analysis: Analysis, shown: Ints, rows: Ints) -> pl.DataFrame:
    """Return the ideas of a page. Each stands for the copies that it has among the ``rows``."""
    corpus, group = analysis.corpus, _groups(analysis)
    columns = ("id", "text", "theme", "theme_confidence", "weakly_placed", "set_aside")
    cards = analysis.ideas[columns][shown].with_columns(
        pl.col("text").str.slice(0, MOST_CHARACTERS),
        copies=np.bincount(group)[group[shown]],
        listed=np.bincount(group[rows], minlength=len(group))[group[shown]],
        placed=corpus.by_row(analysis.assignment.moved, False)[shown],
    )
    if corpus.features is not None:
        cards = cards.with_columns(features=corpus.features.gather(shown))
    reasons = placement_table(analysis.model, corpus, analysis.theme_index, shown)
    return cards.hstack(reasons).with_columns(new=_is_new(project, cards["id"]))


def _chosen(job: Job) -> pl.Series:
    """Return the ids of the cards that are named, with the copies folded into them, or of all."""
    project, asked = job.project, _view_of(job)
    analysis = project.analysis
    name = asked.get("list", str)
    if name not in (*_LISTS, *map(str, analysis.assignment.numbers)):
        raise LlaError("That theme is no longer there, so nothing was changed.")
    ids, group = analysis.ideas["id"], _groups(analysis)
    chosen = _matching(asked, analysis) & _members(project, analysis, name) & _only(asked, analysis)
    if not job.get("all", bool, False):
        named = among(ids, pl.Series(job.get("ids", list[str]), dtype=pl.String)).to_numpy()
        folded = not asked.get("copies", str, "")
        chosen = named | (chosen & np.isin(group, group[named]) & folded)
    if not chosen.any():
        raise LlaError("No idea is selected.")
    return ids.filter(chosen)


def _edit(job: Job, description: str | None = None, **edits: Any) -> dict[str, Any]:
    job.project.edit(description=description, progress=job.progress, **edits)
    return view(job)


def _label(job: Job, theme: int) -> str:
    labels = job.project.analysis.themes.filter(theme=theme)["label"]
    if labels.is_empty():
        raise LlaError("That theme is no longer there, so nothing was changed.")
    return quoted(labels[0])


@routes.post
def move(job: Job) -> dict[str, Any]:
    """Move ideas ``to`` a theme, to none, or to a new one with a ``label``."""
    ids, label = _chosen(job), job.get("label", str, None)
    to = job.get("to", int, None) if label is None else {"new": label}
    answer = _edit(job, move=dict.fromkeys(ids, to))
    there = job.project.analysis.ideas["id", "theme"].filter(id=ids[0])["theme"].item()
    return answer | {"moved": ids.gather_every(1 + len(ids) // _LEADERS), "to": there}


@routes.post
def confirm(job: Job) -> dict[str, Any]:
    """Say that ideas belong where they are, which makes their place sure."""
    ideas = job.project.analysis.ideas
    places = dict(ideas["id", "theme"].filter(among(ideas["id"], _chosen(job))).rows())
    return _edit(job, f"Confirmed the place of {counted(len(places), 'idea')}", move=places)


@routes.get
def like(job: Job) -> pl.DataFrame:
    """Return the like ideas that should follow the moved ``ids``."""
    analysis = job.project.analysis
    ids = analysis.ideas["id"].filter(analysis.corpus.by_row(analysis.assignment.moved, False))
    found = suggest_moves(analysis, ids.filter(ids.is_in(job.get("ids", list[str]))).to_list())
    found = found.filter(~pl.col("id").is_in(job.get("declined", list[str], []))).head(_OFFERED)
    return found.with_columns(pl.col("text").str.slice(0, MOST_CHARACTERS))


@routes.post
def follow(job: Job) -> dict[str, Any]:
    return _edit(job, move=job.get("moves", dict))


@routes.post
def withdraw(job: Job) -> dict[str, Any]:
    return _edit(job, withdraw=_chosen(job).to_list())


@routes.post
def restore(job: Job) -> dict[str, Any]:
    """Restore those of the chosen rows that a person set aside."""
    ideas = job.project.analysis.ideas
    ids = ideas.filter(among(ideas["id"], _chosen(job)), pl.col("set_aside").is_in(RESTORABLE))[
        "id"
    ]
    if ids.is_empty():
        raise LlaError("Only an idea that was withdrawn or dropped can be restored.")
    return _edit(job, restore=ids.to_list())


@routes.post
def same(job: Job) -> dict[str, Any]:
    return _edit(job, same=_chosen(job).to_list())


@routes.post
def apart(job: Job) -> dict[str, Any]:
    return _edit(job, apart=_chosen(job).to_list())


@routes.post
def rename(job: Job) -> dict[str, Any]:
    return _edit(job, rename={job.get("theme", int): job.get("label")})


@routes.post
def merge(job: Job) -> dict[str, Any]:
    return _edit(job, merge=[job.get("into", int), job.get("theme", int)])


@routes.post
def split(job: Job) -> dict[str, Any]:
    return _edit(job, split={job.get("theme", int): job.get("parts", int)})


@routes.post
def drop(job: Job) -> dict[str, Any]:
    return _edit(job, drop=[job.get("theme", int)])


@routes.post
def check(job: Job) -> dict[str, Any]:
    """Mark a theme as checked, or take the mark away."""
    project, theme = job.project, job.get("theme", int)
    label, marks = _label(job, theme), dict(project.settings.get("checked_themes", {}))
    marks.pop(str(theme), None)
    if checked := job.get("checked", bool):
        marks[str(theme)] = _unread(project.analysis)[theme]
    project.change(f"Marked {label} as {'' if checked else 'not '}checked", checked_themes=marks)
    return view(job)
