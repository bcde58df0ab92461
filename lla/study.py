"""A study: one analysis, and the questions that are asked of it, in a fixed order.

Every front end calls `run_study` and hands the `Study` to `lla.report`, so they give the same
report. To add a question, give `Questions` a field and `_answer` a branch. The command passes any
option of that name on. Each branch imports its own stage, so that a plain run loads none.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis, SpreadAnalysis, is_dask_frame
from lla.analysis.fit import Progress
from lla.analysis.options import FILE_OPTIONS, check_columns, given_keywords
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.io.read import TABLE_NAME
from lla.io.table import match_column
from lla.messages import counted
from lla.pipeline import analyze

# Each of these options only adjusts another.
_NEEDS = {
    "impact_method": "events",
    "metric": "outcome",
    "period": "date",
    "tone_series": "date",
}
# The share of the progress bar that the analysis takes.
_ANALYSIS_SHARE = 0.875


@dataclass(frozen=True, eq=False)
class Questions:
    """The keywords that `run_study` takes beside those of `analyze`. See docs/python.md."""

    outcome: Any = None
    metric: str | Sequence[str] = ()
    judged: Any = ()
    criteria: Any = None
    winners: int | None = None
    shortlist: int | None = None
    votes: str | Sequence[str] = ()
    codes: Any = None
    events: Any = None
    known: Any = None
    impact_method: str | None = None
    group: str | Sequence[str] | None = None
    period: str | None = None
    tone: bool = False
    tone_lexicon: Any = None
    tone_series: Any = None


QUESTIONS = tuple(field.name for field in fields(Questions))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """An ``analysis``, its ``results`` in the report's order, and the options' ``inputs``."""

    analysis: Analysis | SpreadAnalysis
    results: tuple[Result, ...]
    inputs: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, (self.analysis, *self.results)))


@dataclass(frozen=True, eq=False, repr=False)
class ReadingList(Result):
    """The frame that `lla.shortlist` returns, and a sentence on the themes that it covers."""

    title = "Shortlist"
    entries: pl.DataFrame
    coverage: str

    @classmethod
    def of(cls, analysis: Analysis, entries: pl.DataFrame) -> "ReadingList":
        from lla.ranking.shortlist import coverage

        return cls(entries, coverage(analysis, entries["id"]))

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"shortlist": self.entries}

    def summary(self) -> list[str]:
        return [
            f"A reading list of {counted(len(self.entries), 'idea')}, chosen to differ from each "
            "other. It is not a list of winners.",
            self.coverage,
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Breakdown(Result):
    """What a result adds when it is asked again, by a further column of groups."""

    heading: str
    added: dict[str, pl.DataFrame]
    sentences: list[str]

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.heading

    @classmethod
    def of(cls, first: Result, again: Result, column: str) -> "Breakdown":
        before, said = first.tables(), set(first.summary())
        tables = {
            name: table
            for name, table in again.tables().items()
            if "group" in name or name not in before or not table.equals(before[name])
        }
        told = [line for line in again.summary() if "group" in line.lower() or line not in said]
        return cls(f"{first.title} by {column}", tables, told)

    def tables(self) -> dict[str, pl.DataFrame]:
        return self.added

    def summary(self) -> list[str]:
        return self.sentences


def run_study(source: Any, *, progress: Progress | None = None, **options: Any) -> Study:
    """Analyse a source and answer the questions that the options ask, as `lla analyze` does.

    The options are those of `analyze` and the fields of `Questions`. See docs/python.md.

    >>> table = {"text": ["Plant trees", "Close the pool"], "yes": [45, 5], "no": [5, 35]}
    >>> study = run_study(table, votes=["yes", "no"], shortlist=1)
    >>> [result.title for result in study.results]
    ['Shortlist', 'Support']
    """
    report: Progress = progress or (lambda stage, share: None)
    check_questions(options, on_cluster=is_dask_frame(source))
    inputs = input_files(options)
    asked = {name: options.pop(name) for name in QUESTIONS if name in options}
    analysis = analyze(
        source, progress=lambda stage, share: report(stage, _ANALYSIS_SHARE * share), **options
    )
    results: list[Result] = []
    if isinstance(analysis, Analysis):
        report("Answering", _ANALYSIS_SHARE)
        # Set in place, so that the analysis keeps the tables that it has already made.
        analysis.options.keywords.update(given_keywords(asked, vars(Questions())))
        analysis, results = _answer(
            analysis, Questions(**asked), _is_several_files(source, analysis)
        )
    report("Done", 1.0)
    return Study(analysis, tuple(results), inputs)


def study_of(analysis: Analysis, source: Any, **asked: Any) -> Study:
    """Answer the questions that `run_study` takes, of an analysis that was made from ``source``."""
    answered, results = _answer(analysis, Questions(**asked), _is_several_files(source, analysis))
    return Study(answered, tuple(results), input_files(asked))


def check_questions(options: Mapping[str, Any], *, on_cluster: bool) -> None:
    """Refuse, before the work starts, an option that would be ignored or cannot be answered."""
    used = {name for name, value in options.items() if is_set(value)}
    for name, needed in _NEEDS.items():
        if name in used and needed not in used:
            raise LlaError(f"{_spelled(name)} has no effect without {_spelled(needed)}. Add that.")
    if "known" in used and not used & {"codes", "events"}:
        either = f"{_spelled('events')} or {_spelled('codes')}"
        raise LlaError(f"{_spelled('known')} has no effect without {either}. Add one.")
    # Every question reads every idea, and a cluster's client has only a sample.
    for name in (*QUESTIONS, "date", "subthemes", "question") if on_cluster else ():
        if name in used:
            raise LlaError(
                f"{_spelled(name)} needs all rows on one machine. "
                "Leave it out, or run without a cluster."
            )


def input_files(options: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the files that the options name. The source's own are in the analysis."""
    values = (options.get(name) for name in FILE_OPTIONS)
    flat = (v for value in values for v in (value if isinstance(value, list | tuple) else [value]))
    paths = (os.fspath(value) for value in flat if isinstance(value, str | os.PathLike))
    return tuple(filter(os.path.exists, paths))


def is_set(option: object) -> bool:
    """Say whether an option asks for anything. Zero and a frame do."""
    if isinstance(option, list | tuple):
        return bool(option)
    return option is not None and option is not False


def _answer(
    analysis: Analysis, asked: Questions, several_files: bool
) -> tuple[Analysis, list[Result]]:
    """Return the analysis, ranked by the jury's marks if there are any, and the results."""
    results: list[Any] = []
    if asked.outcome is not None:
        from lla.ranking.evaluate import evaluate

        # The text's own order is what is tested. A learned one has its own cross-validation.
        results.append(evaluate(analysis, asked.outcome, columns=asked.metric or ()))
    judged = _judged(analysis, asked.judged)
    if (
        judged is not None
        or asked.criteria
        or is_set(asked.winners)
        or analysis.marks["usable"].any()
    ):
        from lla.ranking.learn import learn
        from lla.ranking.standings import standings

        analysis = learn(analysis, judged, criteria=asked.criteria)
        results = [analysis.learning, *(evaluation.beside(analysis) for evaluation in results)]
        if asked.winners is not None:
            results.append(standings(analysis, asked.winners))
    if asked.shortlist is not None:
        from lla.ranking.shortlist import shortlist

        results.append(ReadingList.of(analysis, shortlist(analysis, asked.shortlist)))
    if votes := _columns(analysis, asked.votes, "votes"):
        from lla.lenses.support import support

        if len(votes) > 2:
            raise LlaError(f"{_spelled('votes')} takes one column, or two as FOR,AGAINST.")
        results.append(support(analysis, *votes))
    named = check_columns(asked.group, "group")
    groups = [*dict.fromkeys(analysis.column(name).name for name in named)]
    if asked.codes is not None:
        from lla.bridge.coding import code

        coding = code(analysis, asked.codes, asked.known)
        results += [coding, *map(coding.compare, groups)]
    impact = None
    if asked.events is not None:
        impact, *further = _by_each(groups, partial(_cross_impact, analysis, asked))
        results += [impact, *further]
    if groups or several_files:
        from lla.lenses.compare import compare

        if groups:
            results += [compare(analysis, column) for column in groups]
        else:
            with suppress(LlaError):  # Nobody asked, so files that cannot be compared are no fault.
                results.append(compare(analysis, "source"))
    if analysis.options.date is not None:
        from lla.lenses.trends import trends

        # Events that are the themes would repeat every trend.
        events = impact if impact is not None and impact.mentions is None else None
        results.append(trends(analysis, period=asked.period, events=events))
    lexicon, series = asked.tone_lexicon, asked.tone_series
    if asked.tone or lexicon is not None or series is not None:
        from lla.lenses.tone import tone

        ask = partial(tone, analysis, period=asked.period, lexicon=lexicon, series=series)
        results += _by_each(groups, ask)
    if analysis.options.passages:
        from lla.analysis.documents import roll_up

        results.append(roll_up(analysis, impact))
    return analysis, results


def _by_each(groups: list[str], ask: Callable[..., Result]) -> list[Any]:
    """Return a result by the first column of groups, and what each further column adds to it."""
    first = ask(by=groups[0] if groups else None)
    return [first, *(Breakdown.of(first, ask(by=column), column) for column in groups[1:])]


def _cross_impact(analysis: Analysis, asked: Questions, by: str | None) -> Any:
    """Compare the groups' impacts if that can be done, as ``group`` has other uses too."""
    from lla.bridge.impacts import cross_impact
    from lla.groups import GroupCountError

    events = None if isinstance(asked.events, str) and asked.events == "themes" else asked.events
    method = asked.impact_method or "refined"
    try:
        return cross_impact(analysis, events, known=asked.known, method=method, by=by)
    except GroupCountError as error:
        impact = cross_impact(analysis, events, known=asked.known, method=method)
        note = f"The groups' impacts are not compared. {error}"
        return replace(impact, notes=(*impact.notes, note))


def _judged(analysis: Analysis, given: Any) -> Any:
    """Return ``judged`` as `learn` takes it. Commas part columns, but not a file's name."""
    entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not all(isinstance(entry, str) and not TABLE_NAME.search(entry) for entry in entries):
        return given
    names = _columns(analysis, entries, "judged")
    return names[0] if len(names) == 1 else names or None


def _columns(analysis: Analysis, option: str | Sequence[str], name: str) -> list[str]:
    """Return the columns that an option names. Commas part them, unless a column has that name."""
    columns = list(analysis.options.columns)
    names: list[str] = []
    for entry in check_columns(option, name):
        names += [entry] if match_column(columns, entry) else map(str.strip, entry.split(","))
    return names


def _is_several_files(source: Any, analysis: Analysis) -> bool:
    """Say whether a source lists files. A list of texts leaves no paths in the analysis."""
    if not isinstance(source, list | tuple) or len(source) < 2:
        return False
    return isinstance(source[0], os.PathLike) or len(analysis.options.paths) >= len(source)


def _spelled(name: str) -> str:
    return f"--{name.replace('_', '-')} / {name}="
