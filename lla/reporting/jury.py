"""A jury that works through a folder: `run_jury` hands out waves, and `run_selection` decides.

    DIR/jury/wave-N/      the sheets that go out
    DIR/jury/returned/    what comes back, though a file anywhere in DIR/jury is read
    DIR/jury/record.json  the settings, every row handed out, and every mark ever read
    DIR/standings/        a report with the standings
    DIR/selection/        a report with the selection, and the feedback

The files that are present say what a mark is, and must agree. The record keeps the marks that are
no longer in any file, and the ones that were replaced. A judge gets a new sheet only when the last
is back, so a run that finds nothing new writes no sheet.
"""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.options import check_columns, check_count
from lla.analysis.result import Result
from lla.analysis.storage import load
from lla.errors import LlaError
from lla.io.files import read_file
from lla.io.ids import digest, plain_texts
from lla.io.table import match_column, unique_names
from lla.io.write import whole_file
from lla.messages import counted, joined, listed, quoted, reason
from lla.ranking.assign import check_judges, plan_wave
from lla.ranking.learn import learn
from lla.ranking.marks import COLUMNS, check_criteria, read_marks, read_pairs
from lla.ranking.rounds import idea_numbers
from lla.ranking.select import Selection, select
from lla.ranking.standings import Standings, standings
from lla.reporting.feedback import Feedback, feedback
from lla.reporting.folder import SELECTION, STANDINGS, Place, check_folder, locked
from lla.reporting.privacy import privacy_for
from lla.reporting.report import report
from lla.reporting.sheets import (
    OWN_COLUMNS,
    SUFFIXES,
    Entry,
    Scale,
    read_sheet,
    sheet_bytes,
    text_keys,
)

JURY, RETURNED = "jury", "returned"
_RECORD = "record.json"
# Returned files that were replaced. A hidden folder is not read.
_EARLIER = ".earlier"
_OPTIONS = ("judges", "criteria", "scale", "winners", "per_judge", "show")
_PLAIN = "mark"
# A sheet is worth opening from the first number of ideas, and is about a day's work at the second.
_SHEET_SIZES = (20, 200)
# Later waves together give about as many marks as the first.
_LATER_WAVES = 3
_NOT_SHEETS = re.compile(r"(?i)[.~].*|Thumbs\.db|desktop\.ini|__MACOSX")
_NAMED_FAULTS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Jury(Result):
    """The state of a jury. docs/jury.md describes the tables.

    ``analysis`` is ranked by the ``marks``, and ``standings`` is None until there are some.
    ``written`` lists the new sheets and ``awaited`` those that are out, by their judges.
    ``options`` are the kept keywords of `run_jury`.
    """

    title: ClassVar[str] = "Jury"
    in_page: ClassVar[bool] = False
    folder: Path
    analysis: Analysis
    standings: Standings | None
    judges: pl.DataFrame
    marks: pl.DataFrame
    written: tuple[Path, ...]
    notes: tuple[str, ...]
    awaited: tuple[tuple[str, Path], ...]
    options: dict[str, Any]
    _sheets: dict[Path, Callable[[], bytes]]

    def sheet(self, path: Path) -> bytes:
        """Return an awaited sheet anew, without what has been withdrawn or masked since."""
        if path not in self._sheets:
            raise LlaError(f"{path} is not among the sheets that are awaited.")
        return self._sheets[path]()

    @property
    def returned(self) -> list[Path]:
        """The files that lie in the folder for returned sheets."""
        files = (self.folder / JURY / RETURNED).glob("*")
        return sorted(p for p in files if p.is_file() and not _NOT_SHEETS.fullmatch(p.name))

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"jury": self.judges, "marks": self.marks}

    def summary(self) -> list[str]:
        return self.standings.summary() if self.standings else ["No marks have come back yet."]

    def advice(self) -> list[str]:
        return list(self.notes)


@dataclass(frozen=True, eq=False)
class Decision:
    """What `run_selection` wrote into ``folder``, and its ``notes`` on the sheets."""

    folder: Path
    analysis: Analysis
    selection: Selection
    feedback: Feedback
    notes: tuple[str, ...]


@dataclass
class _Row:
    """One idea in one judge's hands. ``marks`` has None where the judge abstains.

    ``id`` is from the ``column`` that named ideas then, and ``text`` is a digest. ``sheet`` is
    empty if the mark came unasked. ``shown`` are the id and a digest of the text on the sheet.
    """

    judge: str
    id: str
    column: str | None
    text: str
    sheet: str = ""
    shown: list[str] = field(default_factory=list)
    marks: dict[str, float | None] = field(default_factory=dict)
    comment: str | None = None
    source: str | None = None
    replaced: list[list[Any]] = field(default_factory=list)

    @property
    def ref(self) -> str:
        # The first letter keeps a spreadsheet from reading it as a number.
        return "r" + digest(json.dumps([self.judge.lower(), self.id, self.text]))[:11]


@dataclass
class _Record:
    """What record.json holds. ``conflicts`` are rows that a judge must not get."""

    judges: list[str] = field(default_factory=list)
    criteria: dict[str, float] = field(default_factory=lambda: {_PLAIN: 1.0})
    scale: str = "1 to 10"
    winners: int = 30
    per_judge: int | None = None
    show: list[str] = field(default_factory=list)
    waves: int = 0
    conflicts: list[_Row] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "_Record":
        if not path.exists():
            return cls()
        try:
            data = json.loads(path.read_bytes())
            rows = {key: [_Row(**row) for row in data[key]] for key in ("conflicts", "rows")}
            return cls(**data | rows)
        except (ValueError, TypeError, KeyError) as error:
            raise LlaError(f"{path} is damaged ({reason(error)}). Restore it.") from error

    def write(self, path: Path) -> None:
        with whole_file(path) as file:
            file.write(json.dumps(vars(self), default=vars).encode())

    def sheets_back(self) -> set[str]:
        """Return the sheets that have any mark."""
        return {row.sheet for row in self.rows if row.marks}

    def awaited(self) -> dict[str, list[_Row]]:
        """Return the rows of each sheet that a sitting judge has not yet put a mark on."""
        back = self.sheets_back()
        sheets: dict[str, list[_Row]] = {}
        for row in self.rows:
            if row.sheet and row.sheet not in back and row.judge in self.judges:
                sheets.setdefault(row.sheet, []).append(row)
        return sheets

    def abstentions(self) -> list[_Row]:
        """Return the rows on which the judge has skipped any criterion."""
        return [row for row in self.rows if None in row.marks.values()]

    def spelled(self) -> dict[str, str]:
        """Return every judge, past or present, by the name in lower case."""
        return {name.lower(): name for name in (*self.judges, *(row.judge for row in self.rows))}


class _Ideas:
    """Finds the idea of a `_Row` in an analysis that may have been run again since."""

    def __init__(self, analysis: Analysis) -> None:
        ideas, self.column = analysis.ideas.sort("id"), analysis.options.id
        self.texts = dict(zip(ideas["id"], map(digest, plain_texts(ideas["text"])), strict=True))
        self.ids = {text: id for id, text in reversed(self.texts.items())}
        self.aside = set(ideas.drop_nulls("set_aside")["id"])

    def row(self, judge: str, id: str) -> _Row:
        return _Row(judge, id, self.column, self.texts[id])

    def find(self, row: _Row) -> str | None:
        """Follow the id if it is from the same column, and else the text, as row numbers shift."""
        if self.texts.get(row.id) == row.text or (row.column and row.column == self.column):
            return row.id if row.id in self.texts else None
        return self.ids.get(row.text)

    def active(self, rows: Iterable[_Row]) -> Iterator[tuple[str, _Row]]:
        """Yield the present id of each row whose idea is neither gone nor set aside."""
        for row in rows:
            if (id := self.find(row)) is not None and id not in self.aside:
                yield id, row

    def pairs(self, rows: Iterable[_Row]) -> pl.DataFrame:
        pairs = [(id, row.judge) for id, row in self.active(rows)]
        return pl.DataFrame(pairs, {"id": pl.String, "judge": pl.String}, orient="row")


def run_jury(
    folder: Place,
    judges: Iterable[str] | None = None,
    *,
    criteria: Any = None,
    scale: Any = None,
    winners: int | None = None,
    per_judge: int | None = None,
    conflicts: Any = None,
    show: str | Iterable[str] | None = None,
    wave: bool = True,
    judge_names: bool = False,
    title: str | None = None,
) -> Jury:
    """Read the sheets that came back, report the standings and write the next ``wave``.

    ``folder`` holds an analysis. The first call names the ``judges``, and every option up to
    ``show`` is kept for the next. This is `lla jury`; see docs/jury.md.
    """
    analysis = load(folder)
    with _opened(folder) as (home, record):
        ideas, place = _Ideas(analysis), home / JURY
        _configure(record, analysis, ideas, judges, criteria, scale, conflicts, show)
        if winners is not None:
            record.winners = check_count(winners, "winners")
        if per_judge is not None:
            record.per_judge = check_count(per_judge, "per_judge")
        notes = _collect(place, record, ideas)
        analysis = _taught(analysis, record, ideas)
        if wave:
            notes += _hand_out(place, record, analysis, ideas)
        (place / RETURNED).mkdir(parents=True, exist_ok=True)
        record.write(place / _RECORD)
        jury = _jury(home, record, analysis, ideas, [])
        if (table := jury.standings) is not None:
            report(analysis, home / STANDINGS, table, jury, judge_names=judge_names, title=title)
        written = _write_sheets(place, record, analysis, ideas, notes) if wave else []
    return replace(jury, written=tuple(written), notes=tuple(notes))


def read_jury(folder: Place) -> Jury | None:
    """Return the state of a folder's jury, if it has one, and write nothing.

    If a file has a fault, the marks are those last recorded, and a note names it.
    """
    analysis, home = load(folder), _home(folder)
    ideas = _Ideas(analysis)
    notes: list[str] = []
    if not (record := _last_sound(home / JURY, ideas, notes)).judges:
        return None
    return _jury(home, record, _taught(analysis, record, ideas), ideas, notes)


def hand_in(folder: Place, sheet: Place) -> int:
    """Copy a returned sheet into a jury's folder, record its marks and count its marked rows.

    It takes the place of any file of its name. If it has a fault, nothing changes.
    """
    analysis, sheet = load(folder), Path(sheet)
    if sheet.suffix.lower() not in SUFFIXES:
        raise LlaError(f"{sheet.name} is no spreadsheet. Save its marks as .xlsx or CSV.")
    name = f"sheet {sheet.name}" if _NOT_SHEETS.fullmatch(sheet.name) else sheet.name
    with _opened(folder) as (home, record):
        if not record.rows:
            raise LlaError("No sheet has gone out yet. Name the judges first.")
        place, content = home / JURY, read_file(sheet)
        target = place / RETURNED / name
        ideas = _Ideas(analysis)
        if target.exists():
            record = _last_sound(place, ideas)
        _collect(place, record, ideas, {target: sheet})
        target.parent.mkdir(exist_ok=True)
        if target.exists():
            _put_away(target)
        with whole_file(target) as file:
            file.write(content)
        record.write(place / _RECORD)
    entries = read_sheet(target, name, list(record.criteria), Scale.of(record.scale), [])
    return sum(bool(entry.marks) for entry in entries)


def put_away(folder: Place, name: str) -> None:
    """Stop reading a returned file, as when a newer one disagrees. Its recorded marks stay."""
    analysis = load(folder)
    with _opened(folder) as (home, _):
        files = {path.name: path for path in (home / JURY / RETURNED).glob("*")}
        if name not in files:
            raise LlaError(f"No returned file is called {quoted(name)}.")
        _last_sound(home / JURY, _Ideas(analysis)).write(home / JURY / _RECORD)
        _put_away(files[name])


def _last_sound(place: Path, ideas: _Ideas, notes: list[str] | None = None) -> _Record:
    """Return the record with the marks in the files, or as it was if they have a fault."""
    record, notes = _Record.read(place / _RECORD), [] if notes is None else notes
    try:
        notes += _collect(place, record, ideas)
    except LlaError as fault:
        notes.append(str(fault))
        return _Record.read(place / _RECORD)
    return record


def _put_away(path: Path) -> None:
    earlier = path.parent / _EARLIER
    earlier.mkdir(exist_ok=True)
    path.replace(earlier / f"{digest(path.read_bytes().hex())[:8]}-{path.name}")


def _jury(home: Path, record: _Record, analysis: Analysis, ideas: _Ideas, notes: list[str]) -> Jury:
    counting = ((name, _valid_rows(record, ideas, rows)) for name, rows in record.awaited().items())
    awaited = {home / JURY / name: active for name, active in counting if active}
    return Jury(
        home,
        analysis,
        standings(analysis, record.winners) if analysis.learning else None,
        _judge_table(record, ideas),
        _mark_table(record, ideas),
        (),
        tuple(notes),
        tuple((active[0][1].judge, path) for path, active in awaited.items()),
        {name: getattr(record, name) for name in _OPTIONS},
        {path: partial(_sheet, record, analysis, active) for path, active in awaited.items()},
    )


def _home(folder: Place) -> Path:
    home = Path(folder).expanduser()
    return home if home.is_dir() else home.parent


def run_selection(
    folder: Place,
    *,
    out: Place | None = None,
    columns: str | Iterable[str] = (),
    judge_names: bool = False,
    title: str | None = None,
    brief: bool = False,
    **rules: Any,
) -> Decision:
    """Select by all the marks in a folder, and write the report and the feedback into ``out``.

    ``rules`` are those of `select`. This is `lla select`; see docs/jury.md.
    """
    analysis = load(folder)
    with _opened(folder) as (home, record):
        out = check_folder(home / SELECTION if out is None else out)
        if out.resolve() == home.resolve() or out.resolve().is_relative_to((home / JURY).resolve()):
            raise LlaError("The selection needs a folder of its own. Choose another --out.")
        ideas, notes = _Ideas(analysis), []
        if record.rows:
            notes = _collect(home / JURY, record, ideas)
            record.write(home / JURY / _RECORD)
        analysis = _taught(analysis, record, ideas)
        if record.rows:
            if analysis.learning is None:
                raise LlaError(
                    f"No marks have come back. Put the sheets in {home / JURY / RETURNED}."
                )
            if late := _judge_table(record, ideas).filter(pl.col("awaited") > 0)["judge"].to_list():
                notes.append(f"A sheet is still out with {listed(late, 10)}.")
    selection = select(analysis, **rules)
    # What a judge who abstains, even on one criterion, has written is meant for the organisers.
    comments = _mark_table(record, ideas).drop_nulls(["mark", "comment"])
    comments = comments.join(ideas.pairs(record.abstentions()), ["id", "judge"], "anti")
    letters = feedback(analysis, selection, comments, columns=columns, judge_names=judge_names)
    results: list[Result] = [selection, letters]
    if analysis.learning is not None:
        places = rules.get("size") or len(selection.winners) or record.winners
        # Under a budget the cut is not at a rank, so the jury's own is shown.
        results.insert(1, standings(analysis, record.winners if rules.get("budget") else places))
    inputs = [os.fspath(c) for c in [rules.get("cost")] if isinstance(c, str | os.PathLike)]
    report(
        analysis, out, *results, judge_names=judge_names, title=title, brief=brief, protect=inputs
    )
    return Decision(out, analysis, selection, letters, (*notes, *selection.advice()))


@contextmanager
def _opened(folder: Place) -> Iterator[tuple[Path, _Record]]:
    """Yield the analysis's folder and its record, while any other run waits."""
    home = _home(folder)
    try:
        with locked(home):
            yield home, _Record.read(home / JURY / _RECORD)
    except OSError as error:
        raise LlaError(f"Cannot use {error.filename or home} ({reason(error)}).") from error


def _configure(
    record: _Record,
    analysis: Analysis,
    ideas: _Ideas,
    judges: Any,
    criteria: Any,
    scale: Any,
    conflicts: Any,
    show: Any,
) -> None:
    """Take the options that were given. What the sheets so far depend on cannot change."""
    if judges is not None:
        spelled = record.spelled()
        record.judges = [spelled.get(name.lower(), name) for name in check_judges(judges)]
    if not record.judges:
        raise LlaError("Name the judges, as in --judges Ann,Bo,Cy / judges=['Ann', 'Bo', 'Cy'].")
    weights = check_criteria(criteria) or record.criteria
    scale = record.scale if scale is None else str(Scale.of(scale))
    if record.rows and (set(weights) != set(record.criteria) or scale != record.scale):
        raise LlaError(
            f"The sheets ask for {listed(list(record.criteria))} as {record.scale}. Only the "
            f"weights can change now. To start again, move the folder '{JURY}' away."
        )
    record.criteria, record.scale = weights, scale
    if show is not None:
        wanted = check_columns(show, "show")
        privacy_for(analysis, wanted, [])
        record.show = [analysis.column(name).name for name in wanted]
    names = [*OWN_COLUMNS, *weights, *record.show]
    for at, name in enumerate(names):
        if not name or match_column(names[:at], name):
            raise LlaError(f"A sheet cannot have another column {quoted(name)}. Rename it.")
    spelled = record.spelled()
    for id, judge in read_pairs(analysis, conflicts, "conflicts").rows():
        if judge.lower() not in spelled:
            raise LlaError(f"conflicts names {quoted(judge)}, who is not one of the judges.")
        if (row := ideas.row(spelled[judge.lower()], id)) not in record.conflicts:
            record.conflicts.append(row)


def _collect(
    place: Path, record: _Record, ideas: _Ideas, arriving: dict[Path, Path] | None = None
) -> list[str]:
    """Put what the files hold into the record, or name every fault. Return notes.

    ``arriving`` maps a path in the folder to the file that is about to be copied there.
    """
    sources = {path: path for path in place.rglob("*")} | (arriving or {})
    notes: list[str] = []
    faults: list[str] = []
    finder, scale = _RowFinder(record, ideas), Scale.of(record.scale)
    found: dict[tuple[str, str], tuple[float | None, Entry]] = {}
    comments: dict[str, set[str]] = {}
    for path in sorted(sources):
        name = path.relative_to(place)
        if path.is_dir() or path == place / _RECORD or any(map(_NOT_SHEETS.fullmatch, name.parts)):
            continue
        if path.suffix.lower() not in SUFFIXES:
            notes.append(f"{name} was not read. If it holds marks, save them as .xlsx or CSV.")
            continue
        entries = read_sheet(sources[path], name.as_posix(), list(record.criteria), scale, notes)
        if not entries and name.parts[0] == RETURNED:
            notes.append(f"{name} holds no marks.")
        for entry, row in finder.rows_of(entries, path.stem, notes):
            faults += [f"{entry.place}: {fault}" for fault in entry.faults]
            if row is None:
                continue
            if "comment" in entry.cells:
                comments.setdefault(row.ref, set()).add(entry.cells["comment"])
            for criterion, value in entry.marks.items():
                mark = None if math.isnan(value) else value
                other, earlier = found.setdefault((row.ref, criterion), (mark, entry))
                if other != mark:
                    faults.append(
                        f"{entry.place} has {quoted(entry.cells[criterion])} where {earlier.place} "
                        f"has {quoted(earlier.cells[criterion])} (remove the older file)"
                    )
    if faults:
        raise LlaError(
            f"{counted(len(faults), 'mark')} must be corrected first. "
            + "; ".join(faults[:_NAMED_FAULTS])
            + "; and more" * (len(faults) > _NAMED_FAULTS)
            + "."
        )
    changed = []
    for (ref, criterion), (mark, entry) in found.items():
        row = finder.by_ref[ref]
        if row.marks.get(criterion, mark) != mark:
            row.replaced.append([criterion, row.marks[criterion], row.source])
            changed.append(entry.place)
        row.marks[criterion], row.source = mark, entry.place
    for ref, texts in comments.items():
        kept = (text for text in texts if not any(text in other for other in texts - {text}))
        finder.by_ref[ref].comment = "\n".join(sorted(kept))
    if changed:
        notes.append(f"Changed since the last run: {joined(changed)}.")
    marked = [row for row in record.rows if row.marks]
    if unused := len(marked) - len(_valid_rows(record, ideas, marked)):
        notes.append(
            f"Kept but not counted, as the idea is withdrawn or gone, or the judge has a conflict "
            f"of interest: {counted(unused, 'mark')}."
        )
    return notes


class _RowFinder:
    """Says whose mark an entry is, and for which idea."""

    def __init__(self, record: _Record, ideas: _Ideas) -> None:
        self.record, self.ideas, self.judges = record, ideas, record.spelled()
        self.by_ref = {row.ref: row for row in record.rows}
        self.by_id = {(row.judge, (row.shown or [row.id])[0]): row for row in record.rows}
        self.texts = {row.shown[1] for row in record.rows if row.shown}

    def rows_of(
        self, entries: list[Entry], stem: str, notes: list[str]
    ) -> Iterator[tuple[Entry, _Row | None]]:
        """Yield each entry with its row, or with None and a fault."""
        rows = [self.by_ref.get(entry.cells.get("ref", "").lower()) for entry in entries]
        owners = {row.judge for row in rows if row}
        named = {name for name in self.judges.values() if f"-{_slug(name)}-" in f"-{_slug(stem)}-"}
        named -= {name for name in named if any(name != o and name in o for o in named)}
        usual = next(iter(owners or named)) if len(owners or named) == 1 else None
        keys = text_keys([entry.cells.get("text", "") for entry in entries])
        for entry, row, key in zip(entries, rows, keys, strict=True):
            cells = entry.cells
            is_bare = not cells.keys() & {"ref", "judge"} and digest(key) not in self.texts
            if is_bare and (owners or "id" not in cells) and not self._is_id(cells.get("id")):
                # Such as a judge's own average below the marks.
                notes.append(f"{entry.place} names no idea, and was left out.")
                continue
            try:
                # Someone may have filled in a colleague's sheet. Initials match by chance.
                others = {name for name in named if len(name) > 2} if not named & owners else set()
                if others and len(owners) == 1 and "judge" not in cells:
                    raise LlaError(
                        f"the file is named after {quoted(min(others))}, but the sheet is for "
                        f"{quoted(usual)} (rename it, or say who marked in a column 'judge')"
                    )
                yield entry, self._row(cells, row, usual, digest(key))
            except LlaError as fault:
                entry.faults.append(str(fault))
                yield entry, None

    def _is_id(self, id: str | None) -> bool:
        return id in self.ideas.texts or any(id == shown for _, shown in self.by_id)

    def _row(self, cells: dict[str, str], row: _Row | None, usual: str | None, text: str) -> _Row:
        id = cells.get("id", "")
        if row is None and "ref" in cells:
            raise LlaError(f"the ref {quoted(cells['ref'])} is on no sheet of this jury")
        judge = row.judge if row else usual
        if "judge" in cells and (judge := self.judges.get(cells["judge"].lower())) is None:
            raise LlaError(f"{quoted(cells['judge'])} is not one of the judges")
        if judge is None:
            raise LlaError("it has no ref (put the judge's name in the file's, or in 'judge')")
        row = row or self.by_id.get((judge, id))
        if row is None:
            if id not in self.ideas.texts:
                raise LlaError(f"it has no ref, and there is no idea {quoted(id)}")
            row = self.ideas.row(judge, id)
        elif row.shown:
            is_other_id = id != row.shown[0] and (row.judge, id) in self.by_id
            if is_other_id or (text != row.shown[1] and text in self.texts):
                raise LlaError("its id, text and ref are not one idea's (was only a part sorted?)")
        if row.judge != judge:
            row = _Row(judge, row.id, row.column, row.text)
        if row.ref not in self.by_ref:
            self.record.rows.append(row)
        return self.by_ref.setdefault(row.ref, row)


@cache
def _slug(name: str) -> str:
    """Return a name as it can stand in a file's name on any system."""
    return plain_texts(pl.Series([name]))[0].replace(" ", "-")[:60]


def _valid_rows(record: _Record, ideas: _Ideas, rows: Iterable[_Row]) -> list[tuple[str, _Row]]:
    """Return the rows whose marks count, each with its idea's present id."""
    barred = set(ideas.pairs(record.conflicts).rows())
    return [(id, row) for id, row in ideas.active(rows) if (id, row.judge) not in barred]


def _mark_table(record: _Record, ideas: _Ideas) -> pl.DataFrame:
    """Return the marks that count. A null one was skipped, or left blank on a returned sheet."""
    back = record.sheets_back()
    plain = list(record.criteria) == [_PLAIN]
    seen = (row for row in record.rows if row.sheet in back)
    rows = [
        (
            id,
            row.judge,
            None if plain else name,
            weight,
            row.marks.get(name),
            row.comment,
            row.source,
        )
        for id, row in _valid_rows(record, ideas, seen)
        for name, weight in record.criteria.items()
    ]
    schema: dict[str, Any] = {**COLUMNS, "comment": pl.String, "source": pl.String}
    return pl.DataFrame(rows, schema, orient="row").sort("id", "judge", "criterion", "mark")


def _taught(analysis: Analysis, record: _Record, ideas: _Ideas) -> Analysis:
    """Learn from the sheets, and from any other marks that the analysis came with."""
    marks = _mark_table(record, ideas).select(*COLUMNS)
    if marks["mark"].count() == 0:
        unlearned = analysis.learning is None and analysis.marks["usable"].any()
        return learn(analysis) if unlearned else analysis
    judge = pl.col("judge").str.to_lowercase()
    barred = ideas.pairs([*record.conflicts, *record.abstentions()])
    given = pl.concat([marks.drop_nulls("mark")["id", "judge"], barred])
    kept = read_marks(analysis, None).join(given, on=["id", judge], how="anti")
    weight = pl.col("criterion").replace_strict(record.criteria, default=pl.col("weight"))
    return learn(analysis, pl.concat([marks, kept.with_columns(weight=weight)]))


def _hand_out(place: Path, record: _Record, analysis: Analysis, ideas: _Ideas) -> list[str]:
    """Add a wave to the record, for the judges who hold no sheet. Return notes."""
    awaited = [row for rows in record.awaited().values() for row in rows]
    busy = {row.judge for _, row in _valid_rows(record, ideas, awaited)}
    if not (free := [name for name in record.judges if name not in busy]):
        return []
    share = (int(idea_numbers(analysis).max()) + 1) / len(record.judges)
    share /= _LATER_WAVES if analysis.learning else 1
    size = record.per_judge or min(max(math.ceil(share), _SHEET_SIZES[0]), _SHEET_SIZES[1])
    sitting = [row for row in (*record.conflicts, *record.rows) if row.judge in record.judges]
    wave = plan_wave(
        analysis,
        record.judges,
        size * len(free),
        winners=record.winners,
        conflicts=ideas.pairs(sitting),
        pending=ideas.pairs(awaited),
        busy=busy,
    )
    if wave.pairs.is_empty():
        return ["No new sheets: the judges whose sheets are back have had every idea."]
    record.waves += 1
    while (place / f"wave-{record.waves}").exists():
        record.waves += 1
    stems = unique_names(_slug(name) or "judge" for name in record.judges)
    folder = f"wave-{record.waves}"
    sheets = {n: f"{folder}/{s}-{folder}.xlsx" for n, s in zip(record.judges, stems, strict=True)}
    shown = _shown(analysis, wave.pairs["id"], [])
    keys = text_keys(shown["text"].to_list())
    for (id, judge), name, key in zip(wave.pairs.rows(), shown["id"], keys, strict=True):
        row = replace(ideas.row(judge, id), sheet=sheets[judge], shown=[name, digest(key)])
        record.rows.append(row)
    return [note for note in wave.notes if record.per_judge or "nobody" in note]


def _shown(analysis: Analysis, ids: pl.Series, columns: list[str]) -> pl.DataFrame:
    """Return what a judge sees of some ideas, which is masked as the page is."""
    privacy = privacy_for(analysis, columns, [])
    places = analysis.ideas.select("id").with_row_index("row")
    rows = ids.to_frame("id").join(places, "id", maintain_order="left")["row"]
    cells = {"id": privacy.ids(rows), "text": privacy.texts(analysis.ideas["text"].gather(rows))}
    return pl.DataFrame(cells | {name: privacy.cells(name, rows) for name in columns})


def _sheet(record: _Record, analysis: Analysis, active: list[tuple[str, _Row]]) -> bytes:
    """Return the workbook of one sheet's rows, each with its idea's present id."""
    ids, rows = zip(*active, strict=True)
    table = _shown(analysis, pl.Series(ids), record.show).with_columns(
        id=pl.Series([row.shown[0] for row in rows]), ref=pl.Series([row.ref for row in rows])
    )
    title = f"{rows[0].judge}, {Path(rows[0].sheet).parent.name.replace('-', ' ')}"
    return sheet_bytes(table, title, record.criteria, Scale.of(record.scale))


def _write_sheets(
    place: Path, record: _Record, analysis: Analysis, ideas: _Ideas, notes: list[str]
) -> list[Path]:
    """Write each awaited sheet that is not there, which also completes a run that was killed."""
    written = []
    for name, rows in record.awaited().items():
        path, active = place / name, _valid_rows(record, ideas, rows)
        if os.path.lexists(path):
            if 0 < len(active) < len(rows):
                notes.append(
                    f"{name} may hold {counted(len(rows) - len(active), 'idea')} that this judge "
                    "should no longer read. Delete it to have it written anew."
                )
        elif active and path.resolve().is_relative_to(place.resolve()):
            content = _sheet(record, analysis, active)
            path.parent.mkdir(exist_ok=True)
            with whole_file(path) as file:
                file.write(content)
            written.append(path)
    return written


def _judge_table(record: _Record, ideas: _Ideas) -> pl.DataFrame:
    """Count each judge's ideas: ``marked``, ``skipped``, left ``blank``, and still ``awaited``."""
    kinds, awaited = ("marked", "skipped", "blank", "awaited"), record.awaited()
    counts = {name: dict.fromkeys(kinds, 0) for name in sorted(record.spelled().values())}
    for _, row in _valid_rows(record, ideas, record.rows):
        if row.marks:
            kind = "skipped" if set(row.marks.values()) == {None} else "marked"
        else:
            kind = "awaited" if row.sheet in awaited else "blank"
        counts[row.judge][kind] += 1
    return pl.DataFrame([{"judge": name, **each} for name, each in counts.items()])
