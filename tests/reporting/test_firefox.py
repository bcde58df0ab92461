"""A reader's main tasks in Firefox. The other tests drive Chromium."""

import shutil

import polars as pl
import pytest


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if program is None or driver is None:
        pytest.skip("Install firefox and geckodriver to test the page in a second browser.")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 900)
        browser.implicitly_wait(30)
        yield browser


def test_the_main_tasks(firefox, town, town_report, data_of):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.ui import Select, WebDriverWait

    def find(selector):
        return firefox.find_element("css selector", selector)

    def click(selector):
        element = find(selector)
        firefox.execute_script("arguments[0].scrollIntoView({ block: 'center' })", element)
        element.click()

    def counts(scope, ideas):
        count = "return parseInt(document.querySelector(arguments[0])?.textContent)"
        WebDriverWait(firefox, 30).until(
            lambda _: firefox.execute_script(count, f"{scope} .count") == ideas
        )

    def close_panel():
        firefox.switch_to.active_element.send_keys(Keys.ESCAPE)
        find("#panel:not([open])")

    firefox.get((town_report / "report.html").as_uri())
    find("body[data-ready]")
    click(".theme-bar")
    counts("#panel", town.themes["ideas"].max())
    click("#panel .idea-text")
    assert "Why it is in its theme" in find("#panel").text
    close_panel()

    click(".bridges .chip")
    counts("#panel", data_of(town_report)["bridges"][0]["words"][0][1])
    close_panel()
    ideas = int(find(".bridge:not(.unlabelled)").get_attribute("aria-label").split()[1])
    click(".bridge:not(.unlabelled) text")
    counts("#panel", ideas)
    close_panel()
    click("[aria-label='Zoom in']")
    assert "scale(1.6)" in find(".world").get_dom_attribute("transform")
    click(".heat td button")
    assert find("#panel .lead").text.startswith("Of ")
    close_panel()

    libraries = town.ideas.filter(pl.col("text").str.contains("(?i)librar(y|ies)"))
    local = len(libraries.filter(district="Kiln End"))
    find("#search").send_keys("libraries", Keys.TAB)
    assert "librar" in firefox.switch_to.active_element.text.lower()
    counts("#ideas", len(libraries))
    Select(find("[name='facet:district']")).select_by_value("Kiln End")
    counts("#ideas", local)
    firefox.refresh()
    counts("#ideas", local)
    firefox.back()
    counts("#ideas", len(libraries))
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")
