"""An analyst's corrections: merge, split and rename themes, and move ideas.

An edit changes the theme assignment, estimates the mixture from it again, and rebuilds the tables.
A steering file holds the same edits in TOML, with the analyst's words, from one run to the next.
"""

import json
import os
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.fit import assemble, describe_themes, play, with_learned_order
from lla.analysis.log import Edit
from lla.analysis.model import ThemeAssignment
from lla.analysis.options import MERIT_COLUMNS, check_count, check_mapping
from lla.arrays import Flags, Ints, group_sizes, renumber
from lla.errors import LlaError
from lla.graph.mixture import theme_model
from lla.graph.themes import split_theme
from lla.graph.weighting import fit_sample
from lla.io.files import read_file
from lla.messages import about, listed, quoted, reason
from lla.text.tokens import tokenize

_KEYS = ("stop_words", "synonyms", "codebook", "merge", "split", "rename", "move")


@dataclass
class _Draft:
    """An assignment while it is edited. ``into`` is the theme that each old one is now part of."""

    theme: Ints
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
    old = check_analysis(analysis).assignment
    draft = _Draft(
        old.theme.copy(),
        old.moved.copy(),
        list(old.names),
        np.arange(len(old.names)),
    )
    made: list[Edit] = []

    def record(kind: str, themes: Iterable[int], **details: Any) -> None:
        made.append(Edit(kind, _numbers(draft, old)[list(themes)].tolist(), **details))

    for group in _merge_groups(merge):
        themes = draft.into[[find_theme(analysis, each) for each in group]]
        _merge(draft, themes)
        record("merge", themes)
    for reference, parts in _split_counts(split).items():
        with about(f"Cannot split theme {quoted(reference)}"):
            theme, count = draft.into[find_theme(analysis, reference)], len(draft.names)
            _split(draft, analysis, theme, parts)
        record("split", [theme, *range(count, len(draft.names))])
    for reference, label in check_mapping(rename, "rename", '{3: "Buses"}').items():
        if not isinstance(label, str) or not label.strip():
            raise LlaError(f"The new label of theme {quoted(reference)} is empty or not text.")
        theme = draft.into[find_theme(analysis, reference)]
        draft.names[theme] = label.strip()
        record("rename", [theme], label=label.strip())
    for id, reference in check_mapping(move, "move", '{"1042": 3}').items():
        theme = _move(draft, analysis, id, reference)
        record("move", [theme], id=analysis.ideas["id"][analysis.row_of(id)])
    return replace(_apply(draft, analysis), log=analysis.log.plus(made))


def _merge_groups(merge: Any) -> list[list[Any]]:
    """Return lists of themes, from one such list or from several."""
    groups = list(merge) if _is_list(merge) else [] if merge is None else [merge]
    groups = [list(g) for g in groups] if all(map(_is_list, groups)) else [groups]
    if any(len(group) < 2 for group in groups):
        raise LlaError("merge needs two themes or more, such as [1, 4] or [[1, 4], [2, 7]].")
    return groups


def _split_counts(split: Any) -> dict[Any, int]:
    """Return the number of parts for each theme."""
    if isinstance(split, Mapping):
        return {key: check_count(parts, "The number of parts", 2) for key, parts in split.items()}
    themes = split if _is_list(split) else [] if split is None else [split]
    return dict.fromkeys(map(str, themes), 2)


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | Mapping)


def _numbers(draft: _Draft, old: ThemeAssignment) -> Ints:
    return np.append(old.numbers, old.next_number + np.arange(len(draft.names) - len(old.names)))


def _merge(draft: _Draft, merged: Ints) -> None:
    draft.theme[np.isin(draft.theme, merged)] = merged[0]
    draft.into[np.isin(draft.into, merged)] = merged[0]
    draft.names[merged[0]] = next(filter(None, (draft.names[each] for each in merged)), None)


def _split(draft: _Draft, analysis: Analysis, theme: int, parts: int) -> None:
    """Leave the largest part its number and name, and make new themes of the others."""
    members = np.flatnonzero(draft.theme == theme)
    corpus = analysis.corpus
    sample = fit_sample(corpus, corpus.distinct_rows[members])
    part = split_theme(
        corpus.distinct_words.take(members), parts, sample, seed=analysis.options.seed
    )
    for number in np.argsort(-group_sizes(part), kind="stable")[1:]:
        draft.theme[members[part == number]] = len(draft.names)
        draft.names.append(None)


def _move(draft: _Draft, analysis: Analysis, id: object, reference: object) -> int:
    corpus, row = analysis.corpus, analysis.row_of(id)
    if corpus.representative[row] < 0:
        raise LlaError(f"Idea {quoted(id)} was set aside, so it can have no theme.")
    labels = [name and plain_label(name) for name in draft.names]
    if isinstance(reference, str) and plain_label(reference) in labels:
        theme = labels.index(plain_label(reference))
    else:
        theme = find_theme(analysis, reference)
    members = corpus.representative[corpus.distinct_rows] == corpus.representative[row]
    draft.theme[members] = theme = draft.into[theme] if theme < len(draft.into) else theme
    draft.moved[members] = True
    return theme


def _apply(draft: _Draft, analysis: Analysis) -> Analysis:
    old, corpus, options = analysis.assignment, analysis.corpus, analysis.options
    added = len(draft.names) - len(old.names)
    numbers = _numbers(draft, old)
    kept = group_sizes(draft.theme, len(numbers)) > 0
    names = tuple(draft.names[index] for index in np.flatnonzero(kept))
    theme = renumber(draft.theme, kept)
    assignment = ThemeAssignment(theme, draft.moved, numbers[kept], names, old.next_number + added)
    themes = analysis.model.themes
    if not np.array_equal(theme, old.theme):
        sample = fit_sample(corpus, corpus.distinct_rows, theme)
        themes = theme_model(corpus.distinct_words.take(sample), theme[sample])
    rows = analysis.ideas[["id", "text", "set_aside", *options.columns.values()]]
    described = describe_themes(rows, corpus, themes, assignment, options)
    game = play(analysis.model.game, corpus, analysis.votes)
    edited = assemble(rows, corpus, described, game, options)
    labels = [plain_label(label) for label in edited.themes["label"]]
    for name in filter(None, names):
        if labels.count(plain_label(name)) > 1:
            raise LlaError(f"Two themes would be called {quoted(name)}. Merge them, or rename one.")
    if analysis.model.weights is not None:
        ours = analysis.ideas.drop(analysis.options.columns.values())
        columns = ours.select(name for name in MERIT_COLUMNS if name in ours.columns)
        edited = with_learned_order(edited, analysis.model.weights, analysis.merit, columns)
    return replace(
        edited, remarks=analysis.remarks, changes=analysis.changes, learning=analysis.learning
    )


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


def read_steering(source: Any) -> dict[str, Any]:
    """Return the entries of a TOML file, or of a dict with the same keys."""
    if source is None or isinstance(source, Mapping):
        return _checked(dict(source or {}))
    if not isinstance(source, str | os.PathLike):
        raise LlaError("steering must be the path of a TOML file, or a dict with its keys.")
    with about(os.fspath(source)):
        try:
            return _checked(tomllib.loads(read_file(Path(source)).decode("utf-8-sig")))
        except UnicodeDecodeError:
            raise LlaError("A TOML file must be UTF-8. Save it in that encoding.") from None
        except tomllib.TOMLDecodeError as error:
            raise LlaError(
                f"This is not valid TOML: {reason(error)}. Put text in straight double quotes."
            ) from error


def apply_steering(analysis: Analysis, steering: dict[str, Any]) -> Analysis:
    """Make the file's edits, but not those that the log shows to be made already."""
    steps: list[tuple[str, Any]] = [("merge", g) for g in _merge_groups(steering.get("merge"))]
    steps += [("split", step) for step in _split_counts(steering.get("split")).items()]
    for kind in ("rename", "move"):
        steps += [
            (kind, step) for step in check_mapping(steering.get(kind), kind, "a table").items()
        ]
    done = {_subject(each.step): each.step for each in analysis.log.edits if each.step}
    edits: dict[str, Any] = {"merge": [], "split": [], "rename": [], "move": []}
    names = []
    for kind, step in steps:
        name = json.dumps((kind, step), ensure_ascii=False, default=str)
        if done.get(_subject(name)) != name:
            edits[kind].append(step)
            names.append(name)
    if not names:
        return analysis
    with about("Steering"):
        edited = edit(analysis, merge=edits.pop("merge"), **{k: dict(edits[k]) for k in edits})
    made = zip(edited.log.edits[len(analysis.log.edits) :], names, strict=True)
    return replace(edited, log=analysis.log.plus(replace(each, step=name) for each, name in made))


def _subject(step: str) -> str:
    """Return what a step is about. A later rename or move of the same thing overrules it."""
    kind, arguments = json.loads(step)
    return f"{kind} {arguments[0]}" if kind in ("rename", "move") else step


def _checked(entries: dict[str, Any]) -> dict[str, Any]:
    for key, value in entries.items():
        if key not in _KEYS:
            raise LlaError(f"Unknown entry {quoted(key)}. Choose from {listed(_KEYS, len(_KEYS))}.")
        # TOML files a line under the last [table] above it, which is an easy slip.
        if isinstance(value, Mapping) and (stray := {"stop_words", "merge"} & set(value)):
            raise LlaError(f"{min(stray)} stands under [{key}]. Move it to the top of the file.")
    return entries
