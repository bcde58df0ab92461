"""Small things that tell ideas with the same stems apart: negations, numbers, function words.

Each is a set, hashed for every idea. An empty one gives 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from lla.text.hashing import hash_strings, mix
from lla.text.negation import Clauses
from lla.text.ragged import Hashes, Ints, gather, row_sums, rows_of
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END, FUNCTION

# Below this many distinct stems, a number can be the whole point: "limit the speed to 20".
_SHORT = 20
# With so few stems among so many function words, those carry the meaning: "where else does this
# card work" is not "how can I get my card to work".
_MOST_STEMS, _LEAST_FUNCTION_WORDS = 2, 4


@dataclass(frozen=True, eq=False)
class Details:
    """Each idea's ``wording`` (its stems and phrasing), and what it negates and counts."""

    wording: Hashes
    refusal: Hashes
    number: Hashes

    @cached_property
    def signatures(self) -> Hashes:
        """A fixed hash of each idea that its exact copies share, in any corpus."""
        return self.wording + self.refusal + self.number


def idea_details(tokens: Tokens, clauses: Clauses) -> Details:
    """Hash all that tells exact copies from other ideas."""
    wording = set_hashes(tokens.words.counts, tokens.hashes) + phrasings(tokens)
    return Details(wording, refusals(tokens, clauses), numbers(tokens))


def set_hashes(held: csr_array, hashes: Hashes) -> Hashes:
    """Hash the set of columns in each row, given each column's hash."""
    return row_sums(hashes[held.indices], held.indptr)


def refusals(tokens: Tokens, clauses: Clauses) -> Hashes:
    """Hash the words that each idea negates."""
    words = tokens.words
    rows = np.searchsorted(words.offsets, clauses.denied, "right") - 1
    used, column = np.unique(words.ids[clauses.denied], return_inverse=True)
    denied = csr_array((np.ones(len(rows)), (rows, column)), (len(words), len(used)))
    return set_hashes(denied, mix(tokens.hashes[used]))


def numbers(tokens: Tokens) -> Hashes:
    """Hash the numbers in each short idea. One alone in its clause is a serial number.

    >>> from lla.text import tokenize
    >>> (numbers(tokenize(["Limit the speed to 20", "Limit the speed (17)"])) > 0).tolist()
    [True, False]
    """
    spelling, word = tokens.entries["spelling"], tokens.entries["word"].to_numpy()
    is_number = (word < 0) & spelling.str.contains(r"^\d").to_numpy()
    at = np.flatnonzero(is_number[tokens.forms])
    row = np.searchsorted(tokens.offsets, at, "right") - 1
    opens = (at == tokens.offsets[row]) | (tokens.roles[at - 1] == CLAUSE_END)
    closes = at + 1 == tokens.offsets[row + 1]
    closes |= tokens.roles.take(at + 1, mode="clip") == CLAUSE_END
    kept = ~(opens & closes) & (np.diff(tokens.words.counts.indptr)[row] < _SHORT)
    return _spelling_sets(tokens, row[kept], at[kept])[0]


def phrasings(tokens: Tokens) -> Hashes:
    """Hash the function words of each idea that is little else.

    >>> from lla.text import tokenize
    >>> (phrasings(tokenize(["How can I get my card to work?", "Fix the roads"])) > 0).tolist()
    [True, False]
    """
    rows = np.flatnonzero(np.diff(tokens.words.counts.indptr) <= _MOST_STEMS)
    at, offsets = gather(tokens.offsets, rows)
    is_word = tokens.entries["spelling"].str.contains(r"^\p{L}").to_numpy()
    kept = (tokens.roles[at] == FUNCTION) & is_word[tokens.forms[at]]
    hashes, sizes = _spelling_sets(tokens, rows[rows_of(offsets)[kept]], at[kept])
    return hashes * (sizes >= _LEAST_FUNCTION_WORDS)


def _spelling_sets(tokens: Tokens, rows: Ints, at: Ints) -> tuple[Hashes, Ints]:
    """Hash and count each row's distinct forms among those at the given positions."""
    if len(at) == 0:
        return np.zeros(len(tokens), np.uint64), np.zeros(len(tokens), int)
    used, column = np.unique(tokens.forms[at], return_inverse=True)
    held = csr_array((np.ones(len(rows)), (rows, column)), (len(tokens), len(used)))
    hashes = hash_strings(tokens.entries["spelling"].gather(used))
    return set_hashes(held, hashes), np.diff(held.indptr)
