"""Texts → integer word ids, pairs, languages and copy groups."""

from lla.text.association import MEASURES, rank_pairs
from lla.text.lexicon import LANGUAGES
from lla.text.negation import Clauses, find_clauses
from lla.text.pairs import Pairs, extract_pairs
from lla.text.parsing import Parsed, parse
from lla.text.reading import Reading
from lla.text.tokens import Tokens, tokenize
from lla.text.words import Words

__all__ = [
    "LANGUAGES",
    "MEASURES",
    "Clauses",
    "Pairs",
    "Parsed",
    "Reading",
    "Tokens",
    "Words",
    "extract_pairs",
    "find_clauses",
    "parse",
    "rank_pairs",
    "tokenize",
]
