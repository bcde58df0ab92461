"""Copy groups: ideas that say the same thing in the same words, or nearly."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.campaigns import CAMPAIGN
from lla.text.details import Details
from lla.text.hashing import hash_sequences, hash_strings, mix
from lla.text.near_copies import near_leaders
from lla.text.ragged import Flags, Hashes, Ints, best_in_group, distinct, gather, run_starts
from lla.text.tokens import Tokens

# People hit on the same short answer unprompted. So many do not on a text of so many stems.
_LONG, _MANY_COPIES = 5, 5


def find_people(counts: csr_array, leader: Ints, alike: Ints, authors: Ints | None) -> Ints:
    """Return a number for each row, the same for those that count as one person together."""
    size = len(leader)
    person, rows = np.arange(size), np.flatnonzero(leader >= 0)
    if authors is not None:
        named = rows[authors[rows] >= 0]
        repeat = distinct(authors[named].astype(np.int64) * size + alike[named])[1]
        person[named] = named[best_in_group(repeat, np.zeros(len(named)))][repeat]
    long = np.diff(counts.indptr) >= _LONG
    copies = np.bincount(leader[rows], minlength=size)
    wordings = np.bincount(alike[copies > 0], minlength=size)
    for group, many in ((leader, copies >= _MANY_COPIES), (alike, wordings >= CAMPAIGN)):
        members = rows[(many & long)[group[rows]]]
        person[members] = size + group[members]
    return person


def find_copies(tokens: Tokens, details: Details, active: Flags) -> tuple[Ints, Ints, Ints]:
    """Return each idea's leader, the active ideas in hash order, and the first with each stem set.

    The leader is the member that speaks for a copy group, or -1 for an idea that is not active.
    Ideas with the same stems are exact copies, unless they negate different words or give
    different numbers. Only a campaign is held together across such differences, and never one
    that negates with one that does not.

    >>> from lla.text import parse, tokenize
    >>> tokens = tokenize(["More parking", "No more parking", "more PARKING!"])
    >>> leader = parse(tokens).leader
    >>> bool(leader[0] == leader[2] != leader[1])
    True
    """
    stance = _stance(details.refusal)
    content = details.wording + stance
    order = _hash_order(tokens, content, np.flatnonzero(active))
    if len(order) < 2:
        return np.where(active, np.arange(len(active), dtype=np.int32), -1), order, order
    starts = run_starts(content[order])
    originals, exact = order[starts], np.cumsum(starts) - 1
    near, rank = near_leaders(tokens.words.counts[originals], tokens.hashes, stance[originals])
    leader = np.full(len(tokens), -1, np.int32)
    leader[order] = originals[near[exact]]
    grouped = np.flatnonzero(np.bincount(near[exact])[near[exact]] > 1)
    rows = order[grouped]
    part = _parts(leader[rows], content[rows], details.refusal[rows], details.number[rows])
    merit = np.where(near[exact[grouped]] == exact[grouped], 1, -rank[exact[grouped]])
    leader[rows] = rows[best_in_group(part, merit)][part]
    return leader, order, originals


def without_near_copies(tokens: Tokens, details: Details, rows: Ints) -> Ints:
    """Return the rows that lead their groups when only these rows are compared."""
    near, _ = near_leaders(tokens.words.counts[rows], tokens.hashes, _stance(details.refusal[rows]))
    return rows[near == np.arange(len(rows))]


def _stance(refusal: Hashes) -> Hashes:
    return mix((refusal > 0).astype(np.uint64))


def _parts(group: Ints, content: Hashes, refusal: Hashes, number: Hashes) -> Ints:
    """Number the parts of the groups that negate the same words and do not disagree on numbers."""
    key = mix(group.astype(np.uint64))

    def kinds(values: Hashes, counted: Flags) -> Ints:
        first = np.unique((key + values)[counted], return_index=True)[1]
        return np.bincount(group[counted][first], minlength=group.max(initial=0) + 1)[group]

    detail = refusal + number * (kinds(number, number > 0) > 1)
    few = kinds(content + detail, np.ones(len(group), bool)) < CAMPAIGN
    return np.unique(key + detail * few, return_inverse=True)[1]


def _hash_order(tokens: Tokens, signature: Hashes, rows: Ints) -> Ints:
    """Sort rows by signature, and exact copies by their wording, so that row order never counts."""
    order = rows[np.argsort(signature[rows])]
    starts = run_starts(signature[order])
    tied = np.flatnonzero(~(starts & np.append(starts[1:], True)[: len(starts)]))
    copies = order[tied]
    positions, offsets = gather(tokens.offsets, copies)
    used, form = distinct(tokens.forms[positions])
    wording = hash_sequences(hash_strings(tokens.entries["spelling"].gather(used))[form], offsets)
    order[tied] = copies[np.lexsort((wording, signature[copies]))]
    return order
