"""`analyze` for a Dask frame.

The vocabulary and the game are fitted on every row, as sums over the workers' blocks. The themes
are fitted and edited on the client, by the local code, in a sample: the ideas that a hash of the
text draws, and every row that an edit names. The mixture places all other rows, unless they keep
the themes of a previous run.

    buckets → sample → themes → place → edit → [buckets again] → game → score → rank

The rows are read into buckets again only if an edit sets some aside or changes their copies.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, cast

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis, SpreadAnalysis
from lla.analysis.draft import hidden_reasons, with_vocabulary
from lla.analysis.edits import make_steps
from lla.analysis.fit import Progress, fit_dataset, with_drops
from lla.analysis.linkage import trace_withdrawn
from lla.analysis.log import Log
from lla.analysis.model import Model, pair_keys
from lla.analysis.options import Options
from lla.analysis.previous import PLACED, Recalled, placed_texts, recall, warm_start, with_changes
from lla.analysis.quality import reading_remarks, tally_rows
from lla.analysis.steering import apply_steering
from lla.analysis.tables import with_size_classes
from lla.arrays import Ints, best_in_group, row_sums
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
from lla.cluster.edits import Editor, first_ideas, left_out
from lla.cluster.partitions import (
    PART_ROWS,
    SpreadBlocks,
    as_dask_frame,
    combine,
    each,
    fetch,
    keep,
    regroup,
)
from lla.cluster.score import FOR_SAMPLE, finish_rows, rank_rows, score_buckets, theme_indices
from lla.errors import LlaError
from lla.game.expertise import word_letters
from lla.game.model import cast_votes, fit_blocks, voting_rows
from lla.game.padding import idea_blocks
from lla.graph.confidence import theme_confidence
from lla.hashing import hash_strings, mix
from lla.io.dataset import Dataset
from lla.io.filters import EXCLUDED
from lla.io.ids import among, match_ids, plain_texts
from lla.messages import listed
from lla.parallel import Blocks
from lla.text.copies import has_negation, stem_keys
from lla.text.corpus import Corpus
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

# The client keeps these best ideas whatever the sample, so that the report's top is the true one.
TOP_IDEAS = 1000
# The client has so many times the ideas in which themes are found, to label them and be saved.
_SAMPLE_TIMES = 2
# What the client's sample carries. `read_corpus` reads the original, `weigh_sample` the senders,
# and a restore the `hidden_reasons`.
_CARRIED = ("row", "original", "senders", "hidden")
# With this many of its rows, a bucket that has nothing to analyse can say why.
_IDLE_ROWS = 100


@dataclass(frozen=True, eq=False)
class Plan:
    """What to fit, the ids that the ``steering`` has ``named``, and the ``log`` to start with.

    ``parts`` hold every row of a ``previous`` analysis that has only a sample.
    """

    preprocessor: Preprocessor
    options: Options
    codebook: Mapping[Any, Any]
    steering: dict[str, Any]
    where: Any
    named: pl.Series
    log: Log
    previous: Analysis | None
    parts: list[Any]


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
    frames = _with_earlier_themes(frames, datasets.starts, plan)
    read = partial(_read_bucket, preprocessor=frozen)
    buckets, blocks, firsts = _unzip(each(read, fill_buckets(frames, total, vocabulary)), 3)
    last = combine(firsts, lambda *both: first_ideas(pl.concat(both), _SAMPLE_TIMES))["key"].max()
    buckets, drawn = _unzip(each(partial(_draw_sample, last=last or 0, named=named), buckets), 2)
    hidden = {"id": excerpt.ids, "hidden": hidden_reasons(excerpt, plan.where, plan.options)}
    sample = fetch(drawn).join(pl.DataFrame(hidden), "id", "left").sort("row")

    report("Finding themes", 0.45)
    fitted, buckets = _fit_themes(sample, buckets, frozen, plan)
    editor = Editor(buckets, len(plan.log.edits), plan.options.seed)
    edited = apply_steering(fitted, plan.steering, partial(make_steps, unsampled=editor))
    log, buckets = editor.finish(edited, len(plan.log.edits)), editor.buckets
    made = {each.kind for each in log.edits[len(plan.log.edits) :]}
    other_rows = made & {"withdraw", "drop", "restore"}
    steps = log.regroupings(sample["id"])
    if other_rows:
        vocabulary = shared_vocabulary(buckets, plan.preprocessor)
        frozen = vocabulary.frozen_preprocessor()
    if other_rows or steps:
        left = sample.with_columns(set_aside=left_out(edited))
        edited = with_vocabulary(edited, as_dataset(left, *_CARRIED), frozen)
        together = [sample["text"].gather(rows) for same, rows in steps if same]
        again = partial(_regroup, preprocessor=frozen, log=_copy_edits(log))
        buckets, blocks = _unzip(each(again, fill_buckets(buckets, total, vocabulary, together)), 2)

    report("Ranking", 0.55)
    letters, languages = word_letters(vocabulary), len(frozen.languages)
    game, iterates = fit_blocks(SpreadBlocks(blocks), letters, languages)
    votes = keep(each(cast_votes, cast(SpreadBlocks, iterates).parts))
    del blocks, firsts, drawn, editor, iterates  # The workers keep whatever the client still names.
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


def _with_earlier_themes(frames: list[Delayed], starts: Ints, plan: Plan) -> list[Delayed]:
    """Add the theme that each text ``was`` in and its ``confidence``, by a join on their hashes."""
    if plan.previous is None:
        unknown = {"was": pl.lit(None, pl.Int64), "confidence": pl.lit(None, pl.Float64)}
        return each(lambda rows: rows.with_columns(**unknown), frames)
    count, empty = len(frames), placed_texts(plan.previous.ideas.clear())
    to = (pl.col("hash") % count).alias("to")
    parts = plan.parts or [*plan.previous.ideas[PLACED].iter_slices(PART_ROWS)]
    old = each(lambda part: placed_texts(part).with_columns(to, row=0), parts)
    new = each(
        lambda rows: rows.select("row", hash=hash_strings(rows["text"])).with_columns(to), frames
    )

    def join(rows: pl.DataFrame | None, placed: pl.DataFrame | None) -> pl.DataFrame:
        rows = empty.select(row="was", hash="hash") if rows is None else rows
        found = recall(rows, empty if placed is None else placed.drop("row")).drop("hash")
        return found.with_columns(to=np.searchsorted(starts, found["row"], "right") - 1)

    found = regroup(each(join, regroup(new, count), regroup(old, count)), count)
    return each(lambda rows, own: rows.hstack(own.drop("row")), frames, found)


def _read_bucket(
    bucket: pl.DataFrame, preprocessor: Preprocessor
) -> tuple[pl.DataFrame, Blocks, pl.DataFrame]:
    """Return a bucket with its copies, its voters, and the ideas that the sample may draw.

    A row gets the ``key`` and signature of its ``original``, its ``length``, and a hash of its
    ``pairs``. Copies share the theme that any of them was in.
    """
    bucket, corpus = find_copies(bucket, preprocessor, Log())
    keys = stem_keys(corpus.tokens, has_negation(corpus.tokens, corpus.clauses))
    held, first = corpus.pairs.held, pl.when(pl.col("group") >= 0).then("group")
    bucket = bucket.with_columns(
        pl.when(pl.col("group") >= 0).then(pl.col("was", "confidence").max().over("group")),
        key=pl.lit(pl.Series(keys)).gather(first),
        length=np.diff(corpus.words.offsets),
        original=pl.lit(pl.Series(corpus.signatures.whole)).gather(first),
        pairs=row_sums(mix(pair_keys(corpus.pairs).view(np.uint64))[held.indices], held.indptr),
    )
    ideas = bucket["key", "idea", "length"][corpus.distinct_rows]
    return bucket, _voters(corpus), first_ideas(ideas, _SAMPLE_TIMES)


def _draw_sample(
    bucket: pl.DataFrame, last: int, named: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a bucket with ``proxy`` and ``kept``, and its rows of the sample.

    That has the ideas up to the ``last`` key, the named, and a new one if there is any. Copies
    whose punctuation makes other pairs have a proxy of their own, as the network holds them all.
    """
    row, idea, place = pl.col("row"), pl.col("idea"), pl.int_range(pl.len())
    is_named = pl.col("id").is_in(named.drop_nulls().implode())
    own = is_named | ((idea.max() < 0) & (place < _IDLE_ROWS))
    first_new = idea == idea.filter(idea >= 0, pl.col("was").is_null()).min()
    wanted = idea.filter(is_named | first_new).implode()
    drawn = (pl.col("key") <= pl.lit(last, pl.UInt64)) | idea.is_in(wanted)
    bucket = bucket.with_columns(own=own, kept=(idea >= 0) & drawn, copy=place != pl.col("group"))
    proxies = bucket.filter("kept", ~pl.col("own")).sort("copy", "text")
    proxies = proxies.group_by("idea", "pairs").agg(proxy=row.first())
    bucket = bucket.join(proxies, ["idea", "pairs"], "left", maintain_order="left")
    bucket = bucket.with_columns(proxy=pl.when("own").then(row).otherwise("proxy"))
    senders = bucket.group_by(row="proxy").agg(senders=pl.len())
    sample = bucket["row", "id", "text", "set_aside", "original", "was", "confidence"].join(
        senders, "row"
    )
    return bucket.drop("own", "copy", "original", "pairs"), sample


def _fit_themes(
    sample: pl.DataFrame, buckets: list[Delayed], preprocessor: Preprocessor, plan: Plan
) -> tuple[Analysis, list[Delayed]]:
    """Find the sample's themes, and give every row one. New ones are numbered by falling size."""
    columns = {name: name for name in _CARRIED}
    options = replace(plan.options, columns=columns, date=None, sampled=True)
    dataset = as_dataset(sample, *_CARRIED)
    previous, recalled = plan.previous, _recalled(sample, buckets) if plan.previous else None
    fitted = fit_dataset(
        dataset,
        preprocessor,
        options,
        plan.codebook,
        previous,
        lambda *_: None,
        plan.log,
        recalled=recalled,
    )
    # One process keeps every theme just when it would keep those of this sample.
    start = warm_start(previous, dataset, fitted.corpus, plan.log, recalled) if previous else None
    stay = start is not None and start.kept_confidence(fitted.assignment) is not None
    known = fitted.ideas.select(proxy="row", theme=pl.col("theme").fill_null(-1))
    buckets = keep(each(partial(_place, model=fitted.model, known=known, stay=stay), buckets))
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


def _recalled(sample: pl.DataFrame, buckets: list[Delayed]) -> Recalled:
    unsampled = pl.col("idea").filter(~pl.col("kept"), pl.col("was").is_not_null()).n_unique()
    counts = fetch(each(lambda rows: rows.select(unsampled), buckets))["idea"]
    placed = sample.select("was", "confidence", hash=hash_strings(sample["text"]))
    return Recalled(placed, int(counts.sum()))


def _place(bucket: pl.DataFrame, model: Model, known: pl.DataFrame, stay: bool) -> pl.DataFrame:
    """Add each row's ``theme`` as a number, or -1. With ``stay``, it is the one that it was."""
    numbers = np.append(model.catalog["theme"], -1)
    was = pl.when(pl.col("was").is_in(numbers.tolist()) & stay).then("was")
    bucket = bucket.join(known, "proxy", "left", maintain_order="left")
    bucket = bucket.with_columns(pl.coalesce("theme", was), moved=False).drop("was")
    rows = (bucket["theme"].is_null() & (bucket["group"] >= 0)).arg_true()
    theme, confidence = bucket["theme"].fill_null(-1), bucket["confidence"].clone()
    if len(rows):
        first, place = np.unique(bucket["group"].gather(rows), return_inverse=True)
        words = tokenize(bucket["text"].gather(first), model.preprocessor).words
        found = model.themes.place(words)[0]
        theme = theme.scatter(rows, numbers[found][place])
        confidence = confidence.scatter(rows, theme_confidence(model.themes, words, found)[place])
    return bucket.with_columns(theme, confidence)


def _theme_sizes(buckets: list[Delayed]) -> pl.DataFrame:
    counts = each(lambda rows: rows.filter(pl.col("group") >= 0).group_by("theme").len(), buckets)
    return fetch(counts).group_by("theme").agg(ideas=pl.col("len").cast(pl.Int64).sum())


def _copy_edits(log: Log) -> Log:
    return Log(tuple(each for each in log.edits if each.kind in ("same", "apart")))


def _regroup(
    bucket: pl.DataFrame, preprocessor: Preprocessor, log: Log
) -> tuple[pl.DataFrame, Blocks]:
    """Find the copies again. A group has the theme of a moved member, or else of a sampled one.

    A restored row has the theme of its copies.
    """
    restored = bucket["group"].to_numpy() < 0
    bucket, corpus = find_copies(bucket, preprocessor, log)
    moved, sampled = bucket["moved"].to_numpy(), bucket["proxy"].is_not_null().to_numpy()
    rows = np.flatnonzero(corpus.active)
    claim = (
        8 * moved + 4 * ~restored + 2 * sampled + (corpus.representative == np.arange(len(bucket)))
    )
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
