"""Texts → integer word ids, pairs, languages and copy groups."""

from lla.text.corpus import parse
from lla.text.pairs import MEASURES, extract_pairs, rank_pairs
from lla.text.tokens import tokenize

__all__ = ["MEASURES", "extract_pairs", "parse", "rank_pairs", "tokenize"]
