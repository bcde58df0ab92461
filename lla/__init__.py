"""Lexical link analysis: the themes in a pile of ideas, and which ideas to read first.

>>> import lla
>>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes", "n/a"])
>>> analysis.ideas["set_aside"].to_list()
[None, None, 'non-answer']
"""

import gc
import sys
from importlib import import_module, util
from typing import TYPE_CHECKING, Any

from lla.errors import LlaError, Question

if TYPE_CHECKING:
    from lla.analysis.agreement import agreement, coding_sample
    from lla.analysis.analysis import Analysis
    from lla.analysis.documents import roll_up
    from lla.analysis.edits import edit, suggest_moves
    from lla.analysis.preview import preview
    from lla.analysis.storage import load, save
    from lla.bridge.coding import code
    from lla.bridge.frame import CodeFrame
    from lla.bridge.impacts import cross_impact
    from lla.lenses.compare import compare
    from lla.lenses.support import support
    from lla.lenses.tone import tone
    from lla.lenses.trends import trends
    from lla.pipeline import analyze, score
    from lla.project import Project
    from lla.ranking.assign import assign
    from lla.ranking.evaluate import evaluate
    from lla.ranking.learn import learn
    from lla.ranking.select import select
    from lla.ranking.shortlist import shortlist
    from lla.ranking.standings import standings
    from lla.reporting.feedback import feedback
    from lla.reporting.jury import hand_in, put_away, read_jury, run_jury, run_selection
    from lla.reporting.privacy import masked_pieces
    from lla.reporting.report import report
    from lla.study import Study, run_study
    from lla.survey import Survey, run_survey

__version__ = "0.2.0"

__all__ = [
    "Analysis",
    "CodeFrame",
    "LlaError",
    "Project",
    "Question",
    "Study",
    "Survey",
    "agreement",
    "analyze",
    "assign",
    "code",
    "coding_sample",
    "compare",
    "cross_impact",
    "edit",
    "evaluate",
    "feedback",
    "hand_in",
    "learn",
    "load",
    "masked_pieces",
    "preview",
    "put_away",
    "read_jury",
    "report",
    "roll_up",
    "run_jury",
    "run_selection",
    "run_study",
    "run_survey",
    "save",
    "score",
    "select",
    "shortlist",
    "standings",
    "suggest_moves",
    "support",
    "tone",
    "trends",
]

# A name's module is imported on first use, so that `import lla` and `lla --help` are instant.
_HOMES = {
    "Analysis": "analysis.analysis",
    "CodeFrame": "bridge.frame",
    "Project": "project",
    "Study": "study",
    "Survey": "survey",
    "agreement": "analysis.agreement",
    "analyze": "pipeline",
    "assign": "ranking.assign",
    "code": "bridge.coding",
    "coding_sample": "analysis.agreement",
    "compare": "lenses.compare",
    "cross_impact": "bridge.impacts",
    "edit": "analysis.edits",
    "suggest_moves": "analysis.edits",
    "evaluate": "ranking.evaluate",
    "feedback": "reporting.feedback",
    "learn": "ranking.learn",
    "load": "analysis.storage",
    "masked_pieces": "reporting.privacy",
    "preview": "analysis.preview",
    "report": "reporting.report",
    "roll_up": "analysis.documents",
    "hand_in": "reporting.jury",
    "put_away": "reporting.jury",
    "read_jury": "reporting.jury",
    "run_jury": "reporting.jury",
    "run_selection": "reporting.jury",
    "run_study": "study",
    "run_survey": "survey",
    "save": "analysis.storage",
    "score": "pipeline",
    "select": "ranking.select",
    "shortlist": "ranking.shortlist",
    "standings": "ranking.standings",
    "support": "lenses.support",
    "tone": "lenses.tone",
    "trends": "lenses.trends",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lla' has no attribute {name!r}")
    home = f"lla.{_HOMES[name]}"
    if home not in sys.modules:
        _import_quickly(home)
    return getattr(import_module(home), name)


def _import_quickly(module: str) -> None:
    """Imports make no garbage, and looking for it would add a quarter to their time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        _defer_numpy_tools()
        import_module(module)
        # This moves all objects to the oldest generation, or the next two searches would walk them.
        # A caller's own freeze must stay. Python 3.12 itself freezes a few hundred objects.
        if gc.get_freeze_count() < 1000:
            gc.freeze()
            gc.unfreeze()
    finally:
        if collecting:
            gc.enable()


def _defer_numpy_tools() -> None:
    """Load NumPy's Fortran and test tools on first use, which spares a sixth of all import time.

    SciPy copies every name of NumPy's, and would load them although it never calls them.
    """
    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules and (spec := util.find_spec(f"numpy.{name}")):
            spec.loader = util.LazyLoader(spec.loader)  # type: ignore[arg-type]
            module = sys.modules[spec.name] = util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(sys.modules["numpy"], name, module)


def __dir__() -> list[str]:
    return __all__
