"""Show words and pairs as people wrote them, with the negation that governs them."""

import numpy as np
import polars as pl

from lla.text.hashing import hash_sequences, mix
from lla.text.negation import Clauses
from lla.text.ragged import Flags, Ints, best_in_group, distinct, spans
from lla.text.scripts import UNSPACED
from lla.text.tokens import Tokens

# A wording is disputed when each side has so many uses, and this share of them.
_SIDE_USES, _SIDE_SHARE = 5, 0.2


def is_negated(clauses: Clauses, first: Ints, last: Ints) -> Flags:
    """Say whether a negation governs each run of content words, from ``first`` to ``last``."""
    return (clauses.negation[first] != 0) | (clauses.negation[last] != 0)


def commonest_phrases(
    tokens: Tokens, clauses: Clauses, first: Ints, last: Ints, groups: Ints, *, sides: bool = False
) -> pl.Series:
    """Return the commonest wording in each group of runs of content words, by rising group.

    A group that is negated more often than not is shown negated. The shorter wording wins a tie.
    With ``sides``, one that many negate and many do not has its negation in brackets.

    >>> from lla.text import find_clauses, tokenize
    >>> tokens = tokenize(["No new taxes", "Not any new taxes", "A new tax"])
    >>> first = np.array([0, 2, 4])
    >>> commonest_phrases(tokens, find_clauses(tokens), first, first + 1, first * 0).to_list()
    ['no new taxes']
    """
    negated = is_negated(clauses, first, last)
    refused = np.bincount(groups, 2.0 * negated - 1) >= 0
    uses, denials = np.bincount(groups), np.bincount(groups, negated)
    fewer = np.minimum(denials, uses - denials)
    disputed = sides & (fewer >= np.maximum(_SIDE_USES, _SIDE_SHARE * uses))
    refused |= disputed
    kept = negated == refused[groups]
    first, last, groups = first[kept], last[kept], groups[kept]
    start = tokens.positions[first] + np.minimum(clauses.negation[first], 0)
    length = tokens.positions[last] + np.maximum(clauses.negation[last], 0) - start + 1
    positions, offsets = spans(start, length)
    hashes = hash_sequences(tokens.forms[positions].astype(np.uint64), offsets)
    # 20 bits tell one group's wordings apart, and break ties whatever the order of the rows.
    tags = (mix(hashes) >> np.uint64(44)).astype(np.int64)
    _, wording = distinct(groups.astype(np.int64) << 20 | tags)
    merit = np.bincount(wording)[wording] << 30 | (1023 - np.minimum(length, 1023)) << 20 | tags
    best = best_in_group(groups, merit)
    word = np.where(clauses.negation[first] != 0, first, last)[best]
    negation = tokens.positions[word] + clauses.negation[word] - start[best]
    return written(
        tokens, start[best], length[best], np.where(disputed[groups[best]], negation, -1)
    )


def written(tokens: Tokens, start: Ints, length: Ints, bracketed: Ints | None = None) -> pl.Series:
    """Spell out runs of forms. Their first and last words lose their clitics.

    ``bracketed`` is the place in each run of a form to put in brackets, or -1.
    """
    positions, offsets = spans(start, length)
    forms, entries = tokens.forms[positions], tokens.entries
    content = entries["word"].to_numpy() >= 0
    edge = np.zeros(len(forms), bool)
    edge[offsets[:-1]] = True
    # "l'escola" at the end stays whole, as "camí a escola" is not what was written.
    cut_short = entries.select(pl.col("spelling").str.starts_with(pl.col("bare"))).to_numpy()[:, 0]
    edge[offsets[1:] - 1] |= cut_short[forms[offsets[1:] - 1]]
    spellings = pl.concat([entries["spelling"], entries["bare"]])
    parts = spellings.gather(forms + len(entries) * (edge & content[forms]))
    if bracketed is not None:
        at = (offsets[:-1] + bracketed)[(bracketed >= 0) & (bracketed < length)]
        parts = parts.scatter(at, "(" + parts.gather(at) + ")")
    phrases = (
        pl.DataFrame({"part": parts, "run": np.repeat(np.arange(len(start)), length)})
        .group_by(pl.col("run").set_sorted(), maintain_order=True)
        .agg("part")["part"]
        .list.join(" ")
        .str.replace_many([" - ", " / "], ["-", "/"])
    )
    if {"chinese", "japanese"} & set(tokens.reading.languages):
        phrases = phrases.str.replace_all(f"({UNSPACED}) ", "$1").str.replace_all(
            f" ({UNSPACED})", "$1"
        )
    return phrases
