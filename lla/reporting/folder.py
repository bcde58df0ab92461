"""The output folder."""

import os
from pathlib import Path

from lla.analysis import Analysis, Result, save
from lla.io import write_csv


def report(analysis: Analysis, out: str | os.PathLike[str], *results: Result) -> Path:
    """Write the tables and the saved analysis into a folder, and return it."""
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    tables = {"ideas": analysis.ideas, "themes": analysis.themes, "pairs": analysis.pairs}
    for result in results:
        tables |= result.tables()
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    save(analysis, folder)
    return folder
