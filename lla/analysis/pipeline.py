"""`analyze`: read → words → themes and the game → `Analysis`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lla.analysis.assembly import assemble
from lla.analysis.continuity import continue_numbers, inherit, with_changes
from lla.analysis.discovery import discover, read_codebook
from lla.analysis.documents import split_corpus
from lla.analysis.editing import as_mapping
from lla.analysis.features import describe_attributes, feature_lists
from lla.analysis.model import Crowd, knowing
from lla.analysis.options import Options, check_options, check_reading, with_columns
from lla.analysis.result import Analysis
from lla.analysis.rows import admitted_texts, read_rows, set_aside_counts
from lla.analysis.steering import apply_steering, read_steering
from lla.analysis.storage import load
from lla.errors import LlaError
from lla.game import fit_game
from lla.io import Corpus, read_corpus
from lla.text import Reading
from lla.text.reading import Synonyms

Progress = Callable[[str, float], None]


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
    join: Any = (),
    on: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Find the themes of some ideas, class them, and rank the ideas. See docs/python.md.

    ``source`` is a file, several, a folder, a polars or pandas frame, or a list of texts. The text
    column, the id column and the language are found unless given.

    >>> analysis = analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> analysis.ideas.sort("rank")["id"].to_list()[-1], analysis.pairs["phrase"][0]
    ('3', 'bike lanes')
    """
    report: Progress = progress or (lambda stage, share: None)
    options = check_options(method, themes, seed, passages, date_order)
    steered = read_steering(steering)
    reading = check_reading(language, stop_words, synonyms, tokenizer, stemmer, steered)
    codebook = {**_codebook(steered.get("codebook")), **_codebook(codebook)}
    if previous is not None and not isinstance(previous, Analysis):
        previous = load(previous, tokenizer=tokenizer, stemmer=stemmer)

    report("Reading", 0.0)
    corpus = read_corpus(
        source,
        text=text,
        id=id,
        where=where,
        exclude_ids=exclude_ids,
        join=join,
        on=on,
        sheet=sheet,
        encoding=encoding,
        date_order=date_order,
        text_optional=bool(attributes),
    )
    if passages:
        corpus = split_corpus(corpus, reading)
    options = with_columns(options, corpus, attributes, date=date, author=author, within=within)
    analysis = _fit(corpus, reading, options, codebook, previous, report)
    analysis = apply_steering(analysis, steered, previous.options.edits if previous else ())
    report("Done", 1.0)
    return with_changes(analysis, previous) if previous else analysis


def _fit(
    corpus: Corpus,
    reading: Reading,
    options: Options,
    codebook: Mapping[Any, Any],
    previous: Analysis | None,
    report: Progress,
) -> Analysis:
    report("Splitting words", 0.1)
    features = feature_lists(options.attributes, corpus, options.date_order)
    rows, parsed = read_rows(corpus, reading, features, copies_vote=options.paper)
    if len(parsed.voters) == 0:
        raise LlaError(
            f"There is no text to analyse: all {set_aside_counts(rows['set_aside'])} are set "
            "aside. Check the text column (--text / text=) and any filter."
        )
    frozen = parsed.tokens.frozen_reading()
    seeds = read_codebook(codebook, parsed, frozen)
    heritage = inherit(previous, corpus, parsed) if previous else None
    grouping, placement = discover(
        parsed,
        options,
        seeds,
        heritage.theme if heritage else None,
        lambda share: report("Finding themes", 0.45 + 0.25 * share),
    )
    if heritage:
        placement = continue_numbers(heritage, placement)

    report("Ranking", 0.7)
    game, votes = fit_game(parsed, options.paper)
    texts = admitted_texts(corpus.texts, corpus.set_aside)
    crowd = Crowd(texts, frozen, parsed.leader, parsed.voters, votes, grouping.network, features)
    guessed = describe_attributes(options.attributes, corpus)
    if corpus.text_columns and not reading.languages:
        guessed.insert(0, _language_remark(frozen.languages))
    remarks = (*corpus.notes, *guessed, *seeds.remarks)
    crowd = knowing(crowd, parsed=parsed)
    return assemble(rows, crowd, grouping.model, placement, game, options, remarks)


def _codebook(given: Any) -> Mapping[Any, Any]:
    return as_mapping(given, "codebook", '{"Cycling": ["bike", "lane"]}')


def _language_remark(languages: tuple[str, ...]) -> str:
    if languages == ("none",):
        return "No language was recognised, so words are neither stemmed nor dropped."
    return f"The language is {' and '.join(name.title() for name in languages)}."
