"""A cross-impact result in plain sentences."""

from typing import TYPE_CHECKING

import polars as pl

from lla.bridge.tables import RAISED
from lla.io.messages import counted, listed, quoted

if TYPE_CHECKING:
    from lla.bridge.result import CrossImpact

_HEADLINES = 3


def narrate(result: "CrossImpact") -> list[str]:
    """Say what was counted, what stands out, and how far to trust it."""
    return [*_basis(result), *_links(result), *_gaps(result.theme_events), *_differences(result)]


def _basis(result: "CrossImpact") -> list[str]:
    placed = f"{result.assignments['id'].n_unique():,} of {counted(result.total, 'idea')}"
    if result.mentions is not None:
        return [
            f"The events are the themes. {placed} are in one, and "
            f"{result.mentions['id'].n_unique():,} also touch on another, to judge by their words.",
            "These figures are exploratory: similar wording can pass for a link.",
        ]
    lines = [f"{placed} belong to at least one of {counted(len(result.events), 'event')}."]
    if 0 < result.labelled < result.total:
        lines.append(
            f"The events of {counted(result.labelled, 'idea')} were given. The others are placed "
            "by their words, which misses some and misplaces others."
        )
    if result.exploratory:
        basis = "few ideas were" if result.labelled else "no idea was"
        lines.append(
            f"These figures are exploratory: {basis} placed by a reader, so sizes may be far off, "
            "and similar wording can pass for a link."
        )
    return lines


def _links(result: "CrossImpact") -> list[str]:
    impacts = result.assigned
    if impacts.is_empty():
        return ["There is only one event, and it takes two to come up together."]
    links = result.links_in(impacts)
    pairs = len({frozenset(pair) for pair in links["given", "event"].rows()})
    lines = [
        f"Of {counted(len(impacts) // 2, 'pair')} of events, {pairs or 'none'} "
        f"come{'s' * (pairs <= 1)} up together more often than chance explains. "
        "This shows what people write about together, not what causes what."
    ]
    for link in links.head(_HEADLINES).iter_rows(named=True):
        also, peers = "are also on", "all ideas"
        if result.mentions is not None:
            also, peers = "also touch on", "all ideas outside that theme"
        line = (
            f"Of {counted(link['given_ideas'], 'idea')} on {quoted(link['given'])}, "
            f"{link['both']:,} {also} {quoted(link['event'])}: {link['probability']:.0%}, "
            f"against {link['probability'] / link['lift']:.1%} of {peers}."
        )
        if result.estimated:
            line += f" Allowing for misplaced ideas, the estimate is {link['estimate']:.0%}."
        lines.append(line)
    strong = impacts.filter("strong")
    if doubtful := len(strong.remove(RAISED)):
        lines.append(
            f"In {counted(len(strong), 'case')}, over {result.threshold:.0%} of one event's ideas "
            f"are also on another. Size or chance can explain {doubtful:,} of them, which thus "
            "show no link."
        )
    return lines


def _gaps(theme_events: pl.DataFrame) -> list[str]:
    uncovered = theme_events.filter(status="uncovered")["theme_label"].to_list()
    unwritten = theme_events.filter(status="unwritten")["event"].to_list()
    lines = []
    if uncovered:
        lines.append(f"Themes in which most ideas have no event: {listed(uncovered, 3)}.")
    if unwritten:
        lines.append(f"No idea was found for {listed(unwritten)}.")
    return lines


def _differences(result: "CrossImpact") -> list[str]:
    if result.differences is None:
        return []
    real, about = result.differences.filter("significant"), "an estimated " * result.estimated
    if real.is_empty():
        return ["In which events go together, the groups differ by no more than chance explains."]
    return [
        f"The groups differ in {counted(len(real), 'impact')}.",
        *(
            f"Ideas on {quoted(cell['given'])} are also on {quoted(cell['event'])} in "
            f"{about}{cell['probability']:.0%} of cases for {quoted(cell['group'])}, and in "
            f"{cell['other_probability']:.0%} for {quoted(cell['other'])}."
            for cell in real.head(_HEADLINES).iter_rows(named=True)
        ),
    ]
