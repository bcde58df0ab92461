"""The public tables: ``ideas``, ``pairs``, ``themes``, ``subthemes`` and ``memberships``.

Each is built once, here, and docs/columns.md describes it. The pairs also come as a graph.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lla.analysis.model import (
    CLASSES,
    Method,
    Model,
    ThemeAssignment,
    distinct_pairs,
    own_pair_themes,
    pair_keys,
    themes_at,
)
from lla.analysis.options import IDEA_COLUMNS, Options
from lla.arrays import (
    Flags,
    Floats,
    Ints,
    best_in_group,
    distinct,
    group_count,
    group_sizes,
    grouped_cells,
    heaviest,
    indicator,
    ranks_within,
    renumber,
    run_starts,
    slices,
    sorted_set,
    tally,
    with_values,
)
from lla.graph.classes import Classes, size_classes
from lla.graph.labels import (
    COHERENCE_SAMPLE,
    EXAMPLES,
    Wording,
    coherence,
    distinct_labels,
    name_themes,
    typical_ideas,
    typical_sentences,
)
from lla.graph.mixture import ThemeModel
from lla.graph.network import WeightedPairs
from lla.graph.themes import find_subthemes
from lla.graph.weighting import fit_sample, resample
from lla.parallel import parallel_map, run_pair
from lla.stats import ratio, round_sums
from lla.text.attributes import BETWEEN
from lla.text.corpus import Corpus
from lla.text.pairs import commonest_phrases, is_negated
from lla.vectors.tfidf import word_vectors

if TYPE_CHECKING:
    import igraph
    import networkx


# Pairs are worded so many at a time, which bounds the memory.
_BLOCK_PAIRS = 1 << 14
# A theme's first ideas are a random sample of it. More change neither its label nor its examples.
_DESCRIBED = 600
_TEXTS = pl.List(pl.String)


def round_numbers(rounds: pl.Series) -> Ints:
    """Number the rounds from 0. Spaces around a name do not count, and blanks form one round.

    >>> round_numbers(pl.Series(["b", None, "b ", "a", ""])).tolist()
    [2, 0, 2, 1, 0]
    """
    names = rounds.cast(pl.String).str.strip_chars().fill_null("")
    return names.rank("dense").cast(pl.Int32).to_numpy() - 1


def ranks(merit: Floats, rounds: Ints | None = None) -> dict[str, pl.Series]:
    """Return ``rank``, from 1 and shared by equals, and with rounds also ``overall_rank``.

    >>> ranks(np.array([0.5, -np.inf, 0.7, 0.5]))["rank"].to_list()
    [2, 4, 1, 2]
    """
    order, overall = np.argsort(-merit), np.empty(len(merit), np.int64)
    overall[order] = np.maximum.accumulate(np.arange(1, len(merit) + 1) * run_starts(merit[order]))
    if rounds is None:
        return {"rank": pl.Series("rank", overall)}
    # A row that is set aside stays behind the last idea of every round.
    place = pl.col("overall_rank")
    inside = pl.when(pl.col("merit").is_finite()).then(place.rank("min").over("round"))
    table = pl.DataFrame({"merit": merit, "round": rounds, "overall_rank": overall})
    return table.select(inside.otherwise(place).alias("rank"), place).to_dict()


def copy_groups(
    ids: pl.Series, representative: Ints, rounds: Ints | None = None
) -> dict[str, pl.Series]:
    """Return ``duplicate_of`` and ``copies``. A group's first member is the one with the lowest id.

    >>> groups = copy_groups(pl.Series(["10", "9", "3"]), np.array([0, 0, 2]))
    >>> groups["duplicate_of"].to_list(), groups["copies"].to_list()
    (['9', None, None], [2, 2, 1])
    """
    group = np.where(representative >= 0, representative, np.arange(len(representative)))
    if rounds is not None:
        group = distinct(rounds.astype(np.int64) * len(representative) + group)[1]
    copies = np.bincount(group)[group]
    rows, id = np.flatnonzero(copies > 1), pl.col("id")
    first = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
    if len(rows) == 0:
        return {"duplicate_of": first, "copies": pl.Series(copies)}
    members = (
        pl.DataFrame({"row": rows, "id": ids.gather(rows), "group": group[rows]})
        .sort(id.str.replace_all(r"\d+", ""), id.str.len_bytes(), id)
        .with_columns(first=id.first().over("group"))
        .filter(id != pl.col("first"))
        .sort("row")
    )
    return {
        "duplicate_of": first.scatter(members["row"], members["first"]),
        "copies": pl.Series(copies),
    }


def rounds_of(rows: pl.DataFrame, options: Options) -> Ints | None:
    """Return each row's round, if rounds are judged apart."""
    return None if options.within is None else round_numbers(rows[options.columns[options.within]])


def idea_table(rows: pl.DataFrame, scores: pl.DataFrame, **columns: pl.Series) -> pl.DataFrame:
    """Put our columns in their order, and the input's after them."""
    table = rows.with_columns(**scores.drop("merit").to_dict() | columns)
    ours = [name for name in IDEA_COLUMNS if name in table.columns]
    return table[ours + [name for name in table.columns if name not in ours]]


def shared_pair_themes(corpus: Corpus, theme: Ints, themes: ThemeModel) -> tuple[Ints, Ints]:
    """Return the keys of the pairs that have a theme of their own, and those themes.

    A pair that several distinct ideas hold belongs to the theme with most of them. In the paper's
    method a pair inside a community belongs to that.
    """
    pairs = corpus.pairs
    own = np.full(len(pairs), -1, np.int32)
    shared = np.flatnonzero(corpus.pair_ideas > 1)
    cells = grouped_cells(corpus.distinct_pairs[:, shared], theme)
    starts = np.flatnonzero(run_starts(cells))
    best = cells[starts[best_in_group(cells[starts] >> 32, np.diff(starts, append=len(cells)))]]
    own[shared[best >> 32]] = best & 0xFFFFFFFF
    if themes.by_pairs:
        first, second = themes.word_theme[pairs.first], themes.word_theme[pairs.second]
        own = np.where((first == second) & (first >= 0), first, own)
    return pair_keys(pairs)[own >= 0], own[own >= 0]


def pair_phrases(corpus: Corpus, chosen: Ints, at: Ints) -> pl.Series:
    """Word the chosen pairs, in rising order, as they are commonly written at the places ``at``.

    The pairs of an attribute stand nowhere in the text.
    """
    pairs, spellings = corpus.pairs, corpus.tokens.spellings
    number = np.zeros(len(pairs), np.int32)
    number[chosen] = np.arange(len(chosen))
    place = number[pairs.starting[at]]
    block = (place // _BLOCK_PAIRS).astype(np.uint16)

    def word(run: slice) -> pl.Series:
        own = np.flatnonzero(block == run.start // _BLOCK_PAIRS)
        return commonest_phrases(
            corpus.tokens, corpus.clauses, at[own], at[own] + 1, place[own] - run.start
        )

    written = pl.concat(parallel_map(word, slices(len(chosen), _BLOCK_PAIRS)))
    if len(written) == len(chosen):
        return written
    first, second = (spellings.gather(words[chosen]) for words in (pairs.first, pairs.second))
    return (first + f" {BETWEEN} " + second).scatter(sorted_set(place), written)


def pair_table(model: Model, weighted: WeightedPairs, row_theme: Ints) -> pl.DataFrame:
    """Return the network's pairs, heaviest first, with their phrases and themes."""
    corpus, kept = weighted.corpus, weighted.kept
    pairs, tokens = corpus.pairs, corpus.tokens
    active = np.repeat(corpus.active, np.diff(corpus.words.offsets))
    at = np.flatnonzero(np.append(kept, False)[pairs.starting] & active)
    chosen, theme = np.flatnonzero(kept), own_pair_themes(model, pairs)[kept]
    holder = np.full(len(pairs), -1, np.int32)
    holders = np.repeat(row_theme.astype(np.int32), np.diff(pairs.held.indptr))
    np.maximum.at(holder, pairs.held.indices, holders)
    theme = np.where(theme >= 0, theme, holder[chosen])
    del active, holder, holders
    negated = at[is_negated(corpus.clauses, at, at + 1)]
    idea = weighted.counted_as[np.searchsorted(corpus.words.offsets, negated, "right") - 1]
    negating = sorted_set(pairs.starting[negated].astype(np.int64) << 32 | idea)
    order = np.argsort(-weighted.weight, kind="stable")
    table = {
        "first": tokens.spellings.gather(pairs.first[chosen[order]]),
        "second": tokens.spellings.gather(pairs.second[chosen[order]]),
        "phrase": pair_phrases(corpus, chosen, at).gather(order),
        "ideas": weighted.ideas[order],
        "weight": weighted.weight[order],
        **themes_at(model, theme[order]).drop("theme_label").to_dict(),
        "negated": tally(np.searchsorted(chosen, negating >> 32), len(chosen))[order],
    }
    return pl.DataFrame(table)


def network_tables(
    model: Model, corpus: Corpus, pairs: pl.DataFrame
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
    words = (
        themes_at(model, node_themes(model, corpus))
        .with_columns(name=corpus.tokens.spellings, ideas=corpus.word_ideas)
        .filter(pl.col("name").is_in(pl.concat([links["low"], links["high"]]).implode()))
        .unique("name", keep="first", maintain_order=True)
        # GraphML and GEXF have no null.
        .with_columns(pl.col("theme").fill_null(-1), pl.col(pl.String).fill_null(""))
    )
    return words, links


def node_themes(model: Model, corpus: Corpus) -> Ints:
    """Return each word's theme index, or -1. Words of one spelling are one node, as the first."""
    theme = np.full(corpus.words.size, -1)
    theme[: len(model.themes.word_theme)] = model.themes.word_theme
    words = pl.DataFrame({"name": corpus.tokens.spellings, "theme": theme})
    return words.select(pl.col("theme").first().over("name")).to_series().to_numpy()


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


def _firm_sample(corpus: Corpus, theme: Ints, weak: Flags) -> Ints:
    """Return the distinct ideas that describe their groups, as often as `resample` lists them.

    Weakly placed ideas would blur a group, so they count only in one with too few others.
    """
    people = resample(corpus, corpus.distinct_rows, theme)
    group, blurs = theme[people], weak[people]
    firm = np.append(group_sizes(group[~blurs], group_count(theme)) >= EXAMPLES, False)
    return people[(group >= 0) & ~(blurs & firm[group])]


@dataclass(frozen=True)
class _Description:
    """What a group's own ideas say of it. ``examples`` are rows. The defaults are for no ideas."""

    wording: Wording = field(default_factory=lambda: ([""], []))
    top_pairs: list[str] = field(default_factory=list)
    top_words: list[str] = field(default_factory=list)
    central_word: str = ""
    examples: list[int] = field(default_factory=list)
    sentence: str = ""


def _descriptions(
    corpus: Corpus, group: Ints, weak: Flags, people: Ints, count: int, *, sentences: bool
) -> list[_Description]:
    """Describe each group by its first ``people``, the `_firm_sample` of the distinct ideas.

    A description depends on no other group, so after an edit only the changed ones are made again.
    """
    people = people[np.argsort(group[people], kind="stable")]
    ends = np.cumsum(group_sizes(group[people], count))
    samples = [each[:_DESCRIBED] for each in np.split(people, ends)[:-1]]

    def describe(chosen: list[int]) -> list[_Description]:
        filled = [number for number in chosen if len(samples[number])]
        if not filled:
            return [_Description() for _ in chosen]
        sample = np.concatenate([samples[number] for number in filled])
        own = renumber(group, np.isin(np.arange(count), filled))
        members = corpus, corpus.distinct_rows[sample], own[sample]
        names = name_themes(*members)
        quoted = typical_sentences(*members, names.terms) if sentences else [""] * len(filled)
        sample = sorted_set(sample)
        rows = corpus.distinct_rows[sample]
        vectors = word_vectors(corpus.words.counts[rows], corpus.idf)
        typical = [rows[at].tolist() for at in typical_ideas(vectors, own[sample], weak[sample])]
        parts = names.wordings, names.top_pairs, names.top_words, names.central_word
        made = dict(zip(filled, map(_Description, *parts, typical, quoted), strict=True))
        return [made.get(number, _Description()) for number in chosen]

    keys = [(each.tobytes(), weak[each].tobytes()) for each in samples]
    return corpus.memoised("themes" if sentences else "subthemes", keys, describe)


def _description_table(
    described: list[_Description], shown_ids: pl.Series, names: Sequence[str | None] = ()
) -> pl.DataFrame:
    """Return each group's label, key terms and examples.

    ``shown_ids`` has, for each row, the id of the first member of its copy group. Groups that
    have ``names`` keep them, and the others' labels differ from those.
    """
    rows = [row for each in described for row in each.examples]
    shown = dict(zip(rows, shown_ids.gather(np.array(rows, np.int64)), strict=True))
    examples = [list(dict.fromkeys(shown[row] for row in each.examples)) for each in described]
    # Polars makes a Series of each inner list, which is far slower than reading them from JSON.
    lists = [
        [each.top_pairs for each in described],
        [each.top_words for each in described],
        examples,
    ]
    pairs, words, ids = (
        pl.Series(list(map(json.dumps, each)), dtype=pl.String).str.json_decode(_TEXTS)
        for each in lists
    )
    return pl.DataFrame(
        {
            "label": pl.Series(
                distinct_labels([d.wording for d in described], names), dtype=pl.String
            ),
            "top_pairs": pairs,
            "top_words": words,
            "examples": ids,
            "central_word": pl.Series([d.central_word for d in described], dtype=pl.String),
        }
    )


def _coherence(corpus: Corpus, theme: Ints, count: int) -> Floats:
    """Return each theme's coherence, which like its description depends on no other theme."""
    theme = theme[: COHERENCE_SAMPLE[0]]

    def measure(chosen: list[int]) -> list[float]:
        own = renumber(theme, np.isin(np.arange(count), chosen))
        return list(coherence(corpus.distinct_words, own, len(chosen)))

    members = [np.flatnonzero(theme == number).tobytes() for number in range(count)]
    return np.array(corpus.memoised("coherence", members, measure))


def theme_table(
    corpus: Corpus,
    assignment: ThemeAssignment,
    weak: Flags,
    blurs: Flags,
    shown_ids: pl.Series,
    authors: pl.Series | None,
    method: Method,
    kept: Mapping[int, str] | None = None,
) -> pl.DataFrame:
    """Return a row for each theme, in the order of the model's indexes.

    The ``weak`` ideas are counted, and those that ``blurs`` marks do not name or class a theme.
    ``kept`` has, by theme number, the labels that are not to be made again.
    """
    count = len(assignment.numbers)
    theme = corpus.by_row(assignment.theme, -1)
    ideas, unsure = group_sizes(theme, count), group_sizes(theme[corpus.by_row(weak, False)], count)
    people = _firm_sample(corpus, assignment.theme, blurs)

    def measure() -> tuple[Classes, Floats]:
        classes = method.classify(corpus, assignment.theme, ideas, people)
        return classes, _coherence(corpus, assignment.theme, count)

    descriptions, measured = run_pair(
        lambda: _descriptions(corpus, assignment.theme, blurs, people, count, sentences=True),
        measure,
        len(corpus.words.ids),
    )
    classes, coherent = measured
    numbered = zip(assignment.numbers, assignment.names, strict=True)
    names = [name or (kept or {}).get(number) for number, name in numbered]
    described = _description_table(descriptions, shown_ids, names)
    table = pl.DataFrame(
        {
            "theme": assignment.numbers.astype(np.int64),
            "label": described["label"],
            "theme_class": pl.Series(CLASSES).gather(classes.theme_class),
            "ideas": ideas,
            "share": ideas / corpus.active.sum(),
            "inner_links": classes.inner_links.astype(np.int64),
            "outer_links": classes.outer_links.astype(np.int64),
            **described.drop("label").to_dict(),
            "distinct_ideas": group_sizes(
                theme[corpus.representative == np.arange(len(theme))], count
            ),
            "weakly_placed": unsure,
            "sure": ideas - unsure,
            "connection": classes.score.astype(float),
            "coherence": coherent.astype(float),
            "description": pl.Series([each.sentence for each in descriptions], dtype=pl.String),
        }
    )
    return (
        table
        if authors is None
        else table.with_columns(authors=_count_authors(theme, authors, count))
    )


def theme_descriptions(corpus: Corpus, assignment: ThemeAssignment, weak: Flags) -> pl.Series:
    """Return the ``description`` of `theme_table` alone."""
    theme, count = assignment.theme, len(assignment.numbers)
    people = _firm_sample(corpus, theme, weak)
    described = _descriptions(corpus, theme, weak, people, count, sentences=True)
    return pl.Series([each.sentence for each in described], dtype=pl.String)


def with_size_classes(themes: pl.DataFrame) -> pl.DataFrame:
    """Class the themes again, once ``ideas`` counts more rows than they were fitted to."""
    classes = size_classes(themes["ideas"].to_numpy(), themes["connection"].to_numpy())
    return themes.with_columns(theme_class=pl.Series(CLASSES).gather(classes))


def _count_authors(theme: Ints, authors: pl.Series, count: int) -> Ints:
    """Count the different named authors of each theme."""
    names = authors.cast(pl.String).str.strip_chars().str.to_lowercase()
    people = pl.DataFrame({"theme": theme, "name": names}).filter(pl.col("name") != "").unique()
    return group_sizes(people["theme"].to_numpy(), count)


def subtheme_table(
    corpus: Corpus,
    assignment: ThemeAssignment,
    weak: Flags,
    ids: pl.Series,
    shown_ids: pl.Series,
    seed: int,
    weights: Floats,
) -> pl.DataFrame:
    """Return each theme's parts, numbered from 0 by falling size, with their ``ids``."""
    theme = assignment.theme
    sample = fit_sample(corpus, corpus.distinct_rows, theme)
    part = find_subthemes(corpus.distinct_words, theme, sample, seed=seed)
    placed = np.flatnonzero(part >= 0)
    keys, index = distinct(theme[placed].astype(np.int64) << 32 | part[placed])
    group = np.full(len(theme) + 1, -1)
    group[placed] = index
    owner, row_group = keys >> 32, group[corpus.distinct_index]
    ideas = group_sizes(row_group, len(keys))
    sums = round_sums(np.bincount(row_group + 1, weights, len(keys) + 1)[1:])
    members = pl.DataFrame({"group": row_group, "ids": ids}).filter(pl.col("group") >= 0)
    people = _firm_sample(corpus, group[:-1], weak)
    descriptions = _descriptions(corpus, group[:-1], weak, people, len(keys), sentences=False)
    described = _description_table(descriptions, shown_ids)
    table = {
        "theme": assignment.numbers[owner].astype(np.int64),
        "subtheme": ranks_within(owner, ideas),
        "label": described["label"],
        "ideas": ideas,
        "share": np.nan_to_num(ratio(sums, np.bincount(owner, sums)[owner])),
        **described.drop("label").to_dict(),
        "ids": members.group_by("group").agg("ids").sort("group")["ids"],
    }
    return pl.DataFrame(table).sort("theme", "subtheme")


def membership_table(
    model: Model, corpus: Corpus, assignment: ThemeAssignment, ids: pl.Series
) -> pl.DataFrame:
    """Return each idea's themes, the main one first. An idea's shares sum to 1."""
    theme = assignment.theme
    shares = model.themes.shares(corpus.distinct_words, distinct_pairs(corpus)).astype(float)
    # An edit overrules the model, and leaves the idea wholly in the theme that it was given.
    kept = (heaviest(shares) == theme) & ~assignment.moved
    shares = with_values(shares, shares.data * np.repeat(kept, np.diff(shares.indptr)))
    shares = shares + indicator(np.where(kept, -1, theme), model.themes.count)
    rows = np.flatnonzero(corpus.active)
    cells = shares[corpus.distinct_index[rows]].tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    row = cells.row[order]
    table = {
        "id": ids.gather(rows[row]),
        "theme": assignment.numbers[cells.col[order]].astype(np.int64),
        "share": cells.data[order] / np.bincount(cells.row, cells.data)[row],
    }
    return pl.DataFrame(table)
