"""`cross_impact`: events → assignments → counts → `CrossImpact`."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.options import check_choice
from lla.analysis.result import Analysis, check_analysis
from lla.bridge.assembly import check_threshold, tabulate
from lla.bridge.assignment import Assignment, assign
from lla.bridge.events import Events, name_key, named_events, read_events
from lla.bridge.groups import group_column, split_groups
from lla.bridge.labels import Labels, mark_labels, names_in, read_known
from lla.bridge.result import ENOUGH_LABELS, CrossImpact
from lla.bridge.themes import map_themes, theme_events, theme_scores
from lla.bridge.wording import word_events, wording_notes
from lla.errors import LlaError
from lla.io.messages import counted, listed

METHODS = ("refined", "paper", "centroid")
# Every idea is scored for every event, and the impacts grow with the square of their number.
_MOST_EVENTS = 500


def cross_impact(
    analysis: Analysis,
    events: Any = None,
    *,
    known: Any = None,
    method: str = "refined",
    threshold: float = 0.25,
    by: Any = None,
) -> CrossImpact:
    """Assign ideas to events, and say how likely each event is when another comes up.

    CI(A, B) = n(A and B) / n(A), and it is strong above ``threshold`` (Thorleuchter and Van den
    Poel, 2013). ``events`` is a dict from name to description, a frame or a file. Without it, the
    events are the names in ``known``, or else the themes. ``known`` is a column, or for each row a
    list of names or None. ``by`` is a column of groups to compare. See docs/cross-impact.md.

    >>> import lla
    >>> analysis = lla.analyze(["Bus lanes for bikes", "Cheaper bus fares", "Plant more trees"])
    >>> known = [["Buses", "Cycling"], ["Buses"], []]
    >>> result = cross_impact(analysis, {"Buses": "bus fares", "Cycling": "bikes"}, known=known)
    >>> result.matrix().rows()
    [('Buses', None, 0.5), ('Cycling', 1.0, None)]
    """
    active = check_analysis(analysis).crowd.parsed.active
    method, threshold = check_choice(method, "method", METHODS), check_threshold(threshold)
    groups = None if by is None else split_groups(_groups(analysis, by), active)
    cells = read_known(analysis, known)
    chosen = _events(analysis, events, names_in(cells.filter(active)))
    labels = mark_labels(cells, chosen.names, active)
    notes: list[str]
    if events is None and method == "refined" and not labels.given.any():
        scores, mentions = theme_scores(analysis)
        assignment, notes = Assignment(scores, mentions=mentions), []
    else:
        assignment, notes = _assign(analysis, chosen, labels, method)
    if left_out := int((cells.is_not_null().to_numpy() & ~active).sum()):
        notes.append(f"The labels of {counted(left_out, 'set-aside row')} are not counted.")
    texts = analysis.ideas.select("id", "text")
    return replace(
        tabulate(texts, active, chosen, assignment, labels, groups, method, threshold),
        theme_events=map_themes(analysis, assignment.scores, chosen.names),
        to_label=_to_label(analysis, labels),
        notes=(*chosen.notes, *notes),
    )


def _groups(analysis: Analysis, by: Any) -> pl.Series:
    if not isinstance(by, str):
        return group_column(by, len(analysis.ideas))
    column = analysis.column(by)
    dates = analysis.dates if column.name == analysis.options.date else None
    return column if dates is None else dates.alias(column.name)


def _events(analysis: Analysis, source: Any, labelled: list[str]) -> Events:
    if source is not None:
        return read_events(source)
    themes = theme_events(analysis)
    if set(map(name_key, labelled)) - set(map(name_key, themes.names)):
        return named_events(labelled)
    if not len(themes):
        raise LlaError("The analysis has no themes to use as events. Give a list of events.")
    return themes


def _assign(
    analysis: Analysis, events: Events, labels: Labels, method: str
) -> tuple[Assignment, list[str]]:
    if len(events) > _MOST_EVENTS:
        raise LlaError(
            f"There are {len(events):,} events, and at most {_MOST_EVENTS} can be assigned. "
            "Merge some, or check the columns of events and labels."
        )
    parsed, wording = analysis.crowd.parsed, word_events(analysis, events)
    if not wording.found.any() and not labels.given.any():
        raise LlaError(
            f"No word of event {listed(events.names)} occurs in the ideas. "
            "Describe the events in the words and the language of the ideas, or label some rows."
        )
    assignment = assign(wording, labels, parsed.speaker, events.shares, method)
    guessed = (parsed.active & ~labels.given).any()
    notes = wording_notes(wording, events, parsed.tokens.spellings) if guessed else []
    if assignment.guesses and labels.given.any() and not np.isnan(events.shares).all():
        notes.append("The labels set the sizes of the events, so the expected shares are not used.")
    if assignment.curve is not None:
        rank, matches, _ = next(assignment.curve.filter("chosen").iter_rows(), (0, 0, False))
        notes.append(
            f"Rank validation chose k = {rank}, with a pattern of their own for {matches} of "
            f"{counted(len(events), 'event')}. The paper's method finds no ideas for the others."
        )
    return assignment, notes


def _to_label(analysis: Analysis, labels: Labels) -> pl.DataFrame:
    """Return unlabelled ideas in the voters' order, which is random, with a column to fill."""
    parsed = analysis.crowd.parsed
    waiting = np.ones(len(parsed.voters), bool)
    waiting[parsed.speaker[labels.given]] = False
    chosen = np.flatnonzero(waiting)[:ENOUGH_LABELS]
    # Which of several equal texts is the voter depends on row order, so the least id stands in.
    rows = np.flatnonzero(np.isin(parsed.speaker, chosen))
    members = analysis.ideas["id", "text"][rows].with_columns(voter=parsed.speaker[rows])
    first = members.sort("voter", "id").unique("voter", keep="first", maintain_order=True)
    return first.select("id", "text", events=pl.lit(None, pl.String))
