"""From themes and the game to an `Analysis`. A fit and an edit both end here."""

from dataclasses import dataclass, replace

import polars as pl

from lla.analysis.learned.weights import Weights
from lla.analysis.model import Crowd, Model, Placement
from lla.analysis.options import Options
from lla.analysis.result import Analysis
from lla.analysis.scoring import class_counts, score_rows
from lla.analysis.tables.ideas import copy_groups, idea_table, ranks, rounds_of
from lla.analysis.tables.pairs import shared_pair_themes
from lla.analysis.tables.themes import theme_table
from lla.game import GameModel, Rewards
from lla.graph import ThemeModel
from lla.text import Parsed
from lla.text.ragged import Ints
from lla.text.vectors import Floats


@dataclass(frozen=True, eq=False)
class Themed:
    """All that follows from the themes alone: their ``table`` by index, and the pairs' themes."""

    model: ThemeModel
    placement: Placement
    table: pl.DataFrame
    pair_themes: tuple[Ints, Ints]
    copies: dict[str, pl.Series]


def describe_themes(
    rows: pl.DataFrame, parsed: Parsed, model: ThemeModel, placement: Placement, options: Options
) -> Themed:
    """Class and name the themes."""
    copies = copy_groups(rows["id"], parsed.leader, rounds_of(rows, options))
    authors = None if options.author is None else rows[options.columns[options.author]]
    # A round's own first copy would depend on which row leads the group, and so on row order.
    whole = copies if options.within is None else copy_groups(rows["id"], parsed.leader)
    shown_ids = whole["duplicate_of"].fill_null(rows["id"])
    table = theme_table(parsed, placement, shown_ids, authors, paper=options.paper)
    pair_themes = shared_pair_themes(parsed, placement.theme, model)
    return Themed(model, placement, table, pair_themes, copies)


def assemble(
    rows: pl.DataFrame,
    crowd: Crowd,
    themed: Themed,
    game: GameModel,
    rewards: Rewards,
    options: Options,
    remarks: tuple[str, ...],
) -> Analysis:
    """Score and rank every row."""
    placement, table = themed.placement, themed.table
    catalog = table.select("theme", theme_label="label", theme_class="theme_class")
    model = Model(crowd.reading, themed.model, catalog, *themed.pair_themes, game)
    if options.paper:
        model = _with_total_expertise(model, crowd, placement)
    scores = score_rows(model, crowd.parsed, placement.theme, placement.weak, rewards)
    merit = scores["merit"].to_numpy()
    ideas = idea_table(rows, scores, **themed.copies, **ranks(merit, rounds_of(rows, options)))
    return Analysis(ideas, table.sort("theme"), options, model, crowd, placement, merit, remarks)


def with_learned_order(analysis: Analysis, weights: Weights, merit: Floats) -> Analysis:
    """Rank the fitted rows by ``merit``, and any new row by ``weights``."""
    ideas = analysis.ideas.with_columns(**ranks(merit, analysis.rounds))
    model = replace(analysis.model, weights=weights)
    return replace(analysis, ideas=ideas, model=model, merit=merit)


def _with_total_expertise(model: Model, crowd: Crowd, placement: Placement) -> Model:
    """Scale the paper's expertise, the pairs in emerging and anomalous themes, to sum to 1."""
    theme = crowd.parsed.by_row(placement.theme, -1)
    _, emerging, anomalous = class_counts(model, crowd.parsed.pairs, theme)
    total = float((emerging + anomalous)[crowd.voters].sum()) or 1.0
    return replace(model, game=replace(model.game, total_expertise=total))
