"""The one table that every analysis starts from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lla.io.names import find_column
from lla.io.sources import read_table


@dataclass(frozen=True)
class Corpus:
    """Ideas as they were read, one row each, in input order."""

    ids: pl.Series
    texts: pl.Series
    columns: pl.DataFrame
    set_aside: pl.Series
    text_columns: tuple[str, ...]
    id_column: str | None
    paths: tuple[Path, ...]
    notes: tuple[str, ...]


def read_corpus(
    source: Any,
    *,
    text: Any = None,
    id: str | None = None,
    sheet: str | int | None = None,
    where: Any = None,
    exclude_ids: Any = (),
    join: Any = (),
    on: str | None = None,
    text_optional: bool = False,
) -> Corpus:
    """Read ideas from files, a frame or a list of texts."""
    frame = read_table(source, sheet=sheet)
    wanted = [text or "text"] if isinstance(text, str | None) else text
    names = [find_column(frame.columns, name) for name in wanted]
    id = id or ("id" if "id" in frame.columns else None)
    ids = frame[id] if id else pl.int_range(1, frame.height + 1, eager=True)
    texts = frame.select(pl.concat_str(names, separator="\n", ignore_nulls=True)).to_series()
    return Corpus(
        ids=ids.cast(pl.String).alias("id"),
        texts=texts.alias("text"),
        columns=frame.drop([id] if id else []).drop(names if names == ["text"] else []),
        set_aside=pl.repeat(None, frame.height, dtype=pl.String, eager=True).alias("set_aside"),
        text_columns=tuple(names),
        id_column=id,
        paths=(Path(source),) if isinstance(source, str | Path) else (),
        notes=(),
    )
