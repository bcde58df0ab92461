import base64
import json
import re
import zlib

import pytest

import lla


@pytest.fixture(scope="session")
def town_results(town, town_path):
    """One result of every kind, by the name of its function."""
    impacts = lla.cross_impact(town, town_path.with_name("events.csv"))
    return {
        "shortlist": lla.shortlist(town, 6),
        "evaluate": lla.evaluate(town, "selected"),
        "cross_impact": impacts,
        "support": lla.support(town, "votes_for", "votes_against"),
        "compare": lla.compare(town, "district"),
        "trends": lla.trends(town, events=impacts),
        "tone": lla.tone(town, by="district"),
    }


@pytest.fixture(scope="session")
def town_report(town, town_results, tmp_path_factory):
    """The example corpus's output folder, with every section."""
    out = tmp_path_factory.mktemp("town")
    return lla.report(town, out, *town_results.values(), subthemes=True)


@pytest.fixture(scope="session")
def small():
    return lla.analyze(["More bike lanes", "Safer bike lanes", "Plant more trees", "n/a"])


@pytest.fixture(scope="session")
def data_of():
    """Return the function that reads the data inside a folder's page."""

    def read(folder):
        page = (folder / "report.html").read_text("utf-8")
        kind, data = re.search(r'<script id="data" type="(.*?)">(.*?)</script>', page).groups()
        plain = kind == "application/json"
        return json.loads(data if plain else zlib.decompress(base64.b64decode(data)))

    return read


@pytest.fixture(scope="module")
def _opener(browser):
    """Open pages, keep them for the module, and note every error, dialog and request."""
    context, faults, pages = browser.new_context(), [], {}
    context.set_default_timeout(10_000)

    def open_page(path, width=1280):
        if (path, width) in pages:
            return pages[path, width]
        page = context.new_page()
        address = (path / "report.html" if path.is_dir() else path).as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == address or faults.append(asked.url))
        page.goto(address)
        assert faults == []
        if path.is_dir():
            page.wait_for_selector("body[data-ready]", state="attached")
        pages[path, width] = page
        return page

    yield open_page, faults, pages
    context.close()


@pytest.fixture
def visit(_opener):
    """Return the function that opens a folder's page. Any error or request fails the test."""
    open_page, faults, pages = _opener
    faults.clear()
    yield open_page
    for page in pages.values():
        page.keyboard.press("Escape")
    assert faults == []


@pytest.fixture
def page(visit, town_report):
    return visit(town_report)


@pytest.fixture(scope="session")
def listed():
    """Return the function that gives the ids in a list of ideas, after showing all of it."""

    def ids(scope):
        return scope.evaluate(
            """scope => {
                const list = [...scope.querySelectorAll(".ideas")].at(-1);
                const more = list?.nextElementSibling;
                while (more && !more.hidden) more.click();
                return [...(list?.children ?? [])].map(idea => idea.dataset.id);
            }"""
        )

    return ids


@pytest.fixture(scope="session")
def groups_of(town):
    """Return the function that gives the copy groups of some ids, as lists fold copies."""
    group = {id: first or id for id, first in town.ideas["id", "duplicate_of"].rows()}
    return lambda ids: {group[id] for id in ids}
