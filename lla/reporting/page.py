"""The report's page: one HTML file that holds its data, its styles and its ES modules.

The modules import each other as ``lla/NAME.js``, and an import map resolves each name to a
``data:`` URL. A server can offer the same files by mapping the prefix ``lla/`` to their folder.
`plot` shows the page, or one part of it, in a notebook.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_choice, check_count
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.messages import quoted
from lla.reporting.page_data import Columns, as_json, page_data, page_title
from lla.reporting.privacy import Privacy, privacy_for
from lla.study import ReadingList

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("base", "sections", "results", "media")  # in the order of the cascade
# Left unescaped in a module's URL, to keep it short and legible. None of them ends a URL, a JSON
# string or a script element.
_URL_SAFE = " !$&'()*+,/:;=>?@[]^`{|}"
# Data stays plain, so that anyone can search the file for what it holds, until it adds this many
# bytes to the text. Then it is deflated.
PLAIN_BYTES = 2_600_000
_THEMES_WITHOUT_SCRIPT = 30
_PAGE_PARTS = ("overview", "network", "ideas", "results", "method")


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
    only = None if part is None else check_choice(part, "part", _PAGE_PARTS)
    findings = gather_results(analysis, results)
    privacy = privacy_for(analysis, show, findings)
    page = render_questions({"": (findings, privacy)}, page_title(analysis, None), False, only)
    return Plot(page, check_count(height, "height"))


def gather_results(analysis: Analysis, passed: Iterable[object]) -> list[Result]:
    """Check the results, and put what the ranking learnt from a jury before them."""
    results = [_as_result(analysis, each) for each in passed]
    learning = analysis.learning
    return results if learning is None or learning in results else [learning, *results]


def render_questions(
    questions: Mapping[str, tuple[list[Result], Privacy]],
    title: str,
    subthemes: bool,
    only: str | None = None,
) -> str:
    """Return a page that holds each question's data, and links to them if there are several."""
    scripts, links, themes = [], [], []
    for number, (name, (results, privacy)) in enumerate(questions.items(), 1):
        parts, columns = page_data(privacy.analysis, results, privacy, subthemes)
        id = "data" if number == 1 else f"data-{number}"
        scripts.append(_data_script(id, parts | {"only": only}, columns))
        label, title = escape(privacy.text(name)), privacy.text(title)
        links.append(f'<a href="?question={number}" data-shows="{id}" dir="auto">{label}</a>')
        listed = _plain_themes(parts["themes"])
        themes.append(f"<li>{label}<ol>{listed}</ol></li>" if len(questions) > 1 else listed)
    switch = f'<div class="questions" role="group" aria-label="Questions">{"".join(links)}</div>'
    fields = {
        "title": escape(title),
        "styles": "".join(_asset(f"{name}.css") for name in _STYLES),
        "questions": switch if len(questions) > 1 else "",
        "themes": "".join(themes),
        "data": "\n".join(scripts),
        "import_map": _import_map(),
    }
    # Imported modules inherit a nonce, but not a hash, so the policy need not allow all data: URLs.
    # As a digest of the content it is reproducible, and no text in the page can contain it.
    nonce = hashlib.sha256("".join(fields.values()).encode(errors="replace")).hexdigest()
    return Template(_asset("page.html")).substitute(fields, nonce=nonce)


def write_page(page: str, path: Path) -> None:
    """Write a page as UTF-8, with the same line ends on every system."""
    path.write_bytes(page.encode(errors="replace"))


def _as_result(analysis: Analysis, result: object) -> Result:
    if isinstance(result, ReadingList):
        result = result.entries
    if isinstance(result, Result):
        # Its findings may quote an idea that this analysis has set aside.
        if isinstance(ideas := getattr(result, "ideas", None), pl.DataFrame) and "id" in ideas:
            # A selection also gives a reason to the rows that are set aside.
            named = ideas.filter("selected") if result.title == "Selection" else ideas
            _check_ids(analysis, named["id"], result.title)
        return result
    if not isinstance(result, pl.DataFrame) or not {"id", "reason"} <= set(result.columns):
        raise LlaError(
            f"A report cannot show this {type(result).__name__}. Pass what lla.evaluate, "
            "shortlist, cross_impact, support, compare, trends or tone returned."
        )
    entries = result.with_columns(pl.col("id").cast(pl.String))
    _check_ids(analysis, entries["id"], ReadingList.title)
    return ReadingList.of(analysis, entries)


def _check_ids(analysis: Analysis, ids: pl.Series, title: str) -> None:
    known = analysis.ideas["id"].filter(analysis.ideas["set_aside"].is_null())
    if len(unknown := ids.filter(~ids.cast(pl.String).is_in(known.implode()))):
        raise LlaError(
            f"The result {quoted(title)} holds the id {quoted(unknown[0])}, which this analysis "
            "lacks or has set aside. Make the result from the same analysis."
        )


def _data_script(id: str, parts: dict[str, Any], columns: Columns) -> str:
    # Without "<", no text can end the element that holds the data.
    data, kind = as_json(parts, columns).replace(b"<", b"\\u003c"), "json"
    if len(data) > PLAIN_BYTES + int(columns["text"].str.len_bytes().sum()):
        data, kind = base64.b64encode(zlib.compress(data, 1)), "octet-stream"
    return f'<script id="{id}" type="application/{kind}">{data.decode()}</script>'


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _import_map() -> str:
    """Return the import map that embeds every module."""
    imports = {}
    for path in sorted(_ASSETS.glob("*.js")):
        name = f"lla/{path.name}"
        # sourceURL names the module in stack traces, in place of its whole URL.
        source = f"{_asset(path.name)}//# sourceURL={name}"
        imports[name] = f"data:text/javascript;charset=utf-8,{quote(source, _URL_SAFE)}"
    return json.dumps({"imports": imports}, indent=0)


def _plain_themes(themes: list[dict[str, Any]]) -> str:
    """List the themes for a mail preview, which runs no script."""
    return "".join(
        f"<li><bdi>{escape(theme['label'])}</bdi>: {theme['ideas']:,} ({theme['theme_class']})</li>"
        for theme in themes[:_THEMES_WITHOUT_SCRIPT]
    )
