"""Score the three assignment methods against true labels, and against the centroid method.

    python benchmarks/cross_impact.py DATA [--labels 0 100 500] [--draws 3]

DATA/events holds ``NAME.csv.gz`` files with the columns ``text`` and ``labels`` (joined with
``|``), each with its ``NAME.events.csv``. docs/cross-impact.md explains the figures.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import lla
from lla.bridge.codes import METHODS
from lla.bridge.result import CrossImpact

# Most impacts are near 0 and easy to cover, so those above this are also counted apart.
LARGE_IMPACT = 0.1
# A true link is plain, and should be found, above this lift and from this many ideas.
PLAIN_LIFT, PLAIN_IDEAS = 1.5, 10


def assignment_figures(result: CrossImpact, truth: CrossImpact) -> dict[str, float]:
    """Return precision, recall and F1 on the unlabelled ideas, as means over the events."""
    labelled = result.assignments.filter("known")["id"].implode()
    ours, theirs = (
        each.assignments.remove(pl.col("id").is_in(labelled)) for each in (result, truth)
    )
    both = ours.join(theirs, ["id", "event"])
    hits, found, true = (
        np.array([(table["event"] == name).sum() for name in truth.events["event"]])
        for table in (both, ours, theirs)
    )
    return {
        "idea_P": np.mean(hits / np.maximum(found, 1)),
        "idea_R": np.mean(hits / np.maximum(true, 1)),
        "idea_F1": np.mean(2 * hits / np.maximum(found + true, 1)),
    }


def impact_figures(result: CrossImpact, truth: CrossImpact) -> dict[str, float]:
    """Compare the impacts and their intervals with the true ones. A null is 0, and covers none."""
    true = pl.col("true")
    cells = result.impacts.with_columns(
        pl.col("probability").fill_null(0),
        true=truth.impacts["probability"],
        true_lift=truth.impacts["lift"],
        plain=(truth.impacts["lift"] > PLAIN_LIFT) & (truth.impacts["both"] >= PLAIN_IDEAS),
        stated=pl.col("significant") & (pl.col("lift").fill_null(0) > 1),
    )
    covered = true.is_between("low", "high").fill_null(False)
    return cells.select(
        spearman=pl.corr("probability", true, method="spearman"),
        cover=covered.mean(),
        cover_large=covered.filter(true > LARGE_IMPACT).mean(),
        width=(pl.col("high") - pl.col("low")).mean(),
        links_true=(pl.col("true_lift") > 1).filter("stated").mean(),
        links_found=pl.col("stated").filter("plain").mean(),
    ).row(0, named=True)


def measure(path: Path, sizes: list[int], draws: int) -> Iterator[dict[str, object]]:
    """Yield the figures of each method, for each number of labels and each random draw of them."""
    table = pl.read_csv(path, infer_schema=False).fill_null("")
    events = path.with_name(path.name.replace(".csv.gz", ".events.csv"))
    labels = [cell.split("|") for cell in table["labels"]]
    analysis = lla.analyze(table["text"])
    truth = lla.cross_impact(analysis, events, known=labels)
    for size in sizes:
        for draw in range(draws if size else 1):
            shown = set(np.random.default_rng(draw).permutation(len(labels))[:size].tolist())
            known = [each if row in shown else None for row, each in enumerate(labels)]
            results = {
                m: lla.cross_impact(analysis, events, known=known, method=m) for m in METHODS
            }
            for method, result in results.items():
                strong, paper = result.against(truth), result.against(results["centroid"])
                yield {
                    "method": method,
                    "labels": size,
                    **assignment_figures(result, truth),
                    "strong_P": strong.precision,
                    "strong_R": strong.recall,
                    "centroid_P": paper.precision,
                    "centroid_R": paper.recall,
                    **impact_figures(result, truth),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", type=int, nargs="+", default=[0, 100, 500])
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    paths = sorted(options.data.glob("events/*.csv.gz"))
    if not paths:
        parser.error(f"{options.data} holds no events/NAME.csv.gz file")
    rows = [row for path in paths for row in measure(path, options.labels, options.draws)]
    means = (
        pl.DataFrame(rows).fill_nan(None).group_by("method", "labels", maintain_order=True).mean()
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(means.sort("method", "labels", descending=[True, False]))


if __name__ == "__main__":
    main()
