"""Score the themes against people's labels, beside NMF, LDA, MiniLM and BERTopic.

    python benchmarks/themes.py DATA [--engines lla embeddings paper nmf lda minilm bertopic ...]

DATA/themes holds ``NAME.csv.gz`` files with the columns ``text`` and ``label``. A name that ends
in ``_de`` is German, and the others are English. The engines ``no-network`` and ``no-refinement``
leave out a stage. A peer has no classes, so its smallest topics count as anomalous.
docs/themes.md explains the figures.
"""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from peers import PEERS, language_of
from sklearn.metrics import adjusted_mutual_info_score

import lla

OPTIONS = {"lla": {}, "embeddings": {"embeddings": True}, "paper": {"method": "paper"}}
# The default method, less one of its stages.
ABLATIONS = {
    "no-network": patch(
        "lla.graph.themes.find_communities", lambda network, **_: np.full(network.size, -1)
    ),
    "no-refinement": patch(
        "lla.graph.themes.refine",
        lambda terms, shares, *_: np.where(shares.any(axis=1), shares.argmax(axis=1), -1),
    ),
}
ENGINES = [*OPTIONS, *PEERS, *ABLATIONS]
STABILITY_ROWS = 4000
CROWD, PLANTED, PLANTINGS = 3000, 30, 3
# A peer's smallest topics count as anomalous, up to this share of the texts.
SMALLEST_SHARE = 0.1

Sets = dict[str, pl.DataFrame]


def fit(engine: str, texts: list[str], name: str, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's theme, or -1, and whether that theme is anomalous."""
    if engine not in PEERS:
        with ABLATIONS.get(engine, nullcontext()):
            ideas = lla.analyze(texts, **OPTIONS.get(engine, {})).ideas
        anomalous = (ideas["theme_class"] == "anomalous").fill_null(False)
        return ideas["theme"].fill_null(-1).to_numpy(), anomalous.to_numpy()
    topic = PEERS[engine](texts, count, language_of(name))
    _, group, sizes = np.unique(topic, return_inverse=True, return_counts=True)
    order = np.argsort(sizes, kind="stable")
    return topic, np.isin(group, order[np.cumsum(sizes[order]) <= SMALLEST_SHARE * len(texts)])


def agreement(engine: str, sets: Sets) -> Iterator[tuple[str, str, float]]:
    """Compare the themes with the labels, and with themselves once a tenth of the rows is gone."""
    for name, frame in sets.items():
        texts, count = frame["text"].to_list(), frame["label"].n_unique()
        theme, _ = fit(engine, texts, name, count)
        yield "agreement", name, adjusted_mutual_info_score(frame["label"].to_numpy(), theme)
        yield "themes", name, len(np.unique(theme[theme >= 0]))
        yield "unplaced", name, np.mean(theme < 0)
        texts = texts[:STABILITY_ROWS]
        kept = len(texts) * 9 // 10
        whole, part = (fit(engine, rows, name, count)[0] for rows in (texts, texts[:kept]))
        yield "stability", name, adjusted_mutual_info_score(whole[:kept], part)


def outsiders(engine: str, sets: Sets) -> Iterator[tuple[str, str, float]]:
    """Plant texts of the next set in each English set: the share found, less the false alarms."""
    names = [name for name in sets if not name.endswith("_de")]
    for host, guest in zip(names, names[1:] + names[:1], strict=True):
        crowd, count = sets[host]["text"].head(CROWD).to_list(), sets[host]["label"].n_unique()
        classes = sorted(sets[guest].partition_by("label"), key=lambda c: (-len(c), c["label"][0]))
        margins = []
        for planted in classes[:PLANTINGS]:
            texts = crowd + planted["text"].head(PLANTED).to_list()
            _, flagged = fit(engine, texts, host, count + 1)
            margins.append(flagged[len(crowd) :].mean() - flagged[: len(crowd)].mean())
        yield "outsiders", host, np.mean(margins)


def read_sets(folder: Path) -> Sets:
    """Read the folder's files by name."""
    return {
        path.name.removesuffix(".csv.gz"): pl.read_csv(path, infer_schema=False).fill_null("")
        for path in sorted(folder.glob("*.csv.gz"))
    }


def show(engine: str, sets: Sets, rows: list[tuple[str, str, float]]) -> None:
    """Print a Markdown table with a row for each figure and a column for each set."""
    cells = pl.DataFrame(rows, {engine: str, "set": str, "value": float}, orient="row")
    table = cells.pivot("set", index=engine).with_columns(mean=pl.mean_horizontal(*sets))
    with pl.Config(
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cols=-1,
        tbl_width_chars=200,
        float_precision=3,
    ):
        print(table, end="\n\n", flush=True)


def main() -> None:
    """Print the tables of each engine."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["lla", "nmf", "lda"])
    options = parser.parse_args()
    sets = read_sets(options.data / "themes")
    if not sets:
        parser.error(f"{options.data} holds no themes/NAME.csv.gz file")
    for engine in options.engines:
        show(engine, sets, [*agreement(engine, sets), *outsiders(engine, sets)])


if __name__ == "__main__":
    main()
