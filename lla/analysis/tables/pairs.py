"""The ``pairs`` table, and the network that it describes."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lla.analysis.model import Model
from lla.analysis.scoring import own_pair_themes, pair_keys, themes_at
from lla.graph import ThemeModel
from lla.graph.grouping import group_sums, heaviest
from lla.text import Parsed
from lla.text.attributes import BETWEEN
from lla.text.phrases import commonest_phrases, is_negated
from lla.text.ragged import Ints, rows_of, tally

if TYPE_CHECKING:
    import igraph
    import networkx

# Above this many ideas, the pairs that only one idea uses are millions of rows of chance.
ALL_PAIRS_UP_TO = 20_000
# Pairs are worded so many at a time, which bounds the memory.
_BLOCK_PAIRS = 1 << 15


def shared_pair_themes(parsed: Parsed, theme: Ints, themes: ThemeModel) -> tuple[Ints, Ints]:
    """Return the keys of the pairs that have a theme of their own, and those themes.

    A pair that several voters hold belongs to the theme with most of them. In the paper's method a
    pair inside a community belongs to that.
    """
    pairs = parsed.pairs
    own = np.full(len(pairs), -1, np.int32)
    shared = np.flatnonzero(parsed.pair_ideas > 1)
    holders = group_sums(parsed.voter_pairs[:, shared], theme, themes.count)
    own[shared] = heaviest(holders.T.tocsr())
    if themes.by_pairs:
        first, second = themes.word_theme[pairs.first], themes.word_theme[pairs.second]
        own = np.where((first == second) & (first >= 0), first, own)
    return pair_keys(pairs)[own >= 0], own[own >= 0]


def pair_phrases(parsed: Parsed, chosen: Ints, at: Ints) -> pl.Series:
    """Word the chosen pairs, in rising order, as they are commonly written at the places ``at``.

    The pairs of an attribute stand nowhere in the text.
    """
    pairs, spellings = parsed.pairs, parsed.tokens.spellings
    number = np.zeros(len(pairs), np.int32)
    number[chosen] = np.arange(len(chosen))
    place = number[pairs.starting[at]]

    def word(start: int) -> pl.Series:
        own = np.flatnonzero((place >= start) & (place < start + _BLOCK_PAIRS))
        return commonest_phrases(
            parsed.tokens, parsed.clauses, at[own], at[own] + 1, place[own] - start
        )

    written = pl.concat(map(word, range(0, max(len(chosen), 1), _BLOCK_PAIRS)))
    if len(written) == len(chosen):
        return written
    first, second = (spellings.gather(words[chosen]) for words in (pairs.first, pairs.second))
    return (first + f" {BETWEEN} " + second).scatter(np.unique(place), written)


def pair_table(model: Model, parsed: Parsed, row_theme: Ints) -> pl.DataFrame:
    """Return the pairs, heaviest first. ``ideas`` counts a copy group once, unless copies vote.

    A text's many wordings then count once too.
    With c that count, and s₁ and s₂ the sums of c over the pairs with the same first and the same
    second word, the weight is c·ln(1 + c·Σc / (s₁s₂)). In the paper's method it is c.
    """
    pairs, tokens = parsed.pairs, parsed.tokens
    speaker = parsed.speaker
    if not model.game.paper:
        speaker = np.where(parsed.follows, speaker[parsed.alike], speaker)
    ideas = tally(group_sums(pairs.held, speaker, len(parsed.voters)).indices, len(pairs))
    kept = ideas >= (1 if len(parsed.voters) <= ALL_PAIRS_UP_TO else 2)
    starts, ends = (np.bincount(word, ideas)[word[kept]] for word in (pairs.first, pairs.second))
    lift = ideas[kept] * ideas.sum() / (starts * ends)

    at = np.flatnonzero(np.append(kept, False)[pairs.starting])
    row = rows_of(parsed.words.offsets)[at]
    at, row = at[parsed.active[row]], row[parsed.active[row]]
    pair = pairs.starting[at]
    theme = np.full(len(pairs), -1, np.int32)
    np.maximum.at(theme, pairs.held.indices, row_theme.astype(np.int32)[rows_of(pairs.held.indptr)])
    own = own_pair_themes(model, pairs)
    negated = is_negated(parsed.clauses, at, at + 1)
    refusers = np.unique(speaker[row[negated]].astype(np.int64) << 32 | pair[negated])
    table = {
        "first": tokens.spellings.gather(pairs.first[kept]),
        "second": tokens.spellings.gather(pairs.second[kept]),
        "phrase": pair_phrases(parsed, np.flatnonzero(kept), at),
        "ideas": ideas[kept],
        "weight": ideas[kept] * (1.0 if model.game.paper else np.log1p(lift)),
        **themes_at(model, np.where(own >= 0, own, theme)[kept]).drop("theme_label").to_dict(),
        "negated": np.bincount(refusers & 0xFFFFFFFF, minlength=len(pairs))[kept],
    }
    return pl.DataFrame(table).sort("weight", descending=True, maintain_order=True)


def network_tables(
    model: Model, parsed: Parsed, pairs: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the words and their undirected links: "bike lane" and "lane bike" are one link."""
    ends = pl.col("first", "second")
    links = (
        pairs.group_by(
            low=pl.min_horizontal(ends), high=pl.max_horizontal(ends), maintain_order=True
        )
        .agg(pl.col("phrase").first(), pl.col("ideas", "weight").sum(), pl.col("theme").first())
        .with_columns(pl.col("theme").fill_null(-1))
    )
    theme = np.full(parsed.words.size, -1)
    theme[: len(model.themes.word_theme)] = model.themes.word_theme
    words = (
        themes_at(model, theme)
        .with_columns(name=parsed.tokens.spellings, ideas=parsed.word_ideas)
        .filter(pl.col("name").is_in(pl.concat([links["low"], links["high"]]).implode()))
        .unique("name", keep="first", maintain_order=True)
        # GraphML and GEXF have no null.
        .with_columns(pl.col("theme").fill_null(-1), pl.col(pl.String).fill_null(""))
    )
    return words, links


def as_networkx(words: pl.DataFrame, links: pl.DataFrame) -> "networkx.Graph":
    """Return the tables of `network_tables` as a networkx graph."""
    import networkx

    graph = networkx.Graph()
    graph.add_nodes_from((row.pop("name"), row) for row in words.to_dicts())
    graph.add_edges_from((row.pop("low"), row.pop("high"), row) for row in links.to_dicts())
    return graph


def as_igraph(words: pl.DataFrame, links: pl.DataFrame) -> "igraph.Graph":
    """Return the tables of `network_tables` as an igraph graph."""
    import igraph

    ends = links.select(pl.col("low", "high").cast(pl.Enum(words["name"])).to_physical())
    return igraph.Graph(
        len(words),
        ends.rows(),
        vertex_attrs=words.to_dict(as_series=False),
        edge_attrs=links.drop("low", "high").to_dict(as_series=False),
    )
