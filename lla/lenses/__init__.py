"""More questions to one analysis: do people agree, who says it, is it growing, how do they feel."""

from lla.lenses.feeling.result import Tone, tone
from lla.lenses.grouping.result import Comparison, compare
from lla.lenses.timing.result import Trends, trends
from lla.lenses.voting.result import Support, support

__all__ = ["Comparison", "Support", "Tone", "Trends", "compare", "support", "tone", "trends"]
