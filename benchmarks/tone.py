"""Score `lla.tone` against people's labels, beside VADER itself.

    python benchmarks/tone.py DATA

DATA holds tone/tweeteval.csv.gz and tone/goemotions.csv.gz, each with `id`, `text` and `label`.
A row that gets no tone, as one that is set aside, counts as neutral.
"""

import argparse
from pathlib import Path

import polars as pl
from sklearn.metrics import f1_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import lla


def predictions(path: Path, column: str) -> pl.DataFrame:
    """Return each row's text, label and our answer."""
    analysis = lla.analyze(path, text="text")
    answers = lla.tone(analysis).ideas.select("id", answer=column)
    table = analysis.ideas.select("id", "text", "label").join(answers, "id", "left")
    return table.with_columns(pl.col("answer").fill_null("neutral"))


def vader(texts: pl.Series) -> list[str]:
    """Return VADER's own answers, at its authors' threshold."""
    analyzer = SentimentIntensityAnalyzer()
    scores = (analyzer.polarity_scores(text)["compound"] for text in texts)
    return ["positive" if s >= 0.05 else "negative" if s <= -0.05 else "neutral" for s in scores]


def show(name: str, labels: pl.Series, answers: list[str]) -> None:
    """Print the macro-F1, and the F1 of each class."""
    classes = sorted(labels.unique())
    scores = f1_score(labels.to_list(), answers, labels=classes, average=None, zero_division=0)
    each = ", ".join(f"{label} {score:.2f}" for label, score in zip(classes, scores, strict=True))
    print(f"{name:<18} {len(labels):>6,} rows  macro-F1 {scores.mean():.3f}  ({each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds tone/")
    folder = parser.parse_args().data / "tone"
    posts = predictions(folder / "tweeteval.csv.gz", "tone")
    show("tweeteval", posts["label"], posts["answer"].to_list())
    show("tweeteval, VADER", posts["label"], vader(posts["text"]))
    comments = predictions(folder / "goemotions.csv.gz", "emotion")
    show("goemotions", comments["label"], comments["answer"].to_list())


if __name__ == "__main__":
    main()
