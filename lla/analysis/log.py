"""The log: every edit, withdrawal and mark, as plain data.

An entry names its row by the id that the row has in this analysis. If the row is not here, the
entry also has a ``trace``: digests by which a later run knows the row again, and none of its text.
A cluster keeps its withdrawn rows out of the saved sample, so their traces say ``unsampled``.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

MARKS = pl.Schema(
    {
        "id": pl.String,
        "judge": pl.String,
        "criterion": pl.String,
        "weight": pl.Float64,
        "mark": pl.Float64,
        "current": pl.Boolean,
        "trace": pl.String,
    }
)
_EDITS: dict[str, Any] = {
    "kind": pl.String,
    "themes": pl.List(pl.Int64()),
    "label": pl.String,
    "id": pl.String,
    "group": pl.Int64,
    "absent": pl.Boolean,
    "from_steering": pl.Boolean,
}


@dataclass(frozen=True)
class Edit:
    """One merge, split, rename, move, follow, drop, same, apart, withdraw or restore, as JSON.

    ``themes`` are numbers: those merged, of which the first stays; the one split, then its new
    parts; the one given ``label``; or the one, if any, that the idea ``id`` went to or was dropped
    with. A move has a ``label`` if it made its theme. The ideas of one same share a ``group``.
    ``step`` is the entry of a steering file that asked for it, in JSON.
    """

    kind: str
    themes: list[int] = field(default_factory=list)
    label: str | None = None
    id: str | None = None
    step: str | None = None
    trace: dict[str, Any] | None = None
    group: int | None = None

    @property
    def absent(self) -> bool:
        """Whether the input lacks the row."""
        return self.trace is not None and not self.trace.get("unsampled")

    @property
    def row(self) -> tuple[str | None, str | None]:
        """The id, and the trace in JSON: equal for two entries about one row."""
        return self.id, json.dumps(self.trace, sort_keys=True) if self.trace else None


@dataclass(frozen=True, eq=False)
class Log:
    """The ``edits``, oldest first, and the judges' ``marks``, whose ``trace`` is in JSON.

    A mark is ``current`` unless a later `learn` left it out. A null one was left blank.
    ``steps`` has the key of each step of a project or a steering file that has been made.
    """

    edits: tuple[Edit, ...] = ()
    marks: pl.DataFrame = field(default_factory=MARKS.to_frame)
    steps: tuple[str, ...] = ()

    def plus(self, edits: Iterable[Edit]) -> "Log":
        """Return the log with further edits at its end."""
        return replace(self, edits=(*self.edits, *edits))

    def standing(self, kind: str = "withdraw") -> list[int]:
        """Return the places in ``edits`` of the withdrawals or drops that no restore has ended."""
        places: dict[tuple[str | None, str | None], list[int]] = {}
        for place, edit in enumerate(self.edits):
            if edit.kind == kind:
                places.setdefault(edit.row, []).append(place)
            elif edit.kind == "restore":
                places.pop(edit.row, None)
        return sorted(place for each in places.values() for place in each)

    def ids(self, kind: str) -> pl.Series:
        """Return the ids of the rows that are here and have a standing edit of one kind."""
        edits: Iterable[Edit] = self.edits
        if kind in ("withdraw", "drop"):
            edits = (self.edits[place] for place in self.standing(kind))
        return pl.Series([e.id for e in edits if e.kind == kind and not e.trace], dtype=pl.String)

    def regroupings(self, ids: pl.Series) -> list[tuple[bool, list[int]]]:
        """Return each same (True) and apart (False) with its rows among ``ids``, oldest first."""
        named = pl.concat([self.ids("same"), self.ids("apart")])
        if named.is_empty():
            return []
        rows = {ids[row]: row for row in ids.is_in(named.implode()).arg_true()}
        steps: dict[tuple[bool, int], list[int]] = {}
        for place, edit in enumerate(self.edits):
            if edit.kind in ("same", "apart") and not edit.trace and edit.id in rows:
                step = (False, place) if edit.group is None else (True, edit.group)
                steps.setdefault(step, []).append(rows[edit.id])
        return [(same, members) for (same, _), members in steps.items()]

    def theme_now(self, number: int) -> int:
        """Follow a theme's number through the merges. No number is ever given out twice."""
        for edit in self.edits:
            if edit.kind == "merge" and number in edit.themes:
                number = edit.themes[0]
        return number

    def with_marks(self, given: pl.DataFrame, here: pl.Series) -> "Log":
        """Add a table of marks that was read from the rows ``here``.

        It replaces a judge's earlier mark for an idea. Other earlier marks are kept, but stay
        current only if they are the same judges' marks for rows that could not be read.
        """
        new = given.with_columns(current=True, trace=None).cast(MARKS)
        old = self.marks.join(new, ["id", "judge", "criterion", "trace"], "anti", nulls_equal=True)
        unread = pl.col("trace").is_not_null() | ~pl.col("id").is_in(here.implode())
        same_judge = pl.col("judge").is_in(new["judge"].unique().implode())
        old = old.with_columns(pl.col("current") & same_judge & unread)
        return replace(self, marks=pl.concat([old, new]).sort(*MARKS))

    def table(self) -> pl.DataFrame:
        """Return the edits as users read them."""
        rows = [
            (e.kind, e.themes, e.label, e.id, e.group, e.absent, bool(e.step)) for e in self.edits
        ]
        return pl.DataFrame(rows, _EDITS, orient="row")
