"""Markup, formulas and other writing systems, in a browser."""

import polars as pl
import pytest

import lla

IMAGE = "<img src=x onerror=alert(1)>"
TEXTS = [
    f"</script><script>alert(2)</script> bike lanes {IMAGE}",
    "<!--<script> $title ${data} bike lanes \u2028 near the school",
    '=HYPERLINK("x") safer bike lanes',
    "نريد المزيد من الحافلات في المدينة",
    "延长图书馆开放时间",
    "Multi-storey car parks, constructor and __proto__ café",
]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    path, column = folder / f"{IMAGE}.csv", f"<b>{IMAGE}"
    ids = [f'"><svg onload=alert({row})>' for row in range(len(TEXTS))]
    pl.DataFrame({"id": ids, "text": TEXTS, column: [IMAGE, "__proto__"] * 3}).write_csv(path)
    analysis = lla.analyze(path, text="text", language=["english", "arabic", "chinese"])
    analysis = lla.edit(analysis, rename={0: f"</noscript>{IMAGE}"})
    results = lla.compare(analysis, column), lla.shortlist(analysis, 3)
    return lla.report(analysis, folder / "out", *results)


def test_markup_stays_text_everywhere(visit, hostile):
    page = visit(hostile)
    assert page.inner_text("h1") == page.title() == IMAGE
    assert TEXTS[0] in page.inner_text("#ideas")
    assert f"</noscript>{IMAGE}" in page.inner_text(".theme-bars")
    page.evaluate(
        """() => {
            for (const each of document.querySelectorAll(".idea-text, .theme-bar, .heat button")) {
                each.click();
                if (document.querySelector("img, svg[onload]")) throw new Error(each.textContent);
            }
        }"""
    )
    assert page.locator("script").count() == 3
    assert (hostile / "report.html").read_text("utf-8").count("<img") == 0


@pytest.mark.parametrize(
    ("search", "marked"),
    [
        ("<img", "<img"),
        ("cafe", "café"),
        ("الحافلات", "الحافلات"),
        ("图书馆", "图书馆"),
        ('"car parks"', "car parks"),
        ("(", "("),
    ],
)
def test_search_marks_any_text(visit, hostile, search, marked):
    page = visit(hostile)
    page.fill("input[type=search]", search)
    assert page.locator("#ideas mark").first.inner_text() == marked


def test_right_to_left_text_runs_right_to_left(visit, hostile):
    page = visit(hostile)
    page.fill("input[type=search]", "المدينة")
    assert page.eval_on_selector("#ideas .idea-text", "e => getComputedStyle(e).direction") == "rtl"


def test_a_download_runs_no_formula(visit, hostile):
    page = visit(hostile)
    page.fill("input[type=search]", "hyperlink")
    with page.expect_download() as download:
        page.locator("#ideas").get_by_text("Download").click()
    assert pl.read_csv(download.value.path())["text"].to_list() == ["'" + TEXTS[2]]
