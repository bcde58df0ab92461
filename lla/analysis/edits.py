"""An analyst's corrections of the themes, of single ideas' places, of the copies and of the rows.

An edit changes the theme assignment, estimates the mixture from it again, and rebuilds the tables.
One that sets rows aside or changes the copy groups also reads the texts and plays the game again,
so that nothing is left of a withdrawn text. No theme is searched for anew.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.classifier import idea_views, ridge_scores
from lla.analysis.fit import assemble, describe_themes, play, read_corpus, with_learned_order
from lla.analysis.log import Edit, Log
from lla.analysis.model import ThemeAssignment
from lla.analysis.options import MERIT_COLUMNS, carried_names, check_count, check_mapping
from lla.analysis.previous import change_remarks
from lla.analysis.quality import dominant_answer, reading_remarks
from lla.analysis.tables import copy_groups
from lla.arrays import Flags, Ints, group_sizes, renumber
from lla.errors import LlaError
from lla.graph.mixture import theme_model
from lla.graph.themes import split_theme
from lla.graph.weighting import fit_sample
from lla.io.dataset import Dataset
from lla.io.filters import EXCLUDED
from lla.io.ids import among
from lla.messages import about, listed, quoted
from lla.text.corpus import Corpus
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

# The kinds of edit, in the order in which they apply.
KINDS = ("withdraw", "apart", "same", "merge", "split", "rename", "move", "follow", "drop")
# A label with one wrong letter is a slip, and a long one may have another for so many letters.
_LETTERS_A_SLIP = 12
# The learner sees at most this many placed ideas, and as many others, to bound its cost.
_FOLLOW_SAMPLE = 1000
# A placed idea counts as this many, and one that the fit assigned as this part of one.
_PLACED_WEIGHT, _FITTED_WEIGHT = 4.0, 0.05
# An idea follows if the placed ideas give it this much of a theme, and that theme leads its own by
# a margin that grows with the fit's confidence. Smaller margins spoil over one for three mended.
_LEAST_INFLUENCE, _MARGIN, _MARGIN_IF_SURE = 0.05, 0.3, 0.7

# A kind of edit, and its argument: a theme, an id, a list of either, or a key with its value.
Step = tuple[str, Any]


@dataclass
class _Draft:
    """An analysis while it is edited. ``into`` is the theme that each old one is now part of."""

    before: Analysis
    rows: pl.DataFrame
    corpus: Corpus
    theme: Ints
    moved: Flags
    names: list[str | None]
    into: Ints

    def find(self, reference: object) -> int:
        """Return the index that a theme of the unedited analysis now has."""
        return int(self.into[find_theme(self.before, reference)])

    def numbers(self, themes: Iterable[int]) -> list[int]:
        """Return the public numbers of theme indices. A new theme has one that was never used."""
        old = self.before.assignment
        offset = old.next_number - len(old.names)
        return [int(old.numbers[at] if at < len(old.names) else offset + at) for at in themes]

    def idea(self, id: object) -> tuple[int, str]:
        """Return the row of an idea that takes part, and its id as the analysis spells it."""
        row = self.before.row_of(id)
        if why := self.rows["set_aside"][row]:
            raise LlaError(
                f"Idea {quoted(id)} was set aside ({why}), so it has no theme or copies."
            )
        return row, self.rows["id"][row]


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
) -> Analysis:
    """Return a new analysis with the edits made, in this order. See docs/steering.md.

    ``withdraw`` lists ids to withdraw, and ``apart`` ids to take out of their copy groups. ``same``
    lists ids that are copies, and ``merge`` themes, or either has several such lists. ``split``
    maps a theme to a number of parts, or lists themes to halve. ``rename`` maps a theme to a label.
    ``move`` maps an id to a theme, a new label or None, and with ``follow`` like ideas go too.
    ``drop`` lists themes whose ideas are set aside. A theme is given by its number, its label or a
    key word, as in the analysis that is passed in.

    >>> from lla import analyze
    >>> analysis = analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> edit(analysis, move={3: "Nature"}, withdraw=2).ideas["theme_label", "set_aside"][1:].rows()
    [(None, 'excluded'), ('Nature', None)]
    """
    edits = {"rename": rename, "merge": merge, "split": split, "move": move, "follow": follow}
    edits |= {"drop": drop, "withdraw": withdraw, "same": same, "apart": apart}
    return make_steps(check_analysis(analysis), edit_steps(edits), steered=False)


def restore(analysis: Analysis, log: Log, by_row: ThemeAssignment, *, refit: bool) -> Analysis:
    """Return what any number of edits made of an analysis, from their effects, in one rebuild.

    ``log`` goes on from the analysis's own. ``by_row`` has each row's theme as a number, or -1.
    ``refit`` says that the mixture was estimated again on the way, if only for a move and back.
    """
    old, corpus = analysis.assignment, analysis.corpus
    numbers = np.concatenate([old.numbers, np.arange(old.next_number, by_row.next_number)])
    index = np.full(by_row.next_number + 1, -1, old.theme.dtype)
    index[numbers] = np.arange(len(numbers))
    names = dict(zip(by_row.numbers.tolist(), by_row.names, strict=True))
    rows = analysis.ideas[["id", "text", "set_aside", *analysis.options.columns.values()]]
    labels, into = [names.get(number) for number in numbers.tolist()], np.arange(len(old.names))
    draft = _Draft(analysis, rows, corpus, old.theme, old.moved, labels, into)
    added = Log(log.edits[len(analysis.log.edits) :])
    if {each.kind for each in added.edits} & {"withdraw", "apart", "same", "drop"}:
        _read_again(draft, log, added.ids("withdraw"))
    distinct = draft.corpus.distinct_rows
    draft.theme, draft.moved = index[by_row.theme[distinct]], by_row.moved[distinct]
    return replace(_rebuild(draft, refit), log=log)


def edit_steps(edits: Mapping[str, Any]) -> list[Step]:
    """Check the form of the edits, and list them one by one."""
    if not isinstance(follow := edits.get("follow", False), bool | np.bool_):
        raise LlaError("follow must be true or false. Name the ideas in move.")
    arguments: dict[str, Iterable[Any]] = {
        **{kind: as_list(edits.get(kind)) for kind in ("withdraw", "apart", "drop")},
        "same": _groups(edits.get("same"), "same needs two ids"),
        "merge": _groups(edits.get("merge"), "merge needs two themes"),
        "split": _split_counts(edits.get("split")).items(),
        "rename": check_mapping(edits.get("rename"), "rename", '{3: "Buses"}').items(),
        "move": check_mapping(edits.get("move"), "move", '{"1042": 3}').items(),
        "follow": [True] if follow else [],
    }
    return [(kind, each) for kind in KINDS for each in arguments[kind]]


def as_list(given: Any) -> list[Any]:
    """Return the items of a list, a lone item as a list, or none for None."""
    return list(given) if _is_list(given) else [] if given is None else [given]


def _groups(given: Any, needs: str) -> list[list[Any]]:
    """Return lists, from one list or from several."""
    groups = as_list(given)
    groups = [list(g) for g in groups] if all(map(_is_list, groups)) else [groups]
    if any(len(group) < 2 for group in groups):
        raise LlaError(f"{needs} or more, such as [1, 4] or [[1, 4], [2, 7]].")
    return groups


def _split_counts(split: Any) -> dict[Any, int]:
    """Return the number of parts for each theme."""
    if isinstance(split, Mapping):
        return {key: check_count(parts, "The number of parts", 2) for key, parts in split.items()}
    return dict.fromkeys(map(str, as_list(split)), 2)


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Mapping)


def make_steps(analysis: Analysis, steps: list[Step], *, steered: bool) -> Analysis:
    """Make the steps' edits, and log them."""
    old, made = analysis.assignment, list(analysis.log.edits)
    rows = analysis.ideas[["id", "text", "set_aside", *analysis.options.columns.values()]]
    draft = _Draft(
        analysis,
        rows,
        analysis.corpus,
        old.theme.copy(),
        old.moved.copy(),
        list(old.names),
        np.arange(len(old.names)),
    )
    # Each stage's edits are logged first, and the rows are then read as the log says.
    for stage in (KINDS[:3], KINDS[3:]):
        start = len(made)
        for kind, argument in (step for step in steps if step[0] in stage):
            name = step_name((kind, argument)) if steered else None
            made += [replace(each, step=name) for each in _step(draft, kind, argument, made)]
        if {each.kind for each in made[start:]} & {"withdraw", "apart", "same", "drop"}:
            _read_again(draft, Log(tuple(made)), Log(tuple(made[start:])).ids("withdraw"))
    return replace(_rebuild(draft), log=replace(analysis.log, edits=tuple(made)))


def _step(draft: _Draft, kind: str, argument: Any, made: list[Edit]) -> list[Edit]:
    """Check one step, make it if it changes the assignment, and return its entries of the log."""
    match kind:
        case "withdraw":
            if draft.before.options.passages:
                raise LlaError(
                    "Passages are withdrawn by document. Use exclude_ids= with previous=."
                )
            row = draft.before.row_of(argument)
            entry = Edit(kind, id=draft.rows["id"][row])
            return [] if draft.rows["set_aside"][row] == EXCLUDED else [entry]
        case "apart":
            return [Edit(kind, id=draft.idea(argument)[1])]
        case "same":
            ids = dict.fromkeys(draft.idea(id)[1] for id in argument)
            if len(ids) < 2:
                raise LlaError(f"same needs two different ids, and got only {listed(list(ids))}.")
            group = 1 + max((each.group or 0 for each in made), default=0)
            return [Edit(kind, id=id, group=group) for id in ids]
        case "merge":
            return [_merge(draft, [draft.find(each) for each in argument])]
        case "split":
            with about(f"Cannot split theme {quoted(argument[0])}"):
                return [_split(draft, draft.find(argument[0]), argument[1])]
        case "rename":
            return [_rename(draft, *argument)]
        case "move":
            return [_move(draft, *argument)]
        case "follow":
            return _follow(draft, made[len(draft.before.log.edits) :])
    theme = draft.find(argument)
    members = draft.rows["id"].filter(draft.corpus.by_row(draft.theme, -1) == theme)
    return [Edit(kind, draft.numbers([theme]), id=id) for id in members.sort()]


def _merge(draft: _Draft, merged: list[int]) -> Edit:
    draft.theme[np.isin(draft.theme, merged)] = merged[0]
    draft.into[np.isin(draft.into, merged)] = merged[0]
    draft.names[merged[0]] = next(filter(None, (draft.names[each] for each in merged)), None)
    return Edit("merge", draft.numbers(merged))


def _split(draft: _Draft, theme: int, parts: int) -> Edit:
    """Leave the largest part its number and name, and make new themes of the others."""
    members, corpus, count = np.flatnonzero(draft.theme == theme), draft.corpus, len(draft.names)
    sample = fit_sample(corpus, corpus.distinct_rows[members])
    part = split_theme(
        corpus.distinct_words.take(members), parts, sample, seed=draft.before.options.seed
    )
    for number in np.argsort(-group_sizes(part), kind="stable")[1:]:
        draft.theme[members[part == number]] = len(draft.names)
        draft.names.append(None)
    return Edit("split", draft.numbers([theme, *range(count, len(draft.names))]))


def _rename(draft: _Draft, reference: object, label: object) -> Edit:
    if not isinstance(label, str) or not label.strip():
        raise LlaError(f"The new label of theme {quoted(reference)} is empty or not text.")
    theme = draft.find(reference)
    draft.names[theme] = label.strip()
    return Edit("rename", draft.numbers([theme]), label.strip())


def _move(draft: _Draft, id: object, reference: object) -> Edit:
    corpus, (row, id), count = draft.corpus, draft.idea(id), len(draft.names)
    theme = _destination(draft, reference)
    members = corpus.representative[corpus.distinct_rows] == corpus.representative[row]
    draft.theme[members], draft.moved[members] = theme, True
    label = draft.names[theme] if theme == count else None
    return Edit("move", draft.numbers([theme] if theme >= 0 else []), label, id)


def _destination(draft: _Draft, reference: object) -> int:
    """Return the theme that a move names, or -1 for none. A new label makes a new theme."""
    if reference is None:
        return -1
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
        if _is_slip(reference, label):
            raise LlaError(
                f"There is no theme {quoted(reference)}. Did you mean {quoted(label)}? "
                "For a new theme, give a label that differs more. You can rename it later."
            )
    # People name a new theme by a word of its ideas, so a capital tells a label from key words.
    if reference == reference.lower():
        with about("A new label needs a capital here"):
            if (found := _theme_of_words(draft.before, reference)) is not None:
                return int(draft.into[found])
    draft.names.append(reference.strip())
    return len(draft.names) - 1


def _is_slip(typed: str, label: str) -> bool:
    """Say whether a label was mistyped. Another number or lone letter is meant as a difference.

    >>> [_is_slip(typed, "Zone A buses") for typed in ("zone-a busses", "Zone B buses", "Trams")]
    [True, False, False]
    """
    words = [re.findall(r"\w+", plain_label(each)) for each in (typed, label)]
    marks, other_marks = ([w for w in each if len(w) == 1 or w.isdigit()] for each in words)
    first, second = map("".join, words)
    longer = max(len(first), len(second))
    shared = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    near = 2 * shared > longer and longer - shared <= 1 + longer // _LETTERS_A_SLIP
    return near and marks == other_marks


def _follow(draft: _Draft, made: list[Edit]) -> list[Edit]:
    """Move the ideas that the learner now puts where this call's moves went, or else any move.

    The kernel ridge learns every theme from the placed ideas and, with less weight, from a sample
    of the others. It is linear in the labels, so the placed ideas' part of each value is known.
    """
    theme, corpus = draft.theme, draft.corpus
    if not draft.moved.any():
        raise LlaError("follow needs moved ideas to follow. Name some in move.")
    ids = draft.rows["id"]
    latest = np.zeros_like(draft.moved)
    latest[corpus.distinct_index[among(ids, Log(tuple(made)).ids("move")).to_numpy()]] = True
    latest = latest if latest.any() else draft.moved
    placed = np.concatenate([np.flatnonzero(latest), np.flatnonzero(draft.moved & ~latest)])
    others = np.flatnonzero(~draft.moved & (theme >= 0))
    labelled = np.concatenate([placed[:_FOLLOW_SAMPLE], others[:_FOLLOW_SAMPLE]])
    # The last column is that of no theme, so that -1 finds it.
    count, targets, sure = len(draft.names) + 1, np.unique(theme[latest]), draft.moved[labelled]
    labels = np.zeros((len(labelled), count))
    labels[np.arange(len(labelled)), theme[labelled]] = 1
    values = ridge_scores(
        idea_views(corpus),
        labelled,
        np.hstack([labels, labels[:, targets] * sure[:, None]]),
        np.where(sure, _PLACED_WEIGHT, _FITTED_WEIGHT),
    ).round(9)
    values, influence, ideas = values[:, :count], values[:, count:], np.arange(len(theme))
    best = values[:, targets].argmax(axis=1)
    lead = values[ideas, targets[best]] - values[ideas, theme]
    confidence = draft.before.ideas["theme_confidence"].to_numpy()[corpus.distinct_rows]
    margin = np.interp(confidence, [0, 1], [_MARGIN, _MARGIN_IF_SURE])
    follows = ~draft.moved & (influence[ideas, best] >= _LEAST_INFLUENCE) & (lead >= margin)
    theme[follows] = targets[best[follows]]
    first = copy_groups(ids, corpus.representative)["duplicate_of"].fill_null(ids)
    followers = zip(first.gather(corpus.distinct_rows[follows]), theme[follows], strict=True)
    return [
        Edit("follow", draft.numbers([to] if to >= 0 else []), id=id)
        for id, to in sorted(set(followers))
    ]


def _read_again(draft: _Draft, log: Log, withdrawn: pl.Series) -> None:
    """Read the rows as a new run with this log would, and leave each idea in its theme."""
    analysis, rows, old = draft.before, draft.rows, draft.corpus
    if analysis.population is not None:
        raise LlaError("drop, withdraw, same and apart need all rows, and this is only a sample.")
    options = analysis.options
    # The reasons that reading itself gave are found again.
    reasons = (
        rows["set_aside"].set(old.texts != "", None).set(among(rows["id"], withdrawn), EXCLUDED)
    )
    columns = pl.DataFrame(dict(zip(options.columns, rows[:, 3:], strict=True)))
    dataset = Dataset(rows["id"], rows["text"], columns, reasons, options.text, options.id, (), ())
    options = replace(options, columns=carried_names(columns.columns))
    draft.rows, corpus = read_corpus(dataset, _unfitted(analysis), options, log)
    if old.embeddings is not None:
        corpus = corpus.embedded(
            old.embeddings.only(corpus.active).centred_on(corpus.distinct_rows)
        )
    theme, moved = old.by_row(draft.theme, -1), old.by_row(draft.moved, False) & corpus.active
    # Where a person placed one of several copies, all go there.
    placed = np.full(len(corpus.distinct_rows), -2)
    np.maximum.at(placed, corpus.distinct_index[moved], theme[moved])
    draft.corpus, draft.moved = corpus, placed > -2
    own = moved[corpus.distinct_rows] | ~draft.moved
    draft.theme = np.where(own, theme[corpus.distinct_rows], placed).astype(theme.dtype)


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


def _rebuild(draft: _Draft, refit: bool = False) -> Analysis:
    """Return the analysis of a draft, without its log."""
    analysis, rows, corpus = draft.before, draft.rows, draft.corpus
    old, model, options = analysis.assignment, analysis.model, analysis.options
    numbers = np.array(draft.numbers(range(len(draft.names))), np.int64)
    kept = group_sizes(draft.theme, len(numbers)) > 0
    names = tuple(draft.names[index] for index in np.flatnonzero(kept))
    theme, added = renumber(draft.theme, kept), len(draft.names) - len(old.names)
    assignment = ThemeAssignment(theme, draft.moved, numbers[kept], names, old.next_number + added)
    themes, game, reread = model.themes, (model.game, analysis.votes), corpus is not analysis.corpus
    if reread:
        options = replace(options, columns=carried_names(list(options.columns)))
        game = model.method.fit_game(corpus)
    if reread or refit or not np.array_equal(theme, old.theme):
        sample = fit_sample(corpus, corpus.distinct_rows, theme)
        themes = theme_model(corpus.distinct_words.take(sample), theme[sample])
    described = describe_themes(rows, corpus, themes, assignment, options)
    edited = assemble(rows, corpus, described, play(game[0], corpus, game[1]), options)
    labels = [plain_label(label) for label in edited.themes["label"]]
    for name in filter(None, names):
        if labels.count(plain_label(name)) > 1:
            raise LlaError(f"Two themes would be called {quoted(name)}. Merge them, or rename one.")
    if reread:
        # A learned order and the changes hold words of rows that may now be withdrawn.
        stale, fresh = _text_remarks(analysis), _text_remarks(edited)
        remarks = [each for each in analysis.remarks if each in fresh or each not in stale]
        return replace(edited, remarks=tuple(dict.fromkeys([*remarks, *fresh])))
    if model.weights is not None:
        ours = analysis.ideas.drop(options.columns.values())
        columns = ours.select(name for name in MERIT_COLUMNS if name in ours.columns)
        edited = with_learned_order(edited, model.weights, analysis.merit, columns)
    return replace(
        edited, remarks=analysis.remarks, changes=analysis.changes, learning=analysis.learning
    )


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


def find_theme(analysis: Analysis, reference: object) -> int:
    """Return the index of the theme with that number or label, or else of the words' theme."""
    catalog, wanted = analysis.model.catalog, str(reference).strip()
    labels = [plain_label(label) for label in catalog["theme_label"]]
    numbers = [str(number) for number in catalog["theme"]]
    if isinstance(reference, str | Integral):
        for names, name in ((numbers, wanted.removesuffix(".0")), (labels, plain_label(wanted))):
            if name in names:
                return names.index(name)
        if (theme := _theme_of_words(analysis, wanted)) is not None:
            return theme
    raise LlaError(
        f"There is no theme {quoted(reference)}. Give a number "
        f"({listed(analysis.themes['theme'].to_list(), 3)}), a whole label, or a theme's key word."
    )


def plain_label(label: str) -> str:
    """Return a label without the case and spacing that people type differently."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _theme_of_words(analysis: Analysis, text: str) -> int | None:
    """Return the theme with over half of the ideas that use all the words."""
    words, corpus = (
        np.unique(tokenize([text], analysis.model.preprocessor).words.ids),
        analysis.corpus,
    )
    if len(words) == 0 or words.max() >= corpus.words.size:
        return None
    holders = np.diff(corpus.distinct_words.counts[:, words].indptr) == len(words)
    theme = analysis.assignment.theme[holders]
    sizes = np.bincount(theme[theme >= 0])
    if len(sizes) == 0:
        return None
    if 2 * sizes.max() <= sizes.sum():
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        labels = analysis.model.catalog["theme_label"].gather(largest).to_list()
        raise LlaError(
            f"{quoted(text)} is spread over the themes {listed(labels, 3)}. "
            "Give a theme's number or its whole label."
        )
    return int(sizes.argmax())


def step_name(step: Step) -> str:
    """Return the text by which the log knows a step of a steering file."""
    return json.dumps(step, ensure_ascii=False, default=str)
