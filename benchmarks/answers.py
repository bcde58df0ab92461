"""Score the themes and `code` against the codes that people gave to real answers.

    python benchmarks/answers.py themes DATA [--engines lla embeddings nmf lda minilm ...]
    python benchmarks/answers.py confidence DATA [--engines lla embeddings]
    python benchmarks/answers.py coding DATA [--engines lla embeddings tfidf minilm]

DATA/answers holds ``NAME.csv.gz`` files with ``text``, ``question`` and ``labels``, separated by
"|". A set's figure is the mean over its questions. docs/themes.md and docs/coding.md explain them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from peers import embed, language_of, tfidf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, f1_score, roc_auc_score
from sklearn.utils.extmath import safe_sparse_dot
from themes import OPTIONS, fit, read_sets, show

import lla

FEW_ANSWERS, CODED = 500, 200
# Their codes are numbers, or are named in another language than the answers'.
UNNAMED = ("anes_problem", "ottensen_de")
PEER_VECTORS = {"tfidf": tfidf, "minilm": embed}
# On unit vectors and so few rows, scikit-learn's default of 1 underfits.
PEER_C = 10

Codes = list[list[str]]
Figures = Iterator[tuple[str, float]]


def themes(engine: str, name: str, texts: list[str], codes: Codes) -> Figures:
    """Compare the themes with the codes of the answers that have just one."""
    for figure, rows in (("first 500", FEW_ANSWERS), ("all", len(texts))):
        single = [row for row, own in enumerate(codes[:rows]) if len(own) == 1]
        truth = [codes[row][0] for row in single]
        theme, _ = fit(engine, texts[:rows], name, len(set(truth)))
        yield figure, adjusted_mutual_info_score(truth, theme[single])


def confidence(engine: str, name: str, texts: list[str], codes: Codes) -> Figures:
    """Say how well `theme_confidence` tells the answers that have their theme's commonest code."""
    ideas = lla.analyze(texts, **OPTIONS[engine]).ideas.with_columns(code=pl.Series(codes))
    placed = ideas.filter(pl.col("theme").is_not_null(), pl.col("code").list.len() > 0)
    commonest = placed.explode("code").group_by("theme").agg(top=pl.col("code").mode().min())
    placed = placed.join(commonest, "theme")
    belongs = placed.select(pl.col("top").is_in("code")).to_series()
    yield "AUC", roc_auc_score(belongs, placed["theme_confidence"])


def coding(engine: str, name: str, texts: list[str], codes: Codes) -> Figures:
    """Code the other answers from the names, and from the first 200 or a third of a small set."""
    names = sorted({code for own in codes for code in own})
    truth = np.array([[code in own for code in names] for own in codes])
    analysis = lla.analyze(texts, **OPTIONS[engine]) if engine in OPTIONS else None
    for title, seen in (("names", 0), ("coded", min(CODED, len(texts) // 3))):
        if not seen and name in UNNAMED:
            continue
        if analysis is None:
            vectors = PEER_VECTORS[engine](texts if seen else texts + names, language_of(name))
            found = learned_codes(vectors, truth[:seen]) if seen else nearest_names(vectors, names)
        else:
            known = codes[:seen] + [None] * (len(texts) - seen) if seen else None
            result = lla.code(analysis, names, known)
            given = set(result.assignments["id", "code"].rows())
            found = np.array(
                [[(id, code) in given for code in names] for id in analysis.ideas["id"]]
            )
            share = truth[analysis.corpus.active].mean(axis=0)
            low, high = result.codes["low", "high"].to_numpy().T
            yield f"{title}: covered", np.mean((low <= share) & (share <= high))
            yield f"{title}: width", np.mean(high - low)
        yield f"{title}: F1", f1_score(truth[seen:], found[seen:], average="micro", zero_division=0)


def nearest_names(vectors: np.ndarray, names: list[str]) -> np.ndarray:
    """Give each answer the name with the highest cosine. The last ``vectors`` are the names'."""
    cosine = safe_sparse_dot(vectors[: -len(names)], vectors[-len(names) :].T, dense_output=True)
    return (cosine == cosine.max(axis=1, keepdims=True)) & (cosine > 0)


def learned_codes(vectors: np.ndarray, coded: np.ndarray) -> np.ndarray:
    """Give each answer its likeliest code and any likely ones, by a logistic regression each."""
    chance = np.zeros((vectors.shape[0], coded.shape[1]))
    for code in np.flatnonzero(coded.any(axis=0) & ~coded.all(axis=0)):
        model = LogisticRegression(C=PEER_C, class_weight="balanced")
        model.fit(vectors[: len(coded)], coded[:, code])
        chance[:, code] = model.predict_proba(vectors)[:, 1]
    return (chance > 0.5) | (chance == chance.max(axis=1, keepdims=True))


def main() -> None:
    """Print a table for each engine."""
    tasks = {task.__name__: task for task in (themes, confidence, coding)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--engines", nargs="+", default=["lla"])
    options = parser.parse_args()
    if not (sets := read_sets(options.data / "answers")):
        parser.error(f"{options.data} holds no answers/NAME.csv.gz file")
    for engine in options.engines:
        cells: dict[tuple[str, str], list[float]] = {}
        for name, frame in sets.items():
            for question in frame.partition_by("question"):
                codes = [cell.split("|") if cell else [] for cell in question["labels"]]
                for figure, value in tasks[options.task](
                    engine, name, question["text"].to_list(), codes
                ):
                    cells.setdefault((figure, name), []).append(value)
        show(engine, sets, [(*cell, np.mean(values)) for cell, values in cells.items()])


if __name__ == "__main__":
    main()
