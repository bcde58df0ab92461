"""How well passages fall on the joins of unrelated texts, by Pk (lower is better).

python benchmarks/passages.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from lla.text.passages import split_passages

SETS = ("events/arxiv", "ideas/devpost", "ideas/madrid", "themes/newsgroups")
DOCUMENTS, TEXTS_EACH = 40, 8


def pk(true_sizes: np.ndarray, found_sizes: np.ndarray) -> float:
    """Return how often two words, half a true passage apart, are wrongly joined or parted."""
    true, found = (np.repeat(np.arange(len(sizes)), sizes) for sizes in (true_sizes, found_sizes))
    gap = round(true_sizes.mean() / 2)
    return float(np.mean((true[gap:] == true[:-gap]) != (found[gap:] == found[:-gap])))


def measure(texts: pl.Series) -> tuple[float, float]:
    """Return Pk, and that of never cutting, on documents with no paragraph marks."""
    texts = texts.drop_nulls().str.replace_all(r"\s+", " ").str.strip_chars()
    texts = texts.filter(texts.str.len_chars().is_between(400, 4000))
    texts = texts.sample(DOCUMENTS * TEXTS_EACH, seed=7).str.replace(r"([^.!?])$", "$1.")
    parts = texts.to_numpy().reshape(DOCUMENTS, TEXTS_EACH)
    passages, owner = split_passages(pl.Series([" ".join(row) for row in parts]))
    true, found = (each.str.count_matches(r"\S+").to_numpy() for each in (texts, passages))
    figures = [
        (pk(sizes, found[owner == number]), pk(sizes, sizes.sum(keepdims=True)))
        for number, sizes in enumerate(true.astype(int).reshape(DOCUMENTS, TEXTS_EACH))
    ]
    ours, uncut = np.mean(figures, axis=0)
    return ours, uncut


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the data folder")
    data = parser.parse_args().data
    print("| joined texts | Pk | with no cut |\n|---|---|---|")
    for name in SETS:
        ours, uncut = measure(pl.read_csv(data / f"{name}.csv.gz", infer_schema=False)["text"])
        print(f"| {Path(name).name} | {ours:.3f} | {uncut:.3f} |")
