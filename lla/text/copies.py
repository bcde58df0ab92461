"""Copy groups: ideas that say the same thing in the same words, or nearly."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.hashing import hash_sequences, hash_strings, mix
from lla.text.near_copies import near_leaders
from lla.text.negation import Clauses
from lla.text.ragged import Flags, Hashes, Ints, gather, row_sums, run_starts
from lla.text.tokens import Tokens


def find_copies(tokens: Tokens, clauses: Clauses, active: Flags) -> tuple[Ints, Ints]:
    """Return each idea's leader, and the active ideas in the fixed order of their hashes.

    The leader is the member that speaks for a copy group, or -1 for an idea that is not active.
    Ideas with the same stems are exact copies. Ideas that negate different words are never copies.

    >>> from lla.text import find_clauses, tokenize
    >>> tokens = tokenize(["More parking", "No more parking", "more PARKING!"])
    >>> leader, _ = find_copies(tokens, find_clauses(tokens), np.ones(3, bool))
    >>> bool(leader[0] == leader[2] != leader[1])
    True
    """
    hashes, counts = hash_strings(tokens.stems), tokens.words.counts
    refusal = refusals(tokens, clauses, hashes)
    signature = _stem_sums(counts, hashes) + refusal
    order = _hash_order(tokens, signature, np.flatnonzero(active))
    starts = run_starts(signature[order])
    originals, exact = order[starts], np.cumsum(starts) - 1
    near = near_leaders(counts[originals], hashes, refusal[originals], np.bincount(exact))
    leader = np.full(len(tokens), -1, np.int32)
    leader[order] = originals[near[exact]]
    return leader, order


def signatures(tokens: Tokens, clauses: Clauses) -> Hashes:
    """Return a fixed hash of each idea that its exact copies share, in any corpus."""
    hashes = hash_strings(tokens.stems)
    return _stem_sums(tokens.words.counts, hashes) + refusals(tokens, clauses, hashes)


def _stem_sums(counts: csr_array, hashes: Hashes) -> Hashes:
    return row_sums(hashes[counts.indices], counts.indptr)


def refusals(tokens: Tokens, clauses: Clauses, hashes: Hashes) -> Hashes:
    """Hash the set of words that each idea negates, given each word's hash."""
    words = tokens.words
    rows = np.searchsorted(words.offsets, clauses.denied, "right") - 1
    denied = csr_array((np.ones(len(rows)), (rows, words.ids[clauses.denied])), words.counts.shape)
    return row_sums(mix(hashes[denied.indices]), denied.indptr)


def _hash_order(tokens: Tokens, signature: Hashes, rows: Ints) -> Ints:
    """Sort rows by signature, and exact copies by their wording, so that row order never counts."""
    order = rows[np.argsort(signature[rows])]
    starts = run_starts(signature[order])
    tied = np.flatnonzero(~(starts & np.append(starts[1:], True)[: len(starts)]))
    copies = order[tied]
    positions, offsets = gather(tokens.offsets, copies)
    wording = hash_sequences(tokens.forms[positions].astype(np.uint64), offsets)
    order[tied] = copies[np.lexsort((wording, signature[copies]))]
    return order
