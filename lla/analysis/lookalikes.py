"""Find the fitted idea that a new row nearly copies, at a cost that the corpus's size leaves flat.

Two ideas are compared if two of their rarest words are the same. The fit's own rule then decides.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.text import Parsed
from lla.text.details import numbers, refusals
from lla.text.near_copies import LEAST_SHARED, are_near
from lla.text.ragged import Hashes, Ints, best_in_group, rows_of, run_starts, spans
from lla.text.vectors import Floats

# Near copies of up to ten stems always have two of this many in common, and longer ones mostly do.
_RAREST = 6
# Of the ideas that have the same two rare words, only so many are compared.
_MOST_RIVALS = 16
_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """One fitted idea for each of the ``signatures``, with its words, negations and numbers.

    ``keys`` name, in rising order, two rare words of the idea in ``owners``. ``rarity`` is each
    word's place from the rarest.
    """

    signatures: Hashes
    held: csr_array
    refusals: Hashes
    numbers: Hashes
    rarity: Ints
    keys: Ints
    owners: Ints

    def find(self, parsed: Parsed, rows: Ints) -> tuple[Ints, Hashes]:
        """Return the near copies among the rows, and the signature of each one's nearest."""
        starts = range(0, len(rows), _BLOCK_ROWS)
        blocks = [self._near(parsed.words.counts, rows[at : at + _BLOCK_ROWS]) for at in starts]
        row, rival, likeness = map(np.concatenate, zip(*blocks, strict=True))
        if len(row) == 0:
            return row, self.signatures[:0]
        refused, numbered = _details(parsed)
        ours, theirs = numbered[row], self.numbers[rival]
        agree = (ours == theirs) | (ours == 0) | (theirs == 0)
        agree &= refused[row] == self.refusals[rival]
        copies, group = np.unique(row[agree], return_inverse=True)
        return copies, self.signatures[rival[agree][best_in_group(group, likeness[agree])]]

    def _near(self, counts: csr_array, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """Return each row with each fitted idea that has nearly its stems, and their Jaccard."""
        counts = counts[rows]
        held = counts[:, : len(self.rarity)].astype(bool)
        at, rival = self._rivals(held)
        theirs = self.held[rival]
        shared = np.diff(held[at].multiply(theirs).indptr)
        size, other_size = np.diff(counts.indptr)[at], np.diff(theirs.indptr)
        near = are_near(shared, size, other_size)
        return rows[at[near]], rival[near], (shared / (size + other_size - shared))[near]

    def _rivals(self, held: csr_array) -> tuple[Ints, Ints]:
        """Return each row with each fitted idea that it must be compared with."""
        keys, row = _rare_keys(held, self.rarity)
        first, last = (np.searchsorted(self.keys, keys, side) for side in ("left", "right"))
        at, offsets = spans(first, np.minimum(last - first, _MOST_RIVALS))
        links = np.sort(row[rows_of(offsets)].astype(np.int64) << 32 | self.owners[at])
        links = links[run_starts(links)]
        return links >> 32, links & 0xFFFFFFFF


def index_lookalikes(parsed: Parsed, signatures: Hashes) -> Lookalikes:
    """Index the fitted ideas, in the order of their signatures so that row order never counts."""
    rows = np.flatnonzero(parsed.active)
    different, first = np.unique(signatures[rows], return_index=True)
    rows = rows[first]
    held = parsed.words.counts[rows].astype(bool)
    uses = np.bincount(held.indices, minlength=held.shape[1])
    rarity = np.argsort(np.argsort(uses, kind="stable"))
    keys, owners = _rare_keys(held, rarity)
    order = np.argsort(keys, kind="stable")
    refused, numbered = _details(parsed)
    return Lookalikes(
        different, held, refused[rows], numbered[rows], rarity, keys[order], owners[order]
    )


def _details(parsed: Parsed) -> tuple[Hashes, Hashes]:
    """Hash the negations and numbers. New rows keep the fit's word ids, so those name the words."""
    tokens, names = parsed.tokens, np.arange(parsed.words.size, dtype=np.uint64)
    return refusals(tokens, parsed.clauses, names), numbers(tokens)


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
