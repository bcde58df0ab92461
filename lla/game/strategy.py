"""The payoffs, the balance of the two strategies, and the recursion with fixed weights.

Equation numbers are those of Zhao, Zhou and Bellonio (2018).
"""

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Floats
from lla.errors import LlaError


def total_value(popular: np.ndarray, emerging: np.ndarray, anomalous: np.ndarray) -> np.ndarray:
    """Return V = P + E + A (equation 1).

    >>> total_value(np.array([1]), np.array([2]), np.array([3]))
    array([6])
    """
    return popular + emerging + anomalous


def payoff_matrix(authority: Floats | float, expertise: Floats | float) -> Floats:
    """Return Table 1, indexed [..., the idea's strategy, the crowd's strategy, whose payoff].

    Strategy 0 is authority and 1 is expertise. Payoff 0 is the idea's and 1 the crowd's.

    >>> payoff_matrix(0.25, 0.5).tolist()
    [[[0.25, 0.75], [0.0, 0.5]], [[0.5, 0.0], [0.0, 0.0]]]
    """
    r, b = np.broadcast_arrays(authority, expertise)
    none = np.zeros(r.shape)
    return np.stack([r, 1 - r, none, b, b, none, none, none], axis=-1).reshape(*r.shape, 2, 2, 2)


def mixed_strategy(authority: Floats, expertise: Floats) -> tuple[Floats, Floats]:
    """Return the weights w₁ = b / (R + b) and w₂ = 1 − w₁, which balance w₁R = w₂b (equation 5).

    With no reward at all, both are ½.

    >>> mixed_strategy(np.array([0.25]), np.array([0.75]))
    (array([0.75]), array([0.25]))
    """
    total = np.add(authority, expertise)
    first = np.divide(expertise, total, out=np.full(np.shape(total), 0.5), where=total > 0)
    return first, 1 - first


def mixed_value(authority: Floats, expertise: Floats) -> Floats:
    """Return the reward w₁R + w₂b under the balance: the harmonic mean 2Rb / (R + b) (equation 6).

    >>> mixed_value(np.array([0.2, 0.0]), np.array([0.6, 0.5]))
    array([0.3, 0. ])
    """
    return 2 * mixed_strategy(authority, expertise)[0] * authority


def welfare(authority: Floats, expertise: Floats) -> Floats:
    """Return the whole system's reward w₁ + w₂b, which lies between b and 1 (equation 7).

    >>> welfare(np.array([0.25]), np.array([0.75]))
    array([0.9375])
    """
    first, second = mixed_strategy(authority, expertise)
    return first + second * expertise


def fixed_weight_rewards(vectors: csr_array, expertise: Floats, weight: float = 0.5) -> Floats:
    """Return the fixed point of R ← w₁·r̂R + w₂·b, with w₁ = ``weight`` and w₂ = 1 − w₁.

    r̂ is the correlations r = XXᵀ of the unit rows ``vectors``, each column scaled to sum to 1.

    >>> fixed_weight_rewards(csr_array([[1.0], [1.0]]), np.array([1.0, 0.0]))
    array([0.75, 0.25])
    """
    if not 0 <= weight <= 1:
        raise LlaError(f"The weight of authority is {weight}. Give one from 0 to 1.")
    from scipy.sparse.linalg import LinearOperator, cg

    sums = vectors @ (vectors.T @ np.ones(len(expertise)))
    if weight == 1:
        return sums / (sums.sum() or 1)
    # With R = Dy and D the column sums, this is (D − w₁r)y = w₂b: symmetric and positive definite.
    # Conjugate gradients solve it quickly also when w₁ is near 1, where the recursion crawls.
    sums[sums == 0] = 1
    system = LinearOperator(
        (len(sums), len(sums)),
        lambda y: sums * y - weight * (vectors @ (vectors.T @ y)),
        dtype=float,
    )
    return sums * cg(system, (1 - weight) * expertise, rtol=1e-12)[0]
