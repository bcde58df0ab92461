"""Structured data as words: `district=Gràcia` and `amount=high` stand beside a row's text.

Numbers and dates are binned, and each category or bin becomes one term.
Zhao, Zhou and Bellonio (2018), section 2.1.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints, distinct, offsets_of, rows_of, spans
from lla.errors import LlaError
from lla.io.dataset import Dataset
from lla.io.table import as_text, find_column
from lla.io.values import as_dates, as_numbers
from lla.messages import counted, quoted
from lla.text.forms import BREAK, encode
from lla.text.pairs import Pairs
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END, FUNCTION, Words

# Features pair with each other, so the work grows with the square of their number.
MOST_FEATURES = 60
# Numbers with no more values than this, such as a five-point scale, are categories already.
_FEW_VALUES = 7
_RANGES = ("low", "medium", "high")
# Dates are cut into the finest of these periods that gives no more than _MOST_PERIODS.
_PERIODS = ("%Y-%m-%d", "%Y-%m", "%Y")
_MOST_PERIODS = 24
_DATE = r"^\d{4}-\d\d-\d\d|^\d\d?[./-]\d\d?[./-]\d{4}"


BETWEEN = "&"


@dataclass(frozen=True)
class Attribute:
    """How a column is read: in ranges between two ``cuts``, by ``period``, or as categories."""

    column: str
    cuts: tuple[float, ...] = ()
    period: str | None = None

    def values(self, cells: pl.Series, date_order: str | None) -> pl.Series:
        """Return each cell's category, range or period, or null if it is empty."""
        if self.period:
            return as_dates(cells, date_order=date_order).dt.to_string(self.period)
        if self.cuts:
            numbers, (low, high) = as_numbers(cells), self.cuts
            return pl.Series(_RANGES).gather((numbers >= low).cast(int) + (numbers > high))
        return _categories(cells)


def fit_attributes(
    dataset: Dataset, wanted: str | Sequence[str], date: str | None, date_order: str | None
) -> tuple[Attribute, ...]:
    """Decide how to read each wanted column, from the rows that take part."""
    wanted = [wanted] if isinstance(wanted, str) else wanted or ()
    names = sorted({find_column(dataset.columns.columns, name) for name in wanted})
    return tuple(_fit(_admitted(dataset, name), name == date, date_order) for name in names)


def feature_lists(
    attributes: Sequence[Attribute], dataset: Dataset, date_order: str | None
) -> pl.Series | None:
    """Return each row's features, if there are attributes. `|` parts a cell's several values.

    >>> from lla.io.dataset import read_dataset
    >>> dataset = read_dataset({"text": ["Trees", "Buses"], "tag": ["b | a", None]})
    >>> feature_lists([Attribute("tag")], dataset, None).to_list()
    [['tag=a', 'tag=b'], []]
    """
    if not attributes:
        return None
    lists, value = [], pl.element().str.strip_chars()
    left_out = dataset.set_aside.is_not_null().arg_true()
    for attribute in attributes:
        cells = dataset.columns[find_column(dataset.columns.columns, attribute.column)]
        values = attribute.values(cells.clone().scatter(left_out, None), date_order)
        parts = values.fill_null("").str.split("|")
        lists.append(
            parts.list.eval(f"{attribute.column}=" + value.filter(value != "").unique().sort())
        )
    features = pl.select(pl.concat_list(lists)).to_series()
    if (most := int(features.list.len().to_numpy().max())) > MOST_FEATURES:
        raise LlaError(
            f"A row has {most} attribute values, and the limit is {MOST_FEATURES}. "
            "Name fewer columns with --attribute / attributes=."
        )
    return features


def describe_attributes(attributes: Sequence[Attribute], dataset: Dataset) -> list[str]:
    """Say where numbers were cut, and how many cells are empty."""
    remarks = []
    for attribute in attributes:
        name = quoted(attribute.column)
        if attribute.cuts:
            low, high = attribute.cuts
            remarks.append(f"Attribute {name} is low under {low:,.6g} and high over {high:,.6g}.")
        if empty := _categories(_admitted(dataset, attribute.column)).null_count():
            remarks.append(f"Attribute {name} is empty in {counted(empty, 'row')}.")
    return remarks


def _admitted(dataset: Dataset, name: str) -> pl.Series:
    return dataset.columns[name].filter(dataset.set_aside.is_null())


def _categories(cells: pl.Series) -> pl.Series:
    texts = as_text(cells).str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    return texts.str.replace(r"^(-?\d+)\.0+$", "$1").replace("", None)


def _fit(cells: pl.Series, is_date: bool, date_order: str | None) -> Attribute:
    name, values = cells.name, _categories(cells).drop_nulls()
    if values.str.to_lowercase().n_unique() < 2:
        found = f"only the value {quoted(values[0])}" if len(values) else "no value"
        raise LlaError(f"Attribute {quoted(name)} has {found}. Choose a column that varies.")
    if is_date or values.str.contains(_DATE).all():
        dates = as_dates(cells, date_order=date_order).dt.date().unique().drop_nulls()
        few = (each for each in _PERIODS if dates.dt.to_string(each).n_unique() <= _MOST_PERIODS)
        return Attribute(name, period=next(few, _PERIODS[-1]))
    # A leading zero marks a code, such as a postcode.
    if values.n_unique() > _FEW_VALUES and not values.str.contains(r"^0\d").any():
        with suppress(LlaError):
            return Attribute(name, cuts=_cuts(as_numbers(cells).drop_nulls().to_numpy()))
        if values.str.contains(r"^\W*\d[\d., ]*\W*$").mean() > 0.9:  # type: ignore[operator]
            as_numbers(cells)  # Numbers with a slip among them get the error that names it.
    return Attribute(name)


def _cuts(numbers: Floats) -> tuple[float, float]:
    """Cut at the thirds. An end value that fills its third is a range, and the rest is halved.

    >>> _cuts(np.array([0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5]))
    (1.0, 3.0)
    """
    low, high = np.quantile(numbers, [1 / 3, 2 / 3], method="nearest")
    least, most = numbers.min(), numbers.max()
    between = numbers[(numbers > least) & (numbers < most)]
    if len(between) and (low == least or high == most):
        middle = np.quantile(between, 0.5, method="higher")
        low, high = (
            between.min() if low == least else middle,
            between.max() if high == most else middle,
        )
    return float(low), float(high)


def with_feature_pairs(near: Pairs, words: Words, counts: Ints) -> Pairs:
    """Pair each of a row's last ``counts`` words, its features, with every word before it."""
    at, _ = spans(words.offsets[1:] - counts, counts)
    row = words.rows[at]
    before, offsets = spans(words.offsets[row], at - words.offsets[row])
    which = rows_of(offsets)
    firsts = np.concatenate([near.first, words.ids[before]]).astype(np.int64)
    keys, pair = distinct(firsts * words.size + np.append(near.second, words.ids[at[which]]))
    rows = np.append(rows_of(near.held.indptr), row[which])
    columns = np.append(pair[near.held.indices], pair[len(near) :])
    held = csr_array((np.ones(len(rows), bool), (rows, columns)), (len(words), len(keys)))
    first, second = (part.astype(np.int32) for part in np.divmod(keys, max(words.size, 1)))
    starting = np.append(pair[: len(near)], np.int32(-1))[near.starting]
    return Pairs(first, second, held.astype(np.int8), starting)


def with_features(tokens: Tokens, features: pl.Series) -> Tokens:
    """Append each row's list of features to its text, as a clause of content words."""
    counts = features.list.len().to_numpy().astype(np.int64)
    written, spellings = encode(features.explode())
    stem, names = encode(spellings.str.to_lowercase())
    stems = pl.concat([tokens.stems, names.filter(~names.is_in(tokens.stems.implode()))])
    word = names.cast(pl.Enum(stems)).to_physical().to_numpy().astype(np.int32)[stem]

    # Each feature takes two forms: a break before a row's first or else "&", and itself.
    first = len(tokens.entries)
    added = np.column_stack([np.full(len(written), first + 1), written + first + 2])
    added[offsets_of(counts)[:-1][counts > 0], 0] = first
    at = np.repeat(tokens.offsets[1:], 2 * counts)
    # "No comment" beside a row's features says as little as a blank does.
    forms = np.where(tokens.answers[rows_of(tokens.offsets)], tokens.forms, first)
    forms = np.insert(forms, at, added.ravel())
    spelling = pl.concat([pl.Series([BREAK, BETWEEN]), spellings])
    uses = np.append([0, 0], np.bincount(written, minlength=len(spellings)))
    roles = np.append([CLAUSE_END, FUNCTION], word)
    # No text is in language -1, so a frozen reading never mistakes a spelling for one of these.
    more = {"spelling": spelling, "language": -1, "bare": spelling, "uses": uses, "word": roles}
    entries = pl.concat([tokens.entries, pl.DataFrame(more).cast(tokens.entries.schema)])

    ids = entries["word"].to_numpy()[forms]
    positions = np.flatnonzero(ids >= 0).astype(np.int32)
    offsets = tokens.offsets + offsets_of(2 * counts)
    starts = np.searchsorted(positions, offsets)
    return replace(
        tokens,
        forms=forms,
        offsets=offsets,
        entries=entries,
        stems=stems,
        words=Words(ids[positions], starts, len(stems), tokens.words.languages, stems),
        positions=positions,
    )
