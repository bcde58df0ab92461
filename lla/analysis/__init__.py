"""The fitted model and the `Analysis`: analyze, score, edit, explain, save and load."""

from lla.analysis.documents import Documents, roll_up
from lla.analysis.explanation import Explanation
from lla.analysis.findings import Result
from lla.analysis.newcomers import score
from lla.analysis.pipeline import analyze
from lla.analysis.result import Analysis, SpreadAnalysis
from lla.analysis.saving.storage import load, save
from lla.analysis.steering.coding import Agreement, agreement, coding_sample
from lla.analysis.steering.editing import edit

__all__ = [
    "Agreement",
    "Analysis",
    "Documents",
    "Explanation",
    "Result",
    "SpreadAnalysis",
    "agreement",
    "analyze",
    "coding_sample",
    "edit",
    "load",
    "roll_up",
    "save",
    "score",
]
