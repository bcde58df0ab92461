"""The page, or one of its plots, in a notebook."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import polars as pl

from lla.analysis import Analysis, Result
from lla.analysis.options import check_choice, check_count
from lla.analysis.result import check_analysis
from lla.reporting.given import gather_results
from lla.reporting.page import render_page
from lla.reporting.privacy import privacy_for

PARTS = ("overview", "network", "ideas", "results", "method")


@dataclass(frozen=True, repr=False)
class Plot:
    """A page that a notebook shows in a frame of its own."""

    html: str
    height: int

    def __repr__(self) -> str:
        return "<lla plot: show it in a notebook, or save its .html>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Lexical link analysis" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {self.height}px; border: 0" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )


def plot(
    analysis: Analysis,
    *results: Result | pl.DataFrame,
    part: str | None = None,
    show: str | Iterable[str] = (),
    height: int = 760,
) -> Plot:
    """Return the report's page for a notebook, or only one ``part`` of it.

    The parts are "overview", "network", "ideas" (with authority against expertise), "results"
    and "method".

    >>> from lla import analyze
    >>> plot(analyze(["More bike lanes", "Safer bike lanes"]), part="network")._repr_html_()[:7]
    '<iframe'
    """
    check_analysis(analysis)
    only = None if part is None else check_choice(part, "part", PARTS)
    findings = gather_results(analysis, results)
    privacy = privacy_for(analysis, show, findings)
    return Plot(render_page(analysis, findings, privacy, only=only), check_count(height, "height"))
