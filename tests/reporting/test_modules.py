"""The page's scripts are ES modules: separate scopes, no import circle, no work on import."""

import json
import re
from graphlib import TopologicalSorter
from importlib.resources import files
from urllib.parse import unquote

import pytest

import lla
from lla.reporting.page import plot

SOURCES = {
    f"lla/{path.name}": path.read_text("utf-8")
    for path in (files("lla.reporting") / "assets").iterdir()
    if path.name.endswith(".js")
}
IMPORTS = {name: re.findall(r'\bfrom "(.+?)";', source) for name, source in SOURCES.items()}
ENTRY = "lla/main.js"


@pytest.fixture(scope="module")
def html(small):
    return plot(small).html


@pytest.fixture
def tab(browser):
    page = browser.new_page()
    page.set_default_timeout(10_000)
    yield page
    page.close()


@pytest.fixture
def run(tab, html):
    """Return the function that runs a module in an empty page that has only the import map."""
    import_map = re.search(r'(?s)<script type="importmap".*?</script>', html)[0]

    def result_of(source):
        tab.set_content(import_map)
        return tab.evaluate(f"async () => {{ {source} }}")

    return result_of


def test_imports_have_no_circle_and_the_entry_needs_every_module():
    order = list(TopologicalSorter(IMPORTS).static_order())
    assert set(order) == set(SOURCES)
    assert set(SOURCES).difference(*IMPORTS.values()) == {ENTRY}


def test_the_page_holds_each_module_unchanged(html):
    urls = json.loads(re.search(r'(?s)type="importmap".*?>(.*?)</script>', html)[1])["imports"]
    held = {name: unquote(url.partition(",")[2]) for name, url in urls.items()}
    assert held == {name: f"{source}//# sourceURL={name}" for name, source in SOURCES.items()}


def test_modules_import_without_a_document_or_data_and_keep_their_names_private(run):
    assert "const FORMATS" in SOURCES["lla/format.js"]
    seen = run(
        f"""
        const names = {json.dumps(sorted(set(SOURCES) - {ENTRY}))};
        const [touched, globals] = [[], Object.keys(window).length];
        for (const name of ["querySelector", "getElementById", "createElement", "addEventListener"])
            document[name] = () => touched.push(name);
        const modules = await Promise.all(names.map(name => import(name)));
        const exported = modules.flatMap(Object.keys);
        return {{
            touched,
            newGlobals: Object.keys(window).length - globals,
            exported: ["percent", "FORMATS"].map(name => exported.includes(name)),
            visible: [typeof percent, typeof FORMATS],
        }};"""
    )
    assert seen == {
        "touched": [],
        "newGlobals": 0,
        "exported": [True, False],
        "visible": ["undefined", "undefined"],
    }


def test_another_page_can_show_one_analysis_after_another(run, small):
    other = lla.analyze(["Longer library hours", "Quiet library rooms", "Library bike racks"])
    first, second = (
        re.search(r'<script id="data".*?>(.*?)</script>', plot(analysis).html)[1]
        for analysis in (small, other)
    )
    found = run(
        f"""
        const store = await import("lla/data.js");
        const {{ selectRows }} = await import("lla/selection.js");
        return [{first}, {second}].map(data => {{
            store.setData(data);
            return selectRows({{ search: "bike" }}).map(row => store.ideas.text[row]).sort();
        }});"""
    )
    assert found == [["More bike lanes", "Safer bike lanes"], ["Library bike racks"]]


def test_the_policy_runs_only_the_pages_own_scripts(tab, html, tmp_path):
    foreign = (
        "<script>window.ran = true</script>"
        '<script src="data:text/javascript,window.ran = true"></script>'
        """<script type="module">import "data:text/javascript,window.ran = true"</script>"""
    )
    path = tmp_path / "page.html"
    path.write_text(html.replace("<main>", f"<main>{foreign}"), "utf-8")
    tab.goto(path.as_uri())
    tab.wait_for_selector("body[data-ready]", state="attached")
    assert tab.evaluate("window.ran") is None


def test_the_nonce_is_reproducible_and_follows_the_content(html, small):
    nonce = re.search(r"'nonce-(\w+)'", html)[1]
    assert plot(small).html == html
    assert nonce not in plot(small, part="network").html


def test_a_title_does_not_run_into_its_text_on_one_line(run):
    source = r'return (await import("lla/format.js")).oneLine("Benches\n\n In the park\n")'
    assert run(source) == "Benches / In the park"
