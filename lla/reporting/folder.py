"""The output folder: it changes atomically, and only where lla wrote before.

A hidden manifest lists the size and CRC-32 of each file that lla wrote. Any other file, or one that
has been edited since, is the user's. New files are drafted aside and then renamed into place under
a lock, and a failure rolls the folder back.
"""

import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from lla.analysis.history import (
    HISTORY,
    LOCK,
    check_carried_on,
    exclusive,
    note_replaced,
    note_replacing,
    unsaved_explained,
)
from lla.analysis.storage import PARTS, load
from lla.errors import LlaError
from lla.io.write import whole_file, write_csv
from lla.parallel import parallel_map

PAGE, SAVED, BRIEF = "report.html", "analysis.lla", "brief.docx"
# The reports that are made from a folder's analysis and lie inside it, each with its command.
STANDINGS, SELECTION = "standings", "selection"
JURY_REPORTS = {STANDINGS: "lla jury", SELECTION: "lla select"}
# A person's work in a question's folder, which outlasts the survey's next run.
_WORK = (HISTORY, "jury", *JURY_REPORTS)
_MANIFEST = ".lla-files.json"
# Lists the single tables that `lla score` and `lla check` wrote, which no analysis may clear away.
_TABLE_MANIFEST = ".lla-tables.json"
_DRAFTS = ".lla-drafts"
_BROWSER_FILES = re.compile(r"(?i)\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory")
_STANDARD_FILES = (PAGE, "ideas.csv", "themes.csv", "pairs.csv", SAVED)
Place = str | os.PathLike[str]
Writer = Callable[[Path], object]
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".html", ".gz", ".lla")


def check_folder(
    out: Place, protect: Iterable[Place] = (), names: Iterable[str] = _STANDARD_FILES
) -> Path:
    """Refuse a folder in which writing ``names`` would fail, or replace a user's file."""
    if not isinstance(out, str | os.PathLike) or not str(out).strip() or "\0" in str(out):
        raise LlaError("The output folder has no usable name. Give a path, such as 'out'.")
    folder, inputs = Path(out), list(protect)
    with unsaved_explained(folder):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise LlaError(f"{_one_line(nearest)} is not a folder. Choose another --out.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise LlaError(
                f"There is no right to write in {_one_line(nearest)}. Choose another --out."
            )
        manifest = _read_manifest(folder)
        for path in filter(os.path.lexists, (folder / name for name in names)):
            if _is_input(path, inputs):
                raise LlaError(
                    f"{_one_line(path)} is an input, and would be overwritten. "
                    "Choose another --out."
                )
            _check_ours(path, manifest)
    return folder


def check_project(out: Place, previous: Place | None) -> None:
    """Refuse at once a run into an open project, or one that would not carry its work on."""
    folder = Path(out)
    with unsaved_explained(folder), exclusive(folder):
        if previous is None:
            check_carried_on(folder, None)


def write_folder(
    out: Place, writers: Mapping[str, Writer], protect: Iterable[Place], guard: Writer | None = None
) -> Path:
    """Draft every file, then put them in place and remove what is left of an earlier run.

    ``guard`` gets the locked folder just before anything in it changes, and may refuse.
    """
    inputs = list(protect)
    folder = check_folder(out, inputs, ())
    with unsaved_explained(folder), _created(folder), locked(folder):
        check_folder(folder, inputs, writers)
        drafts = folder / _DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)  # A run that was killed leaves them behind.
        try:
            (drafts / "earlier").mkdir(parents=True)
            for name, write in writers.items():
                write(drafts / name)
            _check_draft(folder, drafts)
            for name in writers:
                _carry_work(folder / name, drafts / name)
            if guard:
                guard(folder)
            note_replacing(folder / SAVED, drafts / SAVED)
            _swap(folder, drafts, list(writers), inputs)
            note_replaced(folder)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)
    return folder


def _check_draft(folder: Path, draft: Path) -> None:
    saved = draft / SAVED
    check_carried_on(folder, (lambda: load(saved).log.steps) if saved.exists() else None)


def _carry_work(question: Path, draft: Path) -> None:
    """Give the draft of a question's folder the work in the one that it will replace whole."""
    if work := _work_in(question):
        with exclusive(question):
            _check_draft(question, draft)
            for name in work:
                shutil.copytree(
                    question / name,
                    draft / name,
                    symlinks=True,
                    ignore=shutil.ignore_patterns(LOCK),
                )
        note_replaced(draft)


def _work_in(question: Path) -> list[str]:
    return [name for name in _WORK if (question / name).is_dir()]


def holds(folder: Path, name: str) -> bool:
    """Say whether a file is among those that lla last wrote into a folder."""
    return (folder / _MANIFEST).is_file() and name in _read_manifest(folder)


def clear_folder(folder: Path, protect: Iterable[Place]) -> list[str]:
    """Remove what lla wrote. Return the names of the files that stay: inputs, and edited ones."""
    inputs = list(protect)
    with unsaved_explained(folder), locked(folder):
        manifest = _read_manifest(folder)
        for path in (folder / name for name in manifest):
            if path.is_file() and _is_ours(path, manifest) and not _is_input(path, inputs):
                path.unlink()
        kept = sorted(name for name in manifest if (folder / name).exists())
        if not kept:
            (folder / _MANIFEST).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
    return kept


def check_table(out: str, inputs: Iterable[Place]) -> None:
    """Refuse a CSV file in place of a user's file or an analysis's own, or under a false name."""
    target = Path(out)
    if target.is_dir() or target.suffix.lower() in _NOT_CSV:
        raise LlaError(f"--out names a CSV file here, which {out} is not. End its name in .csv.")
    if not target.parent.is_dir():
        raise LlaError(f"There is no folder {target.parent}. Make it, or choose another --out.")
    if not target.exists():
        return
    if any(path.exists() and path.samefile(out) for path in map(Path, inputs)):
        raise LlaError(f"{out} is an input. Choose another --out.")
    if target.name in _read_manifest(target.parent):
        raise LlaError(f"{out} belongs to an analysis's output. Choose another --out.")
    # A device or an empty file holds nobody's work.
    if target.is_file() and target.stat().st_size:
        _check_ours(target, _read_manifest(target.parent, _TABLE_MANIFEST))


def write_table(table: pl.DataFrame, out: str) -> None:
    """Write a single table and note it as lla's, so that the same command may write it again."""
    write_csv(table, out)
    if (path := Path(out)).is_file() and not path.is_symlink():
        files = _read_manifest(path.parent, _TABLE_MANIFEST) | {path.name: [fingerprint(path)]}
        with whole_file(path.with_name(_TABLE_MANIFEST)) as file:
            file.write(json.dumps({"files": files}, indent=1).encode())


def fingerprint(path: Path) -> str:
    """Return a file's fingerprint. Unlike its time, this survives a copy of the folder."""
    if path.is_dir():
        # File browsers leave such files in any folder that they show.
        parts = sorted(part for part in path.iterdir() if not _BROWSER_FILES.fullmatch(part.name))
        return " ".join(f"{part.name}={fingerprint(part)}" for part in parts)
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}:{checksum:08x}"


def _read_manifest(folder: Path, manifest: str = _MANIFEST) -> dict[str, list[str]]:
    """Return the fingerprints of each file that lla wrote. A damaged manifest claims none."""
    try:
        files = json.loads((folder / manifest).read_bytes())["files"]
        return {
            name: list(fingerprints)
            for name, fingerprints in files.items()
            if Path(name).name == name
        }
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _write_manifest(folder: Path, files: dict[str, list[str]]) -> None:
    """Replace the manifest in one step."""
    draft = folder / _DRAFTS / _MANIFEST
    draft.write_text(json.dumps({"files": files}, indent=1), "utf-8")
    draft.replace(folder / _MANIFEST)


def _is_ours(path: Path, manifest: dict[str, list[str]]) -> bool:
    """Say whether a file is as lla wrote it."""
    if path.is_symlink() or not (path.is_file() or path.is_dir()):
        return False
    if path.is_dir() and path.name != PARTS:  # A question's folder has a manifest of its own.
        own = _read_manifest(path)
        files = (each for each in path.iterdir() if not _BROWSER_FILES.fullmatch(each.name))
        return path.name in manifest and all(
            each.name in (_MANIFEST, *_work_in(path)) or _is_ours(each, own) for each in files
        )
    if path.name == SAVED:  # `lla.save` writes it too, and keeps no manifest.
        with suppress(BadZipFile), ZipFile(path) as archive:
            return "lla.json" in archive.namelist()
    return path.name in manifest and fingerprint(path) in manifest[path.name]


def _check_ours(path: Path, manifest: dict[str, list[str]]) -> None:
    if not _is_ours(path, manifest):
        cause = "has changed since lla wrote it" if path.name in manifest else "is not lla's"
        raise LlaError(
            f"{_one_line(path)} {cause}, and would be overwritten. "
            "Move it away, or choose another --out."
        )


def _swap(folder: Path, drafts: Path, names: list[str], inputs: list[Place]) -> None:
    found = parallel_map(fingerprint, [drafts / name for name in names])
    before, after = _read_manifest(folder), {n: [f] for n, f in zip(names, found, strict=True)}
    left = (folder / name for name in before if name not in after)
    left = (path for path in left if not _work_in(path))
    stale = [path.name for path in left if _is_ours(path, before) and not _is_input(path, inputs)]
    # Until the end the manifest accepts both versions, so that a killed run can be repeated.
    both = {name: before.get(name, []) + after.get(name, []) for name in before | after}
    touched = []
    try:
        for name in (_MANIFEST, *names, *stale):
            if (folder / name).exists():
                _back_up(folder / name, drafts / "earlier" / name)
            touched.append(name)
            if name == _MANIFEST:
                _write_manifest(folder, both)
            elif name in after:
                (drafts / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        _write_manifest(folder, after)
    except BaseException:
        for name in reversed(touched):
            # The file that could not be replaced may refuse this too, and is still the old one.
            with suppress(OSError):
                if name in after and (folder / name).is_dir() and not (drafts / name).exists():
                    shutil.rmtree(folder / name)
                if (earlier := drafts / "earlier" / name).exists():
                    earlier.replace(folder / name)
                else:
                    (folder / name).unlink()
        raise


def _back_up(path: Path, copy: Path) -> None:
    if path.is_dir():
        path.replace(copy)
        return
    try:
        copy.hardlink_to(path)
    except OSError:
        shutil.copy2(path, copy)


def _is_input(path: Path, inputs: list[Place]) -> bool:
    places = (place for each in inputs for place in (Path(each), Path(each).parent))
    return path.exists() and any(os.path.exists(each) and path.samefile(each) for each in places)  # noqa: PTH110


def _one_line(path: Path) -> str:
    return " ".join(str(path).splitlines())


@contextmanager
def _created(folder: Path) -> Iterator[None]:
    """Make the folder, and take it away again if nothing comes of it."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other run into the same folder, and refuse one that is open as a project."""
    with exclusive(folder):  # A project may be writing, and nobody should wait to be refused.
        pass
    with queued(folder), exclusive(folder):
        yield


@contextmanager
def queued(folder: Path) -> Iterator[None]:
    """Make a second run into the same folder wait, where the system can."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
