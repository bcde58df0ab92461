"""Lexical link analysis: the themes in a pile of ideas, and which ideas to read first.

>>> import lla
>>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes", "n/a"])
>>> analysis.ideas["set_aside"].to_list()
[None, None, 'non-answer']
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lla.errors import LlaError, Question

if TYPE_CHECKING:
    from lla.analysis import (
        Analysis,
        agreement,
        analyze,
        coding_sample,
        edit,
        load,
        roll_up,
        save,
        score,
    )
    from lla.bridge import cross_impact
    from lla.lenses import compare, support, tone, trends
    from lla.ranking import evaluate, learn, shortlist
    from lla.reporting import report

__version__ = "0.1.0"

__all__ = [
    "Analysis",
    "LlaError",
    "Question",
    "agreement",
    "analyze",
    "coding_sample",
    "compare",
    "cross_impact",
    "edit",
    "evaluate",
    "learn",
    "load",
    "report",
    "roll_up",
    "save",
    "score",
    "shortlist",
    "support",
    "tone",
    "trends",
]

# A name's package is imported on first use, so that `import lla` and `lla --help` are instant.
_HOMES = {
    **dict.fromkeys(("evaluate", "learn", "shortlist"), "ranking"),
    **dict.fromkeys(("compare", "support", "tone", "trends"), "lenses"),
    "cross_impact": "bridge",
    "report": "reporting",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lla' has no attribute {name!r}")
    # Imports make no garbage, and looking for it would add a tenth to their time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return getattr(import_module(f"lla.{_HOMES.get(name, 'analysis')}"), name)
    finally:
        if collecting:
            gc.enable()


def __dir__() -> list[str]:
    return __all__
