"""Follow some things through time: themes, pairs or events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.errors import LlaError
from lla.lenses.significance import ratio
from lla.lenses.terms import pairs_of
from lla.lenses.timing.bursts import around, came_late, find_bursts
from lla.lenses.timing.growth import LEAST_IDEAS, growth_table
from lla.lenses.timing.periods import Periods
from lla.text.chunks import encode
from lla.text.ragged import Ints
from lla.text.vectors import Floats

# Rarer pairs seldom pass a test, and each one makes the correction stricter for all.
_MOST_PAIRS = 2000


@dataclass(frozen=True, eq=False)
class Tracks:
    """``held`` has a 1 for each thing (column) of each dated row. ``things`` ends with a name."""

    kind: str
    periods: Periods
    things: pl.DataFrame
    held: csr_array

    @cached_property
    def counts(self) -> tuple[csr_array, csr_array]:
        """The rows and the voices of each period (row) that hold each thing."""
        return self.periods.voices.count(self.periods.index, len(self.periods), self.held)

    @cached_property
    def _filled(self) -> tuple[Ints, Floats, Floats]:
        """The periods with ideas, their voices by thing, and their voices in all."""
        filled = np.flatnonzero(self.periods.ideas)
        return filled, self.counts[1][filled].toarray(), self.periods.sizes[filled]

    def series(self, zeros: bool = True) -> pl.DataFrame:
        """Return each thing's ideas and share by period. An empty period has no share."""
        ideas, hits = (part.T.tocsr() for part in self.counts)
        if zeros:
            thing, place = np.divmod(np.arange(ideas.shape[0] * ideas.shape[1]), ideas.shape[1])
            seen, voices = ideas.toarray().ravel(), hits.toarray().ravel()
        else:
            (thing, place), seen, voices = ideas.tocoo().coords, ideas.data, hits.data
        cells = {
            "period": self.periods.starts.gather(place),
            "ideas": seen,
            "share": ratio(seen, self.periods.ideas[place]),
            "distinct_ideas": voices,
        }
        return self.things[thing].hstack(pl.DataFrame(cells)).fill_nan(None)

    def trends(self) -> pl.DataFrame:
        """Return each thing's trend and first appearance."""
        filled, hits, sizes = self._filled
        ideas = pl.Series(self.counts[0].sum(axis=0))
        first = pl.Series(filled[(hits > 0).argmax(axis=0)]).set(ideas == 0, None)
        table = {
            "ideas": ideas,
            **growth_table(self.periods, self.held).to_dict(),
            "first_seen": self.periods.starts.gather(first),
            "new": came_late(hits, sizes),
        }
        return self.things.hstack(pl.DataFrame(table))

    def bursts(self) -> pl.DataFrame:
        """Return the periods in which a thing's share leaps."""
        filled, hits, sizes = self._filled
        found = find_bursts(hits, sizes)
        place, thing = found["place"].to_numpy(), found["thing"].to_numpy()
        counts, rows = self.counts[0][filled].toarray(), self.periods.ideas[filled]
        share = counts[place, thing] / rows[place]
        usual = ratio(around(counts)[place, thing], around(rows[:, None].astype(float))[place, 0])
        table = {
            "kind": pl.repeat(self.kind, len(found), eager=True),
            "name": self.things[:, -1].gather(thing),
            "period": self.periods.starts.gather(filled[place]),
            "ideas": counts[place, thing],
            "share": share,
            "usual_share": usual,
            "lift": ratio(share, usual),
            "p_value": found["p_value"],
        }
        return pl.DataFrame(table).filter(share > usual).fill_nan(None)


def pair_tracks(periods: Periods) -> Tracks:
    """Follow the pairs that most voices use."""
    pairs = pairs_of(periods.voices).without(periods.voices.analysis.options.date)
    holders = (pairs.held.T @ periods.voices.weight).round(6)
    common = np.flatnonzero(holders >= LEAST_IDEAS)
    chosen = common[np.argsort(-holders[common], kind="stable")[:_MOST_PAIRS]]
    return Tracks("pair", periods, pairs.phrases(chosen).to_frame(), pairs.held[:, chosen])


def event_tracks(periods: Periods, events: Any) -> Tracks:
    """Follow the events of a cross impact analysis."""
    assigned = getattr(events, "assignments", None)
    if not isinstance(assigned, pl.DataFrame):
        raise LlaError(
            f"events= got a {type(events).__name__}. Give it the result of lla.cross_impact."
        )
    if not assigned["id"].is_in(periods.voices.analysis.ideas["id"].implode()).all():
        raise LlaError("The events are of other ideas. Run lla.cross_impact on this analysis.")
    rows = periods.voices.ideas("id").with_row_index()
    found = assigned.select("id", "event").drop_nulls().unique().join(rows, "id")
    # An event that no idea was assigned to still gets its rows.
    listed = getattr(events, "events", assigned)["event"]
    event, names = encode(pl.concat([found["event"], listed]).cast(pl.String))
    cells = (found["index"].to_numpy(), event[: len(found)])
    held = csr_array((np.ones(len(found), np.int8), cells), (len(rows), len(names)))
    return Tracks("event", periods, names.to_frame("event"), held)
