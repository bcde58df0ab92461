"""Texts → integer word ids, pairs, languages and copy groups."""

from lla.text.corpus import parse
from lla.text.tokens import tokenize

__all__ = ["parse", "tokenize"]
