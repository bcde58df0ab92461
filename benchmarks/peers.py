"""The topic models that the themes are compared with. Each gives every text a topic, or -1.

NMF and LDA get the right stop words and stemmer, and the true number of topics. BERTopic runs at
its defaults.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

_LDA_ITERATIONS = 200
_ENCODERS = {"english": "all-MiniLM-L6-v2"}
_MULTILINGUAL_ENCODER = "paraphrase-multilingual-MiniLM-L12-v2"
# The tasks fit the same texts many times, and encoding is most of BERTopic's time.
_embeddings: dict[str, np.ndarray] = {}


def nmf(texts: list[str], count: int, language: str) -> np.ndarray:
    """Factorise TF-IDF with scikit-learn, and take each text's heaviest topic."""
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer=list, min_df=2, sublinear_tf=True)
    model = NMF(count, init="nndsvd", random_state=0)
    loads = model.fit_transform(vectors.fit_transform(_stems(texts, language)))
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


def bertopic(texts: list[str], count: int, language: str) -> np.ndarray:
    """Cluster sentence embeddings with BERTopic, which chooses its own number of topics."""
    from bertopic import BERTopic

    new = sorted(set(texts) - _embeddings.keys())
    _embeddings.update(zip(new, _encoder(language).encode(new), strict=True))
    model = BERTopic()
    model.umap_model.random_state = 0
    topic, _ = model.fit_transform(texts, np.array([_embeddings[text] for text in texts]))
    return np.array(topic)


PEERS: dict[str, Callable[[list[str], int, str], np.ndarray]] = {
    "nmf": nmf,
    "lda": lda,
    "bertopic": bertopic,
}


@cache
def _encoder(language: str) -> Any:
    from sentence_transformers import SentenceTransformer

    name = _ENCODERS.get(language, _MULTILINGUAL_ENCODER)
    return SentenceTransformer(f"sentence-transformers/{name}")


def _stems(texts: list[str], language: str) -> list[list[str]]:
    import Stemmer

    from lla.text.lexicon import lexicon_of

    lexicon, stemmer = lexicon_of(language), Stemmer.Stemmer(language)
    stop_words = {*lexicon.function, *lexicon.negations}
    split = (re.findall(r"[^\W\d_]\w+", text.lower()) for text in texts)
    return [
        stemmer.stemWords([word for word in words if word not in stop_words]) for words in split
    ]
