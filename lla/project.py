"""`Project`: an output folder whose analysis is corrected step by step, and loses nothing.

A change is computed from the present state without any lock, and then committed to the history if
that state is still the present one. So failed, cancelled or overtaken work leaves no trace.
"""

import filecmp
import shutil
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.edits import edit
from lla.analysis.fit import Progress
from lla.analysis.history import (
    HISTORY,
    History,
    Step,
    checksum,
    effect_of,
    exclusive,
    holding,
    replay,
    settings_after,
    settings_change,
    sync,
    unsaved_explained,
    with_mask,
)
from lla.analysis.linkage import match_rows
from lla.analysis.options import as_list, check_count, check_mask, plain
from lla.analysis.steering import WORDS, state_key, step_key, write_steering
from lla.analysis.storage import FILE_NAME, PARTS, load, question_folders, save
from lla.errors import LlaError
from lla.io.filters import FILTERED
from lla.io.ids import among
from lla.messages import counted, listed
from lla.pipeline import Previous
from lla.reporting.folder import Place, check_folder, queued
from lla.reporting.guards import (
    hides_more,
    other_questions,
    remove_shared,
    survey_of,
    tell_other_questions,
)
from lla.study import QUESTIONS, Study, run_study, study_of

if TYPE_CHECKING:
    from lla.reporting.jury import Decision, Jury

# The analyses that are kept for undo and redo. Each may hold a corpus, so large ones get fewer.
_SNAPSHOTS, _LEAST_SNAPSHOTS, _SNAPSHOT_ROWS = 20, 3, 1_000_000
# The keywords of a run whose effect is in the analysis's log, so that a later run needs none.
_LOGGED = (
    "source",
    "previous",
    "steering",
    "exclude_ids",
    "restore_ids",
    "judged",
    "criteria",
    "mask",
)
_REPORT_SETTINGS = ("title", "show")


@dataclass(frozen=True)
class Steps:
    """A sentence for each of the ``steps``, oldest first. Those from ``position`` on are undone."""

    steps: tuple[str, ...]
    position: int

    @property
    def undo(self) -> str | None:
        """The step that `Project.undo` would take back, if any."""
        return self.steps[self.position - 1] if self.position else None

    @property
    def redo(self) -> str | None:
        """The step that `Project.redo` would make again, if any."""
        return self.steps[self.position] if self.position < len(self.steps) else None


@dataclass(frozen=True, eq=False)
class _State:
    """All that a change starts from, so that another thread never sees half of one."""

    revision: int
    steps: list[Step]
    analysis: Analysis
    settings: dict[str, Any]


class Project:
    """An analysis in its folder, with settings, undo and redo. See docs/steering.md.

    Make one with `create` or `open`. Every change is on disk when its call returns. A call's
    ``progress`` gets the stage "Saving" just before that, and can cancel the change by raising.
    ``notice`` says what the latest change did to the exported files, if anything.
    """

    _state: _State

    def __init__(self, folder: Path, plug_ins: Mapping[str, Any]) -> None:
        self.folder, self._plug_ins = folder.resolve(), plug_ins
        self._committing, self._held = threading.RLock(), ExitStack()
        self._snapshots: dict[int, Analysis] = {}
        self._checkpoint: tuple[str, Analysis] | None = None
        self._closed, self.notice = False, ""
        with unsaved_explained(folder), queued(self.folder):
            (self.folder / HISTORY).mkdir(exist_ok=True)
            self._held.enter_context(exclusive(self.folder))

    @classmethod
    def create(
        cls, folder: Place, source: Any, *, progress: Progress | None = None, **options: Any
    ) -> Self:
        """Analyse a source into a folder that has no analysis, with the options of `run_study`."""
        home = check_folder(folder, names=())

        def check_unused() -> None:
            if (home / FILE_NAME).exists() or History.read(home).steps or question_folders(home):
                raise LlaError(
                    f"{home} already holds an analysis. Open it, or choose a new folder."
                )

        check_unused()
        analysis = check_analysis(run_study(source, progress=progress, **options).analysis)
        _announce(progress)
        with unsaved_explained(home):
            home.mkdir(parents=True, exist_ok=True)
        project = cls(home, {name: options.get(name) for name in ("tokenizer", "stemmer")})
        with project._closed_on_failure():
            check_unused()
            project._start(None, analysis)
            # The history is whole without this file, which only marks the folder as an analysis's.
            with suppress(LlaError), project.writing():
                save(analysis, home / FILE_NAME)
        return project

    @classmethod
    def open(cls, folder: Place, **plug_ins: Any) -> Self:
        """Open a project, or any output folder of `lla analyze`. ``plug_ins`` are as in `load`."""
        home = Path(folder).parent if Path(folder).name == FILE_NAME else Path(folder)
        if not home.is_dir():
            raise LlaError(f"There is no folder {home}. Give an output folder of lla analyze.")
        if question_folders(home) or not ((home / FILE_NAME).is_file() or History.read(home).steps):
            load(home)  # It says what the folder lacks.
        if (home / PARTS).is_dir() and load(home, **plug_ins).population is not None:
            raise LlaError(
                f"{home} is a cluster's result, of which a project would have only a sample. "
                "Edit it with --steering and --previous, or analyse the rows without a cluster."
            )
        project = cls(home, plug_ins)
        with project._closed_on_failure():
            history = project._history = History.read(project.folder)
            state = project._state_at(history.standing) if history.steps else None
            if state and history.is_current(home / FILE_NAME):
                project._state = state
            else:
                project._start(state, load(home, **plug_ins), adopted=True)
            project._remove_unused_files()
        return project

    def close(self) -> None:
        """Free the folder. There is nothing left to save."""
        with self._committing:
            self._closed = True
            self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Project in {self.folder}, after {counted(self.history.position, 'step')}"

    @property
    def analysis(self) -> Analysis:
        """The analysis with every standing edit."""
        return self._state.analysis

    @property
    def settings(self) -> dict[str, Any]:
        """What `change` has set. Do not alter its values in place."""
        return dict(self._state.settings)

    @property
    def revision(self) -> int:
        """A number that rises with every change, undo and redo."""
        return self._state.revision

    @property
    def history(self) -> Steps:
        """The steps that can be undone and redone."""
        history = self._history
        return Steps(tuple(step["description"] for step in history.steps[1:]), history.position - 1)

    @property
    def exported(self) -> bool:
        """Whether `export` has written the present state."""
        return self._history.exported == self._state.steps[-1]["revision"]

    @property
    def new_ids(self) -> list[str]:
        """The ideas that the latest export added."""
        return list(_last_run(self._state).get("new", ()))

    @property
    def changed_ids(self) -> list[str]:
        """The ideas whose text the latest export changed."""
        return list(_last_run(self._state).get("changed", ()))

    @property
    def gone_ids(self) -> list[str]:
        """The ideas that the latest export lacks, by their ids in the one before."""
        return list(_last_run(self._state).get("gone", ()))

    def edit(
        self, description: str | None = None, *, progress: Progress | None = None, **edits: Any
    ) -> Analysis:
        """Make the edits of `lla.edit` as one step, and return the new analysis."""
        state = self._state
        before, edits = state.analysis, _plain(edits, "An edit")
        after = edit(before, **edits)
        asked = {kind: value for kind, value in edits.items() if value not in (None, [], {})}
        if asked.get("follow") is False:
            del asked["follow"]
        made = datetime.now(UTC).isoformat(timespec="microseconds")
        step: Step = {
            "description": description or _describe(before, after),
            "made": made,
            "edit": asked,
        }
        step["key"] = step_key({"made": made, **asked})
        after = replace(after, log=replace(after.log, steps=(*after.log.steps, step["key"])))
        if before.learning is not None and after.learning is not before.learning:
            # What was learned from rows that have changed is no effect that could be folded.
            after = _relearned(after)
        # Nor is a restored idea's embedding, as the folder must open without the model.
        elif "restore" not in asked or before.embeddings is None:
            step["effect"] = effect_of(before, after)
        _announce(progress)
        self._commit(state, step, after)
        return after

    def change(
        self, description: str, /, *, progress: Progress | None = None, **settings: Any
    ) -> None:
        """Set some settings to plain JSON values, as one step. None removes one."""
        state = self._state
        if "mask" in settings:
            settings["mask"] = check_mask(settings["mask"] or ())
        change = settings_change(state.settings, _plain(settings, "A setting"))
        _announce(progress)
        self._commit(state, {"description": str(description), **change}, state.analysis)

    def undo(self, *, progress: Progress | None = None) -> str:
        """Take back the latest step, and return its sentence."""
        state = self._state
        if len(state.steps) == 1:
            raise LlaError("There is nothing to undo.")
        self._go(state, state.steps[:-1], progress)
        return str(state.steps[-1]["description"])

    def redo(self, *, progress: Progress | None = None) -> str:
        """Make the step that was last undone again, and return its sentence."""
        state = self._state
        steps = self._history.steps[: len(state.steps) + 1]
        if len(steps) <= len(state.steps):
            raise LlaError("There is nothing to redo.")
        self._go(state, steps, progress)
        return str(steps[-1]["description"])

    def go(self, position: int, *, progress: Progress | None = None) -> None:
        """Undo or redo, at once, until so many of the history's steps stand."""
        state, steps = self._state, self._history.steps
        if check_count(position, "The position", 0) >= len(steps):
            raise LlaError(f"The history has only {counted(len(steps) - 1, 'step')}.")
        self._go(state, steps[: position + 1], progress)

    def update(self, source: Any, *, progress: Progress | None = None, **options: Any) -> Analysis:
        """Carry the work on to a later export, with the earlier options unless others are given."""
        state = self._state
        before = state.analysis
        carried = _carried_options(before) | {
            k: v for k, v in self._plug_ins.items() if v is not None
        }
        carried.pop("encoding", None)  # It was one file's, and would garble another's silently.
        if lost := [
            name for name, value in carried.items() if value is None and name not in options
        ]:
            raise LlaError(f"The first run's {lost[0]}= could not be saved. Pass it again.")
        previous = Previous((before, *other_questions(self.folder, before).values()))
        study = run_study(source, progress=progress, previous=previous, **carried | options)
        after = check_analysis(study.analysis)
        step = _run_step(state, after)
        _announce(progress)
        self._commit(state, step, after)
        return after

    def study(self) -> Study:
        """Answer the questions of the run and the settings, such as ``codes`` and ``group``."""
        return _study(self._state)

    def export(self, *, progress: Progress | None = None, **layout: Any) -> Path:
        """Write the report into the folder, with the options of `lla.report`, such as ``brief``."""
        from lla.reporting.report import report

        state, history = self._state, self._history
        if progress:
            progress("Answering", 0.1)
        study = _study(state)
        layout = {k: state.settings[k] for k in _REPORT_SETTINGS if k in state.settings} | layout
        _announce(progress)
        with self.writing():
            report(study, self.folder, **layout)
            saved = checksum(self.folder / FILE_NAME)
            history.append({"saved": [saved], "exported": state.steps[-1]["revision"]})
        return self.folder

    def jury(self, judges: Any = None, **options: Any) -> "Jury":
        """Call `lla.run_jury` on the folder."""
        from lla.reporting.jury import run_jury

        with self.writing():
            return run_jury(self.folder, judges, **options)

    def select(self, **rules: Any) -> "Decision":
        """Call `lla.run_selection` on the folder."""
        from lla.reporting.jury import run_selection

        with self.writing():
            return run_selection(self.folder, **rules)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Let this thread's calls write into the folder, while changes wait."""
        with self._committing:
            self._check_open()
            with holding(self._history):
                yield

    def steering(self) -> str:
        """Return a steering file with which its first line's command gives the same tables."""
        steps, mask = self._state.steps, self.analysis.options.mask
        starts = [at for at, step in enumerate(steps) if "run" in step]
        runs: list[dict[str, Any]] = []
        for start, end in reversed([*zip(starts, [*starts[1:], len(steps)], strict=True)]):
            run = steps[start]["run"]
            made = [
                {"note": step["description"], "made": step["made"], **step["edit"]}
                for step in steps[start:end]
                if "edit" in step
            ]
            keywords = {**run["keywords"], "source": self._sources(run), "step": made}
            # An earlier run is made again from its files, unless they cannot give all that it had.
            if runs and (None in keywords.values() or "judged" in keywords):
                runs[0]["previous"] = self._saved_at(steps[:end])
                break
            runs.insert(0, keywords)
            if "previous" in keywords and not run["follows"]:
                keywords["previous"] = str(self._history.path(steps[start]["checkpoint"]))
            else:
                keywords.pop("previous", None)
            if not run["follows"]:
                break
        return write_steering(runs, mask)

    def _sources(self, run: Step) -> list[str] | None:
        """Return a run's files, or the history's copy of each that has since moved or changed."""
        if not run["copies"]:
            return run["keywords"].get("source")
        copies = map(self._history.path, run["copies"])
        return [
            path if _same_file(Path(path), copy) else str(copy)
            for path, copy in zip(run["keywords"]["source"], copies, strict=True)
        ]

    def _saved_at(self, steps: list[Step]) -> str:
        """Save the analysis after some steps beside the history, and return the file."""
        path = self._history.path(f"{steps[-1]['revision']}.lla")
        if not path.exists():
            save(self._state_at(steps).analysis, path)
        return str(path)

    def _start(self, state: _State | None, analysis: Analysis, **marks: bool) -> None:
        """Log a first analysis, or one that a command has since written into the folder."""
        self._history = History.read(self.folder)
        if state:
            self._state = state
        self._commit(state, _run_step(state, analysis) | marks, analysis, saved=True)

    def _commit(
        self, state: _State | None, step: Step, analysis: Analysis, *, saved: bool = False
    ) -> None:
        """Log a step after ``state``. ``saved`` says that analysis.lla is to hold its analysis."""
        history = self._history
        with self._committing:
            self._check_present(state)
            step["revision"] = revision = history.next_revision()
            settings = settings_after([step], state.settings if state else {})
            masked = with_mask(analysis, settings)
            try:
                if "effect" not in step and (state is None or analysis is not state.analysis):
                    self._write_checkpoint(step, analysis)
                if saved:
                    own = checksum(history.path(step["checkpoint"]))
                    step["saved"] = [checksum(self.folder / FILE_NAME) or own]
                else:
                    step |= self._retire_shared(masked, settings)
                history.append(step)
            except BaseException:
                self._remove_unused_files()
                raise
            self._state = _State(revision, history.standing, masked, settings)
            if "effect" in step or "checkpoint" in step:
                self._keep(history.standing, analysis)

    def _write_checkpoint(self, step: Step, analysis: Analysis) -> None:
        """Save a step's analysis, and copy the files that its run read."""
        history, revision = self._history, step["revision"]
        step["checkpoint"] = f"{revision}.lla"
        with unsaved_explained(self.folder):
            save(analysis, history.path(step["checkpoint"]))
            sync(history.path(step["checkpoint"]), history.path(""))
            files = [*map(Path, analysis.options.keywords.get("source") or ())]
            if "run" in step and all(file.is_file() for file in files):
                for number, file in enumerate(files, 1):
                    name = f"{revision}.{number}/{file.name}"
                    history.path(name).parent.mkdir()
                    sync(Path(shutil.copyfile(file, history.path(name))))
                    step["run"]["copies"].append(name)
        self._checkpoint = step["checkpoint"], analysis

    def _go(self, state: _State, steps: list[Step], progress: Progress | None) -> None:
        target = self._state_at(steps)
        _announce(progress)
        with self._committing:
            self._check_present(state)
            revision = self._history.next_revision()
            retired = self._retire_shared(target.analysis, target.settings)
            self._history.append({"revision": revision, "position": len(steps), **retired})
            self._state = replace(target, revision=revision)

    def _retire_shared(self, analysis: Analysis, settings: dict[str, Any]) -> Step:
        """Tell any other questions, remove the files that now show too much, and say what to log.

        This comes before the change is logged, so that no crash can leave them behind.
        """
        home, state = self.folder, self._state
        folders = tell_other_questions(home, state.analysis, analysis)
        if hides := _hides_more(state, analysis, settings):
            folders += filter(None, (home, survey_of(home)))
        self.notice, left = remove_shared(folders, home, analysis.options.paths)
        if left:
            warnings.warn(left, stacklevel=4)
        return {"exported": None} if hides else {}

    def _state_at(self, steps: list[Step]) -> _State:
        analysis = self._snapshots.get(_analysis_revision(steps)) or replay(steps, self._read)
        self._keep(steps, analysis)
        settings = settings_after(steps, {})
        return _State(self._history.revision, steps, with_mask(analysis, settings), settings)

    def _read(self, name: str) -> Analysis:
        """Open a checkpoint. The last one stays, as it has read its texts for the next undo."""
        last = self._checkpoint
        if last is None or last[0] != name:
            last = self._checkpoint = name, load(self._history.path(name), **self._plug_ins)
        return last[1]

    def _keep(self, steps: list[Step], analysis: Analysis) -> None:
        most = min(max(_SNAPSHOT_ROWS // len(analysis.ideas), _LEAST_SNAPSHOTS), _SNAPSHOTS)
        revision = _analysis_revision(steps)
        others = [each for each in self._snapshots.items() if each[0] != revision]
        self._snapshots = dict([*others, (revision, analysis)][-most:])

    def _remove_unused_files(self) -> None:
        """Remove the files of steps that failed, or that can no longer be redone."""
        used = {str(step["revision"]) for step in self._history.steps}
        with suppress(OSError):
            for path in self._history.path("").iterdir():
                stem = path.name.lstrip(".").partition(".")[0]
                if path.suffix == ".tmp" or (stem.isdecimal() and stem not in used):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _check_open(self) -> None:
        if self._closed:
            raise LlaError("This project is closed. Open it again with lla.Project.open.")

    def _check_present(self, state: _State | None) -> None:
        self._check_open()
        if state is not None and state is not self._state:
            raise LlaError("Not saved: another change came first. Try again.")

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise


def _announce(progress: Progress | None) -> None:
    if progress:
        progress("Saving", 1.0)


def _plain(values: dict[str, Any], what: str) -> dict[str, Any]:
    if (found := plain(values)) is None:
        raise LlaError(f"{what} may hold only text, numbers, lists and dicts.")
    return dict(found)


def _same_file(path: Path, copy: Path) -> bool:
    return path.is_file() and (not copy.is_file() or filecmp.cmp(path, copy, shallow=False))


def _hides_more(state: _State, analysis: Analysis, settings: dict[str, Any]) -> bool:
    """Say whether a change adds a mask, stops showing a column, or takes a text away."""
    before = state.analysis
    shown = [set(as_list(each.get("show"))) for each in (state.settings, settings)]
    if shown[0] - shown[1] or set(analysis.options.mask) - set(before.options.mask):
        return True
    if analysis.corpus is before.corpus:
        return False
    return hides_more(analysis, before)


def _analysis_revision(steps: list[Step]) -> int:
    """Return the revision of the last step that changed the analysis."""
    return next(s["revision"] for s in reversed(steps) if "effect" in s or "checkpoint" in s)


def _last_run(state: _State) -> Step:
    return next(step["run"] for step in reversed(state.steps) if "run" in step)


def _relearned(analysis: Analysis) -> Analysis:
    """Learn the order again from the marks that are left, if they are enough."""
    from lla.ranking.learn import learn

    with suppress(LlaError):
        return learn(analysis)
    return analysis


def _carried_options(analysis: Analysis) -> dict[str, Any]:
    """Return the keywords with which a later export is read and fitted as this one was."""
    options, read = analysis.options, analysis.model.preprocessor
    # What was guessed must not be guessed otherwise, and a released file has no keywords.
    known = {
        **{name: getattr(options, name) for name in ("date", "author", "within", "weight")},
        **{name: getattr(options, name) for name in ("method", "seed", "passages", "date_order")},
        "text": list(options.text) if len(options.paths) < 2 else None,
        "id": options.id if len(options.paths) < 2 else None,
        "attributes": [each.column for each in options.attributes],
        "language": None if options.language_guessed else list(read.languages),
    }
    steering = options.keywords.get("steering") or {}
    words = {"stop_words": read.stop_words, "synonyms": read.synonyms, "codebook": options.codebook}
    carried = {name: value for name, value in known.items() if value}
    if not options.keywords:
        carried |= plain({name: value for name, value in words.items() if value})
        if analysis.ideas["set_aside"].eq_missing(FILTERED).any():
            carried["where"] = None
    carried |= {k: v for k, v in options.keywords.items() if k not in _LOGGED + _REPORT_SETTINGS}
    # A number of themes would undo the merges, splits and drops since.
    if analysis.log.steps:
        carried.pop("themes", None)
    return carried | {"steering": {key: steering[key] for key in WORDS if key in steering}}


def _run_step(state: _State | None, after: Analysis) -> Step:
    """Return the step of a run: its keywords, how its rows differ, and the settings' new ids."""
    keywords = dict(after.options.keywords) or {**_carried_options(after), "source": None}
    layout = {name: keywords.pop(name) for name in _REPORT_SETTINGS if name in keywords}
    if not after.options.keywords and after.options.paths:
        keywords |= {"source": list(after.options.paths), "previous": "unknown"}
    names = [Path(path).name for path in keywords.get("source") or ()]
    read = f"Read {listed(names, 2) if names else 'the ideas'}"
    run: Step = {"keywords": keywords, "copies": [], "follows": False}
    if state is None:
        return {"description": read, "run": run, "settings": layout}
    rows = match_rows(state.analysis, after)
    ids, here = after.ideas["id"], rows.filter("found")
    run |= {
        "follows": keywords.get("previous") == state_key(state.analysis),
        "new": ids.filter(~ids.is_in(here["new_id"].implode())).to_list(),
        "changed": here.filter("changed")["new_id"].to_list(),
        "gone": rows.filter(~pl.col("found"))["id"].to_list(),
    }
    now = dict(rows.filter(pl.col("id") != pl.col("new_id"))["id", "new_id"].rows())
    renamed = {
        name: _with_ids(value, now)
        for name, value in state.settings.items()
        if now and (name == "known" or name.endswith(("_by_id", "_ids")))
    }
    settings = state.settings | renamed
    if reworded := [id for id in run["changed"] if id in settings.get("known", ())]:
        renamed["reworded_ids"] = sorted({*settings.get("reworded_ids", ()), *reworded})
    if "mask" in state.settings:  # A run or another question may have changed them.
        renamed["mask"] = list(after.options.mask)
    counts = ", ".join(f"{len(run[kind]):,} {kind}" for kind in ("new", "changed", "gone"))
    # Undoing this step brings them back, so it must say so.
    if (withdrawn := len(after.log.standing()) - len(state.analysis.log.standing())) > 0:
        counts += f", {withdrawn:,} withdrawn"
    if masked := sorted({*after.options.mask} - {*state.analysis.options.mask}):
        counts += f", {listed(masked)} masked"
    return {"description": f"{read}: {counts}", "run": run, "settings": renamed | layout}


def _with_ids(value: Any, now: Mapping[str, str]) -> Any:
    """Rename the ids that are a dict's keys, or a list's items at any depth."""
    if isinstance(value, dict):
        return {now.get(id, id): each for id, each in value.items()}
    return (
        [_with_ids(each, now) for each in value]
        if isinstance(value, list)
        else now.get(value, value)
    )


def _study(state: _State) -> Study:
    analysis = state.analysis
    asked = {
        name: value
        for name, value in {**analysis.options.keywords, **state.settings}.items()
        if name in QUESTIONS and name not in _LOGGED and value not in (None, [], {})
    }
    if isinstance(known := asked.pop("known", None), dict):
        here = set(analysis.ideas["id"])
        known = {id: names for id, names in known.items() if id in here}
    if known and asked.keys() & {"codes", "events"}:
        asked["known"] = known
    return study_of(analysis, analysis.options.keywords.get("source"), **asked)


def _describe(before: Analysis, after: Analysis) -> str:
    """Return a sentence on the entries that an edit added to the log."""
    labels = dict([*after.themes["theme", "label"].rows(), *before.themes["theme", "label"].rows()])
    kinds: dict[str, list[Any]] = {}
    for entry in after.log.edits[len(before.log.edits) :]:
        kinds.setdefault(entry.kind, []).append(entry)

    def named(numbers: Any) -> str:
        return listed([labels.get(each, each) for each in dict.fromkeys(numbers)], 3) or "no theme"

    parts, back = [], pl.Series([entry.id for entry in kinds.get("restore", ())], dtype=pl.String)
    places = after.ideas["id", "theme"].filter(among(after.ideas["id"], back))["theme"].drop_nulls()
    for kind, entries in kinds.items():
        ideas, themes = counted(len(entries), "idea"), named(n for e in entries for n in e.themes)
        firsts = named(entry.themes[0] for entry in entries if entry.themes)
        sentences = {
            "restore": f"restored {ideas} to {named(places)}",
            "withdraw": f"withdrew {ideas}",
            "apart": f"parted {ideas} from the copies",
            "same": f"joined {ideas} as copies",
            "merge": f"merged {themes}",
            "split": f"split {firsts}",
            "rename": f"renamed {themes} to {listed([entry.label for entry in entries], 3)}",
            "move": f"moved {ideas} to {themes}",
            "follow": f"let {ideas} follow to {themes}",
            "drop": f"dropped {themes} with {ideas}",
        }
        parts.append(sentences[kind])
    sentence = "; ".join(parts) or "changed nothing"
    return sentence[0].upper() + sentence[1:]
