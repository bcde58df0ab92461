"""Carry the themes of a previous analysis into the next one, with their numbers and labels.

The earlier assignment is the fit's warm start. Old and new themes are then matched greedily, the
largest overlap first. Where an analysis has only a cluster's sample, the other ideas' themes are
`Recalled` from the parts that hold every row.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.discovery import Seeds, discover
from lla.analysis.log import Log
from lla.analysis.model import METHODS, ThemeAssignment
from lla.analysis.options import Options
from lla.analysis.score import score_dataset
from lla.arrays import Flags, Floats, Ints, group_count, group_sizes, indicator, renumber
from lla.errors import LlaError
from lla.graph.mixture import Grouping, theme_model
from lla.graph.weighting import fit_sample
from lla.hashing import hash_strings
from lla.io.dataset import Dataset
from lla.io.ids import among
from lla.messages import about, counted, listed, reason
from lla.text.corpus import Corpus

# A theme persists when it shares over this part of the smaller one's ideas with its successor.
_PERSISTS = 0.5
# A theme that a new seed leaves less than this part of has become that seed's.
_LEAST_REST = 0.3
# The columns of `ideas` that `placed_texts` reads.
PLACED = ["text", "theme", "theme_confidence", "set_aside"]


@dataclass(frozen=True, eq=False)
class WarmStart:
    """Each distinct idea's earlier theme index (-1 if it is new), and how it came to be there.

    A person ``moved`` some, others ``followed`` those, and ``made`` are the indices of the themes
    that a move made. ``complete`` says that the previous analysis had every one of these ideas.
    ``confidence`` is each idea's in that analysis.
    """

    previous: Analysis
    theme: Ints
    moved: Flags
    followed: Flags
    made: Ints
    complete: bool
    confidence: Floats

    def kept_confidence(self, assignment: ThemeAssignment) -> Floats | None:
        """Return the earlier confidence if no idea is new, and none has another theme."""
        before = np.append(self.previous.assignment.numbers, -1)[self.theme]
        now = np.append(assignment.numbers, -1)[assignment.theme]
        if not self.complete or not np.array_equal(before, now):
            return None
        return np.where(assignment.moved, 1.0, self.confidence) * (now >= 0)

    def kept_labels(self, corpus: Corpus, assignment: ThemeAssignment) -> dict[int, str]:
        """Return the labels that edits have kept, if this run reads the same ideas as before."""
        old, new, themes = (
            self.previous.model.preprocessor,
            corpus.preprocessor,
            self.previous.themes,
        )
        rules = [(each.languages, each.stop_words, each.synonyms) for each in (old, new)]
        same = rules[0] == rules[1] and corpus.active.sum() == self.previous.corpus.active.sum()
        same = same and self.kept_confidence(assignment) is not None
        return dict(themes["theme", "label"].rows()) if same and self.previous.log.edits else {}


@dataclass(frozen=True, eq=False)
class Recalled:
    """The `placed_texts` of a previous run, and how many of them are ``unsampled`` here."""

    texts: pl.DataFrame
    unsampled: int = 0


def placed_texts(part: Any) -> pl.DataFrame:
    """Return each text's ``hash``, the theme that it ``was`` in and its ``confidence``.

    The ``part`` of ``ideas`` is a Parquet file, a frame, or a frame on a cluster.
    """
    if isinstance(part, Path):
        try:
            part = pl.read_parquet(part, columns=PLACED, glob=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise LlaError(
                f"{part} of the previous run cannot be read ({reason(error)}). Restore it, or "
                "delete its folder to have the ideas placed again."
            ) from error
    rows = pl.DataFrame(part.compute() if hasattr(part, "dask") else part)
    rows = rows.filter(pl.col("set_aside").is_null())
    was = pl.col("theme").cast(pl.Int64).fill_null(-1)
    return rows.select(hash=hash_strings(rows["text"]), was=was, confidence="theme_confidence")


def recall(texts: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
    """Add to each ``hash`` of a text what `placed_texts` has for it, or nulls."""
    return texts.join(placed.group_by("hash").max(), "hash", "left", maintain_order="left")


def warm_start(
    previous: Analysis, dataset: Dataset, corpus: Corpus, log: Log, recalled: Recalled | None
) -> WarmStart:
    """Recognise the earlier ideas by their text, so that ids and row order may change."""
    with about("Reading the rows as the previous analysis did"):
        _, _, scores, original = score_dataset(previous, dataset)
    catalog = previous.model.catalog
    known, elsewhere = original >= 0, 0
    if recalled is not None:
        found = recall(pl.DataFrame({"hash": hash_strings(corpus.texts)}), recalled.texts)
        only = found["was"].is_not_null() & pl.Series(~known)
        scores = scores.with_columns(
            theme=found["was"].zip_with(only, scores["theme"]),
            theme_confidence=found["confidence"].zip_with(only, scores["theme_confidence"]),
        )
        known, elsewhere = known | only.to_numpy(), recalled.unsampled
    index = scores["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    complete = bool(known[corpus.active].all())
    # When few of the old ideas are here, the new ones that fit an old theme well must stand in.
    if 2 * (known[corpus.distinct_rows].sum() + elsewhere) < different_ideas(previous):
        known |= ~scores["weakly_placed"].to_numpy()
    # A group's old member counts, whichever member now represents it.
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
    followed = np.zeros_like(pinned)
    followed[
        corpus.distinct_index[among(dataset.ids, log.ids("follow")).to_numpy() & corpus.active]
    ] = True
    numbers = [log.theme_now(e.themes[0]) for e in log.edits if e.kind == "move" and e.label]
    made = np.flatnonzero(np.isin(previous.assignment.numbers, numbers))
    confidence = scores["theme_confidence"].to_numpy()[corpus.distinct_rows]
    return WarmStart(previous, theme, pinned, followed, made, complete, confidence)


def different_ideas(analysis: Analysis) -> int:
    """Count the distinct ideas, with those outside a cluster's sample."""
    if analysis.population is None:
        return len(analysis.corpus.distinct_rows)
    return int(analysis.population.filter(pl.col("set_aside").is_null(), copy=False)["rows"].sum())


def _moves(previous: Analysis, dataset: Dataset, log: Log, moved: Flags) -> list[tuple[int, int]]:
    """Return each moved row and the index of its previous theme or -1, the latest move last."""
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
            if each.themes
            else -1
        )
        if not each.trace and each.id in rows and target is not None:
            found.append((rows[each.id], int(target)))
    return found


def _positions(ids: pl.Series, wanted: list[str | None]) -> dict[str | None, int]:
    return {ids[row]: row for row in among(ids, pl.Series(wanted, dtype=pl.String)).arg_true()}


def continue_themes(
    earlier: WarmStart,
    corpus: Corpus,
    options: Options,
    seeds: Seeds,
    progress: Callable[[float], None],
) -> tuple[Grouping, ThemeAssignment]:
    """Find the themes from the earlier ones. With nothing new to place, no idea moves."""
    before, start = earlier.previous, earlier.theme
    new = [
        seed
        for seed, name in enumerate(seeds.words)
        if options.codebook.get(name) != before.options.codebook.get(name)
    ]
    warm = METHODS[options.method].warm_start
    if new and warm:
        start = _with_seeds(start, discover(corpus, options, seeds, None, progress)[1].theme, new)
    grouping, assignment = discover(corpus, options, seeds, start, progress)
    old = before.assignment
    kept = group_sizes(earlier.theme, len(old.numbers)) > 0
    same_count = options.themes in (None, before.options.themes, kept.sum())
    same_method = warm and before.model.method.warm_start
    if not (earlier.complete and same_count and same_method and kept.any()) or new:
        assignment = _continue_numbers(earlier, assignment, new)
        if len(assignment.numbers) == grouping.model.count:
            return grouping, assignment
    else:
        theme, names = renumber(earlier.theme, kept), tuple(compress(old.names, kept))
        assignment = ThemeAssignment(
            theme, earlier.moved, old.numbers[kept], names, old.next_number
        )
    theme = assignment.theme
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


def _continue_numbers(
    earlier: WarmStart, assignment: ThemeAssignment, seeds: list[int]
) -> ThemeAssignment:
    """Give each theme the number and the user's label of the old theme that it continues.

    The new ``seeds`` continue only an old theme that no other theme does.
    """
    before, count = earlier.previous.assignment, len(assignment.numbers)
    old_count = len(before.numbers)
    shared = (indicator(earlier.theme, old_count).T @ indicator(assignment.theme, count)).tocoo()
    old_sizes = group_sizes(earlier.theme, old_count)
    new_sizes = group_sizes(assignment.theme[earlier.theme >= 0], count)
    successors: dict[int, int] = {}
    for at in np.lexsort((shared.col, shared.row, -shared.data, np.isin(shared.col, seeds))):
        old, new = int(shared.row[at]), int(shared.col[at])
        persists = shared.data[at] > _PERSISTS * min(old_sizes[old], new_sizes[new])
        if persists and old not in successors and new not in successors.values():
            successors[old] = new
    held, names = earlier.moved | earlier.followed, list(assignment.names)
    # A theme that a person made stays, whether or not the fit finds it.
    for old in np.intersect1d(earlier.made, earlier.theme[held]).tolist():
        if old not in successors and before.names[old] not in filter(None, assignment.names):
            successors[old] = len(names)
            names.append(None)
    numbers = np.full(len(names), -1)
    for old, new in successors.items():
        numbers[new] = before.numbers[old]
        if before.names[old] not in assignment.names:
            names[new] = before.names[old] or names[new]
    fresh = [new for new in np.argsort(assignment.numbers) if numbers[new] < 0]
    numbers[fresh] = before.next_number + np.arange(len(fresh))

    successor = np.array([successors.get(old, -1) for old in range(old_count)] + [-1])[
        earlier.theme
    ]
    held &= (successor >= 0) | (earlier.theme < 0)
    # A move may not empty a theme that the model knows.
    stays = ~held | (successor == assignment.theme)
    held &= np.isin(assignment.theme, [-1, *np.unique(assignment.theme[stays])])
    theme, moved = np.where(held, successor, assignment.theme), earlier.moved & held
    next_number = before.next_number + len(fresh)
    kept = (np.arange(len(names)) < count) | (group_sizes(theme, len(names)) > 0)
    names = list(compress(names, kept))
    return ThemeAssignment(renumber(theme, kept), moved, numbers[kept], tuple(names), next_number)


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
    if analysis.log.standing():
        texts = analysis.ideas["text"].filter(analysis.ideas["set_aside"].is_null())
        named = {*previous.assignment.names}
        labels = [
            label if change != "gone" or label in named else still_written(label, texts) or "[gone]"
            for label, change in changes["label", "change"].rows()
        ]
        changes = changes.with_columns(label=pl.Series(labels, dtype=pl.String))
    remarks = change_remarks(changes)
    moves = {each.row for each in analysis.log.edits if each.kind == "move" and each.id}
    # Notes are published, and an absent idea may have been withdrawn, so its id is left out.
    if absent := sum(trace is not None for _, trace in moves):
        remarks.append(f"Kept for ideas that are not in this input: {counted(absent, 'move')}.")
    rows = _positions(analysis.ideas["id"], [id for id, trace in moves if not trace])
    holds = analysis.corpus.by_row(analysis.assignment.moved, True)
    if lapsed := sorted(str(id) for id, row in rows.items() if not holds[row]):
        remarks.append(f"Moves that do not hold, as the themes have changed: {listed(lapsed)}.")
    return replace(analysis, changes=changes, remarks=(*analysis.remarks, *remarks))


def still_written(label: str, texts: pl.Series) -> str | None:
    """Keep the parts of an old label that a text holds. The rest may quote a withdrawn idea."""
    parts = label.split(", ")
    held = (part for part in parts if texts.str.contains(f"(?i){pl.escape_regex(part)}").any())
    return ", ".join(held) or None


def change_remarks(changes: pl.DataFrame) -> list[str]:
    """Count the themes that were kept, and name those that are new or gone."""
    kept = counted(len(changes.filter(change="kept")), "theme")
    remarks = [f"Kept from the previous analysis: {kept}."]
    for kind in ("new", "gone"):
        if themes := [f"{n}: {label}" for n, label, *_ in changes.filter(change=kind).rows()]:
            remarks.append(f"Themes that are {kind}: {listed(themes, len(themes))}.")
    return remarks
