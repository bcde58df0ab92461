"""Events, the ideas that belong to them, and their impacts on one another."""

from lla.bridge.impacts import count_impacts

__all__ = ["count_impacts"]
