from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from lla.analysis.features import fit_ngrams
from lla.text.tokens import tokenize


def plain_cosines(documents):
    ideas = Counter(term for document in documents for term in set(document))
    shared = [term for term in ideas if ideas[term] > 1]
    counts = np.array([[document.count(term) for term in shared] for document in documents])
    idf = 1 + np.log((len(documents) + 1) / np.array([ideas[term] for term in shared]))
    rows = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * idf
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


def test_wording_agrees_with_a_plain_loop(town_table):
    tokens, rows = tokenize(town_table["text"].head(30)), np.arange(30)
    spelt = tokens.entries["spelling"].gather(tokens.forms).to_list()
    texts = [spelt[start:end] for start, end in pairwise(tokens.offsets)]
    phrases = [[*text, *pairwise([*text, None])] for text in texts]
    runs = [
        [f" {form} "[at : at + 4] for form in text for at in range(max(len(form) - 1, 1))]
        for text in texts
    ]
    vectors = fit_ngrams(tokens, rows).reader(tokens)(rows)
    expected = plain_cosines(phrases) + plain_cosines(runs)
    assert (vectors @ vectors.T).toarray() == pytest.approx(expected)
