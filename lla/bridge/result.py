"""`CrossImpact`: the tables of one cross-impact analysis."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis import Result
from lla.analysis.options import check_choice
from lla.bridge.counting import count_pairs
from lla.bridge.events import find_event
from lla.bridge.narration import narrate
from lla.bridge.reference import ImpactAccuracy, judge_impacts
from lla.bridge.tables import RAISED, impact_table
from lla.bridge.themes import no_theme_map
from lla.errors import LlaError
from lla.io.messages import counted
from lla.io.names import unique_names

# From about this many labels the sizes of the events are right enough to lean on.
ENOUGH_LABELS = 100


@dataclass(frozen=True, eq=False, repr=False)
class CrossImpact(Result):
    """How often each event comes up when another does. docs/cross-impact.md has the columns.

    ``total`` ideas took part, and ``labelled`` of them had known events. ``texts`` has their
    ``id`` and ``text``. ``rank_curve`` comes with the paper's method, and ``group_impacts`` and
    ``differences`` with ``by``. With the themes as events, ``mentions`` has the ``id`` and
    ``event`` of the other themes that ideas touch on. ``notes`` are for the analyst.
    """

    title: ClassVar[str] = "Cross impact"
    impacts: pl.DataFrame
    events: pl.DataFrame
    assignments: pl.DataFrame
    texts: pl.DataFrame
    method: str
    threshold: float
    total: int
    labelled: int
    theme_events: pl.DataFrame = field(default_factory=no_theme_map)
    to_label: pl.DataFrame = field(default_factory=pl.DataFrame)
    rank_curve: pl.DataFrame | None = None
    group_impacts: pl.DataFrame | None = None
    differences: pl.DataFrame | None = None
    notes: tuple[str, ...] = ()
    mentions: pl.DataFrame | None = None

    @property
    def estimated(self) -> bool:
        """Whether the counts of ``impacts`` are estimates, and not those of ``assignments``."""
        return self.method == "refined" and 0 < self.labelled < self.total

    @cached_property
    def assigned(self) -> pl.DataFrame:
        """``impacts``, with the counts and shares of the very ideas that `ideas` returns.

        An estimated share stays as ``estimate``. The interval takes in both, and a pair is only
        ``significant`` if their lifts agree.
        """
        impacts = self.impacts.with_columns(estimate="probability")
        if not self.estimated:
            return impacts
        names = self.events["event"]
        rows = self.assignments["id"].rank("dense").to_numpy() - 1
        columns = self.assignments["event"].cast(pl.Enum(names)).to_physical().to_numpy()
        held = csr_array((np.ones(len(rows)), (rows, columns)), (self.total, len(names)))
        plain = impact_table(count_pairs(held), names.to_list(), self.threshold)
        return plain.with_columns(
            low=pl.min_horizontal("probability", impacts["low"]),
            high=pl.max_horizontal("probability", impacts["high"]),
            p_value=impacts["p_value"],
            significant=((pl.col("lift") > 1) == (impacts["lift"] > 1)).fill_null(False)
            & impacts["significant"],
            estimate=impacts["probability"],
        )

    @property
    def exploratory(self) -> bool:
        """Whether too few ideas are labelled to check the assignment."""
        return self.labelled < min(ENOUGH_LABELS, self.total)

    @property
    def links(self) -> pl.DataFrame:
        """The significant pairs with a lift above 1, once each, from the smaller event.

        They are ordered by the lift at the low end of their interval. With the themes as events,
        each direction is a link of its own.
        """
        return self.links_in(self.impacts)

    def links_in(self, impacts: pl.DataFrame) -> pl.DataFrame:
        """Return the `links` of ``impacts`` or of ``assigned``."""
        sure_lift = (pl.col("low") * pl.col("lift") / pl.col("probability")).round(9)
        raised = impacts.filter(RAISED).sort(-sure_lift, "given_ideas", maintain_order=True)
        if self.mentions is not None:
            return raised
        smaller, same = (
            pl.col("given_ideas") < pl.col("event_ideas"),
            pl.col("given_ideas") == pl.col("event_ideas"),
        )
        return raised.filter(smaller | same & (pl.col("given") < pl.col("event")))

    def matrix(self, value: str = "probability", group: object = None) -> pl.DataFrame:
        """Return a column of the impacts with a row for each given event and a null diagonal."""
        impacts, names = self.impacts, self.events["event"].to_list()
        check_choice(value, "impact column", tuple(impacts.columns[2:]))
        if group is not None:
            if self.group_impacts is None:
                raise LlaError("This result has no groups. Pass by= to get them.")
            groups = tuple(self.group_impacts["group"].unique(maintain_order=True))
            impacts = self.group_impacts.filter(group=check_choice(str(group), "group", groups))
        off_diagonal = ~np.eye(len(names), dtype=bool)
        place = np.where(off_diagonal, off_diagonal.cumsum().reshape(off_diagonal.shape) - 1, -1)
        values = impacts[value].extend_constant(None, 1)
        columns = [pl.Series(names), *(values.gather(each) for each in place.T)]
        return pl.DataFrame(dict(zip(unique_names(["given", *names]), columns, strict=True)))

    def ideas(self, given: str, event: str | None = None) -> pl.DataFrame:
        """Return the ideas behind a cell, or those of one event, by their lower ``score``."""
        names = self.events["event"].to_list()
        wanted = {names[find_event(names, each)] for each in (given, event) if each is not None}
        cells = self.assignments.filter(pl.col("event").is_in(wanted))
        if self.mentions is not None and len(wanted) > 1:
            own = pl.col("event") == names[find_event(names, given)]
            others = self.mentions.filter(pl.col("event").is_in(wanted), ~own)
            cells = pl.concat([cells.filter(own), others], how="diagonal")
        held = cells.filter(pl.len().over("id") == len(wanted)).group_by("id", maintain_order=True)
        ideas = held.agg(pl.col("score").min(), pl.col("known").first())
        shown = self.texts.join(ideas, "id", maintain_order="left")
        return shown.sort("score", descending=True, maintain_order=True)

    def against(self, reference: Any) -> ImpactAccuracy:
        """Judge the strong impacts by another result, or by a matrix in a frame or a file."""
        if isinstance(reference, CrossImpact):
            reference = reference.impacts.with_columns(pl.col("probability").fill_null(0))
        names = self.events["event"].to_list()
        return judge_impacts(self.impacts, names, reference, self.threshold)

    def tables(self) -> dict[str, pl.DataFrame]:
        main = {"impacts": self.impacts, "events": self.events, "assignments": self.assignments}
        further = {
            "impact_matrix": self.matrix(),
            "mentions": self.mentions,
            "theme_events": self.theme_events,
            "rank_curve": self.rank_curve,
            "group_impacts": self.group_impacts,
            "impact_differences": self.differences,
            "to_label": self.to_label if self.exploratory else None,
        }
        return main | {
            name: each for name, each in further.items() if each is not None and len(each)
        }

    def summary(self) -> list[str]:
        return narrate(self)

    def advice(self) -> list[str]:
        label = (
            f"For surer figures, label the {counted(len(self.to_label), 'random row')} in "
            "to_label, and pass them as --known / known=."
        )
        wanted = self.exploratory and self.mentions is None and len(self.to_label) > 0
        return [*[label] * wanted, *self.notes]
