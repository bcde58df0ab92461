"""Record linkage: find the rows that an earlier analysis's log names in a later table.

A row is known again by its id where both tables use the same ids, and otherwise by its text and
its other cells. What a doubt costs differs. A withdrawn idea must never come back, so `_Search`
also weighs respelt ids and corrected texts, and stops the run where it cannot tell. A move or a
mark must never reach the wrong idea, so `_pair_rows` matches one to one, and an entry without a
sure match is kept as absent.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.log import Edit, Log
from lla.analysis.options import Options
from lla.arrays import Hashes
from lla.errors import LlaError
from lla.hashing import hash_strings
from lla.io.columns import join_text
from lla.io.dataset import Dataset
from lla.io.filters import EXCLUDED
from lla.io.ids import MARK, NO_ID, among, digest, plain_texts, skeletons
from lla.io.table import as_text
from lla.messages import counted, listed, quoted

# A new text that shares this part of their words with a withdrawn one may be its corrected form.
_ALIKE = 0.6
# Two people hardly write the same text of this many words, so such a row was exported twice.
_OWN_WORDS = 8
# This many ids are enough to tell whether two tables use the same ones.
_COMPARED = 2000
# The trace of a row whose answer to this question was never seen. No digest is empty.
_NO_TEXT = {"text": "", "twins": []}


@dataclass(frozen=True)
class Withdrawal:
    """A withdrawn idea. It holds digests only, so it can outlive a row that was deleted.

    ``keyed`` says that the id came from the input. ``text`` is the digest of the text, ``cells``
    that of the other columns, and ``twins`` are the ``cells`` of the kept rows with the same text.
    An ``absent`` one is not in ``ideas``. If it is ``unsampled``, a cluster's input did have it.
    """

    id: str
    keyed: bool
    text: str
    cells: str
    twins: Sequence[str]
    absent: bool = False
    unsampled: bool = False

    def entry(self) -> Edit:
        """Return it as the log has it."""
        trace = {
            "keyed": self.keyed,
            "text": self.text,
            "cells": self.cells,
            "twins": [*self.twins],
            **({"unsampled": True} if self.unsampled else {}),
        }
        return Edit("withdraw", id=self.id, trace=trace if self.absent else None)


@dataclass(frozen=True)
class Clues:
    """What picks the rows that linking to an analysis reads, from a table too large to hold.

    They have one of its ``ids``, the hash of one of its ``texts`` in the ``columns`` that it read,
    or the digest in one of its traces. A text with copies is sought only if the log names it.
    """

    columns: tuple[str, ...]
    ids: pl.Series
    texts: Hashes
    digests: frozenset[str]

    @classmethod
    def of(cls, analysis: Analysis) -> "Clues":
        ideas, edits = analysis.ideas, analysis.log.edits
        logged = pl.Series([each.id for each in edits], dtype=pl.String)
        aside = ideas["set_aside"]
        single = (ideas["copies"] == 1) & (aside.is_null() | aside.eq_missing(EXCLUDED))
        texts = plain_texts(ideas["text"].filter(single | among(ideas["id"], logged)))
        digests = frozenset(each.trace["text"] for each in edits if each.trace)
        return cls(analysis.options.text, ideas["id"], hash_strings(texts), digests)

    def match(self, dataset: Dataset) -> pl.Series:
        """Tell which rows of a part of the table are needed."""
        texts = plain_texts(_as_before(dataset, self.columns))
        found = np.isin(hash_strings(texts), self.texts)
        if self.digests:
            found |= np.array([digest(text) in self.digests for text in texts.to_list()])
        return among(dataset.ids, self.ids) | pl.Series(found)


def transferable(
    entries: list[tuple[Edit, Edit]], held: Iterable[list[tuple[Edit, Edit]]]
) -> list[tuple[Edit, Edit]]:
    """Return those of another question's withdrawals that this one's log should gain.

    An absent row's trace is of the other question's text, so here only its own id can find it.
    """
    logged = {now.id for each in held for _, now in each}
    return [
        (before, now if now.trace is None else replace(now, trace={**now.trace, **_NO_TEXT}))
        for before, now in entries
        if now.id not in logged and (now.trace is None or now.trace["keyed"])
    ]


def withdrawals(analysis: Analysis) -> list[Withdrawal]:
    """Return the withdrawals of the analysis's own rows, and those of rows that it lacked."""
    return _withdrawn(_as_dataset(analysis, _ids(analysis))) + absent_withdrawals(analysis)


def trace_withdrawn(log: Log, dataset: Dataset) -> Log:
    """Trace every entry about a withdrawn row, so that an analysis need not keep that row.

    ``dataset`` has those rows, and all others with their texts.
    """
    traces = {
        each.id: replace(each, absent=True, unsampled=True).entry().trace
        for each in _withdrawn(dataset)
    }
    edits = (replace(each, trace=each.trace or traces.get(each.id or "")) for each in log.edits)
    return replace(log, edits=tuple(edits))


def _withdrawn(dataset: Dataset) -> list[Withdrawal]:
    gone = dataset.set_aside.eq_missing(EXCLUDED)
    if not gone.any():
        return []
    ids, texts, columns = dataset.ids, plain_texts(dataset.texts), dataset.columns
    twins: dict[str, list[str]] = {}
    for row in (among(texts, texts.filter(gone)) & ~gone).arg_true():
        twins.setdefault(texts[row], []).append(_cells(columns, row))
    return [
        Withdrawal(
            ids[row],
            dataset.id_column is not None and MARK not in ids[row],
            digest(texts[row]),
            _cells(columns, row),
            tuple(twins.get(texts[row], ())),
        )
        for row in gone.arg_true()
    ]


def absent_withdrawals(analysis: Analysis) -> list[Withdrawal]:
    """Return the withdrawals of rows that the analysis lacks."""
    entries = (analysis.log.edits[place] for place in analysis.log.standing())
    return [Withdrawal(str(each.id), **each.trace, absent=True) for each in entries if each.trace]


def withdraw_again(
    dataset: Dataset,
    earlier: Analysis,
    stored: Sequence[Withdrawal],
    *,
    ask: bool = True,
    whole: bool = True,
) -> tuple[Dataset, list[tuple[Edit, Edit]]]:
    """Set the withdrawn rows aside, and return each one's log entry as it was and as it is now.

    Without ``ask``, every row that has a withdrawn text and cannot be told apart is set aside,
    unless one of them already is.
    A dataset that is not ``whole`` has only the rows that `Clues` picked.
    """
    if not stored:
        return dataset, []
    search = _Search(dataset, earlier, stored)
    rows: list[int] = []
    absent, entries = [], []
    for withdrawal in stored:
        if withdrawal.id in dataset.restored:
            continue
        found, sure = search.find(withdrawal)
        # Only the withdrawn text, beside every new one, can show that it has been corrected.
        blind = withdrawal.unsampled or not (whole or withdrawal.absent)
        if ask and blind and not (found or sure):
            raise LlaError(
                f"The withdrawn idea {quoted(withdrawal.id)} is not here as it was, and without "
                "lasting ids a cluster's rows do not show whether it is deleted or reworded. Use "
                f"the earlier rows, or end the withdrawal with --restore-ids {withdrawal.id}."
            )
        if ask:
            found = search.settle(withdrawal, found, sure)
        elif not sure:
            found = [row for row in found if row in search.by_text.get(withdrawal.text, ())]
            found = [row for row in found if row in search.named] or found
        rows += found
        search.taken.update(found)
        if found:
            now = Edit("withdraw", id=dataset.ids[found[0]])
        else:
            id = _absent_id(withdrawal.id, withdrawal.keyed, withdrawal.text)
            now = replace(withdrawal, id=id, absent=True, unsampled=False).entry()
            absent.append(id)
        entries.append((withdrawal.entry(), now))
    notes = []
    if rows:
        notes.append(f"Still withdrawn: {listed(dataset.ids.gather(rows).to_list())}.")
    if absent:
        notes.append(f"Still withdrawn, though not in this input: {listed(absent)}.")
    reasons = dataset.set_aside.cast(pl.String).clone()
    reasons = reasons.scatter(sorted(set(rows)), EXCLUDED) if rows else reasons
    held = replace(dataset, set_aside=reasons, notes=(*dataset.notes, *notes))
    return held, entries


def find_withdrawn(earlier: Analysis, later: Analysis) -> pl.DataFrame:
    """Return each withdrawn ``id`` that a later analysis has, as ``now`` and its ``set_aside``."""
    stored = withdrawals(earlier)
    if (
        stored and later.options.passages
    ):  # A document is withdrawn whole, and takes part if a passage does.
        why = pl.col("set_aside").sort(nulls_last=False).first()
        cells = pl.col("text").str.join(" "), why, pl.exclude("text", "set_aside").first()
        later = replace(
            later, ideas=later.ideas.group_by("document", maintain_order=True).agg(cells)
        )
    dataset = _as_dataset(later, _ids(later))
    _, entries = withdraw_again(dataset, earlier, stored, ask=False)
    found = [(before.id, now.id) for before, now in entries if not now.trace]
    here = pl.DataFrame({"now": dataset.ids, "set_aside": dataset.set_aside})
    return pl.DataFrame(found, {"id": pl.String, "now": pl.String}, orient="row").join(here, "now")


def carry_log(
    previous: Analysis, dataset: Dataset, withdrawn: list[tuple[Edit, Edit]], options: Options
) -> Log:
    """Return the previous log with each row named as ``dataset`` names it, or traced if absent.

    ``withdrawn`` has the entries of the withdrawals that hold, as they were and as they are now.
    """
    log, again = previous.log, {before.row: now for before, now in withdrawn}
    standing = {place: log.edits[place] for place in log.standing()}
    held = {place: again[each.row] for place, each in standing.items() if each.row in again}
    aside = [*standing.values(), *(log.edits[place] for place in log.standing("drop"))]
    ended = {each.row: each for each in aside if each.id in dataset.restored}
    log = log.plus(Edit("restore", id=each.id, trace=each.trace) for each in ended.values())
    named = [each.row for at, each in enumerate(log.edits) if each.id and at not in held]
    asked = pl.DataFrame(named, {"id": pl.String, "trace": pl.String}, orient="row")
    found = _find_rows(previous, dataset, pl.concat([asked, log.marks["id", "trace"]]), options)
    now = {
        (id, trace): {"id": new_id, "trace": new_trace and json.loads(new_trace)}
        for id, trace, new_id, new_trace in found.join(
            asked, asked.columns, "semi", nulls_equal=True
        ).rows()
    }
    edits = (held.get(at) or replace(e, **now.get(e.row, {})) for at, e in enumerate(log.edits))
    marks = log.marks.join(found, ["id", "trace"], nulls_equal=True)
    marks = marks.with_columns(id="new_id", trace="new_trace").select(log.marks.columns)
    return Log(tuple(edits), marks.sort(pl.all()), log.steps)


def match_rows(previous: Analysis, later: Analysis) -> pl.DataFrame:
    """Give each previous ``id`` its ``new_id``, and say if it was ``found``, and ``changed``."""
    ideas, options, dataset = later.ideas, later.options, _as_dataset(later, later.ideas["id"])
    asked = previous.ideas.select("id", trace=pl.lit(None, pl.String))
    found = _find_rows(previous, dataset, asked, options).drop("trace")
    rows = previous.ideas["id", "text"].join(found, "id", maintain_order="left")
    rows = rows.join(ideas.select(new_id="id", now="text"), "new_id", "left", maintain_order="left")
    here = pl.col("new_trace").is_null()
    return rows.select(
        "id", "new_id", found=here, changed=here & pl.col("text").ne_missing(pl.col("now"))
    )


def with_withdrawals(log: Log, dataset: Dataset, held: list[Edit]) -> Log:
    """Log the withdrawals of this run, and those ``held`` that the log lacks."""
    excluded = dataset.ids.filter(dataset.set_aside.cast(pl.String).eq_missing(EXCLUDED))
    entries = [*held, *(Edit("withdraw", id=id) for id in excluded.sort())]
    logged = {log.edits[place].row for place in log.standing()}
    return log.plus({each.row: each for each in entries if each.row not in logged}.values())


def _find_rows(
    previous: Analysis, dataset: Dataset, asked: pl.DataFrame, options: Options
) -> pl.DataFrame:
    """Give each ``id`` and ``trace`` of the previous log its ``new_id`` and ``new_trace``.

    All earlier rows are paired with new ones, so that no entry can take another's row. Rows that
    were absent are then sought among those left over.
    """
    if asked.is_empty():
        return asked.with_columns(new_id="id", new_trace="trace")
    asked, before = asked.unique(maintain_order=True), previous.options
    old = _rows(previous.ideas["id"], previous.ideas["text"], _input_columns(previous))
    new = _rows(dataset.ids, _as_before(dataset, before.text), dataset.columns)
    # A passage's id holds its place in the document, which is a row number of a kind.
    had_ids, has_ids = (each.id is not None and not each.passages for each in (before, options))
    agree = (
        had_ids
        and has_ids
        and _same_ids(new.select("id", now="text"), old.select("id", before="text"), previous)
    )
    old = old.with_columns(keyed=~pl.col("id").str.contains(MARK, literal=True) & had_ids)
    new = new.with_columns(fresh=~among(new["text"], old["text"]))
    paired = _pair_rows(old.with_columns(pl.col("keyed") & (agree is not False)), new, bool(agree))

    here = old.join(asked.filter(pl.col("trace").is_null()), "id").join(paired, "at", "left")
    traces = asked.drop_nulls("trace")
    fields = pl.Struct({"keyed": pl.Boolean, "text": pl.String, "cells": pl.String})
    away = traces.with_columns(pl.col("trace").str.json_decode(fields).struct.unnest())
    away = away.with_row_index("at")
    left = new.filter(~among(new["id"], paired["new_id"])) if len(away) else new.clear()
    # A table with other ids says nothing of whether the absent rows' ids are in use again.
    usable = has_ids and (agree is not False or not had_ids)
    sought = away.with_columns(pl.col("keyed") & usable)
    away = away.join(_pair_rows(sought, _digested(left), bool(agree)), "at", "left")

    missing, columns = pl.col("new_id").is_null(), ["id", "trace", "keyed", "text", "cells"]
    lost = pl.concat([_digested(here.filter(missing))[columns], away.filter(missing)[columns]])
    rows = []
    for id, trace, keyed, text, cells in lost.rows():
        keyed = keyed and not (had_ids and has_ids and agree is False)
        new_trace = json.dumps({"cells": cells, "keyed": keyed, "text": text})
        rows.append((id, trace, _absent_id(id, keyed, text), new_trace))
    names = dict.fromkeys(("id", "trace", "new_id", "new_trace"), pl.String)
    found = pl.concat([each.filter(~missing)["id", "trace", "new_id"] for each in (here, away)])
    return pl.concat([pl.DataFrame(rows, names, orient="row"), found], how="diagonal")


def _rows(ids: pl.Series, texts: pl.Series, columns: pl.DataFrame) -> pl.DataFrame:
    rows = pl.DataFrame({"id": ids, "text": plain_texts(texts)})
    return rows.with_columns(cells=_joined_cells(columns)).with_row_index("at")


def _digested(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.Series(name, list(map(digest, rows[name])), pl.String) for name in ("text", "cells")
    )


def _pair_rows(old: pl.DataFrame, new: pl.DataFrame, ids_agree: bool) -> pl.DataFrame:
    """Match rows one to one by ever weaker evidence. Return each old ``at`` with its ``new_id``."""
    pairs = []

    def match(olds: pl.DataFrame, news: pl.DataFrame, *keys: str) -> None:
        nonlocal old, new
        turn = pl.int_range(pl.len()).over(keys).alias("turn")
        news = news.select(*keys, turn, new_id="id")
        both = olds.select("at", *keys, turn).join(news, [*keys, "turn"])
        pairs.append(both["at", "new_id"])
        old = old.filter(~among(old["at"], both["at"]))
        new = new.filter(~among(new["id"], both["new_id"]))

    match(old.filter("keyed"), new, "id", "text")
    # Where the ids are real, the same words under another id are another person's. Ids that only
    # count the rows shift when one is added or deleted, and then hold an old text of another id.
    shifted = new.filter(~pl.col("fresh"), among(new["id"], old["id"]))
    displaced = among(old["id"], shifted["id"]) | among(old["text"], shifted["text"])
    old = old.with_columns(by_text=displaced | ~(old["keyed"] & ids_agree))
    for keys in (["text", "cells"], ["text"]):
        # If one of several equal rows is gone, nothing tells which.
        counts = new.group_by(keys).len()
        sure = old.filter("by_text").join(counts, keys, maintain_order="left")
        sure = sure.filter(pl.len().over(keys) <= pl.col("len"))
        match(sure, new, *keys, "id")
        sure = sure.filter(among(sure["at"], old["at"]))
        match(sure if "cells" in keys else sure.filter(len=1), new, *keys)
    match(old.filter("keyed"), new.filter("fresh"), "id")
    return pl.concat(pairs)


def _absent_id(id: str, keyed: bool, text: str) -> str:
    """Add some of the text's digest to a row number, which will be another idea's from now on."""
    return id if keyed or MARK in id else f"{id}{MARK}{text[:6]}"


class _Search:
    """The rows of a later table, indexed by what a withdrawal remembers."""

    def __init__(self, dataset: Dataset, earlier: Analysis, stored: Sequence[Withdrawal]) -> None:
        self.dataset, self.texts = dataset, plain_texts(_as_before(dataset, earlier.options.text))
        self.before = pl.DataFrame(
            {"id": _ids(earlier), "before": plain_texts(earlier.ideas["text"])}
        )
        self.named = set(dataset.set_aside.cast(pl.String).eq_missing(EXCLUDED).arg_true())
        self.taken: set[int] = set()
        ids = pl.Series([each.id for each in stored])
        self.by_id = {dataset.ids[row]: row for row in among(dataset.ids, ids).arg_true()}
        old = self.before.filter(among(self.before["id"], ids))
        self.old_texts = dict(old.rows())
        # A text that the earlier analysis had and kept needs no digest.
        self.fresh = ~among(self.texts, self.before["before"])
        maybe = self.fresh | among(self.texts, old["before"])
        if any(each.absent for each in stored):
            maybe = pl.repeat(True, len(maybe), eager=True)
        wanted = {each.text for each in stored}
        self.by_text: dict[str, list[int]] = {}
        for row, text in zip(maybe.arg_true(), self.texts.filter(maybe), strict=True):
            if (key := digest(text)) in wanted:
                self.by_text.setdefault(key, []).append(row)
        now = pl.DataFrame({"id": dataset.ids, "now": self.texts}).filter(~among(dataset.ids, ids))
        self.same_ids = _same_ids(now, self.before, earlier) if dataset.id_column else False
        self.new_ids = ~among(dataset.ids, self.before["id"])
        id_skeletons = skeletons(dataset.ids).zip_with(
            self.new_ids, pl.Series([None], dtype=pl.String)
        )
        self.by_skeleton: dict[str, list[int]] = {}
        for row in among(id_skeletons, skeletons(ids)).arg_true():
            self.by_skeleton.setdefault(id_skeletons[row], []).append(row)

    def find(self, withdrawal: Withdrawal) -> tuple[list[int], bool]:
        """Return the rows that may be the withdrawn idea, and whether that is sure."""
        dataset, own = self.dataset, self.by_id.get(withdrawal.id)
        rows = [row for row in self.by_text.get(withdrawal.text, ()) if row not in self.taken]
        keyed = withdrawal.keyed and dataset.id_column is not None
        if keyed and own is not None and own not in rows and withdrawal.text:
            # Ids that only count the rows shift when one is added or deleted. Old texts show that.
            # Another person's equal text shows nothing, and a sample knows few of the old ids.
            moved = self._among_twins(withdrawal, rows, own)[0] if rows else []
            new = (self.new_ids[row] and not withdrawal.unsampled for row in moved)
            keyed = self.fresh[own] and all(new)
        if keyed and own is not None and (own in rows or self.same_ids is not False):
            return [own], True
        if keyed and self.same_ids:
            # The same words under another id are another person's, unless the id was respelt.
            others = self.by_skeleton.get(skeletons(pl.Series([withdrawal.id]))[0], [])
            same = [row for row in others if row in rows]
            blank = [r for r in rows if dataset.ids[r].startswith(NO_ID + MARK) and self.new_ids[r]]
            if blank and not others:
                return self._among_twins(withdrawal, blank, own)
            if len(same) == 1 < len(others):  # A repeated id may be that of a revised version.
                return same + [row for row in self._alike(withdrawal) if row in others], True
            return same or others, len(same) == 1 or not others
        if rows:
            return self._among_twins(withdrawal, rows, own)
        return ([own], False) if keyed and own is not None else ([], False)

    def settle(self, withdrawal: Withdrawal, rows: list[int], sure: bool) -> list[int]:
        """Return the rows to set aside. What the user names in this run decides a doubt."""
        id, own = quoted(withdrawal.id), self.by_id.get(withdrawal.id)
        rows = rows if rows or sure else self._alike(withdrawal)
        renumbered = not withdrawal.keyed and own not in rows and own in self.named
        if renumbered and self.dataset.id_column is None and self.named.isdisjoint(rows):
            raise LlaError(
                f"Row {id} is not the idea that was withdrawn under that number, as the rows have "
                "moved. That idea stays withdrawn, so leave its number out of --exclude-ids. "
                "The next run can name any row by its new number."
            )
        if sure or not rows:
            return rows
        if named := [row for row in rows if row in self.named]:
            return named[:1]
        raise LlaError(
            f"The withdrawn idea {id} may be among {counted(len(rows), 'row')} here: "
            f"{listed(self.dataset.ids.gather(rows).to_list())}. Name it with --exclude-ids / "
            f"exclude_ids=, or if it is not, end the withdrawal with --restore-ids {id}."
        )

    def _among_twins(
        self, withdrawal: Withdrawal, rows: list[int], own: int | None
    ) -> tuple[list[int], bool]:
        """Tell a withdrawn row from other people's rows with the same text, by its other cells."""
        rows = sorted(rows, key=lambda row: (row == own, row in self.named))
        cells = {row: _cells(self.dataset.columns, row) for row in rows}
        twins, left = list(withdrawal.twins), []
        for row in rows:
            if cells[row] in twins:
                twins.remove(cells[row])
            else:
                left.append(row)
        if same := [row for row in left if cells[row] == withdrawal.cells]:
            is_repeat = not withdrawal.twins and len(self.texts[same[0]].split()) >= _OWN_WORDS
            return same if is_repeat else same[-1:], True
        return left, not left or (len(left) == 1 and not twins)

    def _alike(self, withdrawal: Withdrawal) -> list[int]:
        """Find the new texts that may be the withdrawn one, corrected, cut or added to."""
        if not (old := self.old_texts.get(withdrawal.id)):
            return []
        words, text = sorted(set(old.split())), pl.col("text")
        theirs = text.str.split(" ").list.unique()
        shared = theirs.list.eval(pl.element().is_in(words)).list.sum()
        alike = shared >= _ALIKE * (theirs.list.len() + len(words) - shared)
        for whole, part in ((text, pl.lit(old)), (pl.lit(old), text)):
            ends = (whole + " ").str.starts_with(part + " ") | whole.str.ends_with(" " + part)
            alike |= ends & part.str.contains(" ")
        new = self.texts.to_frame("text").with_row_index("row").filter(self.fresh)
        return new.filter(alike)["row"].to_list()


def _same_ids(now: pl.DataFrame, before: pl.DataFrame, earlier: Analysis) -> bool | None:
    """Say whether each ``id`` names the same text ``now`` as ``before``. None if none is shared."""
    # Blanks and stock answers agree by chance.
    new, old = pl.col("now"), pl.col("before")
    both = now.join(before, "id").filter(old.is_unique(), old != "", new != "")
    if both.is_empty():
        return None
    # A sample lacks the old texts by which a shift shows row by row, so one sign of it must do.
    if earlier.population is not None:
        displaced = both.filter(new != old)["before"]
        if among(displaced, now.filter(new.is_unique())["now"]).any():
            return False
    # One text may be part of the other: a title without its body, or a document's passage.
    within = new.str.contains(old, literal=True) | old.str.contains(new, literal=True)
    agree = both.bottom_k(_COMPARED, by="id").select(within.mean()).item()
    return bool(agree > 0.5)


def _as_before(dataset: Dataset, names: tuple[str, ...]) -> pl.Series:
    """Return the texts in the columns that the earlier analysis read, if they are here."""
    if names in ((), dataset.text_columns) or not set(names) <= set(dataset.columns.columns):
        return dataset.texts
    return join_text(dataset.columns, [[name] for name in names])


def _ids(analysis: Analysis) -> pl.Series:
    """Return the id that each row had in the input."""
    return analysis.ideas["document" if analysis.options.passages else "id"]


def _as_dataset(analysis: Analysis, ids: pl.Series) -> Dataset:
    ideas, options, columns = analysis.ideas, analysis.options, _input_columns(analysis)
    return Dataset(
        ids, ideas["text"], columns, ideas["set_aside"], options.text, options.id, (), ()
    )


def _input_columns(analysis: Analysis) -> pl.DataFrame:
    """Return the columns that the input had beside its ids, under their names there."""
    return pl.DataFrame(
        {name: analysis.ideas[own] for name, own in analysis.options.columns.items()}
    )


def _joined_cells(columns: pl.DataFrame) -> pl.Expr:
    """Return each row's cells as one text."""
    # An index that pandas wrote changes with the order of the rows.
    names = sorted(n for n in columns.columns if not re.fullmatch("column_1|Unnamed: 0", n))
    cells = [pl.lit(as_text(columns[name]).fill_null("")) for name in names]
    return pl.concat_str(cells or pl.lit(""), separator="\x1f")


def _cells(columns: pl.DataFrame, row: int) -> str:
    return digest(pl.select(_joined_cells(columns.slice(row, 1))).item())
