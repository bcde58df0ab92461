"""Measure what a jury gains from `learn` and `shortlist`.

    python benchmarks/jury.py learn DATA
    python benchmarks/jury.py shortlist DATA

docs/ranking.md explains the figures.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import lla

REPEATS, FEW = 5, 200
SMALLEST_CONTEST, FEWEST_CLASSES, SMALLEST_CLASS = 150, 20, 5

Figures = Iterator[dict[str, str | float]]


def data_sets(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for path in sorted(folder.glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), pl.read_csv(path, infer_schema=False)


def correlation(scores: pl.Series, truth: np.ndarray) -> float:
    return pl.select(pl.corr(scores, pl.Series(truth), method="spearman")).item()


def learning(folder: Path) -> Figures:
    """Rank a held-out fifth of each contest, after none, 200 or all of the rest are judged."""
    for name, frame in data_sets(folder):
        outcomes = [column for column in frame.columns if column.startswith("outcome_")]
        for contest in frame.partition_by("contest") if outcomes else []:
            if len(contest) >= SMALLEST_CONTEST:
                analysis = lla.analyze(contest["text"].to_list())
                for outcome in outcomes:
                    label = f"{name}: {outcome.removeprefix('outcome_')}"
                    yield from held_out(label, analysis, contest[outcome].cast(float).to_numpy())


def held_out(label: str, analysis: lla.Analysis, truth: np.ndarray) -> Figures:
    random = np.random.default_rng(0)
    known = random.permutation(np.flatnonzero(~np.isnan(truth)))
    for unseen in np.array_split(known, REPEATS):
        seen = random.permutation(np.setdiff1d(known, unseen))
        orders = {
            "word count": pl.Series(analysis.corpus.tokens.lengths),
            "default": -analysis.ideas["rank"],
        }
        for title, rows in (("200 judged", seen[:FEW]), ("80% judged", seen)):
            judged = np.where(np.isin(np.arange(len(truth)), rows), truth, np.nan)
            orders[title] = -lla.learn(analysis, judged).ideas["rank"]
        figures = {key: correlation(order[unseen], truth[unseen]) for key, order in orders.items()}
        yield {"data": label, **figures}


def coverage(folder: Path) -> Figures:
    """Thin K classes so that the k-th is k times rarer, and count those that K ideas reach."""
    for name, frame in data_sets(folder):
        if (count := frame["label"].n_unique()) < FEWEST_CLASSES:
            continue
        for seed in range(REPEATS):
            classes = frame.sample(fraction=1, shuffle=True, seed=seed).partition_by("label")
            largest = max(map(len, classes))
            thinned = pl.concat(
                rows.head(max(SMALLEST_CLASS, largest // k)) for k, rows in enumerate(classes, 1)
            )
            analysis = lla.analyze(thinned["text", "label"], text="text")
            ideas, chosen = analysis.ideas, lla.shortlist(analysis, count)
            lists = {
                "random": ideas.sample(count, seed=seed),
                "longest": ideas.top_k(count, by=pl.Series(analysis.corpus.tokens.lengths)),
                "top ranks": ideas.bottom_k(count, by="rank"),
                "shortlist": ideas.join(chosen, "id", "semi"),
            }
            reached = {key: rows["label"].n_unique() / count for key, rows in lists.items()}
            yield {
                "data": name,
                **reached,
                "its percentile": 1 - chosen["rank"].mean() / len(ideas),
            }


def main() -> None:
    tasks = {"learn": (learning, "ideas"), "shortlist": (coverage, "themes")}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    task, folder = tasks[options.task]
    table = pl.DataFrame(task(options.data / folder)).group_by("data").mean().sort("data")
    table = pl.concat([table, table.mean().with_columns(data=pl.lit("mean"))])
    print("| " + " | ".join(table.columns) + " |\n" + "|---" * table.width + "|")
    for name, *figures in table.rows():
        print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")


if __name__ == "__main__":
    main()
