"""The routes of the Codes screen.

A change only writes the frame to the project. The model is fitted by the routes that change
nothing, so the coder never waits for it.
"""

import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import polars as pl

import lla
from lla.errors import LlaError
from lla.io.write import write_csv
from lla.messages import counted, joined, shortened
from lla.project import Project
from lla.workbench.blocks import paged, scratch_file, sections
from lla.workbench.jobs import Job, Routes

if TYPE_CHECKING:
    from lla.bridge.coding import Coding
    from lla.bridge.frame import CodeFrame

routes = Routes()
# Each project's last fit, and what it was fitted to.
_fits: "WeakKeyDictionary[Project, tuple[Any, CodeFrame, Coding]]" = WeakKeyDictionary()
_fitting = threading.Lock()


@routes.get
def frame(job: Job) -> dict[str, Any]:
    analysis, current = job.project.analysis, _frame(job)
    known = current.known_in(analysis)
    return {
        "codes": list(current.codes.items()),
        "known": list(known.items()),
        "recheck": [(id, names) for id, names in current.recheck.items() if id in known],
        "reworded": [id for id in job.project.settings.get("reworded_ids", ()) if id in known],
        "next": current.to_code(analysis)["id", "text"],
        "answers": int(analysis.corpus.active.sum()),
        "themes": len(analysis.themes),
    }


@routes.get
def text(job: Job) -> str:
    analysis = job.project.analysis
    return analysis.ideas["text"][analysis.row_of(job.get("id"))] or ""


@routes.get
def fit(job: Job) -> dict[str, Any]:
    coding = _coding(job)
    return {
        "next": coding.to_label["id", "text"],
        "agreement": coding.agreement,
        "tested": coding.tested,
        "margin": ((coding.codes["high"] - coding.codes["low"]) / 2).max(),
    }


@routes.get
def results(job: Job) -> dict[str, Any]:
    coding = _coding(job)
    return sections(job.project.analysis, coding) | {
        "shares": coding.codes.sort(-pl.col("share"), "code"),
        "suggestions": coding.suggestions,
        "uncoded": len(coding.uncoded),
        "notes": coding.notes,
    }


@routes.get
def ideas(job: Job) -> dict[str, Any]:
    """List the answers that a count stands for: those of a code, or of none, perhaps in a theme."""
    coding = _coding(job)
    if (code := job.get("code", str, None)) is None:
        theme = job.get("theme", int, None)
        rows = coding.uncoded if theme is None else coding.uncoded.filter(theme=theme)
        return paged(job, rows.select("id", "text"))
    rows = coding.assignments.filter(code=code).join(coding.texts, "id")
    return paged(job, rows.sort(["score", "id"], descending=[True, False]))


@routes.get
def coded(job: Job) -> dict[str, Any]:
    """List the answers that the person gave a code, or all that they coded."""
    code = job.get("code", str, None)
    ids = [id for id, codes in _frame(job).known.items() if code is None or code in codes]
    return paged(job, job.project.analysis.ideas["id", "text"].filter(pl.col("id").is_in(ids)))


@routes.get
def codes_file(job: Job) -> Path:
    table = pl.DataFrame(list(_frame(job).codes.items()), ["code", "description"], orient="row")
    return scratch_file(job, "code_frame.csv", lambda path: write_csv(table, path))


@routes.get
def known_file(job: Job) -> Path:
    table = _coding(job).so_far
    return scratch_file(job, "coded_answers.csv", lambda path: write_csv(table, path))


@routes.post
def add(job: Job) -> None:
    before, name = _frame(job), job.get("name").strip()
    after = before.add([(name, job.get("description", str, ""))])
    if len(after.codes) == len(before.codes):
        raise LlaError(f"There is already a code “{shortened(name)}”. Choose another name.")
    _save(job, f"Added the code “{shortened(name)}”", after)


@routes.post
def from_themes(job: Job) -> None:
    before = _frame(job)
    after = before.add_themes(job.project.analysis)
    added = counted(len(after.codes) - len(before.codes), "code")
    _save(job, f"Made {added} from the themes", after)


@routes.upload
def load_codes(job: Job) -> None:
    before = _frame(job)
    after = before.add(job.file)
    added = counted(len(after.codes) - len(before.codes), "new code")
    _save(job, f"Loaded {added} from {job.file.name}", after)


@routes.upload
def load_known(job: Job) -> None:
    after = _frame(job).add_known(job.project.analysis, job.file)
    _save(job, f"Loaded the coded answers in {job.file.name}", after)


@routes.post
def rename(job: Job) -> None:
    code, name = job.get("code"), job.get("name").strip()
    after = _frame(job).rename(code, name, job.get("description", str, None))
    step = "Described the code “{}”" if name == code else "Renamed the code “{}” to “{}”"
    _save(job, step.format(shortened(code), shortened(name)), after)


@routes.post
def remove(job: Job) -> None:
    code, into = job.get("code"), job.get("into", str, None)
    step = "Deleted the code “{}”" if into is None else "Merged the code “{}” into “{}”"
    _save(job, step.format(shortened(code), shortened(into or "")), _frame(job).remove(code, into))


@routes.post
def mark(job: Job) -> None:
    id, codes, analysis = job.get("id"), job.get("codes", list[str]), job.project.analysis
    id = analysis.ideas["id"][analysis.row_of(id)]
    names = joined([f"“{shortened(code)}”" for code in codes]) if codes else "no code"
    unread = [each for each in job.project.settings.get("reworded_ids", ()) if each != id]
    step = f"Gave answer {shortened(id)} {names}"
    _save(job, step, _frame(job).mark(id, codes), reworded_ids=unread or None)


@routes.post
def trust(job: Job) -> None:
    """Clear the reminder about the ``reworded`` answers, or else the one about added codes."""
    cleared = "reworded_ids" if job.get("reworded", bool, False) else "recheck_by_id"
    job.project.change("Kept the earlier coded answers as they are", **{cleared: None})


def _frame(job: Job) -> "CodeFrame":
    """Return the project's frame, which starts as the one that its run was given."""
    settings, analysis = job.project.settings, job.project.analysis
    if "codes" not in settings:
        given, start = analysis.options.keywords, lla.CodeFrame()
        with suppress(LlaError):  # The run's files may be gone.
            start = start.add(given["codes"]) if given.get("codes") else start
            start = start.add_known(analysis, given.get("known")) if start.codes else start
        return start
    names = ("codes", "known", "recheck_by_id")
    return lla.CodeFrame(*(dict(settings.get(name) or {}) for name in names))


def _save(job: Job, step: str, after: "CodeFrame", **more: Any) -> None:
    # The log keeps the order of a list, but not that of a dict's keys.
    codes = [list(pair) for pair in after.codes.items()]
    job.project.change(step, codes=codes, known=after.known, recheck_by_id=after.recheck, **more)


def _coding(job: Job) -> "Coding":
    with _fitting:
        analysis, current = job.project.analysis, _frame(job)
        last = _fits.get(job.project)
        if last is None or last[0] is not analysis or last[1] != current:
            coding = lla.code(
                analysis, list(current.codes.items()), current.known_in(analysis) or None
            )
            last = _fits[job.project] = analysis, current, coding
    return last[2]
