"""`analyze` and `score`: from a user's source and options to an analysis, or to scored rows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory, is_dask_frame
from lla.analysis.documents import split_dataset
from lla.analysis.edits import as_list
from lla.analysis.fit import Progress, fit_dataset
from lla.analysis.linkage import (
    Withdrawal,
    absent_withdrawals,
    carry_log,
    transferable,
    with_withdrawals,
    withdraw_again,
    withdrawals,
)
from lla.analysis.log import Edit, Log
from lla.analysis.options import (
    check_codebook,
    check_mask,
    check_options,
    check_preprocessor,
    given_keywords,
    with_columns,
)
from lla.analysis.previous import with_changes
from lla.analysis.score import score_table
from lla.analysis.steering import (
    apply_steering,
    earlier_runs,
    read_steering,
    state_key,
    steered_ids,
)
from lla.analysis.storage import FILE_NAME, load, question_folders
from lla.errors import LlaError
from lla.io.dataset import Dataset, read_dataset
from lla.io.ids import check_row_numbers
from lla.io.table import match_column, text_series
from lla.messages import about, quoted
from lla.text.vocabulary import Synonyms
from lla.vectors.embeddings import check_source

_NOT_KEPT = ("source", "previous", "progress")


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
    report: Progress = progress or (lambda stage, share: None)
    steered = read_steering(steering)
    keywords = given_keywords(given | {"steering": steered}, analyze.__kwdefaults__ or {})
    preprocessor = check_preprocessor(language, stop_words, synonyms, tokenizer, stemmer, steered)
    codebook = check_codebook(codebook, steered)
    options = check_options(method, themes, seed, passages, date_order, codebook, preprocessor)
    embeddings = check_source(embeddings)
    if options.paper and embeddings is not False:
        raise LlaError("The paper's method takes no embeddings. Use the default method.")
    # A steering file's earlier runs lead up to this one, unless `previous` stands for them.
    for run in earlier_runs(steered) if previous is None else ():
        with about("Steering, an earlier run"):
            shared = {"embeddings": embeddings, "tokenizer": tokenizer, "stemmer": stemmer}
            previous = analyze(**{"previous": previous} | run | shared)
    earlier = load_previous(previous, tokenizer=tokenizer, stemmer=stemmer)
    masked_before = (each.options.mask for each in earlier.analyses)
    options = replace(options, mask=check_mask(mask, steered.get("mask"), *masked_before))
    if "withdraw" in steered:
        exclude_ids = [*as_list(exclude_ids), *as_list(steered["withdraw"])]
    steer = partial(apply_steering, steering=steered)
    asked: dict[str, Any] = {"text": text, "id": id, "where": where, "date_order": date_order}
    local = {"author": author, "exclude_ids": exclude_ids, "restore_ids": restore_ids, "join": join}

    report("Reading", 0.0)
    if is_dask_frame(source):
        from lla import cluster

        local |= {"weight": weight}
        local |= {"within": within, "attributes": attributes, "passages": passages}
        local |= {
            "method='paper'": options.paper,
        }
        local |= {key: key in steered for key in ("move", "drop", "same", "apart", "step")}
        cluster.refuse_options(
            **local, embeddings=embeddings is not False, previous=bool(earlier.analyses)
        )
        options = replace(options, date=date)
        return cluster.analyze_spread(source, asked, preprocessor, options, codebook, steer, report)

    asked |= local | {"on": on, "sheet": sheet, "encoding": encoding}
    table, previous, held = _read(source, earlier, steered, text_optional=bool(attributes), **asked)
    if weight == "none" and match_column(table.columns.columns, weight) is None:
        weight = None
    elif previous and weight is None and previous.options.weight is not None:
        weight = previous.options.weight
        off = "For no weights, give --weight none / weight='none'."
        if match_column(table.columns.columns, weight) is None:
            raise LlaError(f"The previous run's weights, {quoted(weight)}, are not here. {off}")
        note = f"Weighted by {quoted(weight)}, as the previous run was. {off}"
        table = replace(table, notes=(*table.notes, note))
    dataset = split_dataset(table, preprocessor) if passages else table
    roles = {"date": date, "author": author, "within": within, "weight": weight}
    options = with_columns(options, dataset, attributes, **roles)
    keywords["source"] = _source_paths(source) if table.paths else None
    keywords |= {"previous": state_key(previous)} if previous else {}
    options = replace(options, keywords=keywords)
    log = carry_log(previous, dataset, held[previous], options) if previous else Log()
    log = with_withdrawals(log, table, [now for each in held.values() for _, now in each])
    analysis = steer(
        fit_dataset(
            dataset,
            preprocessor,
            options,
            codebook,
            previous,
            report,
            log=log,
            embeddings=embeddings,
        )
    )
    report("Done", 1.0)
    return with_changes(analysis, previous) if previous else analysis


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
    """The ``analyses`` that ``previous`` names. If ``by_question``, each is of its own column."""

    analyses: tuple[Analysis, ...] = ()
    by_question: bool = False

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
    loaded = (each if isinstance(each, Analysis) else load(each, **plug_ins) for each in named)
    return Previous(tuple(loaded), bool(several))


def _earlier_withdrawals(
    source: Any, previous: Iterable[Analysis]
) -> dict[Analysis, list[Withdrawal]]:
    """Return the withdrawals of ``previous``, and of an analysis whose ideas.csv is the source.

    That table marks its own withdrawn rows. Only the analysis beside it knows of absent ones.
    """
    earlier = list(previous)
    several = isinstance(source, list | tuple) and all(isinstance(s, os.PathLike) for s in source)
    for each in source if several else [source]:
        path = Path(each) if isinstance(each, str | os.PathLike) else Path()
        if path.name == "ideas.csv" and path.is_file() and (path.parent / FILE_NAME).is_file():
            with path.open("rb") as file:
                ours = b"set_aside" in file.readline()
            if ours and absent_withdrawals(beside := load(path.parent)):
                earlier.append(beside)
    return {analysis: withdrawals(analysis) for analysis in earlier}


def _source_paths(source: Any) -> list[str] | None:
    """Return the full paths of the files or folders that a source names, if it names only such."""
    named = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | os.PathLike) and Path(each).exists() for each in named):
        return [str(Path(each).absolute()) for each in named]
    return None


def _read(
    source: Any, given: Previous, steered: dict[str, Any], **asked: Any
) -> tuple[Dataset, Analysis | None, dict[Analysis, list[tuple[Edit, Edit]]]]:
    """Read a source, and set aside the rows that an earlier analysis withdrew.

    Also return the analysis whose themes go on, and each earlier analysis's withdrawals that hold,
    as they were and as they are now.
    """
    earlier = _earlier_withdrawals(source, given.analyses)
    withdrawn = [each.id for stored in earlier.values() for each in stored]
    dataset = read_dataset(source, withdrawn=withdrawn, **asked)
    held: dict[Analysis, list[tuple[Edit, Edit]]] = {}
    previous = given.of(dataset.text_columns)
    if given.analyses and previous is None:
        note = "The previous run lacks this question, so only its withdrawals were kept."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    for analysis in sorted(earlier, key=lambda each: each is not previous):
        dataset, entries = withdraw_again(dataset, analysis, earlier[analysis])
        foreign = analysis in given.analyses and analysis is not previous
        held[analysis] = transferable(entries, held.values()) if foreign else entries
    dataset = replace(dataset, notes=tuple(dict.fromkeys(dataset.notes)))
    if asked["id"] is None and dataset.id_column is None:
        check_row_numbers(dataset.columns, dataset.ids, text_series("id", steered_ids(steered)))
    return dataset, previous, held
