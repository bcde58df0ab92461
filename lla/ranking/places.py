"""Where each value stands among those of its own round."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.text.ragged import Flags, Ints, distinct, offsets_of
from lla.text.vectors import Floats


@dataclass(frozen=True, eq=False)
class Places:
    """For each value, how many in its round are ``below`` it, ``equal`` to it, and there at all."""

    below: Ints
    equal: Ints
    size: Ints

    @property
    def beaten(self) -> Floats:
        """How many values lie below, with the equal ones, itself included, as half."""
        return self.below + self.equal / 2

    @property
    def centred(self) -> Floats:
        """The percentile less ½, which sums to 0 in each round."""
        return self.beaten / self.size - 0.5

    @property
    def varied(self) -> Flags:
        """Whether the round holds any other value."""
        return self.equal < self.size


def places_of(values: np.ndarray, rounds: Ints) -> Places:
    """Rank values inside their rounds.

    >>> places_of(np.array([5, 9, 1, 1]), np.array([0, 0, 1, 1])).centred.tolist()
    [-0.25, 0.25, 0.0, 0.0]
    """
    level = pl.Series(values).rank("dense").to_numpy()
    cell = distinct(rounds.astype(np.int64) * (len(values) + 1) + level)[1]
    equal, size = np.bincount(cell), np.bincount(rounds)
    return Places(offsets_of(equal)[cell] - offsets_of(size)[rounds], equal[cell], size[rounds])


def round_means(values: Floats, rounds: Ints) -> Floats:
    """Return the mean of each value's round.

    >>> round_means(np.array([1.0, 3.0, 7.0]), np.array([0, 0, 1])).tolist()
    [2.0, 2.0, 7.0]
    """
    return np.bincount(rounds, values)[rounds] / np.bincount(rounds)[rounds]
