"""A section of the page for each further result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lla.analysis import Result
from lla.reporting.privacy import Privacy
from lla.reporting.sections.backing import support_section
from lla.reporting.sections.blocks import Section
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
    return [
        replace(section, sentences=list(map(privacy.sentence, section.sentences)))
        for section in sections
    ]
