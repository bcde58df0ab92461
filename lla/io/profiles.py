"""What a column's cells look like, whatever the order of its rows."""

from dataclasses import dataclass

import polars as pl

from lla.io.cells import as_text
from lla.io.roles import REMARKS

# Enough distinct values to tell prose from codes. They are picked by hash, not by position.
SAMPLE_VALUES = 2000
# Options such as "Strongly agree" and "North Park" average fewer words than this.
OPEN_WORDS = 2.5
# A closed question repeats its few options, and hardly ever offers more than this.
MOST_OPTIONS = 50
# A rating scale has no more steps than this.
SCALE_STEPS = 11
# A cell's start shows its kind, and a name with an address is shorter than this.
SAMPLE_CHARACTERS = 300
# Sentences are mostly in lower case, even in German. Names and addresses hardly are.
PROSE_SHARE = 0.4
# The lines of an address, or a name and a number, average no more words than this.
FIELD_WORDS = 3
# Ideas seldom differ only in a name, so this share of such cells shows a form's wording.
TEMPLATE_SHARE = 1 / 3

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
_NAME = r"\p{Lu}[\p{L}'’.-]*(,? (\p{Lu}[\p{L}'’.-]*|de|del|van|von|la)\b\.?){1,3}"
# Short answers vary in length, so a column of exactly two words in lower case may be names.
_LOWER_NAME = r"\p{Ll}[\p{Ll}'’-]+ \p{Ll}[\p{Ll}'’-]+"
_SELF_DESCRIPTION = (
    r"(?i)^(i am an?|i['’]m an?|i work|i live|i have lived|ich bin|ich wohne|soy|sou|sóc|je suis"
    r"|j['’]habite|ik ben|retired|(mother|father|mum|mom|dad|parent) of)\b"
)
_EMAIL_OR_PHONE = r"\S@\S+\.\S|\+?\d([ ()-]{0,2}\d){8}"
# Hiragana plays the part of lower case: it spells the grammar, and not the names.
_PROSE_WORD = r"(^|\s)\p{Ll}[\p{L}\p{M}'’-]*|\p{Hiragana}"
# Scripts without spaces take about two characters a word.
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\S--[\p{Han}\p{Hiragana}\p{Katakana}]]+"


@dataclass(frozen=True)
class Profile:
    """The shape of a column of words.

    `variety` is the share of distinct values, with a list of ticked boxes counted box by box.
    `holds_names` says that the cells are a few capitalised words, as names and some titles are.
    `holds_contacts` says that they are addresses, or names in a fixed wording.
    `cites_contacts` says that most have an e-mail address or a phone number somewhere.
    """

    mean_words: float
    variety: float
    options: int
    repeats: bool
    is_capitalised: bool
    holds_names: bool
    holds_contacts: bool
    cites_contacts: bool

    @property
    def is_open(self) -> bool:
        """Whether people wrote the cells freely, rather than picking them from a list."""
        is_varied = self.variety > 0.5 or self.options > MOST_OPTIONS
        return is_varied and self.mean_words >= OPEN_WORDS

    @property
    def is_scale(self) -> bool:
        """Whether the cells repeat a handful of values."""
        return self.repeats and self.options <= SCALE_STEPS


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
    start = cell.str.head(SAMPLE_CHARACTERS)
    if sample.select(start.str.contains(f"(?i)^({_NOT_WORDS})$").mean()).item() > 0.5:
        return None
    words, capitals, names, contacts, cites = sample.select(
        words=start.str.count_matches(WORD).mean(),
        capitals=start.str.contains(r"^\p{Lu}").mean(),
        names=start.str.contains(f"^({_NAME}|{_LOWER_NAME})$").mean(),
        contacts=_is_contact(start).mean(),
        cites=start.str.contains(_EMAIL_OR_PHONE).mean(),
    ).row(0)
    boxes = sample.with_columns(cell.str.replace_all(", |;", "|").str.split("|")).explode("cell")
    options = boxes["cell"].n_unique()
    return Profile(
        mean_words=words,
        variety=options / int(boxes["len"].sum()),
        options=options,
        repeats=2 * sample.height <= sample["len"].sum(),
        is_capitalised=capitals > 0.7,
        holds_names=names > 0.7,
        # Some people give an address, and others only their name.
        holds_contacts=contacts > (0.25 if names + contacts > 0.7 else 0.5)
        or _is_template(sample.select(start).to_series()),
        cites_contacts=cites > 0.5,
    )


def describes_writers(cells: pl.Series) -> bool:
    """Tell whether many cells start as a biography does. Some comments do too."""
    marked = as_text(cells).unique().str.contains(_SELF_DESCRIPTION)
    return marked.sum() > TEMPLATE_SHARE * marked.count()


def labels_comments(titles: pl.Series) -> bool:
    """Tell whether titles say that a row is a comment, and perhaps whose, and not what it is about.

    >>> [labels_comments(pl.Series([title])) for title in ("Comment from Aa", "Compost bins")]
    [True, False]
    """
    words = "|".join(rf"\b{word}\b" if word.isascii() else word for word in REMARKS)
    marked = as_text(titles).unique().str.contains(f"(?i){words}")
    return 2 * marked.sum() > marked.count()


def shares_words(titles: pl.Series, bodies: pl.Series) -> bool:
    """Tell capitalised titles from people's names: their words recur in lower case in the bodies.

    >>> bodies = pl.Series(["We need safer lanes"])
    >>> [shares_words(pl.Series([title]), bodies) for title in ("Safer Streets", "Aa Bb")]
    [True, False]
    """
    cell = pl.col("cell")
    title_words, body_words = (
        as_text(series)
        .to_frame("cell")
        .unique()
        .bottom_k(SAMPLE_VALUES, by=cell.hash())
        .select(cell.str.extract_all(r"\p{L}{4,}").explode().drop_nulls())
        .to_series()
        for series in (titles, bodies)
    )
    known = title_words.str.to_lowercase().is_in(body_words.unique().implode())
    # A few names, such as Green or Hill, are words too.
    return 4 * int(known.sum()) > len(known)


def _is_contact(cell: pl.Expr) -> pl.Expr:
    """Tell which cells have a number or an e-mail address, and no sentence around it."""
    plain = cell.str.replace_all(r"\S+@\S+", "@")
    words = plain.str.count_matches(WORD)
    fields = plain.str.count_matches(r"[,;|\n、，،]\s*\S") + 1
    is_list = (fields > 1) & (words <= FIELD_WORDS * fields)
    is_prose = plain.str.count_matches(_PROSE_WORD) > PROSE_SHARE * words
    # A script without capitals shows no prose, so there only a number such as 1-2-3 or 88号 counts.
    is_address = plain.str.contains(r"\p{Lu}\p{Ll}+,? \p{Lu}|\d-\d+-\d|\d+(号|號|번지|丁目)")
    return (
        plain.str.contains(r"[\d@]")
        & (cell.str.len_chars() < SAMPLE_CHARACTERS)
        & (is_list | (~is_prose & (is_address | cell.str.contains(_EMAIL_OR_PHONE))))
    )


def _is_template(cells: pl.Series) -> bool:
    """Tell whether many cells are the same few words around a name, as in "Comment from A B"."""
    # The first word is capitalised in any case, so it is a name only if no other follows.
    frames = cells.str.replace(rf" {_NAME}", " _")
    frames = frames.zip_with(frames != cells, cells.str.replace(rf"^{_NAME}", "_"))
    frames = frames.filter(frames.str.contains(r"\b\p{Ll}{2}") & (frames != cells))
    frames = frames.filter(frames.str.count_matches(WORD) <= 5)
    commonest = frames.unique_counts().max()
    return isinstance(commonest, int) and commonest > max(1, TEMPLATE_SHARE * len(cells))
