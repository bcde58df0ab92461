"""The constraints on a fit of themes.

`Bounds` limit their number and size. `Constraints` hold what the user has decided: a codebook's
seed words, each pinned to its theme, and the themes of an earlier analysis, whose ideas must link.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lla.arrays import Floats, Ints, group_count, group_sizes, indicator, renumber
from lla.graph.weighting import TermMatrix

# From this many ideas on, a reader expects several themes, and none that holds most ideas.
LARGE_CORPUS = 300
# It has at least 8 themes and ideas^0.3, which is 12 for 4,000. Fewer would each be a medley.
FEWEST_THEMES, FEWEST_POWER = 8, 0.3
# A reader can survey this many themes. A corpus of more than 80² ideas may have √ideas.
MOST_THEMES = 80
# Joining stops short of a quarter of the ideas, since a theme still grows when it is refined.
LARGEST_SHARE = 0.2
# Fewer ideas than √ideas / 5, kept within these bounds, share their words by chance.
SMALLEST_BOUNDS = (3, 10)

# An earlier theme with fewer ideas left than this is gone.
_LEAST_LEFT = 3
# A seed goes on as the earlier theme that has this share of the ideas with its words, ...
_SEED_IN_THEME = 0.3
# ... if they are this share of that theme.
_THEME_IN_SEED = 0.2


@dataclass(frozen=True)
class Bounds:
    """The ``fewest`` and the ``most`` themes, and the ideas in the ``smallest`` and ``largest``."""

    fewest: int
    most: int
    smallest: float
    largest: float

    @property
    def exact(self) -> bool:
        """Whether the number of themes was asked for."""
        return self.fewest == self.most


def theme_bounds(ideas: int, count: int | None = None) -> Bounds:
    """Return the bounds for a corpus, or for exactly ``count`` themes.

    >>> theme_bounds(4000)
    Bounds(fewest=12, most=80, smallest=10.0, largest=800.0)
    """
    large = ideas >= LARGE_CORPUS
    fewest = max(FEWEST_THEMES, round(ideas**FEWEST_POWER)) if large else 1
    smallest = float(np.clip(round(ideas**0.5 / 5), *SMALLEST_BOUNDS))
    return Bounds(
        count or fewest,
        count or max(MOST_THEMES, int(ideas**0.5)),
        min(smallest, ideas / count / 2) if count else smallest,
        ideas * (max(LARGEST_SHARE, 2 / (count or ideas)) if large or count else 1),
    )


@dataclass(frozen=True, eq=False)
class Constraints:
    """The first ``fixed`` groups, the seeds first, are never dissolved or joined to each other.

    ``pins`` is the seed of each term, and ``held`` is the group in which each idea
    must stay. Both are -1 for none. ``seeded`` is each idea's (row) use of each seed's words.
    """

    fixed: int
    pins: Ints | None
    held: Ints
    seeded: Floats

    def hold(self, shares: Floats) -> Floats:
        """Put the held ideas wholly in their groups, in place."""
        rows = np.flatnonzero(self.held[: len(shares)] >= 0)
        shares[rows] = 0
        shares[rows, self.held[rows]] = 1
        return shares


def constrain(
    terms: TermMatrix, seeds: Sequence[Ints], start: Ints | None, count: int | None
) -> Constraints:
    """Fix the seeds and the earlier themes. These give way to a different ``count``."""
    pins = seed_pins(terms, seeds)
    seeded = np.zeros((len(terms), 0), np.float32)
    if pins is not None:
        seeded = (terms.matrix @ indicator(pins, len(seeds))).toarray()
    if start is not None:
        start = renumber(start, group_sizes(start) >= _LEAST_LEFT)
        number = _after_seeds(start[: len(terms)], group_count(start), seeded > 0)
        fixed = max(group_count(number), len(seeds))
        if count in (None, fixed):
            held = np.concatenate([number, [-1]])[start]
            # A seed's words are the later decision, so the ideas that use them are free to follow.
            held[np.flatnonzero(seeded.any(axis=1))] = -1
            return Constraints(fixed, pins, held, seeded)
    return Constraints(len(seeds), pins, np.full(len(terms), -1), seeded)


def seed_pins(terms: TermMatrix, seeds: Sequence[Ints]) -> Ints | None:
    """Return the seed of each column, or -1. With no seeds there are no pins."""
    if not len(seeds):
        return None
    pins = np.full(terms.matrix.shape[1], -1)
    for number, ids in enumerate(seeds):
        pins[terms.column[ids]] = number
    return pins


def with_new_themes(start: Ints, fresh: Ints) -> Ints:
    """Add to the earlier themes those of a ``fresh`` fit that the new ideas (-1) have brought.

    Such a theme has under half the usual share of earlier ideas.

    >>> with_new_themes(np.array([0, 0, -1, -1, -1]), np.array([1, 1, 1, 0, 0])).tolist()
    [0, 0, -1, 1, 1]
    """
    earlier, count = start >= 0, group_count(fresh)
    new = 2 * group_sizes(fresh[earlier], count) < earlier.mean() * group_sizes(fresh, count)
    added = renumber(fresh, new)
    return np.where(earlier | (added < 0), start, group_count(start) + added)


def _after_seeds(start: Ints, count: int, seeded: np.ndarray) -> Ints:
    """Number the earlier themes: as the seed that continues each, or else after the seeds."""
    both = indicator(start, count).T @ seeded.astype(np.float32)
    number, sizes = np.full(count, -1), group_sizes(start, count)
    for seed, ideas in enumerate(seeded.sum(axis=0) if count else []):
        shared = both[:, seed] * (number < 0) * (both[:, seed] >= _THEME_IN_SEED * sizes)
        if shared.max() >= max(_SEED_IN_THEME * ideas, 1):
            number[shared.argmax()] = seed
    number[number < 0] = seeded.shape[1] + np.arange((number < 0).sum())
    return number
