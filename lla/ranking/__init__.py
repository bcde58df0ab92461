"""Test the order against an outcome, learn it from a jury, and choose what to read."""

from lla.ranking.evaluation import Evaluation
from lla.ranking.reading_list import shortlist
from lla.ranking.teaching import learn
from lla.ranking.validation import evaluate

__all__ = ["Evaluation", "evaluate", "learn", "shortlist"]
