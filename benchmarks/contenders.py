"""One process of the speed benchmark: read a CSV file, find its topics, and write one table.

python benchmarks/contenders.py NAME SOURCE TARGET
"""

import csv
import re
import sys
from pathlib import Path

TOPICS = 50
LDA_ITERATIONS = 200


def lla(source, target, embeddings=False):
    from lla import analyze
    from lla.io.write import write_csv

    write_csv(analyze(source, embeddings=embeddings).ideas, target)


def embedded(source, target):
    lla(source, target, embeddings=True)


def nmf(source, target):
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    rows = _read(source)
    vectors = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(r[1] for r in rows)
    _write(target, rows, NMF(TOPICS, random_state=0).fit_transform(vectors).argmax(axis=1))


def lda(source, target):
    import tomotopy

    # Our own list, read as a file so that the peer does not pay for importing us.
    listed = Path(__file__).parents[1] / "lla" / "text" / "lexicons" / "english.txt"
    rows, stop_words = _read(source), set(listed.read_text("utf-8").split())
    model = tomotopy.LDAModel(k=TOPICS, min_df=2, seed=0)
    for _, text in rows:
        words = re.findall(r"\w\w+", text.lower())
        model.add_doc([word for word in words if word not in stop_words] or ["_"])
    model.train(LDA_ITERATIONS, workers=0)
    _write(target, rows, (document.get_topic_dist().argmax() for document in model.docs))


def bertopic(source, target):
    from bertopic import BERTopic

    rows = _read(source)
    _write(target, rows, BERTopic().fit_transform([text for _, text in rows])[0])


def floor(source, target):
    """Only read, split into words and write: what any of them has to do."""
    import polars as pl

    words = pl.col("text").str.to_lowercase().str.split(" ")
    pl.read_csv(source, infer_schema=False).with_columns(n=words.list.len()).write_csv(target)


def _read(source):
    csv.field_size_limit(sys.maxsize)
    with Path(source).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def _write(target, rows, topics):
    with Path(target).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*row, topic] for row, topic in zip(rows, topics, strict=True))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
