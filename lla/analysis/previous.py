"""Carry theme numbers, labels and the log from an earlier analysis into the next one."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.discovery import Seeds, discover
from lla.analysis.log import Edit, Log
from lla.analysis.model import ThemeAssignment
from lla.analysis.options import Options
from lla.analysis.score import score_dataset
from lla.analysis.withdrawals import absent_id, as_before, input_columns, joined_cells, same_ids
from lla.arrays import Flags, Ints, group_count, group_sizes, indicator, renumber
from lla.graph.mixture import Grouping, theme_model
from lla.graph.weighting import fit_sample
from lla.io.dataset import Dataset
from lla.io.filters import EXCLUDED
from lla.io.ids import MARK, among, digest, plain_texts
from lla.messages import about, counted, listed
from lla.text.corpus import Corpus

# A theme persists when it shares over this part of the smaller one's ideas with its heir.
_PERSISTS = 0.5
# A theme that a new seed leaves less than this part of has become that seed's.
_LEAST_REST = 0.3


@dataclass(frozen=True, eq=False)
class Heritage:
    """Each voter's earlier theme index (-1 if it is new), and how it came to be there.

    ``complete`` says that the previous analysis had every one of these ideas.
    """

    previous: Analysis
    theme: Ints
    weak: Flags
    moved: Flags
    complete: bool


def carry_log(
    previous: Analysis, dataset: Dataset, withdrawn: list[tuple[Edit, Edit]], options: Options
) -> Log:
    """Return the previous log with each row named as ``corpus`` names it, or traced if absent.

    ``withdrawn`` has the entries of the withdrawals that hold, as they were and as they are now.
    """
    log, again = previous.log, {before.row: now for before, now in withdrawn}
    standing = {place: log.edits[place] for place in log.standing()}
    held = {place: again[each.row] for place, each in standing.items() if each.row in again}
    log = log.plus(
        replace(each, kind="restore") for each in standing.values() if each.id in dataset.restored
    )
    named = [each.row for at, each in enumerate(log.edits) if each.id and at not in held]
    asked = pl.DataFrame(named, {"id": pl.String, "trace": pl.String}, orient="row")
    found = find_rows(previous, dataset, pl.concat([asked, log.marks["id", "trace"]]), options)
    now = {
        (id, trace): {"id": new_id, "trace": new_trace and json.loads(new_trace)}
        for id, trace, new_id, new_trace in found.join(
            asked, asked.columns, "semi", nulls_equal=True
        ).rows()
    }
    edits = (held.get(at) or replace(e, **now.get(e.row, {})) for at, e in enumerate(log.edits))
    marks = log.marks.join(found, ["id", "trace"], nulls_equal=True)
    marks = marks.with_columns(id="new_id", trace="new_trace").select(log.marks.columns)
    return Log(tuple(edits), marks.sort(pl.all()))


def with_withdrawals(log: Log, dataset: Dataset, held: list[Edit]) -> Log:
    """Log the withdrawals of this run, and those ``held`` that the log lacks."""
    excluded = dataset.ids.filter(dataset.set_aside.cast(pl.String).eq_missing(EXCLUDED))
    entries = [*held, *(Edit("withdraw", id=id) for id in excluded.sort())]
    logged = {log.edits[place].row for place in log.standing()}
    return log.plus({each.row: each for each in entries if each.row not in logged}.values())


def find_rows(
    previous: Analysis, dataset: Dataset, asked: pl.DataFrame, options: Options
) -> pl.DataFrame:
    """Give each ``id`` and ``trace`` of the previous log its ``new_id`` and ``new_trace``.

    All earlier rows are paired with new ones, so that no entry can take another's row. Rows that
    were absent are then sought among those left over.
    """
    if asked.is_empty():
        return asked.with_columns(new_id="id", new_trace="trace")
    asked, before = asked.unique(maintain_order=True), previous.options
    old = _rows(previous.ideas["id"], previous.ideas["text"], input_columns(previous))
    new = _rows(dataset.ids, as_before(dataset, before.text), dataset.columns)
    # A passage's id holds its place in the document, which is a row number of a kind.
    had_ids, has_ids = (each.id is not None and not each.passages for each in (before, options))
    agree = (
        had_ids
        and has_ids
        and same_ids(new.select("id", now="text"), old.select("id", before="text"))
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
        rows.append((id, trace, absent_id(id, keyed, text), new_trace))
    names = dict.fromkeys(("id", "trace", "new_id", "new_trace"), pl.String)
    found = pl.concat([each.filter(~missing)["id", "trace", "new_id"] for each in (here, away)])
    return pl.concat([pl.DataFrame(rows, names, orient="row"), found], how="diagonal")


def _rows(ids: pl.Series, texts: pl.Series, columns: pl.DataFrame) -> pl.DataFrame:
    rows = pl.DataFrame({"id": ids, "text": plain_texts(texts)})
    return rows.with_columns(cells=joined_cells(columns)).with_row_index("at")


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
    stirred = among(old["id"], shifted["id"]) | among(old["text"], shifted["text"])
    old = old.with_columns(by_text=stirred | ~(old["keyed"] & ids_agree))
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


def inherit(previous: Analysis, dataset: Dataset, corpus: Corpus, log: Log) -> Heritage:
    """Recognise the earlier ideas by their text, so that ids and row order may change."""
    with about("Reading the rows as the previous analysis did"):
        _, _, scores, original = score_dataset(previous, dataset)
    catalog = previous.model.catalog
    index = scores["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    known = original >= 0
    complete = bool(known[corpus.active].all())
    # When few of the old ideas are here, the new ones that fit an old theme well must stand in.
    if 2 * known[corpus.distinct_rows].sum() < len(previous.corpus.distinct_rows):
        known |= ~scores["weakly_placed"].to_numpy()
    # A group's old member counts, whichever member now speaks for it.
    theme, pinned = (
        np.full(len(corpus.distinct_rows), -1),
        np.zeros(len(corpus.distinct_rows), bool),
    )
    rows = np.flatnonzero(known & corpus.active)
    np.maximum.at(theme, corpus.distinct_index[rows], index.to_numpy()[rows])
    # A moved idea's copies went with it, and stay there when it is absent itself.
    moved = previous.corpus.by_row(previous.assignment.moved, False)
    pinned[corpus.distinct_index[(original >= 0) & moved[original] & corpus.active]] = True
    for row, target in _moves(previous, dataset, log, moved):
        if corpus.active[row]:
            theme[corpus.distinct_index[row]], pinned[corpus.distinct_index[row]] = target, True
    weak = scores["weakly_placed"].to_numpy()[corpus.distinct_rows] & ~pinned
    return Heritage(previous, theme, weak, pinned, complete)


def _moves(previous: Analysis, dataset: Dataset, log: Log, moved: Flags) -> list[tuple[int, int]]:
    """Return each moved row and the index of its previous theme, the latest move last."""
    moves = [(at, each) for at, each in enumerate(log.edits) if each.kind == "move" and each.id]
    if not moves:
        return []
    index = {number: at for at, number in enumerate(previous.assignment.numbers.tolist())}
    earlier = previous.log.edits
    rows = _positions(dataset.ids, [each.id for _, each in moves])
    was = _positions(previous.ideas["id"], [earlier[at].id for at, _ in moves])
    themes = previous.theme_index
    found = []
    for at, each in moves:
        old = None if earlier[at].trace else was.get(earlier[at].id)
        # A split since the move may have put the idea in a new part of its theme.
        target = (
            themes[old]
            if old is not None and moved[old]
            else index.get(log.theme_now(each.themes[0]))
        )
        if not each.trace and each.id in rows and target is not None:
            found.append((rows[each.id], int(target)))
    return found


def _positions(ids: pl.Series, wanted: list[str | None]) -> dict[str | None, int]:
    return {ids[row]: row for row in among(ids, pl.Series(wanted, dtype=pl.String)).arg_true()}


def continue_themes(
    heritage: Heritage,
    corpus: Corpus,
    options: Options,
    seeds: Seeds,
    progress: Callable[[float], None],
) -> tuple[Grouping, ThemeAssignment]:
    """Find the themes from the earlier ones. With nothing new to place, no idea moves."""
    before, start = heritage.previous, heritage.theme
    new = [
        seed
        for seed, name in enumerate(seeds.words)
        if options.codebook.get(name) != before.options.codebook.get(name)
    ]
    if new and not options.paper:
        start = _with_seeds(start, discover(corpus, options, seeds, None, progress)[1].theme, new)
    grouping, assignment = discover(corpus, options, seeds, start, progress)
    old = before.assignment
    kept = group_sizes(heritage.theme, len(old.numbers)) > 0
    same_count = options.themes in (None, before.options.themes, kept.sum())
    same_method = not options.paper and not before.options.paper
    if not (heritage.complete and same_count and same_method and kept.any()) or new:
        return grouping, continue_numbers(heritage, assignment, new)
    theme, names = renumber(heritage.theme, kept), tuple(compress(old.names, kept))
    assignment = ThemeAssignment(
        theme, heritage.weak, heritage.moved, old.numbers[kept], names, old.next_number
    )
    sample = fit_sample(corpus, corpus.distinct_rows, theme)
    model = theme_model(corpus.distinct_words.take(sample), theme[sample])
    return replace(grouping, model=model), assignment


def _with_seeds(start: Ints, fresh: Ints, seeds: list[int]) -> Ints:
    """Give each new seed the ideas that it has in a ``fresh`` fit, and leave the rest in place.

    >>> _with_seeds(np.array([0, 0, 0, 1]), np.array([0, 2, 2, 1]), [0]).tolist()
    [2, 0, 0, 1]
    """
    count, taken = group_count(start), np.isin(fresh, seeds)
    lives = group_sizes(start[~taken], count) >= _LEAST_REST * group_sizes(start, count)
    rest = np.where(np.concatenate([lives, [False]])[start], start, -1)
    return np.where(taken, count + fresh, rest)


def continue_numbers(
    heritage: Heritage, assignment: ThemeAssignment, seeds: list[int]
) -> ThemeAssignment:
    """Give each theme the number and the user's label of the old theme that it continues.

    The new ``seeds`` continue only an old theme that no other theme does.
    """
    before, count = heritage.previous.assignment, len(assignment.numbers)
    old_count = len(before.numbers)
    shared = (indicator(heritage.theme, old_count).T @ indicator(assignment.theme, count)).tocoo()
    old_sizes = group_sizes(heritage.theme, old_count)
    new_sizes = group_sizes(assignment.theme[heritage.theme >= 0], count)
    heirs: dict[int, int] = {}
    for at in np.lexsort((shared.col, shared.row, -shared.data, np.isin(shared.col, seeds))):
        old, new = int(shared.row[at]), int(shared.col[at])
        persists = shared.data[at] > _PERSISTS * min(old_sizes[old], new_sizes[new])
        if persists and old not in heirs and new not in heirs.values():
            heirs[old] = new
    numbers, names = np.full(count, -1), list(assignment.names)
    for old, new in heirs.items():
        numbers[new] = before.numbers[old]
        if before.names[old] not in assignment.names:
            names[new] = before.names[old] or names[new]
    fresh = [new for new in np.argsort(assignment.numbers) if numbers[new] < 0]
    numbers[fresh] = before.next_number + np.arange(len(fresh))

    heir = np.array([heirs.get(old, -1) for old in range(old_count)] + [-1])[heritage.theme]
    moved = heritage.moved & (heir >= 0)
    # A move may not empty a theme that the model knows.
    moved &= np.isin(assignment.theme, [-1, *np.unique(assignment.theme[~moved])])
    theme = np.where(moved, heir, assignment.theme)
    next_number = before.next_number + len(fresh)
    return ThemeAssignment(
        theme, assignment.weak & ~moved, moved, numbers, tuple(names), next_number
    )


def with_changes(analysis: Analysis, previous: Analysis) -> Analysis:
    """List each theme as kept, new or gone, in ``changes`` and in the notes."""
    columns = ["theme", "label", "ideas"]
    now, before = pl.col("ideas"), pl.col("ideas_before")
    change = pl.when(now.is_null()).then(pl.lit("gone")).when(before.is_null()).then(pl.lit("new"))
    changes = (
        analysis.themes[columns]
        .join(previous.themes[columns], "theme", "full", coalesce=True, suffix="_before")
        .select(
            "theme",
            pl.coalesce("label", "label_before"),
            change.otherwise(pl.lit("kept")).alias("change"),
            now.fill_null(0),
            before.fill_null(0),
        )
        .sort("theme")
    )
    kept = counted(len(changes.filter(change="kept")), "theme")
    remarks = [f"Kept from the previous analysis: {kept}."]
    for kind in ("new", "gone"):
        if themes := [f"{n}: {label}" for n, label, *_ in changes.filter(change=kind).rows()]:
            remarks.append(f"Themes that are {kind}: {listed(themes, len(themes))}.")
    moves = {each.row for each in analysis.log.edits if each.kind == "move" and each.id}
    # Notes are published, and an absent idea may have been withdrawn, so its id is left out.
    if absent := sum(trace is not None for _, trace in moves):
        remarks.append(f"Kept for ideas that are not in this input: {counted(absent, 'move')}.")
    rows = _positions(analysis.ideas["id"], [id for id, trace in moves if not trace])
    holds = analysis.corpus.by_row(analysis.assignment.moved, True)
    if lapsed := sorted(str(id) for id, row in rows.items() if not holds[row]):
        remarks.append(f"Moves that do not hold, as the themes have changed: {listed(lapsed)}.")
    return replace(analysis, changes=changes, remarks=(*analysis.remarks, *remarks))
