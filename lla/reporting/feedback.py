"""`feedback`: a row for each entrant, with the outcome, marks and comments, for a mail merge.

Unless names are asked for, marks and comments are sorted by value, so that their place does not
tell whose they are, and a judge's name or contact details inside a comment are masked.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_columns
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.io.filters import EXCLUDED
from lla.io.table import as_text, as_typed, find_column, unique_names
from lla.messages import about, counted
from lla.ranking.marks import ids_in, read_frame, read_marks
from lla.ranking.rounds import idea_numbers, with_rows
from lla.ranking.select import Selection
from lla.reporting.masking import inflected, masked_texts, regions_of

# A shorter part of a name, such as "de" or an initial, is in too many sentences.
_SHORTEST_NAME_PART = 3


@dataclass(frozen=True, eq=False, repr=False)
class Feedback(Result):
    """The table of ``entrants``. A report writes it as a file, and keeps it out of the page."""

    title: ClassVar[str] = "Feedback"
    in_page: ClassVar[bool] = False
    entrants: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"feedback": self.entrants}

    def summary(self) -> list[str]:
        return [f"A row for each of {counted(len(self.entrants), 'idea')}, for a mail merge."]


def feedback(
    analysis: Analysis,
    selection: Selection,
    comments: Any = None,
    *,
    columns: str | Iterable[str] = (),
    judge_names: bool = False,
) -> Feedback:
    """Tell each entrant who has not withdrawn the outcome. See docs/jury.md.

    ``comments`` is a frame or file of ``id``, ``judge`` and ``comment``. ``columns`` names input
    columns to add beside the author's, such as an address.

    >>> import lla
    >>> taught = lla.learn(lla.analyze(["Free buses", "Plant trees"]), [2, 5])
    >>> feedback(taught, lla.select(taught, 1)).entrants["id", "outcome", "marks"].rows()
    [('2', 'selected', '5'), ('1', 'not selected', '2')]
    """
    ideas = check_analysis(analysis).ideas
    if not isinstance(selection, Selection) or set(selection.ideas["id"]) != set(ideas["id"]):
        raise LlaError("selection must be what lla.select returned for this analysis.")
    numbers = idea_numbers(analysis)
    given = read_marks(analysis, None)
    said = _read_comments(analysis, comments)
    if not judge_names:
        judges = {*analysis.log.marks["judge"], *said["judge"]}
        said = said.with_columns(_anonymous(analysis, said["comment"], judges))

    def gathered(table: pl.DataFrame, name: str, separator: str) -> pl.DataFrame:
        """Join the values of a copy group, as its members were read once for all."""
        value = pl.col(name)
        text = value.round(2).cast(pl.String).str.strip_suffix(".0") if name == "mark" else value
        text = pl.format("{}: {}", "judge", text) if judge_names else text
        rows = with_rows(analysis, table, numbers).unique(["idea", "judge", name])
        return rows.sort(name, "judge").group_by("idea").agg(text.str.join(separator).alias(name))

    # A blank criterion is estimated for the merit, but an entrant is told only what was given.
    filled = given.drop_nulls("mark").filter(pl.col("weight") > 0)
    means = filled.group_by("id", "judge").agg(pl.col("mark").dot("weight") / pl.sum("weight"))
    parts = [gathered(means, "mark", ", ").rename({"mark": "marks"})]
    by_criterion = with_rows(analysis, given.drop_nulls(["criterion", "mark"]), numbers)
    for name in by_criterion["criterion"].unique().sort():
        mean = pl.col("mark").mean().round(2).alias(f"mean_{name}")
        parts.append(by_criterion.filter(criterion=name).group_by("idea").agg(mean))
    parts.append(gathered(said, "comment", "\n\n").rename({"comment": "comments"}))

    rows = ideas.select("id", "set_aside", idea=numbers).with_row_index("row")
    table = selection.ideas.join(rows, "id", maintain_order="left")
    table = table.filter(pl.col("set_aside").ne_missing(EXCLUDED))
    for part in parts:
        table = table.drop(part.columns[1], strict=False)
        table = table.join(part, "idea", "left", maintain_order="left")
    # The merit of an unread idea is a guess from its text, which is no verdict to send.
    is_read = pl.col("marks").is_not_null()
    ours = table.select(
        "id",
        "text",
        pl.when("selected")
        .then(pl.lit("selected"))
        .otherwise(pl.lit("not selected"))
        .alias("outcome"),
        "reason",
        *(pl.when(is_read).then(pl.col(n).round(2)) for n in ("rank", "merit") if n in table),
        *(part.columns[1] for part in parts),
    )
    wanted = [analysis.options.author, *check_columns(columns, "columns")]
    theirs = {each.name: each for each in map(analysis.column, filter(None, wanted))}
    names = unique_names([*ours.columns, *theirs])[ours.width :]
    added = (as_text(each).gather(table["row"]) for each in theirs.values())
    return Feedback(ours.with_columns(**dict(zip(names, added, strict=True))))


def _read_comments(analysis: Analysis, source: Any) -> pl.DataFrame:
    names = ("judge", "comment")
    if source is None or (isinstance(source, pl.DataFrame) and source.is_empty()):
        return pl.DataFrame(schema=dict.fromkeys(("id", *names), pl.String))
    with about("comments"):
        frame = read_frame(source, *names)
        cells = {name: as_typed(frame[find_column(frame.columns, name)]) for name in names}
        table = pl.DataFrame({"id": ids_in(analysis, frame), **cells})
    return table.drop_nulls(["id", "comment"]).with_columns(pl.col("judge").fill_null(""))


def _anonymous(analysis: Analysis, comments: pl.Series, judges: set[str]) -> pl.Series:
    """Mask contact details, each judge's whole name, and its parts where they have a capital."""
    regions = regions_of(analysis.model.preprocessor.languages)
    words = inflected(analysis.options.mask, analysis.model.preprocessor, comments)
    comments = masked_texts(comments, regions, words)
    patterns = {f"(?i:{pl.escape_regex(name)})" for name in judges if len(name) > 1}
    for name in judges:
        parts = re.findall(rf"[^\W\d_]{{{_SHORTEST_NAME_PART},}}", name.partition("@")[0])
        patterns |= {form for part in parts for form in (part.title(), part.upper())}
    if not patterns:
        return comments
    # Scripts without spaces have no word boundary beside a name.
    edge = r"(^|$|[^\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]])"
    names = "|".join(sorted(patterns, key=lambda pattern: (-len(pattern), pattern)))
    for _ in range(2):  # Two names in a row share the space between them.
        comments = comments.str.replace_all(f"{edge}(?:{names}){edge}", "${1}[…]${2}")
    return comments
