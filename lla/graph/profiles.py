"""Each theme's words as a probability distribution, and how well an idea fits it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import Floats, indicator, row_totals, scale_columns, scale_rows
from lla.graph.usage import Usage
from lla.text.ragged import Ints

# Every theme is taken to have used the mean word this often, and a word of t uses ∝ t^⅓ as often.
SMOOTHING, SMOOTHING_POWER = 0.25, 1 / 3
# A word's spread over the themes starts from this many uses spread evenly, as a few prove little.
FOCUS_DOUBT = 4
# The words of one idea are not independent witnesses: m of them weigh as much as 3.5·m^⅓.
WITNESSES, WITNESS_POWER = 3.5, 1 / 3
# Size stops attracting ideas at this share, or the largest theme would feed on its own size.
FULL_SIZE = 0.1
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Profiles:
    """The themes (columns) as the ideas' shares in them make them.

    ``uses`` is F weighted by ``focus``. ``sums`` is N(w, k) + a(w), where a is the ``prior``.
    ``totals`` is N(k) + Σa for each language, ``weights`` is ln P(w | k), and ``bias`` is ln P(k).
    """

    focus: Floats
    uses: csr_array
    prior: Floats
    sums: Floats
    totals: Floats
    weights: Floats
    bias: Floats


def fit_profiles(
    usage: Usage, shares: Floats | csr_array, pins: Ints | None = None, *, focused: bool = True
) -> Profiles:
    """Estimate P(w | k) = (N(w, k) + a(w)) / (N(k) + Σa), where N sums F over the theme's ideas.

    ``pins`` holds, for each column, the theme that gets all its uses, or -1.

    Each language's N(k) is scaled up to the whole corpus and divides that language's words. A
    theme then gains nothing from being written in one language.
    """
    totals = _dense(scale_rows(indicator(usage.language), usage.mass).T @ shares) + _TINY
    totals *= totals.sum() / totals.sum(axis=1, keepdims=True)
    exposure = _mix_languages(usage, totals)
    focus = usage.worth.copy()
    if focused:
        focus *= _focus(_sums(usage.matrix, shares, pins), exposure, usage.by_language.sum(axis=1))
    if pins is not None:
        focus[pins >= 0] = focus.max()
    uses = scale_columns(usage.matrix, focus)
    uses = scale_rows(uses, usage.mass / np.maximum(row_totals(uses), _TINY))
    prior = (uses.sum(axis=0) + _TINY) ** SMOOTHING_POWER
    prior *= SMOOTHING / prior.mean()
    sums = _sums(uses, shares, pins)
    sums += prior[:, None]
    weights = sums / (exposure + prior.sum())
    np.log(weights, out=weights)
    bias = np.log(np.minimum(shares.sum(axis=0) / len(usage), FULL_SIZE) + _TINY)
    return Profiles(focus, uses, prior, sums, totals + prior.sum(), weights, bias)


def witnesses(mass: Floats) -> Floats:
    """Return how many independent words an idea with this sum of F is worth."""
    return WITNESSES * mass**WITNESS_POWER


def softmax(scores: Floats) -> Floats:
    """Turn each row of log odds into shares that sum to 1, in place.

    >>> softmax(np.log([[1.0, 3.0]]))
    array([[0.25, 0.75]])
    """
    scores -= scores.max(axis=1, keepdims=True)
    # Shares below e⁻³⁰ would be denormal numbers in later products, which are very slow.
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _focus(sums: Floats, exposure: Floats, uses: Floats) -> Floats:
    """Return how much each word tells about the theme: √Σ q·ln(q / p), with q = P(k | w)."""
    even = exposure / exposure.sum(axis=1, keepdims=True)
    placed = sums.sum(axis=1)
    # Uses in ideas without a theme count as spread evenly too.
    doubt = FOCUS_DOUBT + np.maximum(uses - placed, 0)
    sums += doubt[:, None] * even
    sums /= (placed + doubt)[:, None]
    ratio = sums / even
    divergence = np.einsum("wk,wk->w", sums, np.log(ratio, out=ratio))
    return np.sqrt(np.maximum(divergence, 0) + 1e-4)


def _mix_languages(usage: Usage, totals: Floats) -> Floats:
    """Return each word's N(k): the mean over the languages that use it. One row if there is one."""
    if len(totals) == 1:
        return totals
    mix = usage.by_language + _TINY
    return np.einsum("wl,lk->wk", mix / mix.sum(axis=1, keepdims=True), totals)


def _sums(uses: csr_array, shares: Floats | csr_array, pins: Ints | None) -> Floats:
    sums = _dense(uses.T @ shares)
    if pins is not None:
        pinned = np.flatnonzero(pins >= 0)
        whole = sums[pinned].sum(axis=1) + 1
        sums[pinned] = 0
        sums[pinned, pins[pinned]] = whole
    return sums


def _dense(matrix: Floats | csr_array) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray(order="C")
