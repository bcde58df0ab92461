"""The further questions that the options of `lla analyze` ask of one analysis."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from typing import Any

import lla
from lla.analysis.analysis import Analysis
from lla.errors import LlaError
from lla.io.table import match_column

# An option that only adjusts another.
_NEEDS = {
    "known": "events",
    "impact_method": "events",
    "metric": "outcome",
    "period": "date",
    "tone_series": "date",
    **dict.fromkeys(("show", "xlsx", "network", "title"), "out"),
}
# These read every idea, which a cluster's client does not hold.
_LOCAL = (
    *("outcome", "judged", "shortlist", "events", "votes", "group", "date", "subthemes"),
    *("tone", "tone_lexicon"),
)


def check_questions(options: Namespace) -> None:
    """Refuse options that would otherwise be ignored, before the work starts."""
    for name, needed in _NEEDS.items():
        if _given(options, name) and not _given(options, needed):
            raise LlaError(f"{_flag(name)} has no effect without {_flag(needed)}. Add that.")
    for name in _LOCAL if options.scheduler else ():
        if _given(options, name):
            raise LlaError(
                f"{_flag(name)} needs all rows on one machine. Leave it out, or --scheduler."
            )


def answer_questions(analysis: Analysis, options: Namespace) -> tuple[Analysis, list[Any]]:
    """Return the analysis, taught if there are judgements, and each result that was asked for."""
    results: list[Any] = []
    if options.outcome is not None:
        # The text's own order is what is tested. A learned one has its own cross-validation.
        results.append(lla.evaluate(analysis, options.outcome, columns=options.metric))
    if options.judged or analysis.marks["usable"].any():
        judges = [name for given in options.judged for name in _columns(analysis, given)]
        analysis = lla.learn(analysis, judges[0] if len(judges) == 1 else judges or None)
        results = [evaluation.beside(analysis) for evaluation in results]
    if options.shortlist is not None:
        results.append(lla.shortlist(analysis, options.shortlist))
    if options.votes is not None:
        columns = _columns(analysis, options.votes)
        if len(columns) > 2:
            raise LlaError("--votes takes one column, or two as FOR,AGAINST.")
        results.append(lla.support(analysis, *columns))
    impact = None
    if options.events is not None:
        impact = _cross_impact(analysis, options)
        results.append(impact)
    if options.group is not None:
        results.append(lla.compare(analysis, options.group))
    elif len(options.files) > 1 and not options.scheduler:
        with suppress(LlaError):  # Nobody asked, so files that cannot be compared are no fault.
            results.append(lla.compare(analysis, "source"))
    if options.date is not None:
        # Events that are the themes would repeat every trend.
        events = impact if impact is not None and impact.mentions is None else None
        results.append(lla.trends(analysis, period=options.period, events=events))
    if options.tone or options.tone_lexicon or options.tone_series:
        asked = {"lexicon": options.tone_lexicon, "series": options.tone_series}
        results.append(lla.tone(analysis, by=options.group, period=options.period, **asked))
    if options.passages:
        results.append(lla.roll_up(analysis, impact))
    return analysis, results


def _cross_impact(analysis: Analysis, options: Namespace) -> Any:
    """Compare the groups' impacts if that can be done: --group has other uses, which still hold."""
    from lla.bridge.impacts import GroupCountError

    events = None if options.events == "themes" else options.events
    asked = {"known": options.known, "method": options.impact_method or "refined"}
    try:
        return lla.cross_impact(analysis, events, by=options.group, **asked)
    except GroupCountError as error:
        impact = lla.cross_impact(analysis, events, **asked)
        note = f"The groups' impacts are not compared. {error}"
        return replace(impact, notes=(*impact.notes, note))


def _columns(analysis: Analysis, given: str) -> list[str]:
    """Split names at commas, unless a column is called just that."""
    if match_column(list(analysis.options.columns), given):
        return [given]
    return [name.strip() for name in given.split(",")]


def _given(options: Namespace, name: str) -> bool:
    value = getattr(options, name)
    return value is not None and value is not False and value != []


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
