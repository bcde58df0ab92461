"""`analyze` for a Dask frame.

The vocabulary and the game are fitted on every row, as sums over the workers' blocks. The themes
are fitted and edited on the client, by the local code, in a sample: the ideas that a hash of the
text draws, and every row that an edit names. A sampled row is the ``proxy`` of itself and, unless
it is named, of its unnamed copies. They take its theme, and the mixture places all other rows.

    buckets → sample → themes → place → edit → [buckets again] → game → score → rank

The rows are read into buckets again only if an edit sets some aside or changes their copies.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis, SpreadAnalysis
from lla.analysis.edits import with_vocabulary
from lla.analysis.fit import Progress, fit_dataset, with_drops
from lla.analysis.linkage import trace_withdrawn
from lla.analysis.log import Edit, Log
from lla.analysis.model import pair_keys
from lla.analysis.options import Options
from lla.analysis.previous import with_changes
from lla.analysis.quality import reading_remarks, tally_rows
from lla.analysis.tables import with_size_classes
from lla.arrays import Flags, Ints, best_in_group, row_sums
from lla.cluster.corpus import (
    Datasets,
    as_dataset,
    fetch_rows,
    fill_buckets,
    find_copies,
    numbered_rows,
    shared_vocabulary,
    with_excluded,
)
from lla.cluster.partitions import SpreadBlocks, as_dask_frame, combine, each, fetch, keep
from lla.cluster.score import FOR_SAMPLE, finish_rows, rank_rows, score_buckets, theme_indices
from lla.errors import LlaError
from lla.game.expertise import word_letters
from lla.game.model import cast_votes, fit_blocks, voting_rows
from lla.game.padding import idea_blocks
from lla.graph.mixture import ThemeModel, theme_model
from lla.hashing import hash_strings, mix
from lla.io.dataset import Dataset
from lla.io.filters import DROPPED, EXCLUDED
from lla.io.ids import among, match_ids, plain_texts
from lla.messages import listed
from lla.parallel import Blocks
from lla.text.copies import has_negation, stem_keys
from lla.text.corpus import Corpus, sample_size
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

# The client keeps these best ideas whatever the sample, so that the report's top is the true one.
TOP_IDEAS = 1000
# The client has so many times the ideas in which themes are found, to label them and be saved.
_SAMPLE_TIMES = 2
# The log and the saved sample have every dropped row, if there are no more than this.
MOST_DROPPED = 200_000
# The columns of the client's sample. `read_corpus` and `weigh_sample` read the last two.
_CARRIED = ("row", "original", "senders")
# With this many of its rows, a bucket that has nothing to analyse can say why.
_IDLE_ROWS = 100


@dataclass(frozen=True, eq=False)
class Plan:
    """What to fit, the ``log`` to start with, and the ids that ``steer`` has ``named``."""

    preprocessor: Preprocessor
    options: Options
    codebook: Mapping[Any, Any]
    previous: Analysis | None
    log: Log
    named: pl.Series
    steer: Callable[[Analysis], Analysis]


@dataclass(frozen=True, eq=False)
class _Placer:
    """Gives texts the ``numbers`` of a mixture's themes. The last is for one that fits none."""

    preprocessor: Preprocessor
    themes: ThemeModel
    numbers: Ints

    def place(self, bucket: pl.DataFrame, chosen: Flags) -> Ints:
        """Return the numbers of the chosen rows. Only one of each copy group is read."""
        first, place = np.unique(bucket["group"].to_numpy()[chosen], return_inverse=True)
        if len(first) == 0:
            return self.numbers[:0]
        words = tokenize(bucket["text"].gather(first), self.preprocessor).words
        return self.numbers[self.themes.place(words)[0]][place]


def analyze_spread(
    datasets: Datasets, excerpt: Dataset, plan: Plan, report: Progress
) -> SpreadAnalysis:
    """Fit the words and the game on every row and the themes on a sample, then score every row.

    The ``excerpt`` has the rows that the plan names, with the withdrawn ones set aside.
    """
    total, logged = int(datasets.starts[-1]), [each.id for each in plan.log.edits if not each.trace]
    named = pl.concat([match_ids(plan.named, excerpt.ids), pl.Series(logged, dtype=pl.String)])
    withdrawn, dropped = excerpt.ids.filter(excerpt.set_aside == EXCLUDED), plan.log.ids("drop")
    frames = each(
        lambda part, start: numbered_rows(
            with_drops(with_excluded(part, withdrawn), dropped), start
        ),
        datasets.parts,
        datasets.starts[:-1].tolist(),
    )
    report("Counting words", 0.1)
    vocabulary = shared_vocabulary(frames, plan.preprocessor)
    frozen = vocabulary.frozen_preprocessor()

    report("Finding copies", 0.3)
    read = partial(_read_bucket, preprocessor=frozen)
    buckets, blocks, firsts = _unzip(each(read, fill_buckets(frames, total, vocabulary)), 3)
    last = combine(firsts, lambda *both: _first_ideas(pl.concat(both)))["key"].max()
    buckets, drawn = _unzip(each(partial(_draw_sample, last=last or 0, named=named), buckets), 2)
    sample = fetch(drawn).sort("row")

    report("Finding themes", 0.45)
    fitted, buckets = _fit_themes(sample, buckets, frozen, plan)
    edited = plan.steer(fitted)
    made = edited.log.edits[len(plan.log.edits) :]
    buckets = keep(each(_editor(fitted, edited), buckets))
    log = _with_all_drops(edited.log, len(plan.log.edits), buckets)
    fewer = any(each.kind in ("withdraw", "drop") for each in made)
    steps = log.regroupings(sample["id"])
    if fewer:
        vocabulary = shared_vocabulary(buckets, plan.preprocessor)
        frozen = vocabulary.frozen_preprocessor()
    if fewer or steps:
        left = sample.with_columns(set_aside=_left_out(edited).fill_null(sample["set_aside"]))
        edited = with_vocabulary(edited, as_dataset(left, *_CARRIED), frozen)
        together = [sample["text"].gather(rows) for same, rows in steps if same]
        regroup = partial(_regroup, preprocessor=frozen, log=_copy_edits(log))
        buckets, blocks = _unzip(
            each(regroup, fill_buckets(buckets, total, vocabulary, together)), 2
        )

    report("Ranking", 0.55)
    letters, languages = word_letters(vocabulary), len(frozen.languages)
    game, iterates = fit_blocks(SpreadBlocks(blocks), letters, languages)
    votes = keep(each(cast_votes, cast(SpreadBlocks, iterates).parts))
    del blocks, firsts, drawn, iterates  # The workers keep whatever the client still names.
    # A row's counts of popular, emerging and anomalous pairs follow the classes.
    themes = with_size_classes(edited.themes.update(_theme_sizes(buckets), on="theme"))
    catalog = edited.model.catalog.update(themes["theme", "theme_class"], on="theme")
    model = replace(edited.model, game=game, catalog=catalog)
    ranked = rank_rows(score_buckets(buckets, votes, model), datasets)
    del buckets

    report("Collecting", 0.9)
    remarks = (*excerpt.notes, *reading_remarks(plan.preprocessor, frozen), *edited.remarks)
    edited = replace(edited, themes=themes, model=model, options=plan.options, log=log)
    tables = each(finish_rows, ranked, datasets.parts)
    kept = _client_sample(replace(edited, remarks=tuple(dict.fromkeys(remarks))), tables, ranked)
    kept = with_changes(kept, plan.previous) if plan.previous else kept
    kept = replace(kept, log=_traced_log(log, datasets, excerpt))
    return SpreadAnalysis(as_dask_frame(tables, kept.ideas), kept)


def refuse_options(**options: Any) -> None:
    """Refuse the options that need all rows in one place."""
    used = [
        name
        for name, value in options.items()
        if np.size(value) and value is not None and value is not False
    ]
    if used:
        raise LlaError(
            f"The option {listed(used)} needs all rows on one machine. "
            "Leave it out, or analyse a part of the rows without Dask."
        )


def refuse_previous(previous: Analysis, *, weighted: bool) -> None:
    """Refuse an analysis of which a cluster would lose something, such as weights that hold."""
    options = previous.options
    has = {
        "judges' marks": len(previous.marks),
        "weights (--weight none ends them)": weighted and options.weight,
        "passages": options.passages,
        "attributes": options.attributes,
    }
    if lost := [name for name, value in has.items() if value]:
        raise LlaError(
            f"The previous run has {lost[0]}, which need all rows on one machine. "
            "Continue it without Dask."
        )


def _unzip(parts: list[Delayed], count: int) -> list[list[Delayed]]:
    """Compute tuples once, and keep each member on its own, so that each can be let go."""
    members = keep([member for at in range(count) for member in each(itemgetter(at), parts)])
    return [members[at * len(parts) : (at + 1) * len(parts)] for at in range(count)]


def _voters(corpus: Corpus) -> Blocks:
    return Blocks(idea_blocks(corpus.tokens, voting_rows(corpus)))


def _read_bucket(
    bucket: pl.DataFrame, preprocessor: Preprocessor
) -> tuple[pl.DataFrame, Blocks, pl.DataFrame]:
    """Return a bucket with its copies, its voters, and the ideas that the sample may draw.

    A row gets the ``key`` and signature of its ``original``, and a hash of its own ``pairs``.
    """
    bucket, corpus = find_copies(bucket, preprocessor, Log())
    keys = stem_keys(corpus.tokens, has_negation(corpus.tokens, corpus.clauses))
    held, first = corpus.pairs.held, pl.when(pl.col("group") >= 0).then("group")
    bucket = bucket.with_columns(
        key=pl.lit(pl.Series(keys)).gather(first),
        original=pl.lit(pl.Series(corpus.signatures.whole)).gather(first),
        pairs=row_sums(mix(pair_keys(corpus.pairs).view(np.uint64))[held.indices], held.indptr),
    )
    ideas = pl.DataFrame({"key": keys, "length": np.diff(corpus.words.offsets)})
    return bucket, _voters(corpus), _first_ideas(ideas[corpus.distinct_rows])


def _first_ideas(ideas: pl.DataFrame) -> pl.DataFrame:
    ideas = ideas.sort("key", "length")
    return ideas.head(sample_size(ideas["length"].to_numpy(), _SAMPLE_TIMES))


def _draw_sample(
    bucket: pl.DataFrame, last: int, named: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a bucket with ``proxy`` and ``kept``, and its rows of the sample.

    That has the ideas up to the ``last`` key, and the named. Copies whose punctuation makes other
    pairs have a proxy of their own, as the network holds them all.
    """
    row, idea, place = pl.col("row"), pl.col("idea"), pl.int_range(pl.len())
    is_named = pl.col("id").is_in(named.drop_nulls().implode())
    own = is_named | ((idea.max() < 0) & (place < _IDLE_ROWS))
    drawn = (pl.col("key") <= pl.lit(last, pl.UInt64)) | idea.is_in(idea.filter(is_named).implode())
    bucket = bucket.with_columns(own=own, kept=(idea >= 0) & drawn, copy=place != pl.col("group"))
    proxies = bucket.filter("kept", ~pl.col("own")).sort("copy", "text")
    proxies = proxies.group_by("idea", "pairs").agg(proxy=row.first())
    bucket = bucket.join(proxies, ["idea", "pairs"], "left", maintain_order="left")
    bucket = bucket.with_columns(proxy=pl.when("own").then(row).otherwise("proxy"))
    senders = bucket.group_by(row="proxy").agg(senders=pl.len())
    sample = bucket["row", "id", "text", "set_aside", "original"].join(senders, "row")
    return bucket.drop("own", "copy", "key", "original", "pairs"), sample


def _fit_themes(
    sample: pl.DataFrame, buckets: list[Delayed], preprocessor: Preprocessor, plan: Plan
) -> tuple[Analysis, list[Delayed]]:
    """Find the sample's themes, and give every row one. New ones are numbered by falling size."""
    columns = {name: name for name in _CARRIED}
    options = replace(plan.options, columns=columns, date=None, sampled=True)
    dataset = as_dataset(sample, *_CARRIED)
    fitted = fit_dataset(
        dataset, preprocessor, options, plan.codebook, plan.previous, lambda *_: None, plan.log
    )
    # If no sampled idea has moved, the mixture that placed the others before moves fewest of them.
    source = plan.previous if plan.previous and _same_themes(fitted, plan.previous) else fitted
    numbers = np.append(source.assignment.numbers, -1)
    placer = _Placer(source.model.preprocessor, source.model.themes, numbers)
    known = fitted.ideas.select(proxy="row", theme=pl.col("theme").fill_null(-1))
    buckets = keep(each(partial(_place, placer=placer, known=known), buckets))
    if plan.previous:
        return fitted, buckets
    sizes = fitted.themes[fitted.assignment.numbers].update(_theme_sizes(buckets), on="theme")
    order = sizes.sort(-pl.col("ideas"), maintain_order=True)["theme"]
    theme = pl.col("theme").replace(order.to_list(), range(len(order)))
    catalog = fitted.model.catalog.with_columns(theme)
    numbered = replace(
        fitted,
        ideas=fitted.ideas.with_columns(theme),
        themes=fitted.themes.with_columns(theme).sort("theme"),
        model=replace(fitted.model, catalog=catalog),
        assignment=replace(fitted.assignment, numbers=catalog["theme"].to_numpy()),
    )
    return numbered, each(lambda rows: rows.with_columns(theme), buckets)


def _same_themes(fitted: Analysis, previous: Analysis) -> bool:
    """Say whether two analyses have the same themes, by words, and the same texts in each."""
    old, new = (
        each.ideas.filter(each.corpus.active)["text", "theme"].unique("text", keep="none")
        for each in (previous, fitted)
    )
    both = new.join(old, "text")
    return (
        previous.embeddings is None
        and not previous.options.paper
        and np.array_equal(fitted.assignment.numbers, previous.assignment.numbers)
        and 2 * len(both) > len(new)
        and both["theme"].equals(both["theme_right"])
    )


def _place(bucket: pl.DataFrame, placer: _Placer, known: pl.DataFrame) -> pl.DataFrame:
    """Add each row's ``theme`` as a number, or -1."""
    theme = bucket.join(known, "proxy", "left", maintain_order="left")["theme"]
    others = (theme.is_null() & (bucket["group"] >= 0)).to_numpy()
    numbers = theme.fill_null(-1).to_numpy().copy()
    numbers[others] = placer.place(bucket, others)
    return bucket.with_columns(theme=numbers)


def _theme_sizes(buckets: list[Delayed]) -> pl.DataFrame:
    counts = each(lambda rows: rows.filter(pl.col("group") >= 0).group_by("theme").len(), buckets)
    return fetch(counts).group_by("theme").agg(ideas=pl.col("len").cast(pl.Int64).sum())


def _left_out(analysis: Analysis) -> pl.Series:
    """Return the reason of each row that a person set aside, or null."""
    reasons = analysis.ideas["set_aside"]
    return reasons.set(~reasons.is_in([EXCLUDED, DROPPED]).fill_null(False), None)


def _editor(fitted: Analysis, edited: Analysis) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """Return what makes the sample's edits in a bucket. A dropped row keeps its theme's number.

    An unsampled row goes where the sampled ones of its theme went. If a split parted them, a
    mixture of the parts places it. No other row changes its theme.
    """
    made = edited.log.edits[len(fitted.log.edits) :]
    drops = {each.id: each.themes[0] for each in made if each.kind == "drop"}
    gone = pl.col("id").replace_strict(drops, default=-1, return_dtype=pl.Int64)
    known = edited.ideas.select(
        proxy="row",
        now=pl.coalesce("theme", gone),
        left_out=_left_out(edited),
        confidence="theme_confidence",
        moved=edited.corpus.by_row(edited.assignment.moved, False),
    )
    corpus, dropped = fitted.corpus, sorted(set(drops.values()))
    alive, now = (
        {*edited.assignment.numbers, *dropped},
        known["now"].to_numpy()[corpus.distinct_rows],
    )
    successor, placers = {}, {}
    for index, number in enumerate(fitted.assignment.numbers.tolist()):
        parts = sorted(_descendants(number, made) & alive)
        members = np.flatnonzero((fitted.assignment.theme == index) & np.isin(now, parts))
        found, part, sizes = np.unique(now[members], return_inverse=True, return_counts=True)
        successor[number] = int([*found, *parts, -1][0])
        if len(found) > 1:
            mixture = theme_model(corpus.distinct_words.take(members), part)
            numbers = np.append(found, found[sizes.argmax()])
            placers[number] = _Placer(corpus.preprocessor, mixture, numbers)
    return partial(_edit, known=known, successor=successor, placers=placers, dropped=dropped)


def _descendants(number: int, made: Sequence[Edit]) -> set[int]:
    """Return the themes that merges and splits have made of one.

    >>> made = [Edit("merge", [1, 3]), Edit("split", [1, 7]), Edit("split", [2, 8])]
    >>> sorted(_descendants(3, made))
    [1, 7]
    """
    themes = {number}
    for edit in made:
        if edit.kind == "merge" and themes & {*edit.themes}:
            themes = themes - {*edit.themes} | {edit.themes[0]}
        elif edit.kind == "split" and edit.themes[0] in themes:
            themes |= {*edit.themes}
    return themes


def _edit(
    bucket: pl.DataFrame,
    known: pl.DataFrame,
    successor: dict[int, int],
    placers: dict[int, _Placer],
    dropped: list[int],
) -> pl.DataFrame:
    theme = bucket["theme"].replace(successor).to_numpy().copy()
    for number, placer in placers.items():
        chosen = ((bucket["theme"] == number) & bucket["proxy"].is_null()).to_numpy()
        theme[chosen] = placer.place(bucket, chosen)
    rows = bucket.with_columns(theme=theme).join(known, "proxy", "left", maintain_order="left")
    with_theme = pl.when(pl.col("proxy").is_null() & pl.col("theme").is_in(dropped))
    return rows.with_columns(
        theme=pl.coalesce("now", "theme"),
        set_aside=pl.coalesce("left_out", "set_aside", with_theme.then(pl.lit(DROPPED))),
        moved=pl.col("moved").fill_null(False),
    ).drop("now", "left_out")


def _with_all_drops(log: Log, start: int, buckets: list[Delayed]) -> Log:
    """Add the unsampled rows to the drops that were logged from ``start`` on, unless too many."""
    if all(each.kind != "drop" for each in log.edits[start:]):
        return log
    rows = keep(each(lambda rows: rows.filter(set_aside=DROPPED)["id", "theme", "proxy"], buckets))
    if fetch(each(lambda rows: rows.select(pl.len()), rows))["len"].sum() > MOST_DROPPED:
        return log
    dropped, edits = fetch(rows), list(log.edits[:start])
    for (kind, themes), run in groupby(log.edits[start:], lambda each: (each.kind, each.themes)):
        entries = list(run)
        if kind == "drop":
            ids = {*dropped.filter(theme=themes[0])["id"], *(str(each.id) for each in entries)}
            entries = [replace(entries[0], id=id) for id in sorted(ids)]
        edits += entries
    return replace(log, edits=tuple(edits))


def _copy_edits(log: Log) -> Log:
    return Log(tuple(each for each in log.edits if each.kind in ("same", "apart")))


def _regroup(
    bucket: pl.DataFrame, preprocessor: Preprocessor, log: Log
) -> tuple[pl.DataFrame, Blocks]:
    """Find the copies again. A group has the theme of a moved member, or else of a sampled one."""
    bucket, corpus = find_copies(bucket, preprocessor, log)
    moved, sampled = bucket["moved"].to_numpy(), bucket["proxy"].is_not_null().to_numpy()
    rows = np.flatnonzero(corpus.active)
    claim = 4 * moved + 2 * sampled + (corpus.representative == np.arange(len(bucket)))
    source = np.arange(len(bucket))
    source[rows] = rows[best_in_group(corpus.distinct_index[rows], claim[rows])][
        corpus.distinct_index[rows]
    ]
    shared = bucket["theme", "confidence", "moved", "kept"][source]
    return bucket.with_columns(shared), _voters(corpus)


def _traced_log(log: Log, datasets: Datasets, excerpt: Dataset) -> Log:
    """Return the log with digests of the withdrawn rows, of which the sample keeps nothing else."""
    if (ids := log.ids("withdraw")).is_empty():
        return log
    texts = plain_texts(excerpt.texts.filter(among(excerpt.ids, ids)))
    twins = fetch_rows(datasets, lambda dataset: among(plain_texts(dataset.texts), texts))
    return trace_withdrawn(log, with_excluded(twins, ids))


def _client_sample(fitted: Analysis, tables: list[Delayed], ranked: list[Delayed]) -> Analysis:
    """Return an analysis of the drawn, the top and the logged ideas, which counts all rows."""
    counts = fetch(each(tally_rows, ranked)).group_by(pl.exclude("rows")).agg(pl.col("rows").sum())
    logged = pl.Series([each.id for each in fitted.log.edits if not each.trace], dtype=pl.String)
    named = pl.concat([logged, fitted.themes["examples"].explode()]).drop_nulls()
    rows = fetch(each(partial(_saved_rows, named=named), tables, ranked))
    scores, ideas = rows[:, : len(FOR_SAMPLE) + 1].rename(str.strip), rows[:, len(FOR_SAMPLE) + 1 :]

    active, merit = ideas["set_aside"].is_null().to_numpy(), scores["merit"].to_numpy()
    first = np.flatnonzero(active & ideas["duplicate_of"].is_null().to_numpy())
    distinct_rows = first[np.argsort(hash_strings(ideas["text"].gather(first)), kind="stable")]

    def representatives(label: str) -> Ints:
        """Choose the best of the saved ideas with each label."""
        group = np.unique(scores[label].to_numpy()[active], return_inverse=True)[1]
        index = np.full(len(ideas), -1)
        index[active] = group
        best = distinct_rows[best_in_group(index[distinct_rows], merit[distinct_rows])]
        return np.append(best, -1)[index]

    corpus = replace(
        fitted.corpus,
        texts=ideas["text"].set(pl.Series(~active), ""),
        representative=representatives("group"),
        near_representative=representatives("alike"),
        distinct_rows=distinct_rows,
    )
    theme = theme_indices(fitted.model, ideas["theme"])[distinct_rows]
    moved = scores["moved"].to_numpy()[distinct_rows]
    return replace(
        fitted,
        ideas=ideas,
        themes=_counted_themes(fitted.themes, counts),
        corpus=corpus,
        votes=scores["vote"].to_numpy()[distinct_rows],
        assignment=replace(fitted.assignment, theme=theme, moved=moved),
        merit=merit,
        population=counts.sort(counts.columns),
    )


def _saved_rows(ideas: pl.DataFrame, scores: pl.DataFrame, named: pl.Series) -> pl.DataFrame:
    """Keep the named rows, and the first member of a copy group that was drawn or ranks high."""
    first = ideas["set_aside"].is_null() & ideas["duplicate_of"].is_null()
    chosen = first & (scores["kept"] | (ideas["rank"] <= TOP_IDEAS))
    chosen |= among(ideas["id"], named) & ideas["set_aside"].ne_missing(EXCLUDED)
    # No input column's name starts with a space.
    return scores["merit", *FOR_SAMPLE].rename(" {}".format).hstack(ideas).filter(chosen)


def _counted_themes(themes: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    rows = pl.col("rows")
    sizes = counts.group_by("theme").agg(
        ideas=rows.sum(),
        distinct_ideas=rows.filter(~pl.col("copy")).sum(),
        sure=rows.filter(~pl.col("weakly_placed")).sum(),
        weakly_placed=rows.filter("weakly_placed").sum(),
    )
    active = counts.filter(pl.col("set_aside").is_null())["rows"].sum()
    return themes.update(sizes, on="theme").with_columns(share=pl.col("ideas") / active)
