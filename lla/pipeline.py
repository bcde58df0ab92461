"""`analyze`: check the options, read the source, fit it, and steer the result."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory, is_dask_frame
from lla.analysis.documents import split_dataset
from lla.analysis.edits import apply_steering, as_mapping, read_steering
from lla.analysis.fit import Progress, fit_dataset
from lla.analysis.log import Log
from lla.analysis.options import check_options, check_reading, with_columns
from lla.analysis.previous import carry_log, with_changes, with_withdrawals
from lla.analysis.score import score_table
from lla.analysis.storage import load
from lla.analysis.withdrawals import earlier_analyses, withdraw_again, withdrawals
from lla.io.dataset import read_dataset
from lla.io.ids import check_row_numbers
from lla.io.table import text_series
from lla.text.vocabulary import Synonyms


def analyze(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    date: str | None = None,
    author: str | None = None,
    language: str | Sequence[str] = "auto",
    themes: int | None = None,
    method: str = "refined",
    stop_words: str | Iterable[str] = (),
    synonyms: Synonyms | None = None,
    seed: int = 0,
    within: str | None = None,
    attributes: str | Sequence[str] = (),
    passages: bool = False,
    codebook: Mapping[str, str | Iterable[str]] | None = None,
    steering: Any = None,
    previous: Any = None,
    tokenizer: Any = None,
    stemmer: Any = None,
    where: Any = None,
    exclude_ids: Any = (),
    restore_ids: Any = (),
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
    report: Progress = progress or (lambda stage, share: None)
    options = check_options(method, themes, seed, passages, date_order)
    steered = read_steering(steering)
    preprocessor = check_reading(language, stop_words, synonyms, tokenizer, stemmer, steered)
    options = replace(options, language_guessed=not preprocessor.languages)
    codebook = {**_codebook(steered.get("codebook")), **_codebook(codebook)}
    options = replace(options, codebook={str(k).strip(): _listed(v) for k, v in codebook.items()})
    if previous is not None and not isinstance(previous, Analysis):
        previous = load(previous, tokenizer=tokenizer, stemmer=stemmer)

    report("Reading", 0.0)
    asked: dict[str, Any] = {"text": text, "id": id, "where": where, "date_order": date_order}
    if is_dask_frame(source):
        from lla import cluster

        cluster.refuse_options(
            **{"method='paper'": options.paper, "move": steered.get("move")},
            author=author,
            within=within,
            attributes=attributes,
            passages=passages,
            previous=previous,
            exclude_ids=exclude_ids,
            restore_ids=restore_ids,
            join=join,
        )
        steer = partial(apply_steering, steering=steered)
        options = replace(options, date=date)
        return cluster.analyze_spread(source, asked, preprocessor, options, codebook, steer, report)

    asked |= {"exclude_ids": exclude_ids, "join": join, "on": on}
    asked |= {"sheet": sheet, "encoding": encoding, "text_optional": bool(attributes)}
    earlier = earlier_analyses(source, previous)
    stored = [withdrawals(each) for each in earlier]
    asked |= {"restore_ids": restore_ids, "withdrawn": [w.id for each in stored for w in each]}
    dataset = read_dataset(source, author=author, **asked)
    entries = []
    for each, own in zip(earlier, stored, strict=True):
        dataset, again = withdraw_again(dataset, each, own)
        entries.append(again)
    whole = dataset
    if id is None and dataset.id_column is None:
        moved = as_mapping(steered.get("move"), "move", "a table")
        check_row_numbers(dataset.columns, dataset.ids, text_series("id", list(moved)))
    if passages:
        dataset = split_dataset(dataset, preprocessor)
    options = with_columns(options, dataset, attributes, date=date, author=author, within=within)
    log = carry_log(previous, dataset, entries[0], options) if previous else Log()
    log = with_withdrawals(log, whole, [now for again in entries for _, now in again])
    analysis = fit_dataset(dataset, preprocessor, options, codebook, previous, report, log=log)
    analysis = apply_steering(analysis, steered)
    report("Done", 1.0)
    return with_changes(analysis, previous) if previous else analysis


def _listed(words: Any) -> str:
    """Return a codebook entry in one spelling, to see later whether it has changed."""
    each = words.split(",") if isinstance(words, str) else words
    return (
        ",".join(sorted(str(word).strip() for word in each)) if isinstance(each, Collection) else ""
    )


def _codebook(given: Any) -> Mapping[Any, Any]:
    return as_mapping(given, "codebook", '{"Cycling": ["bike", "lane"]}')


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

        return cluster.score_spread(fitted, source, text=text, id=id)
    optional = bool(fitted.options.attributes)
    dataset = read_dataset(
        source, text=text, id=id, sheet=sheet, encoding=encoding, text_optional=optional
    )
    return score_table(fitted, dataset)
