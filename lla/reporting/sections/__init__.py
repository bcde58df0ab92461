"""A section of the page for each further result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lla.analysis import Result
from lla.io.names import unique_names
from lla.reporting.privacy import Privacy
from lla.reporting.sections.backing import support_section
from lla.reporting.sections.blocks import Facet, Section
from lla.reporting.sections.general import (
    changes_section,
    documents_section,
    general_section,
    shortlist_section,
)
from lla.reporting.sections.groups import comparison_section
from lla.reporting.sections.impacts import impact_section
from lla.reporting.sections.mood import tone_section
from lla.reporting.sections.periods import trends_section
from lla.reporting.sections.ranking import evaluation_section, learning_section

__all__ = ["Section", "sections_for"]

# By the name of the result's class, so that a report imports no stage that was not used.
_TAILORED: dict[str, Callable[[Any, Privacy], Section]] = {
    "Comparison": comparison_section,
    "CrossImpact": impact_section,
    "Documents": documents_section,
    "Evaluation": evaluation_section,
    "Learning": learning_section,
    "ReadingList": shortlist_section,
    "Support": support_section,
    "Tone": tone_section,
    "Trends": trends_section,
}


def sections_for(results: list[Result], privacy: Privacy) -> list[Section]:
    """Return the sections in the order of the results."""
    sections = [
        _TAILORED.get(type(result).__name__, general_section)(result, privacy) for result in results
    ]
    if (changes := privacy.analysis.changes) is not None:
        sections.insert(0, changes_section(changes))
    grouping = {getattr(result, "by", None) for result in results} | {"document"}
    taken: dict[str, Facet | None] = dict.fromkeys(set(privacy.shown) - grouping)
    return [
        replace(_apart(section, taken), sentences=list(map(privacy.sentence, section.sentences)))
        for section in sections
    ]


def _apart(section: Section, taken: dict[str, Facet | None]) -> Section:
    """Number each facet whose name already means other ideas, as a second list of events does."""
    facets, blocks = [], section.blocks
    for facet in section.facets:
        earlier = taken.get(facet.name)
        if facet.name in taken and not (earlier and earlier.members.equals(facet.members)):
            name = unique_names([*taken, facet.name])[-1]
            facet, blocks = replace(facet, name=name), _renamed(blocks, facet.name, name)
        taken[facet.name] = facet
        facets.append(facet)
    return replace(section, facets=facets, blocks=blocks)


def _renamed(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_renamed(each, old, new) for each in value]
    if not isinstance(value, dict):
        return value
    renamed = {key: _renamed(each, old, new) for key, each in value.items()}
    return renamed | {"facet": new} if value.get("facet") == old else renamed
