"""Groups of ideas, and what each holds more or less often than the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.uncertainty import LEVEL, fisher_test, holm, wilson_interval
from lla.errors import LlaError
from lla.io.cells import as_text
from lla.io.messages import quoted
from lla.lenses.sentences import left_out
from lla.lenses.significance import ratio
from lla.lenses.voices import Voices
from lla.text.chunks import encode
from lla.text.ragged import Ints
from lla.text.vectors import Floats

# Enough for the countries of the world. More values are ids, amounts or free text.
MOST_GROUPS = 300


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows that have a group: ``index`` points into the sorted ``names``."""

    voices: Voices
    index: Ints
    names: pl.Series
    column: str
    notes: list[str]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ideas(self) -> Ints:
        """The rows in each group."""
        return np.bincount(self.index, minlength=len(self))

    @cached_property
    def sizes(self) -> Floats:
        """The voices in each group."""
        return self.voices.totals(self.index, len(self))


def read_groups(voices: Voices, by: str) -> Groups:
    """Group the rows by a column. Spaces around a name do not count, and a blank is no group."""
    column = voices.column(by, "--group / by=")
    index, names = encode(as_text(column).str.strip_chars().replace("", None))
    known, name = index >= 0, quoted(column.name)
    if len(names) < 2:
        held = f"only one group, {quoted(names[0])}" if len(names) else "only empty cells"
        raise LlaError(f"Column {name} has {held}. Choose a column with two groups or more.")
    if len(names) > MOST_GROUPS:
        raise LlaError(
            f"Column {name} has {len(names):,} different values, too many to compare. "
            f"Choose a column with at most {MOST_GROUPS} groups, or join values into ranges."
        )
    notes = left_out(int((~known).sum()), column.name)
    return Groups(voices.where(known), index[known], names.alias("group"), column.name, notes)


def contrasts(groups: Groups, things: pl.DataFrame, held: csr_array) -> pl.DataFrame:
    """Set each group's share of each thing against the share among all the other groups.

    ``things`` names the columns of ``held``. The p-value is Fisher's, on voices, with Holm's
    correction for the whole table.
    """
    ideas, hits = (
        part.toarray().T for part in groups.voices.count(groups.index, len(groups), held)
    )
    holders, total = hits.sum(axis=1, keepdims=True), groups.sizes.sum()
    share = ideas / groups.ideas
    others = (ideas.sum(axis=1, keepdims=True) - ideas) / (groups.ideas.sum() - groups.ideas)
    low, high = wilson_interval(share * groups.sizes, groups.sizes)
    p_values = corrected(fisher_test(hits, groups.sizes, holders, total))
    # A campaign can lift a group's rows above the others while its voices stay below them.
    side = np.sign(share - others) * ((hits * total > holders * groups.sizes) == (share > others))
    finding = np.select([(p_values < LEVEL) & (side == s) for s in (1, -1)], ["over", "under"], "")
    columns = {
        "ideas": ideas,
        "distinct_ideas": hits,
        "share": share,
        "low": low,
        "high": high,
        "others_share": others,
        "lift": ratio(share, others),
        "p_value": p_values,
        "finding": finding,
    }
    return (
        things.join(groups.names.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(**{name: pl.Series(cells.ravel()) for name, cells in columns.items()})
        .with_columns(pl.col("finding").cast(pl.String).replace("", None))
        .fill_nan(None)
    )


def count_authors(groups: Groups, column: str) -> Ints:
    """Count the authors in each theme and group, in the order of `contrasts`.

    An idea with no author counts as a person of its own.
    """
    voices = groups.voices
    names = as_text(voices.analysis.column(column).gather(voices.rows))
    author, _ = encode(names.str.strip_chars().str.to_lowercase().replace("", None))
    author = np.where(author >= 0, author, len(voices) + np.arange(len(voices)))
    cell = (voices.theme * len(groups) + groups.index).astype(np.int64)
    people = np.unique((cell << 32 | author)[voices.theme >= 0])
    return np.bincount(people >> 32, minlength=len(voices.themes) * len(groups))


def corrected(p_values: Floats) -> Floats:
    """Apply Holm's correction to a table with a column a group. Two groups make only one test.

    >>> corrected(np.array([[0.01, 0.01], [0.2, 0.2]])).tolist()
    [[0.02, 0.02], [0.2, 0.2]]
    """
    if p_values.shape[1] == 2:
        return np.repeat(holm(p_values.max(axis=1))[:, None], 2, axis=1)
    return holm(p_values.ravel()).reshape(p_values.shape)
