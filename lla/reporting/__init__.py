"""Show the tables of an analysis. Nothing here computes a result."""

from lla.reporting.folder import report

__all__ = ["report"]
