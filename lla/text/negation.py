"""Where clauses end, and which words a negation governs."""

from dataclasses import dataclass

import numpy as np

from lla.text.lexicon import entries_of
from lla.text.ragged import Flags, Ints
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END, NEGATION

# "Do not build a new stadium": a negation reaches this many content words and this many forms.
_REACH_WORDS = 3
_REACH_FORMS = 7


@dataclass(frozen=True, eq=False)
class Clauses:
    """For each content word: its ``clause``, and the distance in forms to its negation.

    ``negation`` is negative when that stands before the word, and 0 with none. ``denied`` lists the
    content word nearest to each negation, as an index into the words.
    """

    clause: Ints
    negation: Ints
    denied: Ints


def find_clauses(tokens: Tokens) -> Clauses:
    """Cut the texts into clauses, and tie each negation to the words after it.

    With none after it in its clause, it goes with those before: "Parkplätze brauchen wir nicht". So
    does a negation that follows what it denies, as most do in Turkish and Japanese.

    >>> from lla.text.tokens import tokenize
    >>> find_clauses(tokenize(["Parks, and no new roads"])).negation.tolist()
    [0, -1, -2]
    """
    starts = tokens.roles == CLAUSE_END
    starts[tokens.offsets[tokens.offsets < len(starts)]] = True
    clauses = np.cumsum(starts, dtype=np.int32)
    positions, clause = tokens.positions, clauses[tokens.positions]
    negation = np.zeros(len(positions), np.int8)
    if len(positions) == 0:
        return Clauses(clause, negation, positions)
    at = np.flatnonzero(tokens.roles == NEGATION).astype(np.int32)
    at = at[~(_is_limiter(tokens, at + 1) & (clauses.take(at + 1, mode="clip") == clauses[at]))]
    after = np.searchsorted(positions, at)
    forward = (after < len(positions)) & (clause.take(after, mode="clip") == clauses[at])
    forward &= ~(_trails(tokens, at) & (after > 0) & (clause[after - 1] == clauses[at]))
    nearest, step = np.where(forward, after, after - 1), np.where(forward, 1, -1)
    for count in reversed(range(_REACH_WORDS)):
        word = np.clip(nearest + count * step, 0, len(positions) - 1)
        distance = at - positions[word]
        reached = (clause[word] == clauses[at]) & (np.abs(distance) <= _REACH_FORMS)
        negation[word[reached]] = distance[reached]
    # A negation alone in its clause ("A stadium? No!") goes with the text's nearest word.
    row = np.searchsorted(tokens.offsets, at, "right") - 1
    first, end = tokens.words.offsets[row], tokens.words.offsets[row + 1]
    return Clauses(clause, negation, np.clip(nearest, first, end - 1)[first < end])


def _is_limiter(tokens: Tokens, at: Ints) -> Flags:
    limiters = entries_of(tokens.reading.languages, "limiters")
    listed = tokens.entries["spelling"].is_in(limiters).to_numpy()
    return listed[tokens.forms.take(at, mode="clip")]


def _trails(tokens: Tokens, at: Ints) -> Flags:
    languages = tokens.reading.languages
    endings = entries_of(languages, "negative_endings")
    if not (trailing := entries_of(languages, "trailing")):
        return np.zeros(len(at), bool)
    pattern = "|".join([f"^{word}$" for word in trailing] + [f"{end}$" for end in endings])
    return tokens.entries["spelling"].str.contains(pattern).to_numpy()[tokens.forms[at]]
