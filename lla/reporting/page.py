"""One HTML file that holds its data, its styles and its script."""

import base64
import hashlib
import re
import zlib
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from lla.analysis import Analysis, Result
from lla.reporting.about import page_title
from lla.reporting.page_data import as_json, page_data
from lla.reporting.privacy import Privacy

_ASSETS = Path(__file__).with_name("assets")
_STYLES = (
    *("base", "pieces", "overview", "network", "ideas", "panel"),
    *("tables", "charts", "narrow", "print"),
)
_IMPORT = re.compile(r'^import [^;]*? from "\./(\w+)\.js";\n', re.MULTILINE)
# Data stays plain, so that anyone can search the file for what it holds, until it adds this many
# bytes to the text. Then it is deflated.
PLAIN_BYTES = 2_600_000
_THEMES_WITHOUT_SCRIPT = 30


def render_page(
    analysis: Analysis,
    results: list[Result],
    privacy: Privacy,
    *,
    title: str | None = None,
    subthemes: bool = False,
    only: str | None = None,
) -> str:
    """Return the page, or with ``only`` a page of that one part."""
    parts, columns = page_data(analysis, results, privacy, subthemes)
    # Without "<", no text can end the element that holds the data.
    data = as_json(parts | {"only": only}, columns).replace("<", "\\u003c")
    encoded = data.encode(errors="replace")
    packed = len(encoded) > PLAIN_BYTES + int(columns["text"].str.len_bytes().sum())
    script = _script()
    return Template(_asset("page.html")).substitute(
        title=escape(privacy.text(page_title(analysis, title))),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        styles="".join(_asset(f"{name}.css") for name in _STYLES),
        themes=_plain_themes(parts["themes"]),
        data_type="application/octet-stream" if packed else "application/json",
        data=base64.b64encode(zlib.compress(encoded, 1)).decode() if packed else data,
        script=script,
    )


def write_page(page: str, path: Path) -> None:
    """Write a page byte for byte, as the hash of its script requires."""
    path.write_bytes(page.encode(errors="replace"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _script() -> str:
    """Join the script's modules into one, each after those that it imports.

    They then share one scope, so no two may declare the same name.
    """
    sources: list[str] = []
    seen: set[str] = set()

    def add(name: str) -> None:
        seen.add(name)
        source = _asset(f"{name}.js")
        for imported in _IMPORT.findall(source):
            if imported not in seen:
                add(imported)
        sources.append(_IMPORT.sub("", source).replace("\nexport ", "\n"))

    add("main")
    return "\n".join(sources)


def _plain_themes(themes: list[dict[str, Any]]) -> str:
    """List the themes for a mail preview, which runs no script."""
    return "".join(
        f"<li><bdi>{escape(theme['label'])}</bdi>: {theme['ideas']:,} ({theme['theme_class']})</li>"
        for theme in themes[:_THEMES_WITHOUT_SCRIPT]
    )
