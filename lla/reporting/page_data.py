"""Everything that the page knows, as one JSON document."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from lla.analysis import Analysis, Result
from lla.reporting.about import about_analysis, theme_records
from lla.reporting.holding import held_rows
from lla.reporting.idea_data import Columns, idea_columns, shown_columns, word_columns
from lla.reporting.network_data import drawn_network
from lla.reporting.privacy import Privacy
from lla.reporting.sections import Section, sections_for


def page_data(
    analysis: Analysis, results: list[Result], privacy: Privacy, subthemes: bool
) -> tuple[dict[str, Any], Columns]:
    """Return the page's small nested parts, and its long columns."""
    sections = sections_for(results, privacy)
    named = {
        "themes": theme_records(analysis),
        "sections": [section.record() for section in sections],
    }
    nodes, links = drawn_network(analysis)
    ids = [id for owner in _naming_ideas(named) for id in owner["ids"]]
    phrases = pl.concat([links["phrase"], analysis.themes["top_pairs"].explode()])
    rows = held_rows(analysis, ids, phrases)
    places = analysis.ideas["id"].gather(rows).to_frame().with_row_index("place")
    _refer_by_place(named, places)

    words, number = word_columns(analysis, rows, nodes["word"].to_numpy(), privacy)
    shown = shown_columns(analysis, rows, privacy)
    parts = {
        **named,
        "about": about_analysis(analysis, privacy),
        "nodes": nodes.with_columns(word=number[nodes["word"].to_numpy()]).rows(),
        "links": links.rows(),
        "shown": list(shown),
        "subthemes": [],
        "facets": [],
        "measures": [],
    }
    columns = idea_columns(analysis, rows, privacy) | words
    columns |= {f"shown_{at}": cells for at, cells in enumerate(shown.values())}
    if subthemes:
        parts["subthemes"] = analysis.subthemes["theme", "label", "ideas"].to_dicts()
        members = analysis.subthemes.select(id="ids").with_row_index("part").explode("id")
        columns["subtheme"] = places.join(members, "id", "left", maintain_order="left")["part"]
    for section in sections:
        _add_idea_facts(section, places, parts, columns)
    return privacy.data(parts), columns


def as_json(parts: dict[str, Any], columns: Columns) -> str:
    """Join the parts and the columns. Polars writes the long ones many times faster."""
    lists = pl.DataFrame({name: column.implode() for name, column in columns.items()})
    small = json.dumps(parts, ensure_ascii=False, separators=(",", ":"), default=_plain)
    return f'{small[:-1]},"columns":{lists.write_ndjson().rstrip()}}}'


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def _naming_ideas(value: Any) -> Iterator[dict[str, Any]]:
    """Yield every dict that has ``ids``."""
    if isinstance(value, dict) and "ids" in value:
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _naming_ideas(each)


def _refer_by_place(named: Any, places: pl.DataFrame) -> None:
    """Turn ``ids`` into ``rows`` of the page, so that an idea that it lacks leaves no trace."""
    owners = list(_naming_ideas(named))
    wanted = pl.Series([id for owner in owners for id in owner["ids"]], dtype=pl.String)
    place = dict(places.filter(pl.col("id").is_in(wanted.implode()))["id", "place"].rows())
    for owner in owners:
        owner["rows"] = [place.get(id) for id in owner.pop("ids")]


def _add_idea_facts(
    section: Section, places: pl.DataFrame, parts: dict[str, Any], columns: Columns
) -> None:
    for facet in section.facets:
        held = facet.members.join(places, "id").drop_nulls().sort("value", "place")
        members = held.group_by("value", maintain_order=True).agg("place")
        if facet.order is not None:
            members = members.sort(pl.col("value").cast(pl.Enum(facet.order)))
        columns[f"facet_{len(parts['facets'])}"] = members["place"]
        parts["facets"].append({"name": facet.name, "values": members["value"].to_list()})
    for measure in section.measures:
        values = places.join(measure.values, "id", "left", maintain_order="left")["value"]
        columns[f"measure_{len(parts['measures'])}"] = values.cast(pl.Float64).round(4)
        parts["measures"].append(measure.record())
