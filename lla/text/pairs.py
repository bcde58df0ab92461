"""Word pairs: two content words that stand next to each other in one clause."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.text.negation import Clauses, find_clauses
from lla.text.ragged import Ints, distinct
from lla.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Pairs:
    """The distinct pairs, sorted by their word ids, and a 1 in ``held`` for each idea's pairs.

    ``starting`` has, for each content word of the corpus, the pair that it starts, or -1.
    """

    first: Ints
    second: Ints
    held: csr_array
    starting: Ints

    def __len__(self) -> int:
        return len(self.first)


def extract_pairs(tokens: Tokens, clauses: Clauses | None = None) -> Pairs:
    """Return the bi-grams of content words. None spans a clause, and none repeats one word.

    >>> from lla.text.tokens import tokenize
    >>> tokens = tokenize(["The cost of living. Cut bus fares"])
    >>> pairs = extract_pairs(tokens)
    >>> list(zip(tokens.spellings[pairs.first], tokens.spellings[pairs.second]))
    [('bus', 'fares'), ('cost', 'living'), ('cut', 'bus')]
    """
    clause, words = (clauses or find_clauses(tokens)).clause, tokens.words
    ids = words.ids
    at = np.flatnonzero((clause[:-1] == clause[1:]) & (ids[:-1] != ids[1:]))
    keys, pair = distinct(ids[at].astype(np.int64) * words.size + ids[at + 1])
    starting = np.full(len(ids), -1, np.int32)
    starting[at] = pair
    offsets = np.searchsorted(at, words.offsets).astype(np.int32)
    held = csr_array((np.ones(len(pair), bool), pair, offsets), shape=(len(words), len(keys)))
    held.sum_duplicates()
    first, second = np.divmod(keys, max(words.size, 1))
    return Pairs(first.astype(np.int32), second.astype(np.int32), held.astype(np.int8), starting)
