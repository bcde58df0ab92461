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
    return [
        *_basis(result),
        *_links(result),
        *_gaps(result.theme_events),
        *_differences(result.differences),
        *result.notes,
    ]


def _basis(result: "CrossImpact") -> list[str]:
    lines = [
        f"{result.assignments['id'].n_unique():,} of {counted(result.total, 'idea')} belong to "
        f"at least one of {counted(len(result.events), 'event')}."
    ]
    if 0 < result.labelled < result.total:
        estimated = ", so the counts are estimates" if result.method == "refined" else ""
        lines.append(
            f"Labels cover {counted(result.labelled, 'idea')}. The others are assigned from "
            f"their text{estimated}."
        )
    if result.exploratory:
        basis = "few ideas are labelled" if result.labelled else "no idea is labelled"
        lines.append(
            f"These figures are exploratory: {basis}, so sizes may be far off, and similar "
            "wording can pass for a link. "
            f"Label the {counted(len(result.to_label), 'random row')} in to_label, "
            "and pass them as known (--known)."
        )
    return lines


def _links(result: "CrossImpact") -> list[str]:
    impacts, links = result.impacts, result.links
    if impacts.is_empty():
        return ["An impact takes two events."]
    lines = [
        f"Of {counted(len(impacts) // 2, 'pair')} of events, {len(links) or 'none'} "
        f"come{'s' * (len(links) <= 1)} up together more often than chance explains. "
        "This shows what people write about together, not what causes what."
    ]
    lines += [
        f"Of {counted(link['given_ideas'], 'idea')} on {quoted(link['given'])}, {link['both']:,} "
        f"are also on {quoted(link['event'])}: {link['probability']:.0%} (95% interval "
        f"{link['low']:.0%} to {link['high']:.0%}), {link['lift']:.1f} times its usual share."
        for link in links.head(_HEADLINES).iter_rows(named=True)
    ]
    strong = impacts.filter("strong")
    if doubtful := len(strong.remove(RAISED)):
        lines.append(
            f"Size or chance can explain {doubtful} of the "
            f"{counted(len(strong), 'strong impact')} (above {result.threshold:g})."
        )
    return lines


def _gaps(theme_events: pl.DataFrame) -> list[str]:
    uncovered = theme_events.filter(status="uncovered")["theme_label"].to_list()
    unwritten = theme_events.filter(status="unwritten")["event"].to_list()
    lines = []
    if uncovered:
        lines.append(f"No event covers {counted(len(uncovered), 'theme')}: {listed(uncovered, 3)}.")
    if unwritten:
        lines.append(f"No idea was found for {listed(unwritten)}.")
    return lines


def _differences(differences: pl.DataFrame | None) -> list[str]:
    if differences is None:
        return []
    real = differences.filter("significant")
    if real.is_empty():
        return ["No impact differs between the groups by more than chance explains."]
    return [
        f"The groups differ in {counted(len(real), 'impact')}.",
        *(
            f"Ideas on {quoted(cell['given'])} are also on {quoted(cell['event'])} in "
            f"{cell['probability']:.0%} of cases for {quoted(cell['group'])}, and in "
            f"{cell['other_probability']:.0%} for {quoted(cell['other'])}."
            for cell in real.head(_HEADLINES).iter_rows(named=True)
        ),
    ]
