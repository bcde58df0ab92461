"""What a column's cells look like, whatever the order of its rows."""

from dataclasses import dataclass

import polars as pl

from lla.io.cells import as_text

# Enough distinct values to tell prose from codes. They are picked by hash, not by position.
SAMPLE_VALUES = 2000
# Options such as "Strongly agree" and "North Park" average fewer words than this.
OPEN_WORDS = 2.5
# A closed question repeats its few options, and hardly ever offers more than this.
MOST_OPTIONS = 50

_NOT_WORDS = "|".join(
    [
        r"[^\p{L}]*",
        r"(\w+://|www\.)\S+",
        r"\S+@\S+\.\S+",
        r"[[:ascii:]&&\S]*(\d[[:ascii:]&&\S]*\d|[_/]\S*\d|^[a-z]\d)[[:ascii:]&&\S]*",
        r"(\w+,? ){0,2}[\d/.,: -]*\d:\d\d[\d:. +-]*( ?[a-z]{1,4}){0,2}[\d:+ -]*",
        r"(\d{1,2}[ -][a-z]{3,9}|[a-z]{3,9} \d{1,2}),?[ -]\d{2,4}",
        r"true|false|yes|no|na|n/a|null",
        r"\{.*\}",
        r"(mr|mrs|ms|miss|mx|dr|prof|cllr|herr|frau|sr|sra|m|mme)\.?",  # A person's "Title".
    ]
)
_PERSON = r"^\p{Lu}[\p{Ll}'’.-]+( (\p{Lu}[\p{L}'’.-]*|de|del|van|von|la)){1,3}$"
# Scripts without spaces take about two characters a word.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\S--[\p{Han}\p{Hiragana}\p{Katakana}]]+"


@dataclass(frozen=True)
class Profile:
    """The shape of a column of words.

    `variety` is the share of distinct values, with a list of ticked boxes counted box by box.
    """

    mean_words: float
    variety: float
    options: int
    holds_names: bool

    @property
    def is_open(self) -> bool:
        """Whether people wrote the cells freely, rather than picking them from a list."""
        is_varied = self.variety > 0.5 or self.options > MOST_OPTIONS
        return is_varied and self.mean_words >= OPEN_WORDS and not self.holds_names


def can_hold_text(series: pl.Series) -> bool:
    """Tell whether a column is of a type for text, and not wholly blank."""
    is_text = series.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Object, pl.List(pl.String))
    return is_text and bool(as_text(series).str.contains(r"\S").any())


def profile(series: pl.Series) -> Profile | None:
    """Describe a column, or return None if it holds numbers, dates, codes or addresses.

    >>> profile(pl.Series(["Plant more trees", "Run the buses at night"])).mean_words
    4.0
    >>> profile(pl.Series(["https://example.org/1", "a@example.org", "2024-01-31"])) is None
    True
    """
    if not can_hold_text(series):
        return None
    cell = pl.col("cell")
    cells = as_text(series).str.strip_chars().to_frame("cell").filter(cell != "")
    sample = cells.group_by("cell").len().bottom_k(SAMPLE_VALUES, by=cell.hash())
    shares = sample.select(
        other=cell.str.contains(f"(?i)^({_NOT_WORDS})$").mean(),
        names=cell.str.contains(_PERSON).mean(),
        words=cell.str.count_matches(_WORD).mean(),
    )
    other, names, words = shares.row(0)
    if other > 0.5:
        return None
    boxes = sample.with_columns(cell.str.replace_all(", |;", "|").str.split("|")).explode("cell")
    options = boxes["cell"].n_unique()
    return Profile(words, options / int(boxes["len"].sum()), options, names > 0.7)
