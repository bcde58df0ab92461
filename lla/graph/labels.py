"""Name each theme with the words and pairs that set it apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.text import Parsed
from lla.text.phrases import commonest_phrases
from lla.text.ragged import Ints, distinct, gather, look_up, offsets_of, rows_of

LISTED = 10
_TERMS = 3
# A pair stands in for a word when it covers this share of the word's ideas in the theme.
_PAIR_COVER = 1 / 3
# "cost of living" reads as one term. With more forms between its words, a pair does not.
_WIDEST_GAP = 3


@dataclass(frozen=True, eq=False)
class Names:
    """For each theme: its label, its central word, and its key pairs and words as written."""

    label: list[str]
    central_word: list[str]
    top_pairs: list[list[str]]
    top_words: list[list[str]]


@dataclass(frozen=True)
class _Term:
    words: tuple[int, ...]
    ideas: int
    phrase: str


def name_themes(parsed: Parsed, rows: Ints, theme: Ints) -> Names:
    """Name the themes, numbered from 0, from a sample of their rows.

    A word or pair in c of a theme's ideas scores c·ln(its share in the theme / its share overall).
    """
    pairs, count = parsed.pairs, int(theme.max(initial=-1)) + 1
    at, offsets = gather(parsed.words.offsets, rows)
    row = rows_of(offsets)
    word, pair = parsed.words.ids[at], pairs.starting[at]
    close = pair >= 0
    close[close] = (
        np.diff(parsed.tokens.positions[[at[close], at[close] + 1]], axis=0)[0] <= _WIDEST_GAP
    )
    words = _key_terms(parsed, at, 0, row, word, theme, parsed.word_ideas)
    linked = _key_terms(parsed, at[close], 1, row[close], pair[close], theme, parsed.pair_ideas)
    labels: list[str] = []
    for number in range(count):
        terms = _label_terms(words[number], linked[number])
        options = [", ".join(terms[:size]) for size in range(_TERMS, LISTED)]
        labels.append(next((o for o in options if o not in labels), f"{options[0]} ({number})"))
    return Names(
        labels,
        [_central(*terms, parsed) for terms in zip(words, linked, strict=True)],
        [[term.phrase for term in terms[:LISTED]] for terms in linked],
        [[term.phrase for term in terms[:LISTED]] for terms in words],
    )


def _key_terms(
    parsed: Parsed, at: Ints, reach: int, row: Ints, term: Ints, theme: Ints, overall: Ints
) -> list[list[_Term]]:
    """List each theme's best terms. A use of ``term`` covers the words ``at`` to ``at + reach``."""
    count, size = int(theme.max(initial=-1)) + 1, max(len(overall), 1)
    keys, cell = distinct(theme[row].astype(np.int64) * size + term)
    uses = csr_array(
        (np.ones(len(cell), bool), cell.copy(), offsets_of(np.bincount(row, minlength=len(theme)))),
        shape=(len(theme), len(keys)),
    )
    uses.sum_duplicates()
    ideas = np.bincount(uses.indices, minlength=len(keys))
    owner, which = np.divmod(keys, size)
    lift = ideas / np.bincount(theme)[owner] * len(parsed.voters) / np.maximum(overall[which], 1)
    # The 0.1 lets frequency decide in a theme that is the whole corpus.
    score = ideas * (np.log(lift) + 0.1)
    best = (
        pl.DataFrame({"owner": owner, "score": score, "repeated": (ideas > 1) & (score > 0)})
        .with_row_index()
        .filter(pl.col("repeated") | ~pl.col("repeated").any().over("owner"))
        .sort("owner", -pl.col("score"), "index")
        .filter(pl.int_range(pl.len()).over("owner") < 3 * LISTED)["index"]
        .to_numpy()
    )
    chosen = np.sort(best)
    place = look_up(chosen, cell)
    at, place = at[place >= 0], place[place >= 0]
    phrases = commonest_phrases(parsed.tokens, parsed.clauses, at, at + reach, place)
    parts = (parsed.pairs.first, parsed.pairs.second) if reach else (np.arange(size),)
    terms: list[list[_Term]] = [[] for _ in range(count)]
    for number, words, held, phrase in zip(
        owner[best].tolist(),
        zip(*(part[which[best]].tolist() for part in parts), strict=True),
        ideas[best].tolist(),
        phrases.gather(np.searchsorted(chosen, best)).to_list(),
        strict=True,
    ):
        terms[number].append(_Term(words, held, phrase))
    return terms


def _label_terms(words: list[_Term], pairs: list[_Term]) -> list[str]:
    """Take the words in order, each as its commonest pair if that covers it, and no stem twice."""
    used: set[int] = set()
    terms: list[str] = []
    for word in words[: 2 * LISTED]:
        if word.words[0] in used:
            continue
        holding = [p for p in pairs if word.words[0] in p.words and used.isdisjoint(p.words)]
        pair = max(holding, key=lambda pair: pair.ideas, default=word)
        term = pair if pair.ideas >= max(_PAIR_COVER * word.ideas, min(word.ideas, 2)) else word
        used.update(term.words)
        # A negated phrase brings further words with it, which another term may be.
        if not any(set(term.phrase.split()) <= set(other.split()) for other in terms):
            terms = [t for t in terms if not set(t.split()) <= set(term.phrase.split())]
            terms.append(term.phrase)
    return terms


def _central(words: list[_Term], pairs: list[_Term], parsed: Parsed) -> str:
    """Return the key word that the theme's key pairs meet in most."""
    centre = max(
        words[:LISTED],
        key=lambda word: word.ideas + sum(p.ideas for p in pairs if word.words[0] in p.words),
    )
    return parsed.tokens.spellings[centre.words[0]]
