"""An analyst's corrections of the themes, of single ideas' places, of the copies and of the rows.

An edit changes the theme assignment, estimates the mixture from it again, and rebuilds what depends
on the themes. One that sets rows aside or changes the copy groups also reads the texts and plays
the game again, so that nothing is left of a withdrawn text. No theme is searched for anew.

A theme keeps its label while it keeps its rows. All else depends on the fit, the log and the
assignment, and not on the analyses in between. So `apply_effects` needs one rebuild for any number
of edits.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, Protocol

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.fit import (
    DescribedThemes,
    assemble,
    describe_themes,
    fit_and_play,
    play,
    read_corpus,
    weigh_sample,
    with_learned_order,
    with_logged_copies,
)
from lla.analysis.following import find_followers, teaching_ideas
from lla.analysis.log import Edit, Log
from lla.analysis.model import ThemeAssignment, theme_columns, themes_at
from lla.analysis.options import (
    MERIT_COLUMNS,
    Options,
    as_list,
    carried_names,
    check_count,
    check_mapping,
    is_list,
)
from lla.analysis.previous import change_remarks
from lla.analysis.quality import dominant_answer, reading_remarks
from lla.analysis.references import find_theme, is_slip, plain_label, theme_of_words
from lla.analysis.score import score_dataset
from lla.analysis.tables import copy_groups
from lla.arrays import Flags, Floats, Ints, group_count, group_sizes, renumber
from lla.errors import LlaError
from lla.graph.confidence import theme_confidence
from lla.graph.labels import read_sentences
from lla.graph.mixture import MODEL_SAMPLE, ThemeModel, fit_model
from lla.graph.themes import split_theme
from lla.graph.weighting import TermMatrix, fit_sample, term_matrix
from lla.io.dataset import Dataset
from lla.io.filters import DROPPED, EXCLUDED, FILTERED, set_aside
from lla.io.ids import among, match_ids, unknown_ids
from lla.io.table import Table, text_series
from lla.messages import about, listed, quoted
from lla.text.corpus import Corpus, sample_size
from lla.text.vocabulary import Preprocessor, Words, first_rows

# The kinds of edit, in the order in which they apply. The rows are read again after each stage.
_STAGES = (
    ("restore",),
    ("withdraw", "apart", "same"),
    ("merge", "split", "rename", "move", "follow", "drop"),
)
KINDS = tuple(kind for stage in _STAGES for kind in stage)
RESTORABLE = (EXCLUDED, DROPPED)
# The sentences of so many words are read in under a second, which opening an analysis can spare.
_WARM_WORDS = 200_000

# A kind of edit, and its argument: a theme, an id, a list of either, or a key with its value.
Step = tuple[str, Any]


class Unsampled(Protocol):
    """The ideas outside a cluster's sample. Each method gets the edits ``made`` so far."""

    def split(self, made: list[Edit], corpus: Corpus, members: Ints, numbers: list[int]) -> Ints:
        """Divide a theme into those ``numbers``, and return the parts of its sampled members."""

    def follow(self, made: list[Edit], ideas: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
        """Move the followers of the sample's ideas, and return their ``id`` and ``theme``."""


@dataclass
class _Draft:
    """An analysis while it is edited. ``into`` is the theme that each old one is now part of.

    ``shown`` has the resulting labels by theme number, where they are known already.
    """

    before: Analysis
    rows: pl.DataFrame
    corpus: Corpus
    theme: Ints
    moved: Flags
    names: list[str | None]
    into: Ints
    unsampled: Unsampled | None = None
    shown: dict[int, str] | None = None

    @classmethod
    def of(cls, analysis: Analysis) -> "_Draft":
        """Return the draft with no edit made."""
        old = analysis.assignment
        rows = analysis.ideas[["id", "text", "set_aside", *analysis.options.columns.values()]]
        copies = old.theme.copy(), old.moved.copy(), list(old.names)
        return cls(analysis, rows, analysis.corpus, *copies, np.arange(len(old.names)))

    def find(self, reference: object) -> int:
        """Return the index that a theme of the unedited analysis now has."""
        return int(self.into[find_theme(self.before, reference)])

    def numbers(self, themes: Iterable[int]) -> list[int]:
        """Return the public numbers of theme indices. A new theme has one that was never used."""
        old = self.before.assignment
        offset = old.next_number - len(old.names)
        return [int(old.numbers[at] if at < len(old.names) else offset + at) for at in themes]

    def ideas(self, given: Sequence[Any], *, active: bool = True) -> tuple[Ints, list[str]]:
        """Return the rows of ideas, and their ids as spelled here. ``active`` ones take part."""
        ids = self.rows["id"]
        named = match_ids(text_series("id", list(map(str, given))), ids).fill_null("")
        found = among(ids, named).arg_true()
        row_of = dict(zip(ids.gather(found).to_list(), found.to_list(), strict=True))
        rows = np.array([row_of.get(id, -1) for id in named.to_list()], np.int64)
        if (rows < 0).any():
            raise LlaError(unknown_ids(named.filter(rows < 0), ids))
        if active and len(idle := np.flatnonzero(~self.corpus.active[rows])):
            id, why = given[idle[0]], self.rows["set_aside"][int(rows[idle[0]])]
            raise LlaError(
                f"Idea {quoted(id)} was set aside ({why}), so it has no theme or copies."
            )
        return rows, named.to_list()


def edit(
    analysis: Analysis,
    *,
    rename: Mapping[Any, str] | None = None,
    merge: Iterable[Any] = (),
    split: Any = (),
    move: Mapping[Any, Any] | None = None,
    follow: bool = False,
    drop: Any = (),
    withdraw: Any = (),
    same: Iterable[Any] = (),
    apart: Any = (),
    restore: Any = (),
) -> Analysis:
    """Return a new analysis with the edits made, in this order. See docs/steering.md.

    ``restore`` lists withdrawn or dropped ids to bring back, ``withdraw`` ids to withdraw, and
    ``apart`` ids to take out of their copy groups. ``same`` lists ids that are copies, and
    ``merge`` themes, or either has several such lists. ``split`` maps a theme to a number of parts,
    or lists themes to halve. ``rename`` maps a theme to a label. ``move`` maps an id to a theme, a
    new label, ``{"new": label}`` or None, and with ``follow`` like ideas go too. ``drop`` lists
    themes whose ideas are set aside. A theme is given by its number, its label or a key word, as in
    the analysis that is passed in.

    >>> from lla import analyze
    >>> analysis = analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> edit(analysis, move={3: "Nature"}, withdraw=2).ideas["theme_label", "set_aside"][1:].rows()
    [(None, 'excluded'), ('Nature', None)]
    """
    edits = {"rename": rename, "merge": merge, "split": split, "move": move, "follow": follow}
    edits |= {"drop": drop, "withdraw": withdraw, "same": same, "apart": apart, "restore": restore}
    return make_steps(check_analysis(analysis), edit_steps(edits), steered=False)


def apply_effects(
    analysis: Analysis, log: Log, by_row: ThemeAssignment, shown: Sequence[str], *, refit: bool
) -> Analysis:
    """Return what any number of edits made of an analysis, from their effects, in one rebuild.

    ``log`` goes on from the analysis's own. ``by_row`` has each row's theme as a number, or -1, and
    ``shown`` those themes' labels. ``refit`` says that the mixture was estimated again on the way,
    if only for a move and back.
    """
    old = analysis.assignment
    numbers = np.concatenate([old.numbers, np.arange(old.next_number, by_row.next_number)])
    index = np.full(by_row.next_number + 1, -1, old.theme.dtype)
    index[numbers] = np.arange(len(numbers))
    names = dict(zip(by_row.numbers.tolist(), by_row.names, strict=True))
    draft = replace(_Draft.of(analysis), names=[names.get(number) for number in numbers.tolist()])
    draft.shown = dict(zip(by_row.numbers.tolist(), shown, strict=False))
    _read_again(draft, log.edits, len(analysis.log.edits))
    distinct = draft.corpus.distinct_rows
    draft.theme, draft.moved = index[by_row.theme[distinct]], by_row.moved[distinct]
    return _rebuild(draft, log, refit)


def with_vocabulary(analysis: Analysis, dataset: Dataset, preprocessor: Preprocessor) -> Analysis:
    """Read an analysis's rows again by other rules. Each idea stays in its theme."""
    draft = _Draft.of(analysis)
    draft.rows, corpus = read_corpus(dataset, preprocessor, analysis.options, analysis.log)
    _replace_corpus(draft, corpus)
    return _rebuild(draft, analysis.log)


def warm_up(analysis: Analysis) -> None:
    """Read a loaded analysis's texts and describe its themes, as its first edit would have to."""
    # What fails here, such as a missing plug-in, is reported by the edit that needs it.
    with suppress(LlaError):
        _describe(_Draft.of(analysis), analysis.assignment, analysis.options, analysis.log)
        # A merge brings up other sentences, and reading a few takes nearly as long as reading many.
        if len((corpus := analysis.corpus).distinct_words.ids) <= _WARM_WORDS:
            read_sentences(corpus, corpus.texts.gather(corpus.distinct_rows).to_list())


def suggest_moves(analysis: Analysis, ids: Any = None) -> pl.DataFrame:
    """Return the ideas that would follow the placed ones, the surest first, and move none.

    ``ids`` are the ideas to follow, by default all that a person placed. A row has the ``id`` and
    ``text`` of the first of some copies, their ``theme``, the theme that they would go ``to``, and
    by how much that would ``lead``. To accept some, give them to `edit` as ``move``.

    >>> from lla import analyze
    >>> texts = ["Bike lanes", "More bike lanes", "Bike racks", "Dogs bark", "Dogs bark all night"]
    >>> suggest_moves(edit(analyze(texts, themes=1), move={4: "Noise"}))["id", "to"].rows()
    [('5', 1)]
    """
    draft = _Draft.of(check_analysis(analysis))
    leaders = draft.moved if ids is None else _distinct(draft, draft.ideas(as_list(ids))[0])
    draft.moved = draft.moved | leaders
    found = _followers(draft, leaders)
    theme, to = (themes_at(analysis.model, found[name].to_numpy()) for name in ("theme", "to"))
    return found.with_columns(theme=theme["theme"], to=to["theme"])


def edit_steps(edits: Mapping[str, Any]) -> list[Step]:
    """Check the form of the edits, and list them one by one."""
    if not isinstance(follow := edits.get("follow", False), bool | np.bool_):
        raise LlaError("follow must be true or false. Name the ideas in move.")
    arguments: dict[str, Iterable[Any]] = {
        **{kind: as_list(edits.get(kind)) for kind in ("restore", "withdraw", "apart", "drop")},
        "same": _groups(edits.get("same"), "same needs two ids"),
        "merge": _groups(edits.get("merge"), "merge needs two themes"),
        "split": _split_counts(edits.get("split")).items(),
        "rename": check_mapping(edits.get("rename"), "rename", '{3: "Buses"}').items(),
        "move": check_mapping(edits.get("move"), "move", '{"1042": 3}').items(),
        "follow": [True] if follow else [],
    }
    if both := {*map(str, arguments["restore"])} & {*map(str, arguments["withdraw"])}:
        raise LlaError(f"Idea {quoted(min(both))} is both withdrawn and restored. Name it once.")
    return [(kind, each) for kind in KINDS for each in arguments[kind]]


def _groups(given: Any, needs: str) -> list[list[Any]]:
    """Return lists, from one list or from several."""
    groups = as_list(given)
    groups = [list(g) for g in groups] if all(map(is_list, groups)) else [groups]
    if any(len(group) < 2 for group in groups):
        raise LlaError(f"{needs} or more, such as [1, 4] or [[1, 4], [2, 7]].")
    return groups


def _split_counts(split: Any) -> dict[Any, int]:
    """Return the number of parts for each theme."""
    if isinstance(split, Mapping):
        return {key: check_count(parts, "The number of parts", 2) for key, parts in split.items()}
    return dict.fromkeys(map(str, as_list(split)), 2)


def make_steps(
    analysis: Analysis, steps: list[Step], *, steered: bool, unsampled: Unsampled | None = None
) -> Analysis:
    """Make the steps' edits, and log them."""
    draft, made = replace(_Draft.of(analysis), unsampled=unsampled), list(analysis.log.edits)
    # Each stage's edits are logged first, and the rows are then read as the log says.
    for stage in _STAGES:
        start = len(made)
        for kind, run in groupby((step for step in steps if step[0] in stage), itemgetter(0)):
            arguments = [argument for _, argument in run]
            logged = _make(draft, kind, arguments, made)
            for argument, entries in zip(arguments, logged, strict=True):
                name = step_name((kind, argument)) if steered else None
                made += [replace(each, step=name) for each in entries] if name else entries
        _read_again(draft, made, start)
        if "restore" in stage and len(made) > start:
            _place_restored(draft, Log(tuple(made)))
    return _rebuild(draft, replace(analysis.log, edits=tuple(made)))


def _make(draft: _Draft, kind: str, arguments: list[Any], made: list[Edit]) -> list[list[Edit]]:
    """Check the steps of one kind, change the assignment, and return each step's log entries."""
    match kind:
        case "restore":
            return _restore(draft, arguments)
        case "withdraw":
            if draft.before.options.passages:
                raise LlaError(
                    "Passages are withdrawn by document. Use exclude_ids= with previous=."
                )
            rows, ids = draft.ideas(arguments, active=False)
            named = zip(ids, draft.rows["set_aside"].gather(rows), strict=True)
            return [[] if why == EXCLUDED else [Edit(kind, id=id)] for id, why in named]
        case "apart":
            return [[Edit(kind, id=id)] for id in draft.ideas(arguments)[1]]
        case "same":
            return _same(draft, arguments, 1 + max((each.group or 0 for each in made), default=0))
        case "merge":
            return [[_merge(draft, [draft.find(each) for each in group])] for group in arguments]
        case "split":
            return [[_split(draft, made, *each)] for each in arguments]
        case "rename":
            return [[_rename(draft, *each)] for each in arguments]
        case "move":
            return [[entry] for entry in _move(draft, arguments)]
        case "follow":
            return [_follow(draft, made) for _ in arguments]
    return [_drop(draft, draft.find(each)) for each in arguments]


def _restore(draft: _Draft, given: list[Any]) -> list[list[Edit]]:
    """Log the rows that are withdrawn or dropped. One that takes part needs nothing."""
    rows, ids = draft.ideas(given, active=False)
    named = list(zip(ids, draft.rows["set_aside"].gather(rows), strict=True))
    for id, why in named:
        if why not in (None, *RESTORABLE):
            raise LlaError(
                f"Idea {quoted(id)} was not withdrawn or dropped, but set aside ({why})."
            )
        if why == EXCLUDED and (draft.before.options.passages or _filter(draft.before) is None):
            raise LlaError(
                f"Idea {quoted(id)} needs its source to be read again, for its passages or the "
                "filter. Use --restore-ids / restore_ids= with --previous / previous=."
            )
    return [[Edit("restore", id=id)] if why else [] for id, why in named]


def _filter(analysis: Analysis) -> Any:
    """Return the run's ``where``, or None if it could not be saved."""
    options = analysis.options
    unknown = not (options.keywords or options.sampled) and FILTERED in analysis.ideas["set_aside"]
    return None if unknown else options.keywords.get("where", ())


def _place_restored(draft: _Draft, log: Log) -> None:
    """Place each idea that has only restored rows where a person moved it, or else by the model."""
    analysis, corpus = draft.before, draft.corpus
    back = among(draft.rows["id"], Log(log.edits[len(analysis.log.edits) :]).ids("restore"))
    alone = np.flatnonzero(
        _distinct(draft, back.to_numpy()) & ~_distinct(draft, analysis.corpus.active)
    )
    if len(alone) == 0:
        return
    rows = corpus.distinct_rows[alone]
    if (known := corpus.embeddings) is not None and len(lacking := rows[known.place[rows] < 0]):
        if (new := known.of_texts(corpus.own_texts(lacking))) is None:
            raise LlaError(
                "A restored idea needs its embedding again, and this analysis has no model. Use "
                "--restore-ids / restore_ids= with --previous / previous= and the embeddings."
            )
        place = np.full(len(draft.theme), -1)
        place[corpus.distinct_index[lacking]] = np.where(
            new.place < 0, -1, len(known.vectors) + new.place
        )
        place = np.maximum(known.place, corpus.by_row(place, -1)).astype(known.place.dtype)
        known = replace(known, vectors=np.vstack([known.vectors, new.vectors]), place=place)
        draft.corpus = corpus.embedded(known.centred_on(corpus.distinct_rows))
    scores = score_dataset(analysis, _dataset(analysis, draft.rows[rows]))[2]
    index = {number: at for at, number in enumerate(analysis.assignment.numbers.tolist())}
    draft.theme[alone] = [index.get(number, -1) for number in scores["theme"]]
    ids = draft.rows["id"].filter(np.isin(corpus.distinct_index, alone))
    wanted = set(ids)
    moves = {
        each.id: index.get(log.theme_now(each.themes[0])) if each.themes else -1
        for each in log.edits
        if each.kind == "move" and each.id in wanted and not each.trace
    }
    if moves := {id: to for id, to in moves.items() if to is not None}:
        draft.moved |= _place(draft, draft.ideas(list(moves))[0], np.array([*moves.values()]))


def _same(draft: _Draft, groups: list[list[Any]], first: int) -> list[list[Edit]]:
    spelled, entries = iter(draft.ideas([id for group in groups for id in group])[1]), []
    for number, group in enumerate(groups, first):
        ids = dict.fromkeys(next(spelled) for _ in group)
        if len(ids) < 2:
            raise LlaError(f"same needs two different ids, and got only {listed(list(ids))}.")
        entries.append([Edit("same", id=id, group=number) for id in ids])
    return entries


def _drop(draft: _Draft, theme: int) -> list[Edit]:
    members = draft.rows["id"].filter(draft.corpus.by_row(draft.theme, -1) == theme)
    return [Edit("drop", draft.numbers([theme]), id=id) for id in members.sort()]


def _merge(draft: _Draft, merged: list[int]) -> Edit:
    draft.theme[np.isin(draft.theme, merged)] = merged[0]
    draft.into[np.isin(draft.into, merged)] = merged[0]
    draft.names[merged[0]] = next(filter(None, (draft.names[each] for each in merged)), None)
    return Edit("merge", draft.numbers(merged))


def _split(draft: _Draft, made: list[Edit], reference: object, parts: int) -> Edit:
    """Leave the largest part its number and name, and make new themes of the others."""
    corpus, count, seed = draft.corpus, len(draft.names), draft.before.options.seed
    with about(f"Cannot split theme {quoted(reference)}"):
        theme = draft.find(reference)
        members, themes = (
            np.flatnonzero(draft.theme == theme),
            [theme, *range(count, count + parts - 1)],
        )
        if draft.unsampled:
            part = draft.unsampled.split(made, corpus, members, draft.numbers(themes))
        else:
            words = corpus.distinct_words.take(members)
            part = divide(words, *dividing_sample(corpus, members), parts, seed)
    draft.theme[members] = np.array(themes)[part]
    draft.names += [None] * (parts - 1)
    return Edit("split", draft.numbers(themes))


def dividing_sample(corpus: Corpus, members: Ints) -> tuple[int, Ints]:
    """Return how many of a theme's first ``members`` decide its split, and their `fit_sample`."""
    rows = corpus.distinct_rows[members]
    rows = rows[: sample_size(np.diff(corpus.words.offsets)[rows])]
    return len(rows), fit_sample(corpus.within(rows), rows)


def divide(words: Words, counted: int, sample: Ints, parts: int, seed: int) -> Ints:
    """Return each idea's part, numbered by falling size in a `dividing_sample`."""
    part = split_theme(words, parts, sample, seed=seed, counted=counted)
    return np.argsort(np.argsort(-group_sizes(part[:counted], parts), kind="stable"))[part]


def _rename(draft: _Draft, reference: object, label: object) -> Edit:
    if not isinstance(label, str) or not label.strip():
        raise LlaError(f"The new label of theme {quoted(reference)} is empty or not text.")
    theme = draft.find(reference)
    draft.names[theme] = label.strip()
    return Edit("rename", draft.numbers([theme]), label.strip())


def _move(draft: _Draft, moves: list[tuple[Any, Any]]) -> list[Edit]:
    rows, ids = draft.ideas([id for id, _ in moves])
    found: dict[str, int] = {}
    themes, entries = [], []
    for id, (_, reference) in zip(ids, moves, strict=True):
        key, count = repr(reference), len(draft.names)
        if key not in found:
            found[key] = _destination(draft, reference)
        themes.append(theme := found[key])
        label = draft.names[theme] if theme == count else None
        entries.append(Edit("move", draft.numbers([theme] if theme >= 0 else []), label, id))
    draft.moved |= _place(draft, rows, np.array(themes))
    return entries


def _place(draft: _Draft, rows: Ints, themes: Ints) -> Flags:
    """Put rows and their copies in themes, and mark those ideas. A group's last row decides."""
    corpus, last = draft.corpus, np.full(len(draft.corpus), -1)
    np.maximum.at(last, corpus.representative[rows], np.arange(len(rows)))
    last = last[corpus.representative[corpus.distinct_rows]]
    draft.theme[last >= 0] = themes[last[last >= 0]]
    return last >= 0


def _destination(draft: _Draft, reference: object) -> int:
    """Return the theme that a move names, or -1 for none. A new label makes a new theme."""
    if reference is None:
        return -1
    if isinstance(reference, Mapping) and set(reference) == {"new"}:
        if not isinstance(label := reference["new"], str) or not label.strip():
            raise LlaError("The label of a new theme is empty or not text.")
        draft.names.append(label.strip())
        return len(draft.names) - 1
    if not isinstance(reference, str) or re.fullmatch(r"[-+\d.\s]*", reference):
        return draft.find(reference)
    labels = [*draft.names, *draft.before.model.catalog["theme_label"]]
    themes = [*draft.into, *range(len(draft.into), len(draft.names)), *draft.into]
    for label, theme in zip(labels, themes, strict=True):
        if label and plain_label(label) == plain_label(reference):
            return int(theme)
    if plain_label(reference) == "none":
        return -1
    for label in filter(None, labels):
        if is_slip(reference, label):
            raise LlaError(
                f"There is no theme {quoted(reference)}. Did you mean {quoted(label)}? "
                "For a new theme, give a label that differs more. You can rename it later."
            )
    # People name a new theme by a word of its ideas, so a capital tells a label from key words.
    if reference == reference.lower():
        with about("A new label needs a capital here"):
            if (found := theme_of_words(draft.before, reference)) is not None:
                return int(draft.into[found])
    draft.names.append(reference.strip())
    return len(draft.names) - 1


def _distinct(draft: _Draft, rows: Ints | Flags) -> Flags:
    """Mark the distinct ideas of some rows."""
    marked = np.zeros(len(draft.theme) + 1, bool)
    marked[draft.corpus.distinct_index[rows]] = True
    return marked[:-1]


def _follow(draft: _Draft, made: list[Edit]) -> list[Edit]:
    """Move the ideas that follow this call's moves, or else any move."""
    if not draft.moved.any():
        raise LlaError("follow needs moved ideas to follow. Name some in move.")
    moves = Log(tuple(made[len(draft.before.log.edits) :])).ids("move")
    latest = _distinct(draft, among(draft.rows["id"], moves).to_numpy())
    latest = latest if latest.any() else draft.moved
    found, numbers = (
        _followers(draft, latest),
        np.array([*draft.numbers(range(len(draft.names))), -1]),
    )
    followers = found.select("id", theme=numbers[found["to"].to_numpy()])
    if draft.unsampled:
        ideas = draft.before.ideas[["theme_confidence"]][draft.corpus.distinct_rows]
        ideas = ideas.with_columns(theme=numbers[draft.theme], moved=draft.moved, latest=latest)
        ideas = ideas.with_row_index("idea")[teaching_ideas(draft.theme, draft.moved, latest)]
        followers = pl.concat([followers, draft.unsampled.follow(made, ideas, draft.corpus)])
    _place(draft, draft.ideas(found["id"].to_list())[0], found["to"].to_numpy())
    return [
        Edit("follow", [to] if to >= 0 else [], id=id) for id, to in followers.sort("id").rows()
    ]


def _followers(draft: _Draft, latest: Flags) -> pl.DataFrame:
    """Return `suggest_moves` for the ``latest`` of the placed ideas, with themes as indices."""
    theme, corpus, ids = draft.theme, draft.corpus, draft.rows["id"]
    confidence = draft.before.ideas["theme_confidence"].to_numpy()[corpus.distinct_rows]
    chosen, to, lead = find_followers(corpus, theme, draft.moved, latest, confidence)
    first = copy_groups(ids, corpus.representative)["duplicate_of"].fill_null(ids)
    shown = first.gather(corpus.distinct_rows[chosen])
    texts = draft.rows["text"].gather(draft.ideas(shown.to_list())[0])
    table = {"id": shown, "text": texts, "theme": theme[chosen], "to": to}
    return pl.DataFrame(table | {"lead": lead}).unique("id", keep="first", maintain_order=True)


def _read_again(draft: _Draft, edits: Sequence[Edit], start: int) -> None:
    """Read the rows as a new run would, if the edits from ``start`` on change them or their copies.

    Each idea stays in its theme.
    """
    kinds, log = {each.kind for each in edits[start:]}, Log(tuple(edits))
    if not kinds & {"restore", "withdraw", "apart", "same", "drop"}:
        return
    analysis, rows, old = draft.before, draft.rows, draft.corpus
    if analysis.population is not None:
        raise LlaError("Edits of rows and copies need all rows, and this is only a sample.")
    options = replace(analysis.options, columns=carried_names(list(analysis.options.columns)))
    regrouped = any(each.kind in ("apart", "same") for each in edits[:start])
    ungrouped = old.ungrouped if regrouped else old
    if ungrouped is not None and not kinds & {"restore", "withdraw", "drop"}:
        draft.rows = rows.rename(dict(zip(rows.columns[3:], options.columns.values(), strict=True)))
        corpus = with_logged_copies(ungrouped, rows["id"], log, options)
    else:
        # The reasons that reading itself gave are found again.
        reasons, latest = rows["set_aside"].set(old.texts != "", None), Log(tuple(edits[start:]))
        dataset = _dataset(analysis, rows)
        if "restore" in kinds:
            back = among(rows["id"], latest.ids("restore"))
            reasons = _reasons_of_input(analysis, dataset).zip_with(back, reasons)
        withdrawn = among(rows["id"], latest.ids("withdraw"))
        dataset = replace(dataset, set_aside=reasons.set(withdrawn, EXCLUDED))
        # A cluster's sample keeps the vocabulary of all rows until they are counted again.
        rules = old.preprocessor if options.sampled else _unfitted(analysis)
        draft.rows, corpus = read_corpus(dataset, rules, options, log)
    _replace_corpus(draft, corpus)


def _replace_corpus(draft: _Draft, corpus: Corpus) -> None:
    old, corpus = draft.corpus, weigh_sample(corpus, draft.rows, draft.before.options)
    source = _source_rows(corpus, old.active)
    if old.embeddings is not None:
        kept = old.embeddings.take(source).only(corpus.active)
        corpus = corpus.embedded(kept.centred_on(corpus.distinct_rows))
    theme, moved = old.by_row(draft.theme, -1)[source], old.by_row(draft.moved, False)
    moved &= corpus.active
    # Where a person placed one of several copies, all go there.
    placed = np.full(len(corpus.distinct_rows), -2)
    np.maximum.at(placed, corpus.distinct_index[moved], theme[moved])
    draft.corpus, draft.moved = corpus, placed > -2
    own = moved[corpus.distinct_rows] | ~draft.moved
    draft.theme = np.where(own, theme[corpus.distinct_rows], placed).astype(theme.dtype)


def _source_rows(corpus: Corpus, known: Flags) -> Ints:
    """Return each row itself or, if it is not ``known`` and a copy is, that copy."""
    rows, group = np.arange(len(corpus)), corpus.representative
    if not (corpus.active & ~known).any():
        return rows
    copy = np.full(len(rows) + 1, -1)
    copy[group[known & corpus.active]] = rows[known & corpus.active]
    return np.where(known | (copy[group] < 0), rows, copy[group])


def _dataset(analysis: Analysis, rows: pl.DataFrame) -> Dataset:
    """Return a draft's rows as they were read."""
    options = analysis.options
    columns = pl.DataFrame(dict(zip(options.columns, rows[:, 3:], strict=True)))
    ids, texts, reasons = rows["id", "text", "set_aside"]
    return Dataset(ids, texts, columns, reasons, options.text, options.id, (), ())


def _reasons_of_input(analysis: Analysis, dataset: Dataset) -> pl.Series:
    if analysis.options.sampled:
        return dataset.columns["hidden"]
    if analysis.options.passages or (where := _filter(analysis)) is None:
        return dataset.set_aside.clear(len(dataset.ids))
    return hidden_reasons(dataset, where, analysis.options)


def hidden_reasons(dataset: Dataset, where: Any, options: Options) -> pl.Series:
    """Return why the filter or a moderator leaves each row out, which a withdrawal hides."""
    cells = dict.fromkeys(options.text, dataset.texts) | dataset.columns.to_dict()
    table = Table(pl.DataFrame(({options.id: dataset.ids} if options.id else {}) | cells))
    none = pl.repeat(False, len(dataset.ids), eager=True)
    return set_aside(table, none, where, options.date_order, whole=False).cast(pl.String)


def _unfitted(analysis: Analysis) -> Preprocessor:
    """Return the rules for reading as the user gave them, with nothing learned from the texts."""
    fitted = analysis.model.preprocessor
    return Preprocessor(
        languages=() if analysis.options.language_guessed else fitted.languages,
        stop_words=fitted.stop_words,
        synonyms=fitted.synonyms,
        tokenizer=fitted.tokenizer,
        stemmer=fitted.stemmer,
    )


def _rebuild(draft: _Draft, log: Log, refit: bool = False) -> Analysis:
    """Return the analysis of a draft, whose edits the log ends with."""
    analysis, old = draft.before, draft.before.assignment
    numbers = np.array(draft.numbers(range(len(draft.names))), np.int64)
    kept = group_sizes(draft.theme, len(numbers)) > 0
    names = tuple(draft.names[index] for index in np.flatnonzero(kept))
    theme, added = renumber(draft.theme, kept), len(draft.names) - len(old.names)
    assignment = ThemeAssignment(theme, draft.moved, numbers[kept], names, old.next_number + added)
    regrouped = added or not np.array_equal(draft.into, range(len(old.names)))
    placed = not (np.array_equal(draft.theme, old.theme) and np.array_equal(draft.moved, old.moved))
    if draft.corpus is not analysis.corpus:
        edited = _with_rows(draft, assignment, log)
    elif refit or regrouped or placed:
        edited = _with_themes(draft, assignment, log)
    else:
        edited = _with_names(analysis, replace(old, names=tuple(draft.names)))
    labels = [plain_label(label) for label in edited.themes["label"]]
    for name in filter(None, edited.assignment.names):
        if labels.count(plain_label(name)) > 1:
            raise LlaError(f"Two themes would be called {quoted(name)}. Merge them, or rename one.")
    return replace(edited, log=log)


def _with_names(analysis: Analysis, assignment: ThemeAssignment) -> Analysis:
    """Return the analysis with other names for the same themes."""
    catalog = analysis.model.catalog
    labels = pl.Series(assignment.names, dtype=pl.String).fill_null(catalog["theme_label"])
    model = replace(analysis.model, catalog=catalog.with_columns(theme_label=labels))
    ideas = analysis.ideas.with_columns(themes_at(model, analysis.theme_index)["theme_label"])
    themes = analysis.themes.with_columns(label=labels.gather(np.argsort(assignment.numbers)))
    return replace(analysis, ideas=ideas, themes=themes, model=model, assignment=assignment)


def _with_themes(draft: _Draft, assignment: ThemeAssignment, log: Log) -> Analysis:
    """Return the analysis with other themes for the same ideas."""
    analysis, corpus = draft.before, draft.corpus
    model, options = analysis.model, analysis.options
    described = _describe(draft, assignment, options, log)
    # The paper's scores depend on the themes, and a sample's ranks count rows that are not here.
    if model.game.paper or analysis.population is not None:
        game = play(model.game, corpus, analysis.votes)
        edited = assemble(draft.rows, corpus, described, game, options)
        if model.weights is not None:
            ours = analysis.ideas.drop(options.columns.values())
            columns = ours.select(name for name in MERIT_COLUMNS if name in ours.columns)
            edited = with_learned_order(edited, model.weights, analysis.merit, columns)
        return replace(
            edited, remarks=analysis.remarks, changes=analysis.changes, learning=analysis.learning
        )
    keys, own = described.pair_themes
    model = replace(
        model, themes=described.model, catalog=described.catalog, pair_keys=keys, pair_theme=own
    )
    placed = theme_columns(model, corpus, assignment.theme, described.confidence)
    return replace(
        analysis,
        ideas=analysis.ideas.with_columns(placed),
        themes=described.table.sort("theme"),
        model=model,
        assignment=assignment,
        inherited_tables={},
    )


def _with_rows(draft: _Draft, assignment: ThemeAssignment, log: Log) -> Analysis:
    """Return the analysis of rows that were read again.

    It has no learned order and no changes, which hold words of rows that may now be withdrawn.
    """
    analysis, corpus = draft.before, draft.corpus
    options = replace(analysis.options, columns=carried_names(list(analysis.options.columns)))
    described = _describe(draft, assignment, options, log)
    edited = assemble(draft.rows, corpus, described, fit_and_play(corpus, options), options)
    stale, fresh = _text_remarks(analysis), _text_remarks(edited)
    if any(each.kind == "restore" for each in log.edits[len(analysis.log.edits) :]):
        stale += [each for each in analysis.remarks if each.startswith("Still withdrawn: ")]
    remarks = [each for each in analysis.remarks if each in fresh or each not in stale]
    return replace(edited, remarks=tuple(dict.fromkeys([*remarks, *fresh])))


def _describe(
    draft: _Draft, assignment: ThemeAssignment, options: Options, log: Log
) -> DescribedThemes:
    model = _refit(draft.corpus, assignment.theme)
    confidence = _confidence(draft, model, assignment, log)
    labels = draft.shown or _untouched_labels(draft, assignment)
    return describe_themes(draft.rows, draft.corpus, model, assignment, options, confidence, labels)


def _untouched_labels(draft: _Draft, assignment: ThemeAssignment) -> dict[int, str]:
    """Return the label of each theme that has the same rows as before, by its number."""
    old = np.append(draft.before.assignment.numbers, -1)[draft.before.theme_index]
    new = np.append(assignment.numbers, -1)[draft.corpus.by_row(assignment.theme, -1)]
    touched = np.union1d(old[old != new], new[old != new])
    themes = draft.before.themes
    return dict(themes.filter(~np.isin(themes["theme"], touched))["theme", "label"].rows())


def _refit(corpus: Corpus, theme: Ints) -> ThemeModel:
    """Estimate the mixture from the assignment. Few edits change its sample, or the terms."""
    sample = fit_sample(corpus, corpus.distinct_rows, theme)

    def read(_: object) -> list[TermMatrix]:
        return [term_matrix(first_rows(corpus.distinct_words.take(sample), *MODEL_SAMPLE))]

    (terms,) = corpus.memoised("terms", [sample[: MODEL_SAMPLE[0]].tobytes()], read)
    return fit_model(terms, theme[sample[: len(terms)]], group_count(theme))


def _confidence(draft: _Draft, model: ThemeModel, assignment: ThemeAssignment, log: Log) -> Floats:
    """Return each idea's confidence, which is still the fit's unless an edit was about it.

    The model of an assignment is not that of the fit, which left out the ideas that it doubted. A
    new estimate for all would reorder every theme's least sure ideas at the first move.
    """
    corpus, theme, before = draft.corpus, assignment.theme, draft.before.ideas
    regrouped = [n for each in log.edits if each.kind in ("merge", "split") for n in each.themes]
    named = pl.concat([log.ids(kind) for kind in ("follow", "same", "apart")])
    stale = np.append(np.isin(assignment.numbers, regrouped), False)[theme]
    if len(named):
        stale |= _distinct(draft, among(before["id"], named).to_numpy())
    rows = corpus.distinct_rows
    if len(back := log.ids("restore")):
        fitted = ~among(before["id"], back).to_numpy()
        rows = _source_rows(corpus, fitted)[rows]
        stale |= ~fitted[rows]
    confidence = before["theme_confidence"].to_numpy()[rows]
    if len(at := np.flatnonzero(stale)):
        pairs = replace(corpus.pairs, held=corpus.distinct_pairs[at])
        confidence[at] = theme_confidence(model, corpus.distinct_words.take(at), theme[at], pairs)
    return np.where(assignment.moved, 1.0, confidence) * (theme >= 0)


def _text_remarks(analysis: Analysis) -> list[str]:
    """Return the remarks that may quote the texts."""
    corpus = analysis.corpus
    return [
        *(
            reading_remarks(_unfitted(analysis), corpus.preprocessor)
            if analysis.options.text
            else []
        ),
        *dominant_answer(corpus),
        *([] if analysis.changes is None else change_remarks(analysis.changes)),
    ]


def step_name(step: Step) -> str:
    """Return the text by which the log knows a step of a steering file."""
    return json.dumps(step, ensure_ascii=False, default=str)
