"""Any source to one table."""

from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError


def read_table(source: Any, *, sheet: str | int | None = None) -> pl.DataFrame:
    """Read one table."""
    if isinstance(source, list) and source and isinstance(source[0], Path):
        source = source[0]
    if isinstance(source, str | Path):
        if not Path(source).is_file():
            raise LlaError(f"There is no file {source}. Check the path.")
        return pl.read_csv(Path(source).read_bytes(), infer_schema=False)
    if isinstance(source, pl.DataFrame):
        return source
    if hasattr(source, "columns"):
        return pl.DataFrame({str(name): source[name].tolist() for name in source.columns})
    return pl.DataFrame({"text": pl.Series(list(source), dtype=pl.String)})
