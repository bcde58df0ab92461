"""Show the tables of an analysis. Nothing here computes a result."""

from lla.reporting.folder import check_folder
from lla.reporting.page import plot

__all__ = ["check_folder", "plot"]
