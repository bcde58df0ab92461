"""What `learn` reads of a text's subject: how near it lies to each of some landmark ideas.

Words that keep the same company get similar vectors, so a judgement of "bike lanes" also reaches
an idea about "cycle paths". It does not depend on the themes, which a user may edit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.text.latent import fit_latent, unit_length
from lla.text.ragged import Ints
from lla.text.vectors import Floats, inverse_frequency, with_values, word_vectors

# Half or twice as many patterns predicted real juries a little worse.
_PATTERNS = 48
# Every idea is compared with every landmark, so a large corpus gets fewer landmarks.
_FEWEST_LANDMARKS, _MOST_LANDMARKS, _COMPARISONS = 200, 800, 20_000_000


@dataclass(frozen=True, eq=False)
class Subjects:
    """The ``idf`` and a unit vector for each of ``words``, and the ideas' mean and landmarks."""

    words: Ints
    idf: Floats
    vectors: Floats
    centre: Floats
    landmarks: Floats

    def nearness(self, counts: csr_array) -> Floats:
        """Return unit rows of max(cosine, 0)³ to the landmarks. The cube keeps the near ones."""
        places = word_vectors(counts[:, self.words], self.idf) @ self.vectors
        cosines = unit_length(places - self.centre) @ self.landmarks.T
        np.maximum(cosines, 0, out=cosines)
        cosines *= cosines * cosines
        return unit_length(cosines)


def fit_subjects(counts: csr_array, corpus_size: int = 1) -> Subjects:
    """Place the words by a truncated SVD of ideas in hash order. The first are the landmarks.

    Each word's column is divided by the fourth root of its sum, so that the commonest words do
    not take all the patterns.

    >>> counts = csr_array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])
    >>> fit_subjects(counts).nearness(csr_array([[1.0, 0, 0]])).round(1).tolist()
    [[0.7, 0.7, 0.0, 0.0]]
    """
    ideas = np.bincount(counts.indices, minlength=counts.shape[1])
    words = np.flatnonzero(ideas > 1)
    idf = inverse_frequency(ideas[words], counts.shape[0])
    rows = word_vectors(counts[:, words], idf)
    latent = fit_latent(with_values(rows, rows.data / rows.sum(0)[rows.indices] ** 0.25), _PATTERNS)
    vectors = unit_length(latent.patterns * latent.strengths)
    places = rows @ vectors
    centre = places.mean(axis=0)
    landmarks = np.clip(_COMPARISONS // corpus_size, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
    return Subjects(words, idf, vectors, centre, unit_length(places[:landmarks] - centre))
