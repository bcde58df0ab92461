"""Ridge regression with an intercept for each round, for several subsets of the rows at once."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import indicator
from lla.text.ragged import Ints
from lla.text.vectors import Floats

# A judgement is mostly noise to a model of text: this is its variance over that of a feature.
PENALTY = 5.0
# Going on from this share of the first residual moves no figure of the ranking.
_TOLERANCE = 1e-3
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Design:
    """The features X = [``sparse``, ``dense``], with a row for each judged idea."""

    sparse: csr_array
    dense: Floats

    def weights(self, pulls: Floats) -> tuple[Floats, Floats]:
        """Return Xᵀ·pulls, in its two parts."""
        return self.sparse.T @ pulls, self.dense.T @ pulls

    def predict(self, pulls: Floats) -> Floats:
        """Return X·Xᵀ·pulls."""
        sparse, dense = self.weights(pulls)
        return self.sparse @ sparse + self.dense @ dense


def fit_ridge(design: Design, target: Floats, rounds: Ints, shares: Floats) -> Floats:
    """Minimise Σ share·(target − X·w − the round's intercept)² + 5·|w|², for each column of shares.

    The answer is each row's pull α, with w = Xᵀα. Conjugate gradients find it without forming XXᵀ.

    >>> design = Design(csr_array([[1.0], [-1.0]]), np.zeros((2, 0)))
    >>> pulls = fit_ridge(design, np.array([8.0, 1.0]), np.zeros(2, int), np.ones((2, 1)))
    >>> design.weights(pulls)[0].round(6).tolist()  # 7 / (2 + 5)
    [[1.0]]
    """
    root, members = np.sqrt(shares), indicator(rounds).T
    totals = np.maximum(members @ shares, np.finfo(float).tiny)

    def centred(values: Floats) -> Floats:
        return root * (values - ((members @ (shares * values)) / totals)[rounds])

    residual = centred(target[:, None])
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = (residual**2).sum(axis=0)
    enough = _TOLERANCE**2 * energy + np.finfo(float).eps
    for _ in range(_MOST_STEPS):
        if not (going := energy > enough).any():
            break
        image = centred(design.predict(root * direction)) + PENALTY * direction
        step = going * energy / np.where(going, (direction * image).sum(axis=0), 1)
        solution += step * direction
        residual -= step * image
        before, energy = energy, (residual**2).sum(axis=0)
        direction = residual + going * energy / np.where(going, before, 1) * direction
    return root * solution
