"""The parts of a section: blocks to draw, facets to filter by and measures to sort by.

A block is plain JSON data with a ``kind``, and the page's script has a renderer for each kind.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lla.io.table import as_text
from lla.reporting.masking import without_cut_ends

Block = dict[str, Any]
TABLE_ROWS = 100
_TABLE_COLUMNS = 14
_CELL_CHARACTERS = 2_000


@dataclass(frozen=True, eq=False)
class Facet:
    """A way to filter the ideas. ``members`` has an ``id`` and a ``value``, and ids may repeat.

    The values are offered in the given ``order``, or else sorted.
    """

    name: str
    members: pl.DataFrame
    order: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Measure:
    """A number to sort the ideas by and to show on each. ``values`` has ``id`` and ``value``."""

    name: str
    meaning: str
    format: str
    values: pl.DataFrame

    def record(self) -> dict[str, str]:
        return {"name": self.name, "meaning": self.meaning, "format": self.format}


@dataclass(frozen=True, eq=False)
class Section:
    """One result in the page. A block refers to ideas by a list called ``ids``.

    The ``lead`` answers the section's question in one plain sentence, which is safe to quote
    alone. The ``sentences`` give the figures. A section that is ``first`` opens the page.
    ``ids`` are the ideas that the finding consists of, as a list of winners does, and
    ``codes`` is the block with each code's count, share and interval.
    """

    title: str
    lead: str
    sentences: list[str]
    blocks: list[Block]
    facets: list[Facet] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    tab: str | None = None
    first: bool = False
    ids: list[str] = field(default_factory=list)
    codes: Block | None = None

    def record(self) -> dict[str, Any]:
        names = {"title": self.title, "tab": self.tab or self.title, "first": self.first}
        return {**names, "lead": self.lead, "sentences": self.sentences, "blocks": self.blocks}


def records(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Return a table's rows as values that JSON can hold."""
    return pl.DataFrame([_json_column(column) for column in table]).to_dicts()


def block(kind: str, title: str, note: str = "", **content: Any) -> Block:
    """Return a block. ``note`` says how to read it, and tables become lists of records."""
    plain = {k: records(v) if isinstance(v, pl.DataFrame) else v for k, v in content.items()}
    return {"kind": kind, "title": title, "note": note, **plain}


def table_block(
    title: str,
    table: pl.DataFrame,
    note: str = "",
    *,
    total: int | None = None,
    formats: Mapping[str, Any] | None = None,
    **content: Any,
) -> Block:
    """Return a table's first rows. An ``id``, ``theme`` or ``phrase`` leads to its ideas."""
    shown = table.head(TABLE_ROWS)
    if "id" in shown.columns:
        content["ids"] = shown["id"].cast(pl.String).to_list()
        shown = shown.drop("id", "text", strict=False)
    if "theme" in shown.columns:
        shown = shown.drop("label", "theme_label", "theme_class", strict=False)
    columns = (
        as_text(each).str.replace_all(r"\|", ", ") if each.dtype.is_nested() else each
        for each in shown
    )
    cells = pl.DataFrame([_json_column(column) for column in columns][:_TABLE_COLUMNS])
    return block(
        "table",
        title,
        note,
        columns=cells.columns,
        cells=cells.rows(),
        total=len(table) if total is None else total,
        formats=[(formats or {}).get(name) for name in cells.columns],
        **content,
    )


def heat_block(
    title: str,
    note: str,
    down: pl.DataFrame,
    across: pl.DataFrame,
    cells: pl.DataFrame,
    **content: Any,
) -> Block:
    """Return a matrix. A cell has a ``value``, and the ``key`` of its row and of its column.

    A row or column is a ``theme``, or the ``name`` of a value of a ``facet``.
    """
    for side, headings in {"down": down, "across": across}.items():
        places = headings.select(pl.col("key").alias(side)).with_row_index("place")
        cells = cells.join(places, side).drop(side).rename({"place": side})
    cells = cells.drop_nulls("value").sort("down", "across")
    heads = {"down": down.drop("key"), "across": across.drop("key")}
    return block("heat", title, note, cells=cells, **heads, **content)


def ideas_block(title: str, ids: pl.Series, note: str = "", **content: Any) -> Block:
    """Return a list of ideas."""
    return block("ideas", title, note, ids=ids.to_list(), **content)


def _json_column(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_float():
        finite = column.set(~column.is_finite().fill_null(True), None)
        return finite.cast(pl.Float64).round_sig_figs(7)
    if dtype.is_integer() or dtype == pl.Boolean:
        return column
    if isinstance(dtype, pl.List) and dtype.inner.is_numeric():
        number = pl.element().cast(pl.Float64)
        return column.list.eval(pl.when(number.is_finite()).then(number.round_sig_figs(7)))
    if dtype == pl.List(pl.String):
        column = column.list.join(", ")
    texts = as_text(column)
    too_long = (texts.str.len_chars() > _CELL_CHARACTERS).fill_null(False)
    if not too_long.any():
        return texts
    cut = [without_cut_ends(f"{text[:_CELL_CHARACTERS]}…") for text in texts.filter(too_long)]
    return texts.clone().scatter(too_long.arg_true(), cut)
