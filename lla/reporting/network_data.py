"""The part of the word network that the page draws."""

import polars as pl

from lla.analysis import Analysis
from lla.analysis.pair_table import network_tables

# More than this is a tangle at any zoom. The exported network has everything.
MOST_THEMES = 48
_MOST_WORDS = 520
_WORDS_PER_THEME = (12, 36)
_INNER_LINKS_PER_WORD = 1.6
_OUTER_LINKS_PER_THEME = 4
_HEAVIEST_PAIRS = 12_000


def drawn_network(analysis: Analysis) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the leading words of the largest themes, and the heaviest links between them.

    Words have their ``word`` id, ``theme`` and ``ideas``. Links name their ends by row.
    """
    parsed = analysis.crowd.parsed
    themes = analysis.themes.sort(-pl.col("ideas"), "theme").head(MOST_THEMES)
    words, links = network_tables(analysis.model, parsed, analysis.pairs.head(_HEAVIEST_PAIRS))
    fewest, most = _WORDS_PER_THEME
    per_theme = min(max(_MOST_WORDS // max(len(themes), 1), fewest), most)

    ids = parsed.tokens.spellings.to_frame("name").with_row_index("word")
    named = themes.select("theme", name="top_words").explode("name").with_row_index("place")
    words = (
        words.filter(pl.col("theme").is_in(themes["theme"].implode()))
        .join(named, ["theme", "name"], "left")
        .sort("place", -pl.col("ideas"), "name", nulls_last=True)
        .filter(pl.int_range(pl.len()).over("theme") < per_theme)
        .join(ids, "name", maintain_order="left_right")
        .unique("name", keep="first", maintain_order=True)
        .with_row_index("row")
    )
    for end in ("low", "high"):
        ends = words.select(**{end: "name", f"{end}_row": "row", f"{end}_theme": "theme"})
        links = links.join(ends, end)
    inner, place = pl.col("low_theme") == pl.col("high_theme"), pl.int_range(pl.len())
    links = links.sort(-pl.col("weight"), "low", "high").filter(
        pl.when(inner)
        .then(place.over("low_theme", "high_theme") < _INNER_LINKS_PER_WORD * per_theme)
        .otherwise(place.over(inner) < _OUTER_LINKS_PER_THEME * len(themes))
    )
    return words["word", "theme", "ideas"], links["low_row", "high_row", "phrase", "ideas"]
