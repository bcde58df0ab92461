"""An analyst's corrections: rename, merge and split themes, and move ideas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lla.analysis.assembly import assemble, describe_themes, with_learned_order
from lla.analysis.log import Edit
from lla.analysis.model import Placement
from lla.analysis.options import check_count
from lla.analysis.result import Analysis, check_analysis
from lla.analysis.steering.references import find_theme, plain_label
from lla.errors import LlaError
from lla.graph import split_theme, theme_model
from lla.graph.grouping import group_sizes, renumber
from lla.graph.sampling import fit_sample
from lla.io.messages import about, quoted
from lla.text.ragged import Flags, Ints


@dataclass
class _Draft:
    """A placement while it is edited. ``into`` is the theme that each old theme is now part of."""

    theme: Ints
    weak: Flags
    moved: Flags
    names: list[str | None]
    into: Ints


def edit(
    analysis: Analysis,
    *,
    rename: Mapping[Any, str] | None = None,
    merge: Iterable[Any] = (),
    split: Any = (),
    move: Mapping[Any, Any] | None = None,
) -> Analysis:
    """Return a new analysis with the edits made. Classes, P, E, A and every table follow.

    A theme is given by its number, its label or a key word, as in the analysis that is passed in.
    ``merge`` lists themes, or several such lists; each list's first keeps its number. ``split``
    maps a theme to a number of parts, or lists themes to halve. ``rename`` maps a theme to a
    label. ``move`` maps an idea's id to a theme, and its copies go with it. They apply
    in that order.
    """
    old = check_analysis(analysis).placement
    draft = _Draft(
        old.theme.copy(),
        old.weak.copy(),
        old.moved.copy(),
        list(old.names),
        np.arange(len(old.names)),
    )
    made: list[Edit] = []

    def record(kind: str, themes: Iterable[int], **details: Any) -> None:
        made.append(Edit(kind, _numbers(draft, old)[list(themes)].tolist(), **details))

    for group in merge_groups(merge):
        themes = draft.into[[find_theme(analysis, each) for each in group]]
        _merge(draft, themes)
        record("merge", themes)
    for reference, parts in split_counts(split).items():
        with about(f"Cannot split theme {quoted(reference)}"):
            theme, count = draft.into[find_theme(analysis, reference)], len(draft.names)
            _split(draft, analysis, theme, parts)
        record("split", [theme, *range(count, len(draft.names))])
    for reference, label in as_mapping(rename, "rename", '{3: "Buses"}').items():
        if not isinstance(label, str) or not label.strip():
            raise LlaError(f"The new label of theme {quoted(reference)} is empty or not text.")
        theme = draft.into[find_theme(analysis, reference)]
        draft.names[theme] = label.strip()
        record("rename", [theme], label=label.strip())
    for id, reference in as_mapping(move, "move", '{"1042": 3}').items():
        theme = _move(draft, analysis, id, reference)
        record("move", [theme], id=analysis.ideas["id"][analysis.row_of(id)])
    return replace(_apply(draft, analysis), log=analysis.log.plus(made))


def as_mapping(given: Any, name: str, example: str) -> Mapping[Any, Any]:
    """Return an option that must be a dict."""
    if not isinstance(given, Mapping | None):
        raise LlaError(f"{name} must be a dict, such as {example}.")
    return given or {}


def merge_groups(merge: Any) -> list[list[Any]]:
    """Return lists of themes, from one such list or from several."""
    groups = list(merge) if _is_list(merge) else [] if merge is None else [merge]
    groups = [list(g) for g in groups] if all(map(_is_list, groups)) else [groups]
    if any(len(group) < 2 for group in groups):
        raise LlaError("merge needs two themes or more, such as [1, 4] or [[1, 4], [2, 7]].")
    return groups


def split_counts(split: Any) -> dict[Any, int]:
    """Return the number of parts for each theme."""
    if isinstance(split, Mapping):
        return {key: check_count(parts, "The number of parts", 2) for key, parts in split.items()}
    themes = split if _is_list(split) else [] if split is None else [split]
    return dict.fromkeys(map(str, themes), 2)


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Mapping)


def _numbers(draft: _Draft, old: Placement) -> Ints:
    return np.append(old.numbers, old.next_number + np.arange(len(draft.names) - len(old.names)))


def _merge(draft: _Draft, merged: Ints) -> None:
    draft.theme[np.isin(draft.theme, merged)] = merged[0]
    draft.into[np.isin(draft.into, merged)] = merged[0]
    draft.names[merged[0]] = next(filter(None, (draft.names[each] for each in merged)), None)


def _split(draft: _Draft, analysis: Analysis, theme: int, parts: int) -> None:
    """Leave the largest part its number and name, and make new themes of the others."""
    voters = np.flatnonzero(draft.theme == theme)
    parsed = analysis.crowd.parsed
    sample = fit_sample(parsed, parsed.voters[voters])
    part = split_theme(parsed.voter_words.take(voters), parts, sample, seed=analysis.options.seed)
    for number in np.argsort(-group_sizes(part), kind="stable")[1:]:
        draft.theme[voters[part == number]] = len(draft.names)
        draft.names.append(None)


def _move(draft: _Draft, analysis: Analysis, id: object, reference: object) -> int:
    crowd, row = analysis.crowd, analysis.row_of(id)
    if crowd.leader[row] < 0:
        raise LlaError(f"Idea {quoted(id)} was set aside, so it can have no theme.")
    labels = [name and plain_label(name) for name in draft.names]
    if isinstance(reference, str) and plain_label(reference) in labels:
        theme = labels.index(plain_label(reference))
    else:
        theme = find_theme(analysis, reference)
    voters = crowd.leader[crowd.voters] == crowd.leader[row]
    draft.theme[voters] = theme = draft.into[theme] if theme < len(draft.into) else theme
    draft.weak[voters], draft.moved[voters] = False, True
    return theme


def _apply(draft: _Draft, analysis: Analysis) -> Analysis:
    old, crowd, options = analysis.placement, analysis.crowd, analysis.options
    added = len(draft.names) - len(old.names)
    numbers = _numbers(draft, old)
    kept = group_sizes(draft.theme, len(numbers)) > 0
    names = tuple(draft.names[index] for index in np.flatnonzero(kept))
    theme = renumber(draft.theme, kept)
    placement = Placement(
        theme, draft.weak, draft.moved, numbers[kept], names, old.next_number + added
    )
    themes = analysis.model.themes
    if not np.array_equal(theme, old.theme):
        sample = fit_sample(crowd.parsed, crowd.voters, theme)
        themes = theme_model(crowd.parsed.voter_words.take(sample), theme[sample])
    rows = analysis.ideas[["id", "text", "set_aside", *options.columns.values()]]
    themed = describe_themes(rows, crowd.parsed, themes, placement, options)
    game = analysis.model.game
    rewards = game.reward(crowd.parsed, crowd.votes)
    edited = assemble(rows, crowd, themed, game, rewards, options, analysis.remarks)
    labels = [plain_label(label) for label in edited.themes["label"]]
    for name in filter(None, names):
        if labels.count(plain_label(name)) > 1:
            raise LlaError(f"Two themes would be called {quoted(name)}. Merge them, or rename one.")
    if analysis.model.weights is not None:
        edited = with_learned_order(edited, analysis.model.weights, analysis.merit)
    return replace(edited, changes=analysis.changes, learning=analysis.learning)
