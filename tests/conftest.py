import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import lla

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def town_path():
    """The example corpus."""
    return Path(__file__).parents[1] / "examples" / "ideas.csv"


@pytest.fixture(scope="session")
def town_table(town_path):
    """The example corpus, with every cell as text."""
    return pl.read_csv(town_path, infer_schema=False)


@pytest.fixture(scope="session")
def town(town_path):
    """The example corpus, analysed."""
    return lla.analyze(town_path, date="date", author="author")


@pytest.fixture(scope="module")
def browser():
    """Chromium. Its driver keeps an event loop running, so it must not outlive the module."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("No browser: install chromium to test the pages.")
    driver = pytest.importorskip("playwright.sync_api", reason="Install playwright to drive it.")
    with driver.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
