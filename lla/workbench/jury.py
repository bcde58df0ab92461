"""The routes of the Jury screen.

The jury's state is its folder, which `lla jury` shares, and is no part of the project's history.
Only the rules of the selection are a setting.
"""

import threading
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import lla
from lla.errors import LlaError
from lla.groups import MOST_GROUPS
from lla.io.table import as_typed
from lla.messages import counted, quoted
from lla.project import Project
from lla.workbench.blocks import facet_members, paged, scratch_file, sections
from lla.workbench.jobs import Job, Routes

if TYPE_CHECKING:
    from lla.ranking.select import Selection
    from lla.reporting.jury import Jury

routes = Routes()
# Each project's last reading of its jury, and the files that it was read from.
_readings: "WeakKeyDictionary[Project, tuple[Any, Jury | None]]" = WeakKeyDictionary()
_reading = threading.Lock()
_OPTIONS = {"judges": list[str], "criteria": dict, "scale": str, "winners": int, "per_judge": int}
_RULES = {
    "size": int,
    "budget": str,
    "cost": str,
    "least": dict,
    "most": dict,
    "min_merit": str,
    "unread": bool,
    "include": list[str],
    "exclude": list[str],
}
_DOWNLOADS = ("selection.csv", "feedback.csv", "report.html")


@routes.get
def state(job: Job) -> dict[str, Any]:
    analysis, jury = job.project.analysis, _jury(job)
    options = analysis.options
    about = {
        "columns": [name for name in options.columns if name not in (*options.text, options.id)],
        "author": options.author,
        "entries": len(analysis.corpus.distinct_rows),
    }
    if jury is None:
        return about
    return about | {
        "options": jury.options,
        "judges": jury.judges,
        "awaited": [(judge, path.name) for judge, path in jury.awaited],
        "returned": [path.name for path in jury.returned],
        "notes": jury.notes,
        "settled": jury.standings and jury.standings.settled,
        "summary": jury.summary(),
    }


@routes.post
def run(job: Job) -> dict[str, Any]:
    """Take any options, read the sheets, and with ``wave`` make the next ones."""
    options = {name: job.get(name, kind, None) for name, kind in _OPTIONS.items()}
    show = job.get("show", list[str], None)
    jury = job.project.jury(**options, show=show, wave=job.get("wave", bool))
    return {"written": len(jury.written), "notes": jury.notes}


@routes.upload
def hand_in(job: Job) -> int:
    with job.project.writing():
        return lla.hand_in(job.project.folder, job.file)


@routes.post
def put_away(job: Job) -> None:
    with job.project.writing():
        lla.put_away(job.project.folder, job.get("name"))


@routes.get
def sheets(job: Job) -> Path:
    """Return the awaited sheet of some ``name``, or all of them in an archive."""
    name, jury = job.get("name", str, None), _started(job)
    paths = [path for _, path in jury.awaited if name in (None, path.name)]
    if not paths:
        raise LlaError("That sheet is no longer awaited. Reload the page.")
    if name is not None:
        return scratch_file(job, name, lambda target: target.write_bytes(jury.sheet(paths[0])))

    def pack(target: Path) -> None:
        with zipfile.ZipFile(target, "w") as archive:
            for path in paths:
                archive.writestr(path.name, jury.sheet(path))

    return scratch_file(job, "sheets.zip", pack)


@routes.get
def standings(job: Job) -> dict[str, Any] | None:
    jury = _started(job)
    if jury.standings is None or jury.analysis.learning is None:
        return None
    return sections(jury.analysis, jury.standings, jury.analysis.learning)


@routes.get
def idea(job: Job) -> dict[str, Any]:
    jury, id = _started(job), job.get("id")
    row = jury.analysis.ideas.row(jury.analysis.row_of(id), named=True)
    facts = {name: row.get(name) for name in ("text", "rank", "merit", "merit_low", "merit_high")}
    return {"idea": facts, "marks": jury.marks.filter(id=id).drop_nulls("source")}


@routes.get
def groups(job: Job) -> list[str]:
    """Return the groups that a quota can name."""
    analysis, by = job.project.analysis, job.get("by")
    cells = analysis.themes["label"] if by == "theme" else as_typed(analysis.column(by))
    names = cells.drop_nulls().unique().sort()
    return names.to_list() if len(names) <= MOST_GROUPS else []


@routes.post
def select(job: Job) -> None:
    given = {name: job.get(name, kind, None) for name, kind in _RULES.items()}
    rules = {name: value for name, value in given.items() if value is not None}
    winners = job.project.select(**_checked(job, rules)).selection.winners
    job.project.change(f"Selected {counted(len(winners), 'idea')}", selection=rules)


@routes.get
def selection(job: Job) -> dict[str, Any]:
    """Return the rules, and what they give with the marks as they are now."""
    if (rules := job.project.settings.get("selection")) is None:
        return {"rules": {}}
    try:
        return {"rules": rules} | sections(_started(job).analysis, _selection(job))
    except LlaError as error:
        return {"rules": rules, "problem": str(error)}


@routes.get
def reasons(job: Job) -> dict[str, Any]:
    """List every idea with its reason, or those behind a count of the selection."""
    chosen = _selection(job)
    rows = chosen.ideas.drop_nulls("text")
    if job.get("facet", str, None) is not None:
        members = facet_members(job, _started(job).analysis, chosen)
        rows = rows.join(members, "id", "semi", maintain_order="left")
    return paged(job, rows)


@routes.get
def standing(job: Job) -> dict[str, Any]:
    """List the ideas behind a count of the standings."""
    jury = _started(job)
    if jury.standings is None:
        raise LlaError("No marks have come back yet.")
    members = facet_members(job, jury.analysis, jury.standings)
    return paged(job, jury.standings.ideas.join(members, "id", "semi", maintain_order="left"))


@routes.post
def write_selection(job: Job) -> None:
    job.project.select(**_rules(job))


@routes.get
def selection_file(job: Job) -> Path:
    from lla.reporting.folder import SELECTION

    path = job.project.folder / SELECTION / job.get("name")
    if job.get("name") not in _DOWNLOADS or not path.is_file():
        raise LlaError("There is no such file. Select the winners first.")
    return path


def _rules(job: Job) -> dict[str, Any]:
    if (rules := job.project.settings.get("selection")) is None:
        raise LlaError("There is no selection yet. Select the winners first.")
    return _checked(job, rules)


def _checked(job: Job, rules: dict[str, Any]) -> dict[str, Any]:
    """Refuse a cost that is no column, as `select` would take it for a file's path."""
    if "cost" in rules and rules["cost"] not in job.project.analysis.options.columns:
        raise LlaError(f"There is no column {quoted(rules['cost'])}. Choose that of the costs.")
    return dict(rules)


def _selection(job: Job) -> "Selection":
    return lla.select(_started(job).analysis, **_rules(job))


def _started(job: Job) -> "Jury":
    if (jury := _jury(job)) is None:
        raise LlaError("There is no jury yet. Name the judges first.")
    return jury


def _jury(job: Job) -> "Jury | None":
    """Read the jury again if the analysis or any of its files has changed."""
    from lla.reporting.jury import JURY

    project = job.project
    with _reading:
        stats = [(path, path.stat()) for path in sorted((project.folder / JURY).rglob("[!.]*"))]
        key = project.analysis, [(path, s.st_mtime_ns, s.st_size) for path, s in stats]
        last = _readings.get(project)
        if last is None or last[0][0] is not key[0] or last[0][1] != key[1]:
            last = _readings[project] = key, lla.read_jury(project.folder) if stats else None
    return last[1]
