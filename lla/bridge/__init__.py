"""Events, the ideas that belong to them, and their impacts on one another."""

from lla.bridge.assigned import count_impacts
from lla.bridge.pipeline import METHODS, cross_impact
from lla.bridge.reference import ImpactAccuracy
from lla.bridge.result import CrossImpact

__all__ = ["METHODS", "CrossImpact", "ImpactAccuracy", "count_impacts", "cross_impact"]
