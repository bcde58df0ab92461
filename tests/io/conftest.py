import csv
from pathlib import Path

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="ideas.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def example_rows():
    """The example corpus with its header, as the standard library reads it."""
    path = Path(__file__).parents[2] / "examples" / "ideas.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))
