"""More questions to one analysis: do people agree, who says it, is it growing, how do they feel."""

from lla.lenses.backing import Support, support
from lla.lenses.comparison import Comparison, compare
from lla.lenses.mood import Tone, tone
from lla.lenses.timeline import Trends, trends

__all__ = ["Comparison", "Support", "Tone", "Trends", "compare", "support", "tone", "trends"]
