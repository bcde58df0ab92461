"""The part of the word network that the page draws."""

import polars as pl

from lla.analysis import Analysis
from lla.analysis.pair_table import network_tables

# More than this is a tangle at any zoom. The exported network has everything.
MOST_THEMES = 96
_MOST_WORDS = 700
_WORDS_PER_THEME = (14, 32)
# A theme's first words are those that name it. The rest are those most linked inside it.
_NAMING_WORDS = 5
_LINKS_PER_WORD = 2
_OUTER_LINKS_PER_THEME = 3
_HEAVIEST_PAIRS = 30_000

_place = pl.int_range(pl.len())


def drawn_network(analysis: Analysis) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the leading words of the largest themes, and the heaviest links between them.

    Words have their ``word`` id, ``theme`` and ``ideas``. Links name their ends by row.
    """
    parsed = analysis.crowd.parsed
    themes = analysis.themes.sort(-pl.col("ideas"), "theme").head(MOST_THEMES)
    words, links = network_tables(analysis.model, parsed, analysis.pairs.head(_HEAVIEST_PAIRS))
    links = links.drop("theme").with_row_index("link")
    words = (
        _leading_words(words, links, themes)
        .join(
            parsed.tokens.spellings.to_frame("name").with_row_index("word"),
            "name",
            maintain_order="left_right",
        )
        .unique("name", keep="first", maintain_order=True)
        .with_row_index("row")
    )
    ends = _ends(links, words, "row").sort(-pl.col("weight"), "link", "row")
    # Each word keeps its heaviest links, and each theme its heaviest ties to the others.
    inner = ends.filter("inner").filter(_place.over("row") < _LINKS_PER_WORD)
    outer = ends.filter(~pl.col("inner")).filter(_place.over("theme") < _OUTER_LINKS_PER_THEME)
    kept = (
        ends.filter(pl.col("link").is_in(pl.concat([inner["link"], outer["link"]]).implode()))
        .group_by("link", maintain_order=True)
        .agg(low_row=pl.col("row").min(), high_row=pl.col("row").max())
        .join(links, "link", maintain_order="left")
    )
    return words["word", "theme", "ideas"], kept["low_row", "high_row", "phrase", "ideas"]


def _leading_words(words: pl.DataFrame, links: pl.DataFrame, themes: pl.DataFrame) -> pl.DataFrame:
    fewest, most = _WORDS_PER_THEME
    per_theme = min(max(_MOST_WORDS // max(len(themes), 1), fewest), most)
    words = words.filter(pl.col("theme").is_in(themes["theme"].implode()))
    strength = _ends(links, words).filter("inner").group_by("name").agg(pl.col("weight").sum())
    naming = themes.select("theme", name=pl.col("top_words").list.head(_NAMING_WORDS))
    return (
        words.join(naming.explode("name").with_row_index("place"), ["theme", "name"], "left")
        .join(strength, "name", "left")
        .sort("place", -pl.col("weight").round(6), -pl.col("ideas"), "name", nulls_last=True)
        .filter(_place.over("theme") < per_theme)
    )


def _ends(links: pl.DataFrame, words: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Return both ends of each link among these words, and whether it is ``inner`` to a theme."""
    ends = pl.concat(links.select("link", "weight", name=end) for end in ("low", "high"))
    theme = pl.col("theme")
    return (
        ends.join(words.select("name", "theme", *columns), "name")
        .filter(pl.len().over("link") == 2)
        .with_columns(inner=theme.min().over("link") == theme.max().over("link"))
    )
