"""The part of the word network that the page draws."""

import polars as pl

from lla.analysis import Analysis
from lla.analysis.tables.pairs import network_tables

# More than this is a tangle at any zoom. The exported network has everything.
MOST_THEMES = 96
_MOST_WORDS = 700
_WORDS_PER_THEME = (14, 32)
_LINKS_PER_WORD = 3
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
    """Return each theme's top words, and then those most linked inside it."""
    fewest, most = _WORDS_PER_THEME
    per_theme = min(max(_MOST_WORDS // max(len(themes), 1), fewest), most)
    # A word that names a small theme is drawn there, even if a large one uses it more.
    naming = (
        themes.select(named="theme", name="top_words")
        .explode("name")
        .with_columns(place=_place.over("named"))
        .sort("place", maintain_order=True)
        .unique("name", keep="first")
    )
    words = (
        words.join(naming, "name", "left")
        .with_columns(theme=pl.coalesce("named", "theme"))
        .filter(pl.col("theme").is_in(themes["theme"].implode()))
    )
    strength = _ends(links, words).filter("inner").group_by("name").agg(pl.col("weight").sum())
    return (
        words.join(strength, "name", "left")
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
