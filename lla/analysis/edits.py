"""An analyst's corrections of the themes, of single ideas' places, of the copies and of the rows.

Each is checked, made on a `Draft` and logged, and the analysis is then rebuilt once.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.draft import (
    Draft,
    Unsampled,
    dataset_of,
    distinct_ideas,
    read_again,
    rebuild,
    saved_filter,
)
from lla.analysis.following import find_followers, teaching_ideas
from lla.analysis.log import Edit, Log
from lla.analysis.model import themes_at
from lla.analysis.options import (
    as_list,
    check_count,
    check_mapping,
    is_list,
)
from lla.analysis.references import is_slip, plain_label, theme_of_words
from lla.analysis.score import score_dataset
from lla.analysis.tables import copy_groups
from lla.arrays import Flags, Ints, group_sizes
from lla.errors import LlaError
from lla.graph.themes import split_theme
from lla.graph.weighting import fit_sample
from lla.io.filters import DROPPED, EXCLUDED
from lla.io.ids import among
from lla.messages import about, listed, quoted
from lla.text.corpus import Corpus, sample_size
from lla.text.vocabulary import Words

# The kinds of edit, in the order in which they apply. The rows are read again after each stage.
_STAGES = (
    ("restore",),
    ("withdraw", "apart", "same"),
    ("merge", "split", "rename", "move", "follow", "drop"),
)
KINDS = tuple(kind for stage in _STAGES for kind in stage)
RESTORABLE = (EXCLUDED, DROPPED)

# A kind of edit, and its argument: a theme, an id, a list of either, or a key with its value.
Step = tuple[str, Any]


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
    draft = Draft.of(check_analysis(analysis))
    leaders = draft.moved if ids is None else distinct_ideas(draft, draft.ideas(as_list(ids))[0])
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
    draft, made = replace(Draft.of(analysis), unsampled=unsampled), list(analysis.log.edits)
    # Each stage's edits are logged first, and the rows are then read as the log says.
    for stage in _STAGES:
        start = len(made)
        for kind, run in groupby((step for step in steps if step[0] in stage), itemgetter(0)):
            arguments = [argument for _, argument in run]
            logged = _make(draft, kind, arguments, made)
            for argument, entries in zip(arguments, logged, strict=True):
                name = step_name((kind, argument)) if steered else None
                made += [replace(each, step=name) for each in entries] if name else entries
        read_again(draft, made, start)
        if "restore" in stage and len(made) > start:
            _place_restored(draft, Log(tuple(made)))
    return rebuild(draft, replace(analysis.log, edits=tuple(made)))


def _make(draft: Draft, kind: str, arguments: list[Any], made: list[Edit]) -> list[list[Edit]]:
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


def _restore(draft: Draft, given: list[Any]) -> list[list[Edit]]:
    """Log the rows that are withdrawn or dropped. One that takes part needs nothing."""
    rows, ids = draft.ideas(given, active=False)
    named = list(zip(ids, draft.rows["set_aside"].gather(rows), strict=True))
    for id, why in named:
        if why not in (None, *RESTORABLE):
            raise LlaError(
                f"Idea {quoted(id)} was not withdrawn or dropped, but set aside ({why})."
            )
        if why == EXCLUDED and (
            draft.before.options.passages or saved_filter(draft.before) is None
        ):
            raise LlaError(
                f"Idea {quoted(id)} needs its source to be read again, for its passages or the "
                "filter. Use --restore-ids / restore_ids= with --previous / previous=."
            )
    return [[Edit("restore", id=id)] if why else [] for id, why in named]


def _place_restored(draft: Draft, log: Log) -> None:
    """Place each idea that has only restored rows where a person moved it, or else by the model."""
    analysis, corpus = draft.before, draft.corpus
    back = among(draft.rows["id"], Log(log.edits[len(analysis.log.edits) :]).ids("restore"))
    alone = np.flatnonzero(
        distinct_ideas(draft, back.to_numpy()) & ~distinct_ideas(draft, analysis.corpus.active)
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
    scores = score_dataset(analysis, dataset_of(analysis, draft.rows[rows]))[2]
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


def _same(draft: Draft, groups: list[list[Any]], first: int) -> list[list[Edit]]:
    spelled, entries = iter(draft.ideas([id for group in groups for id in group])[1]), []
    for number, group in enumerate(groups, first):
        ids = dict.fromkeys(next(spelled) for _ in group)
        if len(ids) < 2:
            raise LlaError(f"same needs two different ids, and got only {listed(list(ids))}.")
        entries.append([Edit("same", id=id, group=number) for id in ids])
    return entries


def _drop(draft: Draft, theme: int) -> list[Edit]:
    members = draft.rows["id"].filter(draft.corpus.by_row(draft.theme, -1) == theme)
    return [Edit("drop", draft.numbers([theme]), id=id) for id in members.sort()]


def _merge(draft: Draft, merged: list[int]) -> Edit:
    draft.theme[np.isin(draft.theme, merged)] = merged[0]
    draft.into[np.isin(draft.into, merged)] = merged[0]
    draft.names[merged[0]] = next(filter(None, (draft.names[each] for each in merged)), None)
    return Edit("merge", draft.numbers(merged))


def _split(draft: Draft, made: list[Edit], reference: object, parts: int) -> Edit:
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


def _rename(draft: Draft, reference: object, label: object) -> Edit:
    if not isinstance(label, str) or not label.strip():
        raise LlaError(f"The new label of theme {quoted(reference)} is empty or not text.")
    theme = draft.find(reference)
    draft.names[theme] = label.strip()
    return Edit("rename", draft.numbers([theme]), label.strip())


def _move(draft: Draft, moves: list[tuple[Any, Any]]) -> list[Edit]:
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


def _place(draft: Draft, rows: Ints, themes: Ints) -> Flags:
    """Put rows and their copies in themes, and mark those ideas. A group's last row decides."""
    corpus, last = draft.corpus, np.full(len(draft.corpus), -1)
    np.maximum.at(last, corpus.representative[rows], np.arange(len(rows)))
    last = last[corpus.representative[corpus.distinct_rows]]
    draft.theme[last >= 0] = themes[last[last >= 0]]
    return last >= 0


def _destination(draft: Draft, reference: object) -> int:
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


def _follow(draft: Draft, made: list[Edit]) -> list[Edit]:
    """Move the ideas that follow this call's moves, or else any move."""
    if not draft.moved.any():
        raise LlaError("follow needs moved ideas to follow. Name some in move.")
    moves = Log(tuple(made[len(draft.before.log.edits) :])).ids("move")
    latest = distinct_ideas(draft, among(draft.rows["id"], moves).to_numpy())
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


def _followers(draft: Draft, latest: Flags) -> pl.DataFrame:
    """Return `suggest_moves` for the ``latest`` of the placed ideas, with themes as indices."""
    theme, corpus, ids = draft.theme, draft.corpus, draft.rows["id"]
    confidence = draft.before.ideas["theme_confidence"].to_numpy()[corpus.distinct_rows]
    chosen, to, lead = find_followers(corpus, theme, draft.moved, latest, confidence)
    first = copy_groups(ids, corpus.representative)["duplicate_of"].fill_null(ids)
    shown = first.gather(corpus.distinct_rows[chosen])
    texts = draft.rows["text"].gather(draft.ideas(shown.to_list())[0])
    table = {"id": shown, "text": texts, "theme": theme[chosen], "to": to}
    return pl.DataFrame(table | {"lead": lead}).unique("id", keep="first", maintain_order=True)


def step_name(step: Step) -> str:
    """Return the text by which the log knows a step of a steering file."""
    return json.dumps(step, ensure_ascii=False, default=str)
