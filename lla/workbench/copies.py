"""The routes of the Copies screen: a queue of copy groups, and one of near misses.

A verdict that changes nothing in the analysis is kept as a setting, by the digest of the texts. So
it outlasts a later export, but a group that gains a wording comes up again.
"""

from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.ids import among
from lla.messages import counted
from lla.reporting.page_data import MOST_CHARACTERS
from lla.workbench.jobs import Job, Routes

routes = Routes()

# So much of a queue is listed around the open entry, by the start of each text.
_LISTED, _START = 60, 80
# The rest of a group is read on the Themes screen.
_WORDINGS = 30


def _noted(job: Job, setting: str) -> pl.Series:
    return pl.Series(list(job.project.settings.get(setting, {})), dtype=pl.String)


def _groups(job: Job) -> pl.DataFrame:
    """Return the copy groups. One that the analyst joined needs no confirming."""
    analysis = job.project.analysis
    joined = analysis.log.ids("same").implode()
    confirmed = _noted(job, "confirmed_copies")
    groups = analysis.copy_groups.with_columns(id=pl.col("ids").list.first())
    own = groups["id", "ids"].explode("ids").filter(pl.col("ids").is_in(joined))["id"]
    return groups.with_columns(done=among(groups["key"], confirmed) | among(groups["id"], own))


def _misses(job: Job) -> pl.DataFrame:
    dismissed = _noted(job, "dismissed_misses")
    misses = job.project.analysis.near_misses.rename({"id": "first_id", "other_id": "id"})
    return misses.with_columns(done=among(misses["key"], dismissed))


@routes.get
def view(job: Job) -> dict[str, Any]:
    """Return a stretch of a queue and its entry ``id``, or else the first that is left to do."""
    asked = Job(job.workbench, job.get("view", dict, {}))
    queues = {"groups": _groups(job), "misses": _misses(job)}
    name = asked.get("queue", str, "")
    if name not in queues:
        name = "misses" if queues["groups"].is_empty() and len(queues["misses"]) else "groups"
    queue = queues[name]
    if name == "groups" and asked.get("order", str, "") == "unlike":
        queue = queue.sort("likeness", -pl.col("wordings"), maintain_order=True)
    at = queue["id"].index_of(asked.get("id", str, ""))
    if at is None:
        left = (~queue["done"]).arg_true()
        later = left.filter(left >= min(max(asked.get("from", int, 0), 0), len(queue)))
        at = next(iter(later), next(iter(left), None))
    start = max((at or 0) - _LISTED // 2, 0)
    listed = queue.with_row_index("at").slice(start, _LISTED)
    edits = job.project.analysis.log.edits
    return {
        "queue": name,
        "sizes": {each: [table["done"].sum(), len(table)] for each, table in queues.items()},
        "joined": len({edit.group for edit in edits if edit.kind == "same"}),
        "identical": len(_identical(queues["groups"])),
        "entries": listed.select("at", "id", "done", "copies", pl.col("text").str.head(_START)),
        "at": at,
        "open": None if at is None else _entry(job, queue.row(at, named=True)),
    }


def _identical(groups: pl.DataFrame) -> pl.Series:
    return groups.filter(wordings=1, done=False)["key"]


def _entry(job: Job, entry: dict[str, Any]) -> dict[str, Any]:
    """Return a pair's two ideas, or a group's wordings, or its ideas if they have only one."""
    ideas = job.project.analysis.ideas["id", "text", "theme_label"]
    if "ids" in entry:
        members = pl.DataFrame({"id": entry["ids"]}).join(ideas, "id", maintain_order="left")
        by = "text" if entry["wordings"] > 1 else "id"
        lines = members.with_columns(copies=pl.len().over(by)).unique(
            by, keep="first", maintain_order=True
        )
    else:
        pair = {"id": [entry["first_id"], entry["id"]]}
        pair["copies"] = [entry["copies"], entry["other_copies"]]
        lines = pl.DataFrame(pair).join(ideas, "id", maintain_order="left")
    shown = lines.head(_WORDINGS).with_columns(pl.col("text").str.head(MOST_CHARACTERS))
    return {name: entry.get(name) for name in ("id", "done", "copies", "wordings")} | {
        "lines": shown
    }


def _named(job: Job, queue: pl.DataFrame) -> dict[str, Any]:
    found = queue.filter(id=job.get("id"))
    if found.is_empty():
        raise LlaError("Those ideas are no longer in the queue, so nothing was changed.")
    return found.row(0, named=True)


def _note(job: Job, description: str, setting: str, keys: list[str]) -> dict[str, Any]:
    known = job.project.settings.get(setting, {})
    settings: dict[str, Any] = {setting: {**known, **dict.fromkeys(keys, True)}}
    job.project.change(description, **settings)
    return view(job)


@routes.post
def confirm(job: Job) -> dict[str, Any]:
    group = _named(job, _groups(job))
    description = f"Confirmed {counted(group['copies'], 'idea')} as copies"
    return _note(job, description, "confirmed_copies", [group["key"]])


@routes.post
def confirm_identical(job: Job) -> dict[str, Any]:
    keys = _identical(_groups(job)).to_list()
    description = f"Confirmed {counted(len(keys), 'group')} of identical texts"
    return _note(job, description, "confirmed_copies", keys)


@routes.post
def part(job: Job) -> dict[str, Any]:
    """Part a whole group, or take out one ``line`` of it: an idea, or all with one wording."""
    group, ideas = _named(job, _groups(job)), job.project.analysis.ideas
    ids, line = group["ids"], job.get("line", str, None)
    same = []
    if line is not None:
        members = ideas["id", "text"].filter(pl.col("id").is_in(ids))
        by = pl.col("text" if group["wordings"] > 1 else "id")
        ids = members.filter(by.is_in(by.filter(pl.col("id") == line).implode()))["id"].to_list()
        same = ids if len(ids) > 1 else []
    description = f"Took {counted(len(ids), 'idea')} out of a group of copies"
    job.project.edit(description=description, progress=job.progress, apart=ids, same=same)
    return view(job)


@routes.post
def join(job: Job) -> dict[str, Any]:
    pair = _named(job, _misses(job))
    job.project.edit(progress=job.progress, same=[pair["first_id"], pair["id"]])
    return view(job)


@routes.post
def dismiss(job: Job) -> dict[str, Any]:
    pair = _named(job, _misses(job))
    return _note(job, "Kept two like ideas apart", "dismissed_misses", [pair["key"]])
