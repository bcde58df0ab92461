"""The routes of the Start screen: a file, how to read it, earlier work, and later exports."""

import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis.draft import warm_up
from lla.analysis.history import HISTORY
from lla.analysis.options import as_list
from lla.analysis.preview import preview as preview_source
from lla.analysis.storage import QUESTIONS, saved_rows
from lla.errors import LlaError, Question
from lla.groups import GroupCountError, parse_groups
from lla.io.files import ENCODING_REMEDY
from lla.io.ids import ROW_NUMBERS, among
from lla.io.table import as_text, text_series
from lla.project import Project
from lla.reporting.folder import SAVED
from lla.reporting.privacy import without_advice
from lla.text.languages import UNKNOWN
from lla.text.lexicon import LANGUAGES
from lla.vectors import embeddings
from lla.workbench.jobs import Job, Routes, Workbench

routes = Routes()

_READING = ("sheet", "encoding", "id", "date_order")
_ROLES = ("language", "date", "author", "weight")
_FIRST_ROWS, _CELL_CHARACTERS, _FOLDER_CHARACTERS = 6, 160, 60
# A wide survey has hundreds of columns. The menus offer all of them.
_SHOWN_COLUMNS = 60
# A later export holds most of the earlier texts. Two surveys share only a few, such as "No".
_KEPT_SHARE = 0.5
# Each comparison reads an analysis's texts, so only the latest ones are tried.
_COMPARED_FOLDERS = 10
_EXAMPLE_OPTIONS = {"date": "date", "author": "author", "group": ["district"]}


@routes.get
def view(job: Job) -> dict[str, Any]:
    """Return the file that waits, the open analysis, and the earlier ones, newest first."""
    workbench = job.workbench
    questions = _questions(workbench.survey) if workbench.survey else {}
    earlier = [
        {"name": each.name, "label": questions.get(each.name, each.name), "changed": _changed(each)}
        for each in _folders(workbench)
        if each != workbench.folder
    ]
    return {
        "file": workbench.pending and workbench.pending.name,
        "home": workbench.home,
        "survey": workbench.survey is not None,
        "earlier": earlier,
        "analysis": workbench.project and _summary(workbench.project),
    }


@routes.upload
def receive(job: Job) -> None:
    _hold(job.workbench, job.file.replace, job.file.name)


@routes.post
def example(job: Job) -> dict[str, Any]:
    """Take the example corpus, and return the options that suit it."""
    # The build copies it into the package.
    shipped = Path(__file__).with_name("example.csv")
    source = shipped if shipped.exists() else Path(__file__).parents[2] / "examples" / "ideas.csv"
    _hold(job.workbench, lambda path: shutil.copyfile(source, path), "example.csv")
    return _EXAMPLE_OPTIONS


@routes.post
def discard(job: Job) -> None:
    _release(job.workbench)


@routes.post
def preview(job: Job) -> dict[str, Any]:
    """Return the waiting file's first rows, the guesses, and any question."""
    source = _pending(job)
    job.progress("Reading", 0.0)
    options = _options(job, *_READING, *_ROLES)
    if later := job.get("later", bool, False):
        before = job.project.analysis.options
        kept = {name: before.keywords.get(name) for name in _READING if name != "id"}
        options = kept | {"text": before.text, "id": before.id} | options | _later_filter(job)
    found = preview_source(source, **options)
    job.progress("Reading", 1.0)
    head = found.table.head(_FIRST_ROWS)
    first = [name for name in (found.id, *found.text) if name in head.columns]
    shown = list(dict.fromkeys([*first, *head.columns]))[:_SHOWN_COLUMNS]
    return {
        "rows": len(found.table),
        "columns": found.table.columns,
        "groups": groupable(found.table),
        "head": [[name, as_text(head[name]).str.slice(0, _CELL_CHARACTERS)] for name in shown],
        "sheets": found.sheets,
        "sheet": found.sheet,
        "text": found.text,
        "id": found.id or (ROW_NUMBERS if found.text else None),
        "languages": found.languages,
        "known_languages": sorted(LANGUAGES),
        "notes": list(filter(None, map(without_advice, found.notes))),
        "problem": found.problem and _problem(found.problem, source),
        "continues": None if later else _continued(job.workbench, found.texts),
        "model": None if later else _model(found.languages),
    }


@routes.post
def analyse(job: Job) -> dict[str, Any] | None:
    """Analyse the waiting file into a new project. Return what stands in the way, if anything."""
    workbench, source = job.workbench, _pending(job)
    if workbench.home is None and (workbench.project is not None or workbench.survey):
        raise LlaError("This folder holds an analysis. For another, run 'lla open' on its own.")
    folder = workbench.folder if workbench.home is None else _new_folder(workbench.home, source)
    options = _options(job, *_READING, *_ROLES) | {"themes": job.get("themes", int, None)}
    options["embeddings"] = bool(job.get("embeddings", str, ""))
    groups = [name for name in job.get("group", list[str], []) if name != options.get("author")]
    try:
        project = Project.create(folder, source, progress=job.progress, group=groups, **options)
    except LlaError as error:
        return _problem(error, source)
    _switch(workbench, project, folder)
    _release(workbench)
    return None


@routes.post
def update(job: Job) -> dict[str, Any] | None:
    """Take the waiting file as a later export. Return a question, if there is one."""
    source = _pending(job)
    try:
        job.project.update(
            source, progress=job.progress, **_options(job, *_READING) | _later_filter(job)
        )
    except Question as question:
        return _problem(question, source)
    _release(job.workbench)
    return None


@routes.post
def resume(job: Job) -> None:
    """Open an earlier analysis, by the name that `view` gave."""
    named = {folder.name: folder for folder in _folders(job.workbench)}
    if (folder := named.get(job.get("name"))) is None:
        raise LlaError("That analysis is no longer in the folder. Reload the page.")
    if folder != job.workbench.folder:
        _switch(job.workbench, Project.open(folder), folder)


def groupable(table: pl.DataFrame) -> list[str]:
    """Return the columns whose values repeat, and are few enough to compare."""
    names = []
    for column in table:
        try:
            groups = parse_groups(column)
        except GroupCountError:
            continue
        if len(groups.names) < len(column):
            names.append(column.name)
    return names


def _summary(project: Project) -> dict[str, Any]:
    analysis = project.analysis
    new = analysis.ideas.filter(among(analysis.ideas["id"], text_series("id", [*project.new_ids])))
    new = new.filter(pl.col("set_aside").is_null())
    labels = new["theme_label"].cast(pl.String).alias("label")
    return {
        "files": [Path(path).name for path in analysis.options.paths],
        "rows": len(analysis.ideas),
        "ideas": analysis.idea_count,
        "themes": len(analysis.themes),
        "new": len(new),
        "new_aside": len(project.new_ids) - len(new),
        "changed": len(project.changed_ids),
        "gone": len(project.gone_ids),
        "arrivals": labels.value_counts().sort("count", "label", descending=[True, False]),
        "notes": list(filter(None, map(without_advice, analysis.notes))),
    }


def _options(job: Job, *names: str) -> dict[str, Any]:
    """Return the options that the analyst has set."""
    options = {name: job.get(name, str, None) for name in names}
    options |= {name: job.get(name, list[str], None) for name in ("text", "where")}
    return {name: value for name, value in options.items() if value}


def _later_filter(job: Job) -> dict[str, Any]:
    """Return the first run's filter with the analyst's, which must not replace it."""
    earlier = job.project.analysis.options.keywords.get("where", [])
    if earlier is None and job.get("where", list[str], []):
        raise LlaError("The first run's filter could not be saved. Add this export from Python.")
    tests = [*as_list(earlier), *job.get("where", list[str], [])]
    return {"where": tests} if tests else {}


def _problem(error: LlaError, source: Path) -> dict[str, Any]:
    """Word an error for a page with menus, where the command would name options."""
    message = str(error).removeprefix(f"{source}: ")
    if not isinstance(error, Question):
        return {"message": without_advice(message) or message}
    problem = re.split(" Choose (?:from|one or more of) ", message)[0]
    return {
        "message": without_advice(problem.removesuffix(ENCODING_REMEDY)),
        "option": error.option,
        "choices": [choice._asdict() for choice in error.choices],
        "multiple": error.multiple,
    }


def _pending(job: Job) -> Path:
    if job.workbench.pending is None or job.get("file") != job.workbench.pending.name:
        raise LlaError("That file was replaced or analysed in another tab. Reload the page.")
    return job.workbench.pending


def _hold(workbench: Workbench, write: Callable[[Path], object], name: str) -> None:
    """Keep a file until it is analysed or discarded."""
    workbench.uploads.mkdir(parents=True, exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=workbench.uploads), name)
    write(path)
    _release(workbench)
    workbench.pending = path


def _release(workbench: Workbench) -> None:
    """Forget the waiting file, and remove it if it is our own copy."""
    path, workbench.pending = workbench.pending, None
    if path is not None and path.parent.parent == workbench.uploads:
        shutil.rmtree(path.parent, ignore_errors=True)


def _folders(workbench: Workbench) -> list[Path]:
    """Return the analyses that can be opened, the one last worked on first."""
    parent = workbench.home or workbench.survey
    folders = sorted(path.parent for path in parent.glob(f"*/{SAVED}")) if parent else []
    return sorted(folders, key=_changed, reverse=True)


def _questions(survey: Path) -> dict[str, str]:
    """Return the wording of the question in each of a survey's folders."""
    with suppress(OSError, pl.exceptions.PolarsError):  # A spreadsheet may have saved it again.
        index = pl.read_csv(survey / QUESTIONS, infer_schema=False)
        return dict(index["folder", "question"].rows())
    return {}


def _changed(folder: Path) -> float:
    # An edit is appended to the history's log, which changes no folder's time.
    return max(
        path.stat().st_mtime for path in [folder / SAVED, *folder.glob(f"{HISTORY}/*.jsonl")]
    )


def _continued(workbench: Workbench, texts: pl.Series) -> str | None:
    """Name the latest analysis of which some texts are a later export, if there is one."""
    for folder in _folders(workbench)[:_COMPARED_FOLDERS] if len(texts) else ():
        if (rows := saved_rows(folder, "text")) is not None:
            earlier = rows["text"].drop_nulls().unique()
            if among(earlier, texts).sum() > _KEPT_SHARE * len(earlier):
                return folder.name
    return None


def _model(languages: tuple[str, ...]) -> dict[str, Any] | None:
    """Return the model that would group by meaning, and its download, if it can be used."""
    if not embeddings.is_installed():
        return None
    name = embeddings.default_model({*languages} - {UNKNOWN})
    return {"name": name, "megabytes": embeddings.download_megabytes(name)}


def _new_folder(home: Path, source: Path) -> Path:
    """Name a folder after a file, with a number if that name is taken."""
    stem = re.sub(r"[^\w-]+", "-", source.name.split(".")[0])[:_FOLDER_CHARACTERS].strip("-")
    names = (f"{stem or 'ideas'}{f'-{number}' * (number > 1)}" for number in count(1))
    return next(home / name for name in names if not (home / name).exists())


def _switch(workbench: Workbench, project: Project, folder: Path) -> None:
    before, workbench.project, workbench.folder = workbench.project, project, folder
    if before is not None:
        before.close()
    warm_up(project.analysis)
