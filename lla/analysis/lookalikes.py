"""Find the fitted idea that a new row nearly copies, at a cost that the corpus's size leaves flat.

Two ideas are compared if two of their rarest words are the same. The fit's own rule then decides.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from lla.text import Parsed
from lla.text.details import Details
from lla.text.near_copies import LEAST_SHARED, are_near
from lla.text.ragged import Flags, Hashes, Ints, best_in_group, rows_of, run_starts, spans
from lla.text.vectors import Floats

# Near copies of up to ten stems always have two of this many in common, and longer ones mostly do.
_RAREST = 6
# Of the ideas that have the same two rare words, only so many are compared.
_MOST_RIVALS = 16
_BLOCK_ROWS = 4096
# So few rows are first compared with all, which is quicker than building the index for nothing.
_SCANNED_ROWS = 32


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """The ``details`` and word ``counts`` of the fitted rows, and which of them are ``active``."""

    details: Details
    counts: csr_array
    active: Flags

    def find(self, parsed: Parsed, rows: Ints) -> tuple[Ints, Hashes]:
        """Return the near copies among the rows, and the signature of each one's nearest."""
        counts, ours, theirs = parsed.words.counts, parsed.details, self.details
        if len(rows) <= _SCANNED_ROWS and "_index" not in vars(self):
            rows = rows[[self._has_lookalike(counts[[row]].indices) for row in rows]]
        if len(rows) == 0:
            return rows, theirs.signatures[:0]
        starts = range(0, len(rows), _BLOCK_ROWS)
        blocks = [self._index.near(counts, rows[at : at + _BLOCK_ROWS]) for at in starts]
        row, rival, likeness = map(np.concatenate, zip(*blocks, strict=True))
        number, other = ours.number[row], theirs.number[rival]
        agree = (number == other) | (number == 0) | (other == 0)
        agree &= ours.refusal[row] == theirs.refusal[rival]
        copies, group = np.unique(row[agree], return_inverse=True)
        return copies, theirs.signatures[rival[agree][best_in_group(group, likeness[agree])]]

    def _has_lookalike(self, words: Ints) -> bool:
        """Compare one row's words with every fitted row's."""
        wanted = np.zeros(self.counts.shape[1], bool)
        wanted[words[words < len(wanted)]] = True
        cells = np.flatnonzero(wanted.take(self.counts.indices))
        rows, shared = np.unique(
            np.searchsorted(self.counts.indptr, cells, "right"), return_counts=True
        )
        sizes = self.counts.indptr[rows] - self.counts.indptr[rows - 1]
        return bool(are_near(shared, np.array(len(words)), sizes).any())

    @cached_property
    def _index(self) -> "_Index":
        """One idea for each signature, in their order, so that row order never counts."""
        rows = np.flatnonzero(self.active)
        rows = rows[np.unique(self.details.signatures[rows], return_index=True)[1]]
        held = self.counts[rows].astype(bool)
        uses = np.bincount(held.indices, minlength=held.shape[1])
        rarity = np.argsort(np.argsort(uses, kind="stable"))
        keys, owners = _rare_keys(held, rarity)
        order = np.argsort(keys, kind="stable")
        return _Index(rows, held, rarity, keys[order], owners[order])


@dataclass(frozen=True, eq=False)
class _Index:
    """Some fitted ``rows`` and their words. ``rarity`` is each word's place from the rarest.

    ``keys`` name, in rising order, two rare words of the idea in ``owners``.
    """

    rows: Ints
    held: csr_array
    rarity: Ints
    keys: Ints
    owners: Ints

    def near(self, counts: csr_array, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """Return each row with each fitted idea that has nearly its stems, and their Jaccard."""
        counts = counts[rows]
        held = counts[:, : len(self.rarity)].astype(bool)
        at, rival = self._rivals(held)
        theirs = self.held[rival]
        shared = np.diff(held[at].multiply(theirs).indptr)
        size, other_size = np.diff(counts.indptr)[at], np.diff(theirs.indptr)
        near = are_near(shared, size, other_size)
        return rows[at[near]], self.rows[rival[near]], (shared / (size + other_size - shared))[near]

    def _rivals(self, held: csr_array) -> tuple[Ints, Ints]:
        """Return each row with each fitted idea that it must be compared with."""
        keys, row = _rare_keys(held, self.rarity)
        first, last = (np.searchsorted(self.keys, keys, side) for side in ("left", "right"))
        at, offsets = spans(first, np.minimum(last - first, _MOST_RIVALS))
        links = np.sort(row[rows_of(offsets)].astype(np.int64) << 32 | self.owners[at])
        links = links[run_starts(links)]
        return links >> 32, links & 0xFFFFFFFF


def _rare_keys(held: csr_array, rarity: Ints) -> tuple[Ints, Ints]:
    """Return a key for every two of each row's rarest words, and its row."""
    sizes = np.diff(held.indptr)
    words = np.sort(rows_of(held.indptr).astype(np.int64) << 32 | rarity[held.indices])
    words &= 0xFFFFFFFF
    # A near copy lacks at most all but LEAST_SHARED words, so a short idea needs fewer keys.
    taken = np.where(sizes >= LEAST_SHARED, np.minimum(sizes - LEAST_SHARED + 2, _RAREST), 0)
    rarer, commoner = np.triu_indices(_RAREST, 1)
    row, pair = np.nonzero(commoner < taken[:, None])
    start = held.indptr[row]
    return words[start + rarer[pair]] << 32 | words[start + commoner[pair]], row
