"""Measure the default order, and what a jury gains from `assign`, `learn` and `shortlist`.

    python benchmarks/jury.py waves DATA
    python benchmarks/jury.py judges DATA
    python benchmarks/jury.py order DATA
    python benchmarks/jury.py novelty DATA
    python benchmarks/jury.py learn DATA
    python benchmarks/jury.py shortlist DATA

The judges of the first two are simulated. Each has a bias, a scale and a noise. docs/jury.md,
docs/game.md and docs/ranking.md explain the figures.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

import lla

REPEATS, FEW = 5, 200
SMALLEST_CONTEST, FEWEST_CLASSES, SMALLEST_CLASS = 150, 20, 5
JUDGES, IDEAS, WINNERS, WAVES = list("abcdefghij"), 500, 30, (500, 200, 150, 150)
# An outcome with fewer values than this cannot order the best ideas.
FEWEST_GRADES = 30

Figures = Iterator[dict[str, str | float]]


def data_sets(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for path in sorted(folder.glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), pl.read_csv(path, infer_schema=False)


def correlation(scores: pl.Series, truth: np.ndarray) -> float:
    return pl.select(pl.corr(scores, pl.Series(truth), method="spearman")).item()


def contests(folder: Path, prefix: str) -> Iterator[tuple[str, lla.Analysis, np.ndarray]]:
    """Yield each contest's analysis with each column of that prefix, and a name for the two."""
    for name, frame in data_sets(folder):
        columns = [column for column in frame.columns if column.startswith(prefix)]
        for contest in frame.partition_by("contest") if columns else []:
            if len(contest) >= SMALLEST_CONTEST:
                analysis = lla.analyze(contest["text"].to_list())
                for column in columns:
                    label = f"{name}: {column.removeprefix(prefix)}"
                    yield label, analysis, contest[column].cast(float).to_numpy()


def default_order(folder: Path) -> Figures:
    """Correlate the ranks with the outcome. Beyond length, word count is partialled out."""
    for label, analysis, truth in contests(folder, "outcome_"):
        known = np.flatnonzero(~np.isnan(truth))
        paper = lla.analyze(analysis.ideas["text"].to_list(), method="paper")
        ranks, lengths = -analysis.ideas["rank"][known], analysis.corpus.tokens.lengths[known]
        own, by_length = (correlation(pl.Series(x), truth[known]) for x in (ranks, lengths))
        alike = correlation(ranks, lengths)
        yield {
            "data": label,
            "word count": by_length,
            "paper": correlation(-paper.ideas["rank"][known], truth[known]),
            "default": own,
            "beyond length": (own - alike * by_length)
            / np.sqrt((1 - alike**2) * (1 - by_length**2)),
            "with word count": alike,
            "flagged": (analysis.ideas["flags"].fill_null("") != "").mean(),
        }


def novelty(folder: Path) -> Figures:
    """Correlate `novelty` with people's ratings of it."""
    for label, analysis, truth in contests(folder, "rated_"):
        known = np.flatnonzero(~np.isnan(truth))
        yield {
            "data": label,
            "word count": correlation(
                pl.Series(analysis.corpus.tokens.lengths[known]), truth[known]
            ),
            "novelty": correlation(analysis.ideas["novelty"][known], truth[known]),
        }


def learning(folder: Path) -> Figures:
    """Rank a held-out fifth of each contest, after none, 200 or all of the rest are judged."""
    for contest in contests(folder, "outcome_"):
        yield from held_out(*contest)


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


class Jury:
    """Simulated judges who mark from 1 to 10, each with a bias, a scale and a noise.

    ``truth`` is the mark that the mean judge would give each idea without noise.
    """

    def __init__(self, analysis: lla.Analysis, quality: np.ndarray, seed: int) -> None:
        self.analysis, self.random = analysis, np.random.default_rng(seed)
        count, draw = len(quality), self.random
        order = np.lexsort((draw.random(count), quality)).argsort()
        self.merit = ndtri((order + 1) / (count + 1))
        self.bias, self.scale = (
            draw.normal(0, 0.7, len(JUDGES)),
            draw.uniform(0.7, 1.4, len(JUDGES)),
        )
        self.errors = draw.uniform(0.5, 1.2, len(JUDGES)) * draw.normal(size=(count, len(JUDGES)))
        self.care, self.seen = np.ones(len(JUDGES)), np.zeros((count, len(JUDGES)), bool)

    @property
    def truth(self) -> np.ndarray:
        return 5.5 + 1.5 * (self.bias.mean() + (self.care * self.scale).mean() * self.merit)

    @property
    def marks(self) -> pl.DataFrame:
        opinion = self.bias + self.scale * (self.care * self.merit[:, None] + self.errors)
        rows, judges = np.nonzero(self.seen)
        return pl.DataFrame(
            {
                "id": self.analysis.ideas["id"].gather(rows),
                "judge": np.array(JUDGES)[judges],
                "mark": np.rint(5.5 + 1.5 * opinion[rows, judges]).clip(1, 10),
            }
        )

    def wave(self, size: int, judges: list[str] = JUDGES, absent: str | None = None) -> None:
        """Mark what `assign` hands out. The ``absent`` judge returns nothing."""
        marks = self.marks if self.seen.any() else None
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pairs = lla.assign(self.analysis, judges, size, marks, WINNERS)
        rows = dict(self.analysis.ideas.with_row_index()["id", "index"].rows())
        for id, judge in pairs.rows():
            self.seen[rows[id], JUDGES.index(judge)] = judge != absent

    def found(self, scores: np.ndarray) -> float:
        """Return the share of the best ideas that are among those with the highest scores."""
        leading = np.lexsort((self.random.random(len(scores)), -scores))[:WINNERS]
        return np.isin(leading, np.argsort(-self.merit)[:WINNERS]).mean()

    def plain_means(self) -> np.ndarray:
        means = self.marks.group_by("id").agg(pl.col("mark").mean())
        joined = self.analysis.ideas.select("id").join(means, "id", "left", maintain_order="left")
        return joined["mark"].fill_null(0).to_numpy()

    def figures(self) -> dict[str, float]:
        taught = lla.learn(self.analysis, self.marks)
        low, high = taught.ideas["merit_low", "merit_high"].to_numpy().T
        truth = self.truth.clip(1, 10)
        return {
            "plain mean": self.found(self.plain_means()),
            "merit": self.found(-taught.ideas["rank"].to_numpy()),
            "settled": lla.standings(taught, WINNERS).settled,
            "covered": np.mean((low <= truth) & (truth <= high)),
        }


def four_waves(jury: Jury) -> None:
    for size in WAVES:
        jury.wave(size)


def careless(jury: Jury) -> None:
    """The first judge's marks have the usual spread, and nothing to do with the ideas."""
    jury.care[0], jury.errors[:, 0] = 0, 1.3 * jury.random.normal(size=len(jury.merit))
    four_waves(jury)


def lenient(jury: Jury) -> None:
    """The first judge marks 1.5 higher, and gets the best fifth. Others read a third of those."""
    jury.bias[0], count = jury.bias[1:].mean() + 1, len(jury.merit)
    strong = jury.merit > np.quantile(jury.merit, 0.8)
    jury.seen[:, 0] = strong
    rows = np.flatnonzero(~strong | (jury.random.random(count) < 1 / 3))
    others = jury.random.random((len(rows), len(JUDGES) - 1)).argsort(axis=1)[:, :2] + 1
    jury.seen[rows[:, None], others] = True


def drop_out(jury: Jury) -> None:
    """The first judge returns the first wave and not the second, and is then left out."""
    jury.wave(WAVES[0])
    jury.wave(WAVES[1], absent=JUDGES[0])
    for size in WAVES[2:]:
        jury.wave(size, JUDGES[1:])


PLANS = {
    "1,000 marks in four waves": four_waves,
    **{
        f"{size:,} marks at once": lambda jury, size=size: jury.wave(size)
        for size in (500, 1000, 3000)
    },
}
TROUBLES = {"careless": careless, "lenient, with strong ideas": lenient, "drops out": drop_out}


def simulation(folder: Path, plans: dict) -> Figures:
    """Judge 500 real ideas of each data set, whose real outcomes give the order of merit."""
    for number, (_, frame) in enumerate(data_sets(folder)):
        outcomes = (column for column in frame.columns if column.startswith("outcome_"))
        if outcome := next((c for c in outcomes if frame[c].n_unique() > FEWEST_GRADES), None):
            rated = frame.drop_nulls(outcome).unique("text", keep="first", maintain_order=True)
            contest = max(rated.partition_by("contest"), key=len)
            if len(contest) < IDEAS:
                continue
            contest = contest.sample(IDEAS, seed=1)
            analysis = lla.analyze(contest["text"].to_list())
            for seed in range(number * REPEATS, (number + 1) * REPEATS):
                for name, plan in plans.items():
                    jury = Jury(analysis, contest[outcome].cast(float).to_numpy(), seed)
                    plan(jury)
                    yield {"data": name, **jury.figures()}


def main() -> None:
    tasks = {
        "waves": (lambda folder: simulation(folder, PLANS), "ideas"),
        "judges": (lambda folder: simulation(folder, TROUBLES), "ideas"),
        "order": (default_order, "ideas"),
        "novelty": (novelty, "ideas"),
        "learn": (learning, "ideas"),
        "shortlist": (coverage, "themes"),
    }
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
