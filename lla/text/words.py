"""The content words of every idea, as integer ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from lla.text.ragged import Ints, gather, rows_of


@dataclass(frozen=True, eq=False)
class Words:
    """The ideas' content words in reading order: idea i is ``ids[offsets[i]:offsets[i + 1]]``.

    Ids run below ``size`` and follow the alphabetical order of the stems. ``languages`` holds
    each idea's index into the corpus's languages.

    >>> words = Words(np.array([1, 0, 1, 2]), np.array([0, 3, 4]), 3, np.zeros(2, np.int8))
    >>> words.counts.toarray().tolist()
    [[1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]
    >>> words.take(np.array([1])).ids.tolist()
    [2]
    """

    ids: Ints
    offsets: Ints
    size: int
    languages: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def rows(self) -> Ints:
        """The idea that each entry of ``ids`` belongs to."""
        return rows_of(self.offsets)

    @cached_property
    def counts(self) -> csr_array:
        """How often each idea (row) uses each word (column)."""
        ones = np.ones(len(self.ids), np.float32)
        counts = csr_array(
            (ones, self.ids.astype(np.int32), self.offsets.astype(np.int32)),
            shape=(len(self), self.size),
        )
        counts.sum_duplicates()
        return counts

    def below(self, size: int) -> "Words":
        """Return the ideas with only the first ``size`` words of the vocabulary."""
        if size == self.size:
            return self
        kept = np.flatnonzero(self.ids < size)
        return Words(self.ids[kept], np.searchsorted(kept, self.offsets), size, self.languages)

    def take(self, rows: Ints) -> "Words":
        """Return the chosen ideas, in the order given, over the same vocabulary."""
        positions, offsets = gather(self.offsets, rows)
        return Words(self.ids[positions], offsets, self.size, self.languages[rows])
