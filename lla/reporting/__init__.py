"""Show the tables of an analysis. Nothing here computes a result."""

from lla.reporting.folder import check_folder
from lla.reporting.notebook import plot
from lla.reporting.output import report

__all__ = ["check_folder", "plot", "report"]
