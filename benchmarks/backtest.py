"""Test the 2018 paper's claim that emerging themes become popular.

    python benchmarks/backtest.py DATA

DATA holds trends/neurips_icml.csv.gz, paper titles with their year in `date`. For each cut, the
themes are found in the five years up to it. The titles of the next five are then placed in those
themes, and the themes are classed again on these titles alone.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import lla
from lla.analysis.model import CLASSES
from lla.graph.classes import classify_themes, paper_classes
from lla.stats import wilson_interval
from lla.text.corpus import parse
from lla.text.tokens import tokenize

CUTS = (2005, 2009, 2013, 2017)
YEARS = 5
RESAMPLES = 2000


def follow(titles: pl.DataFrame, cut: int, method: str) -> pl.DataFrame:
    """Return each theme's class at the cut, and its share and class afterwards."""
    year = pl.col("date").cast(pl.Int64)
    analysis = lla.analyze(titles.filter(year.is_between(cut - YEARS + 1, cut)), method=method)
    later = titles.filter(year.is_between(cut + 1, cut + YEARS))
    placed = lla.score(analysis, later.select("id", "text"))["theme"].fill_null(-1).to_numpy()
    corpus, count = parse(tokenize(later["text"])), len(analysis.themes)
    ideas, theme = np.bincount(placed[placed >= 0], minlength=count), placed[corpus.distinct_rows]
    classify = paper_classes if method == "paper" else classify_themes
    again = classify(corpus.distinct_pairs, theme, corpus.distinct_words, ideas)
    classes = [CLASSES[number] for number in again.theme_class]
    before = analysis.themes["ideas"].to_numpy()
    return analysis.themes.select("theme", "theme_class").with_columns(
        later_class=pl.Series(classes[:count]),
        # Half a title keeps the logarithm of a vanished theme finite.
        change=np.log((ideas + 0.5) / ideas.sum() / ((before + 0.5) / before.sum())),
    )


def show(name: str, themes: pl.DataFrame) -> None:
    """Print how many of some themes were popular later, and how their shares changed."""
    if themes.is_empty():
        print(f"  {name:<10}   0 themes")
        return
    popular, change = (themes["later_class"] == "popular").sum(), themes["change"].to_numpy()
    low, high = wilson_interval(popular, len(themes))
    means = np.random.default_rng(0).choice(change, (RESAMPLES, len(change))).mean(axis=1)
    least, most = np.exp(np.quantile(means, [0.025, 0.975]))
    print(
        f"  {name:<10} {len(themes):>3} themes  popular later {popular / len(themes):4.0%} "
        f"({low:.0%} to {high:.0%})  share grew {(change > 0).mean():4.0%}  "
        f"share × {np.exp(change.mean()):.2f} ({least:.2f} to {most:.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds trends/")
    parser.add_argument("--method", choices=("refined", "paper"), default="refined")
    options = parser.parse_args()
    titles = pl.read_csv(options.data / "trends" / "neurips_icml.csv.gz", infer_schema=False)
    themes = pl.concat([follow(titles, cut, options.method) for cut in CUTS])
    for name in CLASSES:
        show(name, themes.filter(theme_class=name))
    show("all", themes)


if __name__ == "__main__":
    main()
