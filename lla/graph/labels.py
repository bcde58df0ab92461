"""Name each theme with the words and pairs that set it apart."""

from dataclasses import dataclass
from math import inf

from lla.graph.terms import Term, key_terms
from lla.text import Parsed
from lla.text.ragged import Ints

LISTED = 10
# A label that can be read aloud has at most this many terms and words.
_TERMS, _WORDS = 3, 6
# A pair stands in for a word when it covers this share of the word's ideas, and so many at least.
_PAIR_COVER, _PAIR_IDEAS = 1 / 3, 3
# Two pairs that cover their common word this many times over stand together in half its ideas.
_CHAIN_COVER, _CHAIN_WORDS = 1.5, 4
# A further term in fewer of the first term's ideas than this would name a corner of the theme.
_LEAST_COVER = 0.15
# With more words than this added by its wording, a term is a piece of one sentence.
_ADDED_WORDS = 2
# Words that begin with this many letters in common are one family: "cultura", "cultural".
_FAMILY = 5


@dataclass(frozen=True, eq=False)
class Names:
    """For each theme: its label, its central word, and its key pairs and words as written."""

    label: list[str]
    central_word: list[str]
    top_pairs: list[list[str]]
    top_words: list[list[str]]


def name_themes(parsed: Parsed, rows: Ints, theme: Ints) -> Names:
    """Name the themes, numbered from 0, from a sample of their rows. No two labels are the same.

    >>> import numpy as np
    >>> from lla.text import parse, tokenize
    >>> texts = ["Bike lanes downtown", "Safer bike lanes", "No stadium, please", "No new stadium"]
    >>> name_themes(parse(tokenize(texts)), np.arange(4), np.array([0, 0, 1, 1])).label
    ['bike lanes', 'no stadium']
    """
    words, pairs = (key_terms(parsed, rows, theme, pairs=flag) for flag in (False, True))
    labels: list[str] = []
    for number, both in enumerate(zip(words, pairs, strict=True)):
        terms = _label_terms(*both) or ["theme"]
        options = [", ".join(terms[:size]) for size in range(_fitting(terms), len(terms) + 1)]
        labels.append(next((o for o in options if o not in labels), f"{options[0]} ({number})"))
    return Names(
        labels,
        [_central(*both, parsed) for both in zip(words, pairs, strict=True)],
        [_listed(terms) for terms in pairs],
        [_listed(terms) for terms in words],
    )


def _label_terms(words: list[Term], pairs: list[Term]) -> list[str]:
    """Take the words in order, each as its commonest pair if that covers it, and none twice."""
    used: set[int] = set()
    terms: list[str] = []
    for word in words:
        if word.words[0] in used or word.ideas < _LEAST_COVER * words[0].ideas:
            continue
        holding = [p for p in pairs if word.words[0] in p.words and used.isdisjoint(p.words)]
        pair = max(filter(_is_short, holding), key=lambda pair: pair.ideas, default=word)
        covers = pair.ideas >= max(_PAIR_COVER * word.ideas, min(word.ideas, _PAIR_IDEAS))
        term = _extended(pair, pairs, words, used) if covers else word
        said = [set(other.split()) for other in terms]
        # A negation brings further words with it: "no new taxes" takes the place of "no new".
        part = next((at for at, other in enumerate(said) if other < set(term.phrase.split())), None)
        if part is not None and _is_short(term):
            terms[part] = term.phrase
        elif not terms or (_is_short(term) and not _repeats(term.phrase, terms)):
            terms.append(term.phrase)
        else:
            continue
        used.update(term.words)
    return terms


def _extended(term: Term, pairs: list[Term], words: list[Term], used: set[int]) -> Term:
    """Join a pair to one that nearly always overlaps it: "speed internet" and "high speed"."""
    ideas = {word.words[0]: word.ideas for word in words}
    for other in pairs if len(term.words) == 2 else []:
        left, right = (other, term) if other.words[1] == term.words[0] else (term, other)
        before, after = left.phrase.split(), right.phrase.split()
        chained = left.words[1] == right.words[0] and before[-1] == after[0]
        fresh = used.isdisjoint(other.words) and left.words[0] != right.words[1]
        usual = left.ideas + right.ideas >= _CHAIN_COVER * ideas.get(left.words[1], inf)
        if chained and fresh and usual and len(before + after[1:]) <= _CHAIN_WORDS:
            return Term((*left.words, right.words[1]), term.ideas, " ".join(before + after[1:]))
    return term


def _is_short(term: Term) -> bool:
    return len(term.phrase.split()) <= len(term.words) + _ADDED_WORDS


def _repeats(phrase: str, terms: list[str]) -> bool:
    """Say whether the terms already hold the phrase, or a word of the same family."""
    new, said = phrase.split(), " ".join(terms).split()
    families = {word[:_FAMILY] for word in said if len(word) >= _FAMILY}
    return any(word[:_FAMILY] in families for word in new) or set(new) <= set(said)


def _fitting(terms: list[str]) -> int:
    """Return how many of the terms fit in a label; the first always does."""
    sizes = range(2, min(_TERMS, len(terms)) + 1)
    return max((n for n in sizes if len(" ".join(terms[:n]).split()) <= _WORDS), default=1)


def _listed(terms: list[Term]) -> list[str]:
    """Return the first different wordings, and the long ones only if there are no others."""
    short = list(filter(_is_short, terms))
    return list(dict.fromkeys(term.phrase for term in short or terms))[:LISTED]


def _central(words: list[Term], pairs: list[Term], parsed: Parsed) -> str:
    """Return the key word that the theme's key pairs meet in most."""
    centre = max(
        words[:LISTED],
        key=lambda word: word.ideas + sum(p.ideas for p in pairs if word.words[0] in p.words),
        default=None,
    )
    return "" if centre is None else parsed.tokens.spellings[centre.words[0]]
