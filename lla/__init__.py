"""Lexical link analysis: the themes in a pile of ideas, and which ideas to read first."""

__version__ = "0.1.0"
