"""`analyze` and `score`: from a user's source and options to an analysis, or to scored rows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory, is_dask_frame
from lla.analysis.documents import split_dataset
from lla.analysis.fit import Progress, fit_dataset
from lla.analysis.linkage import (
    Withdrawal,
    carry_log,
    transferable,
    with_withdrawals,
    withdraw_again,
    withdrawals,
)
from lla.analysis.log import Edit, Log
from lla.analysis.options import (
    Options,
    as_list,
    check_codebook,
    check_mask,
    check_options,
    check_preprocessor,
    given_keywords,
    with_columns,
)
from lla.analysis.previous import PLACED, Recalled, different_ideas, placed_texts, with_changes
from lla.analysis.score import score_table
from lla.analysis.steering import (
    apply_steering,
    earlier_runs,
    read_steering,
    state_key,
    steered_ids,
)
from lla.analysis.storage import FILE_NAME, PARTS, load, question_folders
from lla.errors import LlaError
from lla.io.dataset import Dataset, read_dataset
from lla.io.filters import DROPPED, FILTERED
from lla.io.ids import check_row_numbers
from lla.io.table import find_column, match_column, text_series
from lla.messages import about, listed, quoted
from lla.text.vocabulary import Preprocessor, Synonyms
from lla.vectors.embeddings import check_source

_NOT_KEPT = ("source", "previous", "progress")
_READING = ("text", "id", "where", "date_order", "exclude_ids", "restore_ids")
# Each earlier analysis's withdrawals that hold, as they were and as they are now.
Held = dict[Analysis, list[tuple[Edit, Edit]]]


def analyze(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    date: str | None = None,
    author: str | None = None,
    weight: str | None = None,
    language: str | Sequence[str] = "auto",
    themes: int | None = None,
    method: str = "refined",
    embeddings: Any = False,
    stop_words: str | Iterable[str] = (),
    synonyms: Synonyms | None = None,
    seed: int = 0,
    within: str | None = None,
    attributes: str | Sequence[str] | None = None,
    passages: bool | None = None,
    codebook: Mapping[str, str | Iterable[str]] | None = None,
    steering: Any = None,
    previous: Any = None,
    tokenizer: Any = None,
    stemmer: Any = None,
    where: Any = None,
    exclude_ids: Any = (),
    restore_ids: Any = (),
    mask: str | Iterable[str] = (),
    join: Any = (),
    on: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: Progress | None = None,
) -> Any:
    """Find the themes of some ideas, class them, and rank the ideas. See docs/python.md.

    ``source`` is a file, several, a folder, a polars or pandas frame, or a list of texts. The text
    column, the id column and the language are found unless given. The result is an `Analysis`,
    or for a Dask frame a `SpreadAnalysis`.

    >>> analysis = analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> analysis.ideas.sort("rank")["id"].to_list()[-1], analysis.pairs["phrase"][0]
    ('3', 'bike lanes')
    """
    given = {name: value for name, value in locals().items() if name not in _NOT_KEPT}
    steered = read_steering(steering)
    keywords = given_keywords(given | {"steering": steered}, analyze.__kwdefaults__ or {})
    preprocessor = check_preprocessor(language, stop_words, synonyms, tokenizer, stemmer, steered)
    codebook = check_codebook(codebook, steered)
    options = check_options(
        method, themes, seed, bool(passages), date_order, codebook, preprocessor
    )
    given["embeddings"] = check_source(embeddings)
    if options.paper and given["embeddings"] is not False:
        raise LlaError("The paper's method takes no embeddings. Use the default method.")
    if "withdraw" in steered:
        given["exclude_ids"] = [*as_list(exclude_ids), *as_list(steered["withdraw"])]
    earlier = _starting_point(previous, steered, given)
    given["where"] = _choose_filter(where, earlier)
    masks = check_mask(mask, steered.get("mask"), *(each.options.mask for each in earlier.analyses))
    options = replace(options, mask=masks, keywords=keywords)
    report: Progress = progress or (lambda stage, share: None)
    report("Reading", 0.0)
    run = _analyze_on_cluster if is_dask_frame(source) else _analyze_in_memory
    analysis = run(source, _Run(given, steered, preprocessor, codebook, options, earlier, report))
    report("Done", 1.0)
    return analysis


def score(
    analysis: Analysis | SpreadAnalysis,
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Any:
    """Return an ``ideas`` table for new rows: a polars frame, or a Dask frame for one.

    ``rank`` is the place that a row would take among the fitted ideas. A copy of a fitted idea
    gets its theme, scores, ``copies`` and, in ``duplicate_of``, its group's first id. A row that is
    only much like one has its own, and earns nothing from that idea's vote.

    >>> from lla import analyze
    >>> analysis = analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> score(analysis, ["plant trees!"]).select("duplicate_of", "rank").row(0)
    ('3', 3)
    """
    fitted = in_memory(analysis)
    if is_dask_frame(source):
        from lla import cluster

        cluster.refuse_options(embeddings=fitted.embeddings is not None)
        return cluster.score_spread(fitted, source, text=text, id=id)
    optional = bool(fitted.options.attributes)
    dataset = read_dataset(
        source, text=text, id=id, sheet=sheet, encoding=encoding, text_optional=optional
    )
    return score_table(fitted, dataset)


@dataclass(frozen=True, eq=False)
class Previous:
    """The ``analyses`` that ``previous`` names. If ``by_question``, each is of its own column.

    An analysis of a cluster's sample has its every row in ``parts``, unless they are lost.
    """

    analyses: tuple[Analysis, ...] = ()
    by_question: bool = False
    parts: Mapping[Analysis | None, list[Any]] = field(default_factory=dict)

    def of(self, text: tuple[str, ...]) -> Analysis | None:
        """Return the analysis whose themes and edits go on in a run of these text columns."""
        own = (each for each in self.analyses if each.options.text == text or not self.by_question)
        return next(own, None)


def load_previous(given: Any, **plug_ins: Any) -> Previous:
    """Read ``previous``: an analysis or its path, or for a survey a list of them or its folder."""
    if given is None or isinstance(given, Previous):
        return given or Previous()
    several = given if isinstance(given, list | tuple) else question_folders(given)
    named = several or [given]
    analyses = []
    parts: dict[Analysis | None, list[Any]] = {}
    for each in named:
        at_hand = isinstance(each, Analysis | SpreadAnalysis)
        analyses.append(analysis := in_memory(each) if at_hand else load(each, **plug_ins))
        if isinstance(each, SpreadAnalysis):
            parts[analysis] = each.ideas[PLACED].to_delayed()
        elif not at_hand and analysis.population is not None:
            parts[analysis] = _saved_parts(each)
    return Previous(tuple(analyses), bool(several), parts)


def _saved_parts(saved: Any) -> list[Path]:
    """Return the files with every row that a cluster wrote beside its saved analysis."""
    path = Path(saved).resolve()
    return sorted((path.parent if path.name == FILE_NAME else path).glob(f"{PARTS}/part-*.parquet"))


def _starting_point(previous: Any, steered: dict[str, Any], given: dict[str, Any]) -> Previous:
    """Load ``previous``. Without one, make the earlier runs that a steering file lists."""
    plug_ins = {name: given[name] for name in ("tokenizer", "stemmer")}
    for run in earlier_runs(steered) if previous is None else ():
        with about("Steering, an earlier run"):
            shared = {"embeddings": given["embeddings"], **plug_ins}
            previous = analyze(**{"previous": previous} | run | shared)
    earlier = load_previous(previous, **plug_ins)
    for each in earlier.analyses:
        if each.population is not None:
            dropped = each.population.filter(set_aside=DROPPED)["rows"].sum()
            if dropped > each.ideas["set_aside"].eq_missing(DROPPED).sum():
                raise LlaError(
                    f"The previous run dropped {dropped:,} rows, too many to be saved. In place "
                    "of --previous / previous=, give its steering file and withdrawals again."
                )
    return earlier


@dataclass(frozen=True, eq=False)
class _Run:
    """The keywords that `analyze` was ``given``, and what it has made of them."""

    given: dict[str, Any]
    steered: dict[str, Any]
    preprocessor: Preprocessor
    codebook: Mapping[Any, Any]
    options: Options
    earlier: Previous
    report: Progress

    def asked(self, *names: str) -> dict[str, Any]:
        return {name: self.given[name] for name in names}


def _analyze_in_memory(source: Any, run: _Run) -> Analysis:
    stored, attributes = _earlier_withdrawals(source, run.earlier.analyses), run.given["attributes"]
    table = read_dataset(
        source,
        withdrawn=_restorable(run, stored),
        public=True,
        text_optional=bool(attributes)
        or (attributes is None and any(each.options.attributes for each in run.earlier.analyses)),
        **run.asked(*_READING, "author", "join", "on", "sheet", "encoding"),
    )
    table, previous, held = _hold_withdrawals(table, run.earlier, stored, whole=True)
    if run.given["id"] is None and table.id_column is None:
        check_row_numbers(table.columns, table.ids, text_series("id", steered_ids(run.steered)))
    table, weight = _choose_weight(table, run.given["weight"], previous)
    table, unit = _choose_unit(table, run.asked("passages", "attributes"), previous)
    mask = check_mask(run.options.mask, *(each.options.mask for each in stored))
    options = replace(run.options, passages=unit["passages"], mask=mask)
    dataset = split_dataset(table, run.preprocessor) if options.passages else table
    roles = run.asked("date", "author", "within")
    options = with_columns(options, dataset, unit["attributes"], weight=weight, **roles)
    # The keywords repeat this run, with or without the previous one.
    for name, off in (("passages", False), ("attributes", "none")):
        options.keywords.pop(name, None)
        if unit[name] or (previous and getattr(previous.options, name)):
            options.keywords.update(given_keywords({name: unit[name] or off}, {}))
    options.keywords["source"] = _source_paths(source) if table.paths else None
    options.keywords.update({"previous": state_key(previous)} if previous else {})
    log = _first_log(previous, held, table, dataset, options)
    parts = run.earlier.parts.get(previous)
    fitted = fit_dataset(
        dataset,
        run.preprocessor,
        options,
        run.codebook,
        previous,
        run.report,
        log=log,
        embeddings=run.given["embeddings"],
        recalled=Recalled(pl.concat(map(placed_texts, parts))) if parts else None,
    )
    analysis = apply_steering(fitted, run.steered)
    return with_changes(analysis, previous) if previous else analysis


def _analyze_on_cluster(source: Any, run: _Run) -> SpreadAnalysis:
    """Link the log to an excerpt of the rows, as one process would to them all, and then fit."""
    from lla import cluster

    cluster.refuse_options(
        **run.asked("author", "within", "attributes", "passages", "join", "on"),
        **{"method='paper'": run.options.paper},
        weight=run.given["weight"] not in (None, "none"),
        embeddings=run.given["embeddings"] is not False,
    )
    for each in run.earlier.analyses:
        cluster.refuse_previous(each, weighted=run.given["weight"] is None)
    stored = {each: withdrawals(each) for each in run.earlier.analyses}
    later = [id for step in run.steered.get("step", ()) for id in as_list(step.get("withdraw"))]
    named = text_series("id", list(map(str, [*steered_ids(run.steered), *later])))
    datasets, excerpt = cluster.read_with_excerpt(
        source,
        named,
        run.earlier.analyses,
        _restorable(run, stored),
        public=True,
        **run.asked(*_READING),
    )
    excerpt, previous, held = _hold_withdrawals(excerpt, run.earlier, stored, whole=False)
    options = with_columns(
        replace(run.options, keywords={}), datasets.head, (), **run.asked("date")
    )
    log = _first_log(previous, held, excerpt, excerpt, options)
    plan = cluster.Plan(
        run.preprocessor,
        options,
        run.codebook,
        run.steered,
        run.given["where"],
        named,
        log,
        previous,
        run.earlier.parts.get(previous, []),
    )
    return cluster.analyze_spread(datasets, excerpt, plan, run.report)


def _restorable(run: _Run, stored: dict[Analysis, list[Withdrawal]]) -> list[str]:
    """Return the ids that were withdrawn before and, if the run restores any, those dropped."""
    ids = [each.id for own in stored.values() for each in own]
    if as_list(run.given["restore_ids"]):
        logs = [each.log for each in run.earlier.analyses]
        ids += [str(log.edits[place].id) for log in logs for place in log.standing("drop")]
    return ids


def _choose_filter(where: Any, earlier: Previous) -> Any:
    """Return the filter. One that is forgotten would publish the rows that it has kept out."""
    tests = list(where) if isinstance(where, list | tuple) else [] if where is None else [where]
    if len(tests) == 1 and isinstance(tests[0], str) and tests[0] == "none":
        return None
    for each in () if tests else earlier.analyses:
        if FILTERED in (each.ideas if each.population is None else each.population)["set_aside"]:
            used = as_list(each.options.keywords.get("where"))
            named = f" ({listed(used)})" if used and isinstance(used[0], str) else ""
            raise LlaError(
                f"The previous run left rows out by a filter{named}. Give --where / where= again, "
                "or --where none / where='none' to let every row take part."
            )
    return where


def _choose_weight(
    table: Dataset, weight: str | None, previous: Analysis | None
) -> tuple[Dataset, str | None]:
    """Return the table and its weight column, which is the previous run's unless one is given."""
    if weight == "none" and match_column(table.columns.columns, weight) is None:
        return table, None
    if weight is not None or previous is None or (weight := previous.options.weight) is None:
        return table, weight
    off = "For no weights, give --weight none / weight='none'."
    if match_column(table.columns.columns, weight) is None:
        raise LlaError(f"The previous run's weights, {quoted(weight)}, are not here. {off}")
    note = f"Weighted by {quoted(weight)}, as the previous run was. {off}"
    return replace(table, notes=(*table.notes, note)), weight


def _choose_unit(
    table: Dataset, asked: dict[str, Any], previous: Analysis | None
) -> tuple[Dataset, dict[str, Any]]:
    """Return the table, and the ``passages`` and ``attributes`` that say what an idea is.

    They are the previous run's unless they are given.
    """
    before, names = previous.options if previous else Options(), table.columns.columns
    passages, attributes, notes = asked["passages"], as_list(asked["attributes"]), []
    if passages is None and (passages := before.passages):
        off = "For whole documents, give --no-passages / passages=False."
        notes.append(f"Split into passages, as the previous run was. {off}")
    if attributes == ["none"] and match_column(names, "none") is None:
        attributes = []
    elif asked["attributes"] is None and (attributes := [a.column for a in before.attributes]):
        off = "For no attributes, give --attribute none / attributes='none'."
        with about("The previous analysis's attributes"):
            attributes = [find_column(names, name) for name in attributes]
        notes.append(f"The attributes are the previous run's: {listed(attributes)}. {off}")
    unit = {"passages": bool(passages), "attributes": attributes}
    return replace(table, notes=(*table.notes, *notes)), unit


def _first_log(
    previous: Analysis | None, held: Held, table: Dataset, dataset: Dataset, options: Options
) -> Log:
    """Carry the previous log on to a dataset, and add the withdrawals of its input ``table``."""
    log = carry_log(previous, dataset, held[previous], options) if previous else Log()
    return with_withdrawals(log, table, [now for each in held.values() for _, now in each])


def _earlier_withdrawals(
    source: Any, previous: Iterable[Analysis]
) -> dict[Analysis, list[Withdrawal]]:
    """Return the withdrawals of ``previous``, and of an analysis whose ideas.csv is the source.

    That table marks its withdrawn rows, but not absent ones, or those of a project's later steps.
    """
    earlier = list(previous)
    several = isinstance(source, list | tuple) and all(isinstance(s, os.PathLike) for s in source)
    for each in source if several else [source]:
        path = Path(each) if isinstance(each, str | os.PathLike) else Path()
        if path.name == "ideas.csv" and path.is_file() and (path.parent / FILE_NAME).is_file():
            with path.open("rb") as file:
                ours = b"set_aside" in file.readline()
            if ours:
                earlier.append(load(path.parent))
    return {analysis: withdrawals(analysis) for analysis in earlier}


def _source_paths(source: Any) -> list[str] | None:
    """Return the full paths of the files or folders that a source names, if it names only such."""
    named = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | os.PathLike) and Path(each).exists() for each in named):
        return [str(Path(each).absolute()) for each in named]
    return None


def _hold_withdrawals(
    dataset: Dataset, given: Previous, stored: dict[Analysis, list[Withdrawal]], *, whole: bool
) -> tuple[Dataset, Analysis | None, Held]:
    """Set aside the rows that were withdrawn before, and find the analysis whose themes go on."""
    held: Held = {}
    previous = given.of(dataset.text_columns)
    if given.analyses and previous is None:
        note = "The previous run lacks this question, so only its withdrawals were kept."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    sampled = previous and different_ideas(previous) > len(previous.corpus.distinct_rows)
    if sampled and not given.parts.get(previous):
        note = "The previous run came without its parts, so ideas may have changed their theme."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    for analysis in sorted(stored, key=lambda each: each is not previous):
        dataset, entries = withdraw_again(dataset, analysis, stored[analysis], whole=whole)
        foreign = analysis in given.analyses and analysis is not previous
        held[analysis] = transferable(entries, held.values()) if foreign else entries
    return replace(dataset, notes=tuple(dict.fromkeys(dataset.notes))), previous, held
