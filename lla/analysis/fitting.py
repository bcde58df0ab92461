"""The fit: words → themes and the game → `Analysis`."""

from collections.abc import Callable, Mapping
from typing import Any

from lla.analysis.assembly import assemble
from lla.analysis.continuity import continue_numbers, inherit
from lla.analysis.discovery import discover, read_codebook
from lla.analysis.features import describe_attributes, feature_lists
from lla.analysis.model import Crowd, knowing
from lla.analysis.options import Options
from lla.analysis.result import Analysis
from lla.analysis.rows import admitted_texts, read_rows, set_aside_counts
from lla.errors import LlaError
from lla.game import fit_game
from lla.io import Corpus
from lla.text import Reading

Progress = Callable[[str, float], None]


def fit_corpus(
    corpus: Corpus,
    reading: Reading,
    options: Options,
    codebook: Mapping[Any, Any],
    previous: Analysis | None,
    report: Progress,
) -> Analysis:
    """Fit the themes and the game on rows that are in memory, and score those rows."""
    report("Splitting words", 0.1)
    features = feature_lists(options.attributes, corpus, options.date_order)
    rows, parsed = read_rows(corpus, reading, features, copies_vote=options.paper)
    if len(parsed.voters) == 0:
        raise LlaError(
            f"There is no text to analyse: all {set_aside_counts(rows.select('set_aside', rows=1))} are set "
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
    guessed = language_remarks(reading, frozen) if corpus.text_columns else []
    guessed += describe_attributes(options.attributes, corpus)
    remarks = (*corpus.notes, *guessed, *seeds.remarks)
    crowd = knowing(crowd, parsed=parsed)
    return assemble(rows, crowd, grouping.model, placement, game, options, remarks)


def language_remarks(asked: Reading, found: Reading) -> list[str]:
    """Name the languages, if they were guessed."""
    if asked.languages:
        return []
    if found.languages == ("none",):
        return ["No language was recognised, so words are neither stemmed nor dropped."]
    return [f"The language is {' and '.join(name.title() for name in found.languages)}."]
