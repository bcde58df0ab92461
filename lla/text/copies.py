"""Copy groups: ideas that say the same thing in the same words, or nearly."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.campaigns import CAMPAIGN
from lla.text.hashing import hash_sequences, hash_strings, mix
from lla.text.near_copies import near_leaders
from lla.text.negation import Clauses
from lla.text.ragged import Flags, Hashes, Ints, best_in_group, gather, row_sums, run_starts
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END

# Below this many distinct words, a number can be the whole point: "limit the speed to 20".
_SHORT = 20


def find_copies(tokens: Tokens, clauses: Clauses, active: Flags) -> tuple[Ints, Ints]:
    """Return each idea's leader, and the active ideas in the fixed order of their hashes.

    The leader is the member that speaks for a copy group, or -1 for an idea that is not active.
    Ideas with the same stems are exact copies, unless they negate different words or give
    different numbers. Only a campaign is held together across such differences, and never one
    that negates with one that does not.

    >>> from lla.text import find_clauses, tokenize
    >>> tokens = tokenize(["More parking", "No more parking", "more PARKING!"])
    >>> leader, _ = find_copies(tokens, find_clauses(tokens), np.ones(3, bool))
    >>> bool(leader[0] == leader[2] != leader[1])
    True
    """
    hashes, counts = hash_strings(tokens.stems), tokens.words.counts
    denied = _denied(tokens, clauses)
    stance = mix((np.diff(denied.indptr) > 0).astype(np.uint64))
    content = _set_hashes(counts, hashes) + stance
    refusal, numbers = _set_hashes(denied, mix(hashes)), _numbers(tokens)
    order = _hash_order(tokens, content, np.flatnonzero(active))
    starts = run_starts(content[order])
    originals, exact = order[starts], np.cumsum(starts) - 1
    near, rank = near_leaders(counts[originals], hashes, stance[originals])
    leader = np.full(len(tokens), -1, np.int32)
    leader[order] = originals[near[exact]]
    grouped = np.flatnonzero(np.bincount(near[exact])[near[exact]] > 1)
    rows = order[grouped]
    part = _parts(leader[rows], content[rows], refusal[rows], numbers[rows])
    merit = np.where(near[exact[grouped]] == exact[grouped], 1, -rank[exact[grouped]])
    leader[rows] = rows[best_in_group(part, merit)][part]
    return leader, order


def signatures(tokens: Tokens, clauses: Clauses) -> Hashes:
    """Return a fixed hash of each idea that its exact copies share, in any corpus."""
    hashes = hash_strings(tokens.stems)
    refusal = _set_hashes(_denied(tokens, clauses), mix(hashes))
    return _set_hashes(tokens.words.counts, hashes) + refusal + _numbers(tokens)


def _parts(group: Ints, content: Hashes, refusal: Hashes, numbers: Hashes) -> Ints:
    """Number the parts of the groups that negate the same words and do not disagree on numbers."""
    key = mix(group.astype(np.uint64))

    def kinds(values: Hashes, counted: Flags) -> Ints:
        first = np.unique((key + values)[counted], return_index=True)[1]
        return np.bincount(group[counted][first], minlength=group.max(initial=0) + 1)[group]

    detail = refusal + numbers * (kinds(numbers, numbers > 0) > 1)
    few = kinds(content + detail, np.ones(len(group), bool)) < CAMPAIGN
    return np.unique(key + detail * few, return_inverse=True)[1]


def _set_hashes(held: csr_array, hashes: Hashes) -> Hashes:
    return row_sums(hashes[held.indices], held.indptr)


def _denied(tokens: Tokens, clauses: Clauses) -> csr_array:
    """Mark the words (columns) that each idea (row) negates."""
    words = tokens.words
    rows = np.searchsorted(words.offsets, clauses.denied, "right") - 1
    return csr_array((np.ones(len(rows)), (rows, words.ids[clauses.denied])), words.counts.shape)


def _numbers(tokens: Tokens) -> Hashes:
    """Hash the set of numbers in each short idea. One alone in its clause is a serial number."""
    spelling, word = tokens.entries["spelling"], tokens.entries["word"].to_numpy()
    is_number = (word < 0) & spelling.str.contains(r"^\d").to_numpy()
    at = np.flatnonzero(is_number[tokens.forms])
    row = np.searchsorted(tokens.offsets, at, "right") - 1
    opens = (at == tokens.offsets[row]) | (tokens.roles[at - 1] == CLAUSE_END)
    closes = at + 1 == tokens.offsets[row + 1]
    closes |= tokens.roles.take(at + 1, mode="clip") == CLAUSE_END
    kept = ~(opens & closes) & (np.diff(tokens.words.counts.indptr)[row] < _SHORT)
    used, number = np.unique(tokens.forms[at[kept]], return_inverse=True)
    held = csr_array((np.ones(len(number)), (row[kept], number)), (len(tokens), len(used)))
    return _set_hashes(held, hash_strings(spelling.gather(used)))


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
