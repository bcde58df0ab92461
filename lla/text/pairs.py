"""Word pairs (bigrams): two content words that stand next to each other in one clause.

A negation's scope is a window of a few words within its clause. Pairs are shown as people wrote
them, with the negation that governs them, and are ranked by nltk's association measures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Flags, Ints, best_in_group, distinct, offsets_of, row_sums, run_starts, spans
from lla.errors import LlaError
from lla.hashing import hash_sequences, mix
from lla.text.forms import UNSPACED
from lla.text.lexicon import entries_of
from lla.text.tokens import Tokens, tokenize
from lla.text.vocabulary import CLAUSE_END, NEGATION, Preprocessor
from lla.vectors.tfidf import inverse_frequency

# "Do not build a new stadium": a negation reaches this many content words and this many forms.
_REACH_WORDS = 3
_REACH_FORMS = 7


# A wording is disputed when each side has so many uses, and this share of them.
_SIDE_USES, _SIDE_SHARE = 5, 0.2


MEASURES = (
    "likelihood_ratio",
    "pmi",
    "chi_sq",
    "student_t",
    "dice",
    "jaccard",
    "poisson_stirling",
    "raw_freq",
)


_LISTED = 3


@dataclass(frozen=True, eq=False)
class Clauses:
    """For each content word: if its clause ``goes_on``, and the distance in forms to its negation.

    ``negation`` is negative when that stands before the word, and 0 with none. ``denied`` lists the
    content word nearest to each negation, as an index into the words.
    """

    goes_on: Flags
    negation: Ints
    denied: Ints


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
    starts, words = (clauses or find_clauses(tokens)).goes_on.copy(), tokens.words
    ids = words.ids
    starts[:-1] &= ids[:-1] != ids[1:]
    at = np.flatnonzero(starts)
    keys, pair = distinct(ids[at].astype(np.int64) * words.size + ids[1:][at])
    starting = np.full(len(ids), -1, np.int32)
    starting[at] = pair
    offsets = offsets_of(row_sums(starts, words.offsets)).astype(np.int32)
    held = csr_array((np.ones(len(pair), bool), pair, offsets), shape=(len(words), len(keys)))
    held.sum_duplicates()
    first, second = np.divmod(keys, max(words.size, 1))
    return Pairs(first.astype(np.int32), second.astype(np.int32), held.astype(np.int8), starting)


def find_clauses(tokens: Tokens, roles: Ints | None = None) -> Clauses:
    """Cut the texts into clauses, and tie each negation to the words after it.

    With none after it in its clause, it goes with those before: "Parkplätze brauchen wir nicht". So
    does a negation that follows what it denies, as most do in Turkish and Japanese. ``roles``
    stands in for those of the tokens.

    >>> from lla.text.tokens import tokenize
    >>> find_clauses(tokenize(["Parks, and no new roads"])).negation.tolist()
    [0, -1, -2]
    """
    roles = tokens.roles if roles is None else roles
    starts = roles == CLAUSE_END
    starts[tokens.offsets[tokens.offsets < len(starts)]] = True
    clauses = starts.astype(np.int32)
    np.cumsum(clauses, out=clauses)
    positions, clause = tokens.positions, clauses[tokens.positions]
    goes_on, negation = np.roll(~run_starts(clause), -1), np.zeros(len(positions), np.int8)
    if len(positions) == 0:
        return Clauses(goes_on, negation, positions)
    at = np.flatnonzero(roles == NEGATION).astype(np.int32)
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
    return Clauses(goes_on, negation, np.clip(nearest, first, end - 1)[first < end])


def is_negated(clauses: Clauses, first: Ints, last: Ints) -> Flags:
    """Say whether a negation governs each run of content words, from ``first`` to ``last``."""
    return (clauses.negation[first] != 0) | (clauses.negation[last] != 0)


def commonest_phrases(
    tokens: Tokens, clauses: Clauses, first: Ints, last: Ints, groups: Ints, *, sides: bool = False
) -> pl.Series:
    """Return the commonest wording in each group of runs of content words, by rising group.

    A group that is negated more often than not is shown negated. The shorter wording wins a tie.
    With ``sides``, one that many negate and many do not has its negation in brackets.

    >>> from lla.text.tokens import tokenize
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

    ``bracketed`` is the place in each run of a form to put in brackets, or -1. If it is the first,
    and several function words follow it, they go: "not be a crime" gives "(not) crime".
    """
    positions, offsets = spans(start, length)
    forms, entries = tokens.forms[positions], tokens.entries
    content = entries["word"].to_numpy() >= 0
    edge = np.zeros(len(forms), bool)
    edge[offsets[:-1]] = True
    # "l'escola" at the end stays whole, as "camí a escola" is not what was written.
    last = entries["spelling", "bare"][forms[offsets[1:] - 1]]
    cut_short = last.select(pl.col("spelling").str.starts_with(pl.col("bare"))).to_series()
    edge[offsets[1:] - 1] |= cut_short.to_numpy()
    spellings = pl.concat([entries["spelling"], entries["bare"]])
    parts = spellings.gather(forms + len(entries) * (edge & content[forms]))
    run, kept = np.repeat(np.arange(len(start)), length), np.ones(len(forms), bool)
    if bracketed is not None:
        at = (offsets[:-1] + bracketed)[(bracketed >= 0) & (bracketed < length)]
        parts = parts.scatter(at, "(" + parts.gather(at) + ")")
        seen, first = np.cumsum(content[forms]), offsets[run]
        between = (bracketed[run] == 0) & (seen == seen[first]) & (np.arange(len(run)) > first)
        kept = ~between | (np.bincount(run, between)[run] < 2)
    phrases = (
        pl.DataFrame({"part": parts, "run": run})
        .filter(kept)
        .group_by(pl.col("run").set_sorted(), maintain_order=True)
        .agg("part")["part"]
        .list.join(" ")
        .str.replace_many([" - ", " / "], ["-", "/"])
    )
    if {"chinese", "japanese"} & set(tokens.preprocessor.languages):
        phrases = phrases.str.replace_all(f"({UNSPACED}) ", "$1").str.replace_all(
            f" ({UNSPACED})", "$1"
        )
    return phrases


def rank_pairs(
    texts: Tokens | pl.Series | Sequence[str], measure: str = "likelihood_ratio", *, least: int = 2
) -> pl.DataFrame:
    """Return the pairs used at least ``least`` times, most strongly associated first.

    The columns are ``first``, ``second``, ``phrase``, ``uses`` and ``score``. A score comes from
    the 2 × 2 table of all pair uses by their first word and their second.

    >>> texts = ["More bike lanes", "Wider bike lanes", "Cut the cost of living", "Cut fares"]
    >>> rank_pairs(texts, "dice").select("phrase", "uses", "score").row(0)
    ('bike lanes', 2, 1.0)
    """
    from nltk.metrics import BigramAssocMeasures

    if measure not in MEASURES:
        raise LlaError(f"Unknown measure {measure!r}. Use one of: {', '.join(MEASURES)}.")
    tokens = texts if isinstance(texts, Tokens) else tokenize(texts)
    clauses = find_clauses(tokens)
    pairs = extract_pairs(tokens, clauses)
    at = np.flatnonzero(pairs.starting >= 0)
    pair = pairs.starting[at]
    uses = np.bincount(pair, minlength=len(pairs))
    margins = [np.bincount(word, uses)[word].astype(int) for word in (pairs.first, pairs.second)]
    kept = uses >= least
    tables, which = np.unique(np.column_stack([uses, *margins])[kept], axis=0, return_inverse=True)
    score = getattr(BigramAssocMeasures, measure)
    # One extra use that is neither word keeps every margin of the table above zero.
    total = len(at) + (tables[:, 1:].max(initial=0) == len(at))
    scores = [score(both, (left, right), int(total)) for both, left, right in tables.tolist()]
    at = at[kept[pair]]
    table = {
        "first": tokens.spellings.gather(pairs.first[kept]),
        "second": tokens.spellings.gather(pairs.second[kept]),
        "phrase": commonest_phrases(tokens, clauses, at, at + 1, pairs.starting[at]),
        "uses": uses[kept],
        "score": np.array(scores, float)[which],
    }
    return pl.DataFrame(table).sort(-pl.col("score"), "first", "second")


def key_pairs(texts: pl.Series, preprocessor: Preprocessor | None = None) -> pl.Series:
    """Return up to three phrases for each text, with no word in two of them.

    A pair scores its uses in the text, times the geometric mean of its words' tf·idf there, times
    1 + ln(texts that hold it), which favours set phrases.

    >>> key_pairs(pl.Series(["Solar panels pay. Buy solar panels.", "Hm"])).to_list()
    [['solar panels'], []]
    """
    tokens = tokenize(texts, preprocessor)
    clauses, words = find_clauses(tokens), tokens.words
    pairs = extract_pairs(tokens, clauses)
    idf = inverse_frequency(np.bincount(words.counts.indices, minlength=words.size), len(words))
    rows = words.rows.astype(np.int64)
    _, cell = distinct(rows * words.size + words.ids)
    weight = np.bincount(cell)[cell] * idf[words.ids]

    at = np.flatnonzero(pairs.starting >= 0)
    pair, gap = pairs.starting[at], tokens.positions[at + 1] - tokens.positions[at]
    _, group = distinct(rows[at] * len(pairs) + pair)
    settled = 1 + np.log(np.bincount(pairs.held.indices, minlength=len(pairs))[pair])
    uses = {
        "group": group,
        "row": rows[at],
        "first": words.ids[at],
        "second": words.ids[at + 1],
        "score": np.sqrt(weight[at] * weight[at + 1]) * settled / gap,
    }
    left = (
        pl.DataFrame(uses)
        .group_by("group")
        .agg(pl.col("row", "first", "second").first(), pl.col("score").sum())
        .sort("row", -pl.col("score"), "group")
    )
    picks = []
    for _ in range(_LISTED):
        picks.append(left.filter(pl.col("row").is_first_distinct()))
        ends = [pl.col("first"), pl.col("second")]
        left = left.filter(mine != best.first().over("row") for mine in ends for best in ends)
    chosen = pl.concat(picks)
    wanted, kept = np.sort(chosen["group"]), np.isin(group, chosen["group"])
    place = np.searchsorted(wanted, group[kept])
    phrases = commonest_phrases(tokens, clauses, at[kept], at[kept] + 1, place)
    chosen = chosen.with_columns(phrase=phrases.gather(np.searchsorted(wanted, chosen["group"])))
    lists = chosen.group_by("row").agg("phrase")
    every = pl.DataFrame({"row": np.arange(len(texts))})
    return every.join(lists, "row", "left", maintain_order="left")["phrase"].fill_null([])


def _is_limiter(tokens: Tokens, at: Ints) -> Flags:
    limiters = entries_of(tokens.preprocessor.languages, "limiters")
    listed = tokens.entries["spelling"].is_in(limiters).to_numpy()
    return listed[tokens.forms.take(at, mode="clip")]


def _trails(tokens: Tokens, at: Ints) -> Flags:
    languages = tokens.preprocessor.languages
    endings = entries_of(languages, "negative_endings")
    if not (trailing := entries_of(languages, "trailing")):
        return np.zeros(len(at), bool)
    pattern = "|".join([f"^{word}$" for word in trailing] + [f"{end}$" for end in endings])
    return tokens.entries["spelling"].str.contains(pattern).to_numpy()[tokens.forms[at]]
