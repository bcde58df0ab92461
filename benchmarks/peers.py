"""The topic models that the themes are compared with. Each gives every text a topic, or -1.

NMF and LDA get the right stop words and stemmer. They and k-means on MiniLM get the true number of
topics. BERTopic runs at its defaults.
"""

import re
from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

import numpy as np

_LDA_ITERATIONS = 200
# The tasks fit the same texts many times, and encoding is most of the time.
_embeddings: dict[str, np.ndarray] = {}


def language_of(name: str) -> str:
    """Return a set's language, which its name gives."""
    return "german" if name.endswith("_de") else "english"


def tfidf(texts: list[str], language: str) -> Any:
    """Return the TF-IDF of the stems that two texts share."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer=list, min_df=2, sublinear_tf=True)
    return vectors.fit_transform(_stems(texts, language))


def embed(texts: list[str], language: str) -> np.ndarray:
    """Return unit vectors from the MiniLM model that `lla` would choose."""
    if new := sorted(set(texts) - _embeddings.keys()):
        vectors = _encoder(language).encode(new)
        _embeddings.update(
            zip(new, vectors / np.linalg.norm(vectors, axis=1)[:, None], strict=True)
        )
    return np.array([_embeddings[text] for text in texts])


def nmf(texts: list[str], count: int, language: str) -> np.ndarray:
    """Factorise TF-IDF with scikit-learn, and take each text's heaviest topic."""
    from sklearn.decomposition import NMF

    model = NMF(count, init="nndsvd", random_state=0)
    loads = model.fit_transform(tfidf(texts, language))
    return np.where(loads.any(axis=1), loads.argmax(axis=1), -1)


def lda(texts: list[str], count: int, language: str) -> np.ndarray:
    """Sample LDA with tomotopy, and take each text's likeliest topic."""
    import tomotopy

    model = tomotopy.LDAModel(k=count, min_df=2, seed=0)
    stems = _stems(texts, language)
    rows = [row for row, words in enumerate(stems) if words]
    for row in rows:
        model.add_doc(stems[row])
    model.train(_LDA_ITERATIONS, workers=1)
    topic = np.full(len(texts), -1)
    topic[rows] = [np.argmax(document.get_topic_dist()) for document in model.docs]
    return topic


def minilm(texts: list[str], count: int, language: str) -> np.ndarray:
    """Cluster sentence embeddings with scikit-learn's k-means."""
    from sklearn.cluster import KMeans

    return KMeans(count, n_init=3, random_state=0).fit_predict(embed(texts, language))


def bertopic(texts: list[str], count: int, language: str) -> np.ndarray:
    """Cluster sentence embeddings with BERTopic, which chooses its own number of topics."""
    from bertopic import BERTopic

    model = BERTopic()
    model.umap_model.random_state = 0
    topic, _ = model.fit_transform(texts, embed(texts, language))
    return np.array(topic)


PEERS: dict[str, Callable[[list[str], int, str], np.ndarray]] = {
    "nmf": nmf,
    "lda": lda,
    "minilm": minilm,
    "bertopic": bertopic,
}


@cache
def _encoder(language: str) -> Any:
    from lla.vectors.embeddings import default_model, load_model

    encoder = copy(load_model(default_model({language})))
    encoder.prune = False  # A peer reads the whole text, stop words too.
    return encoder


def _stems(texts: list[str], language: str) -> list[list[str]]:
    import Stemmer

    from lla.text.lexicon import lexicon_of

    lexicon, stemmer = lexicon_of(language), Stemmer.Stemmer(language)
    stop_words = {*lexicon.function, *lexicon.negations}
    split = (re.findall(r"[^\W\d_]\w+", text.lower()) for text in texts)
    return [
        stemmer.stemWords([word for word in words if word not in stop_words]) for words in split
    ]
