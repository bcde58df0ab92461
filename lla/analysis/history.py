"""A project's history: an append-only log of steps in an output folder, with checkpoints.

A step either names a checkpoint, which is a saved analysis, or holds the effect of an edit, or
changes only settings. The present analysis is the last checkpoint with the effects since folded
into one rebuild. Undo and redo only log a new position. docs/saving.md gives the format.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from json import JSONDecodeError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from lla.analysis.analysis import Analysis
from lla.analysis.draft import apply_effects
from lla.analysis.log import Edit
from lla.analysis.model import ThemeAssignment
from lla.analysis.options import check_mask
from lla.errors import LlaError
from lla.io.ids import digest
from lla.messages import reason
from lla.text.corpus import with_cached

HISTORY, LOG, LOCK = "lla-history", "log.jsonl", "lock"
FORMAT = 1
Step = dict[str, Any]
# The history of the project that is now calling, which holds its folder's lock.
_HELD: ContextVar["History | None"] = ContextVar("held", default=None)


@dataclass
class History:
    """The ``steps``, of which those before ``position`` stand. The first is a checkpoint.

    ``saved`` has the checksums that analysis.lla may have if no one else has written it since, and
    ``exported`` is the revision of the step that the report shows. ``size`` counts the log's bytes
    up to the end of its last whole record.
    """

    folder: Path
    steps: list[Step] = field(default_factory=list)
    position: int = 0
    revision: int = 0
    saved: list[str] = field(default_factory=list)
    exported: int | None = None
    size: int = 0

    @classmethod
    def read(cls, folder: Path) -> "History":
        """Return a folder's history, which has no steps if there is none."""
        history, path = cls(folder), folder / HISTORY / LOG
        try:
            # What follows the last line break was cut short, and was never shown as done.
            lines = path.read_bytes().split(b"\n")[:-1]
        except (FileNotFoundError, NotADirectoryError):
            return history
        except OSError as error:
            raise LlaError(f"Cannot read {path} ({reason(error)}).") from error
        for number, line in enumerate(lines, 1):
            # A power cut can leave zeros in place of the blocks that were not yet written.
            if number == len(lines) and b"\0" in line:
                break
            try:
                record = json.loads(line)
                if record.get("format", FORMAT) > FORMAT:
                    raise LlaError(f"A newer lla wrote {path}. Upgrade lla.")
                history._take(record)
            except (AttributeError, LookupError, TypeError, JSONDecodeError, UnicodeError) as error:
                raise LlaError(
                    f"Line {number} of {path} is damaged. Restore the file, or delete that line "
                    "and those after it to keep the work before them."
                ) from error
            history.size += len(line) + 1
        return history

    @property
    def standing(self) -> list[Step]:
        """The steps that are not undone."""
        return self.steps[: self.position]

    @property
    def has_work(self) -> bool:
        """Whether a person's edit, setting or later export stands."""
        return any(not step.get("adopted") for step in self.standing[1:])

    def is_current(self, saved: Path) -> bool:
        """Say whether the log has the folder's state, and not an analysis that was saved since."""
        return bool(self.steps) and checksum(saved) in (None, *self.saved)

    def next_revision(self) -> int:
        """Return the time in milliseconds, so that not even a new folder repeats a revision."""
        return max(self.revision + 1, time.time_ns() // 1_000_000)

    def append(self, record: Step) -> None:
        """Put a record on disk and then take it in, or fail with both as they were."""
        record = record if self.size else {"format": FORMAT, **record}
        line, path = json.dumps(record, separators=(",", ":")).encode() + b"\n", self.path(LOG)
        with unsaved_explained(self.folder), path.open("ab", buffering=0) as file:
            try:
                file.truncate(self.size)
                rest = memoryview(line)
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
                if not self.size:
                    sync(path.parent, self.folder)
            except BaseException:
                with suppress(OSError):
                    file.truncate(self.size)
                raise
        self.size += len(line)
        self._take(record)

    def path(self, name: str) -> Path:
        """Return the place of one of the history's own files."""
        return self.folder / HISTORY / name

    def _take(self, record: Step) -> None:
        if "description" in record:
            self.steps = [*self.standing, record]
            self.position = len(self.steps)
        self.position = record.get("position", self.position)
        self.revision = record.get("revision", self.revision)
        self.saved = record.get("saved", self.saved)
        self.exported = record.get("exported", self.exported)


def effect_of(before: Analysis, after: Analysis) -> Step:
    """Return what an edit changed, as plain data. Rows go by their places in ``ideas``."""
    old, new = _by_row(before), _by_row(after)
    rows = np.flatnonzero((old.theme != new.theme) | (old.moved != new.moved))
    return {
        "entries": [
            {"kind": e.kind, "themes": e.themes, "label": e.label, "id": e.id, "group": e.group}
            for e in after.log.edits[len(before.log.edits) :]
        ],
        "rows": rows.tolist(),
        "theme": new.theme[rows].tolist(),
        "moved": new.moved[rows].astype(int).tolist(),
        "numbers": new.numbers.tolist(),
        "labels": list(new.names),
        "shown": after.model.catalog["theme_label"].to_list(),
        "next_number": int(new.next_number),
        "refit": after.model.themes is not before.model.themes,
    }


def replay(steps: Sequence[Step], read: Callable[[str], Analysis]) -> Analysis:
    """Return the analysis after some steps. ``read`` opens a checkpoint by its name."""
    start = max(at for at, step in enumerate(steps) if "checkpoint" in step)
    analysis = read(steps[start]["checkpoint"])
    edited = [step for step in steps[start:] if "effect" in step]
    if not edited:
        return analysis
    first, effects = _by_row(analysis), [step["effect"] for step in edited]
    for effect in effects:
        first.theme[effect["rows"]], first.moved[effect["rows"]] = effect["theme"], effect["moved"]
    last = replace(
        first,
        numbers=np.array(effects[-1]["numbers"], np.int64),
        names=tuple(effects[-1]["labels"]),
        next_number=effects[-1]["next_number"],
    )
    log = analysis.log.plus(Edit(**entry) for effect in effects for entry in effect["entries"])
    log = replace(log, steps=(*log.steps, *(step["key"] for step in edited)))
    refit = any(effect["refit"] for effect in effects)
    return apply_effects(analysis, log, last, effects[-1].get("shown", ()), refit=refit)


def _by_row(analysis: Analysis) -> ThemeAssignment:
    """Return the assignment with each row's theme number, or -1."""
    assignment = analysis.assignment
    theme = np.append(assignment.numbers, -1)[analysis.theme_index]
    moved = analysis.corpus.by_row(assignment.moved, False).copy()
    return replace(assignment, theme=theme, moved=moved)


def settings_change(old: Mapping[str, Any], given: Mapping[str, Any]) -> Step:
    """Return the fields of a step that sets some settings. A dict is logged by its changed keys.

    >>> settings_change({"known": {"1": "a", "2": "b"}}, {"known": {"2": "b", "3": "c"}})
    {'patch': {'known': {'remove': ['1'], 'set': {'3': 'c'}}}}
    """
    change: Step = {}
    for name, value in given.items():
        if isinstance(before := old.get(name), dict) and isinstance(value, dict):
            patch = {
                "remove": [key for key in before if key not in value],
                "set": {k: v for k, v in value.items() if k not in before or before[k] != v},
            }
            if list(_patched(dict(before), patch)) == list(value):  # The keys keep their order.
                change.setdefault("patch", {})[name] = patch
                continue
        change.setdefault("settings", {})[name] = value
    return change


def settings_after(steps: Sequence[Step], start: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that some steps make of ``start``, which stays as it is."""
    settings = dict(start)
    copied: set[str] = set()
    for step in steps:
        settings |= step.get("settings", {})
        copied -= set(step.get("settings", ()))
        for name, patch in step.get("patch", {}).items():
            settings[name] = _patched(
                settings[name] if name in copied else {**settings[name]}, patch
            )
            copied.add(name)
    return {name: value for name, value in settings.items() if value is not None}


def with_mask(analysis: Analysis, settings: Mapping[str, Any]) -> Analysis:
    """Put the setting ``mask`` in the analysis's options, so that every report of it obeys it."""
    mask = check_mask(settings.get("mask", analysis.options.mask))
    if mask == analysis.options.mask:
        return analysis
    options = replace(analysis.options, mask=mask)
    return with_cached(replace(analysis), **vars(analysis) | {"options": options})


def _patched(values: dict[str, Any], patch: Step) -> dict[str, Any]:
    for key in patch["remove"]:
        del values[key]
    values.update(patch["set"])
    return values


def checksum(saved: Path) -> str | None:
    """Return a digest of the CRCs that a saved analysis lists, or None if it cannot be read."""
    with suppress(OSError, BadZipFile), ZipFile(saved) as archive:
        return digest(" ".join(f"{each.filename}:{each.CRC}" for each in archive.infolist()))
    return None


def sync(*paths: Path) -> None:
    """Make files, and the names in folders, outlast a power cut. Windows opens no folder."""
    for path in paths:
        if os.name == "posix" or path.is_file():
            handle = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


def disk_message(error: OSError, folder: Path) -> str:
    """Say that a folder could not be written, as on a full disk, and what to do."""
    return (
        f"Not saved: cannot write in {' '.join(str(folder).splitlines())} ({reason(error)}). Your "
        "earlier work is safe. Make room, close its files or choose another --out, and try again."
    )


@contextmanager
def unsaved_explained(folder: Path) -> Iterator[None]:
    """Turn a failure to write into its `disk_message`."""
    try:
        yield
    except (OSError, LlaError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise LlaError(disk_message(cause, folder)) from cause


@contextmanager
def holding(history: History) -> Iterator[None]:
    """Let this thread's calls write into a folder whose lock the caller has."""
    token = _HELD.set(history)
    try:
        yield
    finally:
        _HELD.reset(token)


def held(folder: Path) -> History | None:
    """Return a folder's history if the caller is its open project."""
    history = _HELD.get()
    return history if history and history.folder == folder.resolve() else None


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold the lock of a folder with a history, or refuse at once if an open project has it."""
    if not (folder / HISTORY).is_dir() or held(folder):
        yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(folder / HISTORY / LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise LlaError(
            f"{folder} is open in the workbench, or as an lla.Project. "
            "Close that first, or use another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def check_carried_on(folder: Path, keys: Callable[[], Iterable[str]] | None) -> None:
    """Refuse to replace a project's work with a fresh run, or one whose ``keys`` lack its edits."""
    history = History.read(folder)
    if not history.has_work or held(folder):
        return
    if keys is None or {step["key"] for step in history.standing if "key" in step} - {*keys()}:
        raise LlaError(
            f"{folder} holds work from the workbench, which this run would replace. To keep it, "
            "add --previous / previous= with the output folder. Otherwise choose another --out."
        )


def note_replacing(saved: Path, draft: Path) -> None:
    """Log a project's new analysis.lla first, so that after a crash it is no command's."""
    if history := held(saved.parent):
        history.append({"saved": [checksum(saved), checksum(draft)]})


def note_replaced(folder: Path) -> None:
    """Log that analysis.lla is now a command's, even if it equals one that the log knows."""
    history = History.read(folder)
    if history.steps and not held(folder):
        with suppress(LlaError):  # Any other file is told by its checksum.
            history.append({"saved": []})
