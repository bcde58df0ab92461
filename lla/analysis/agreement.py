"""Check the theme counts: a random sample to code in a spreadsheet, and the agreement with it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_count
from lla.analysis.references import find_theme, plain_label
from lla.analysis.result import Result
from lla.arrays import Flags, Ints
from lla.errors import LlaError
from lla.hashing import hash_strings, mix
from lla.io.ids import among, check_texts, match_ids, plain_texts, repeated, skeletons, unknown_ids
from lla.io.read import read_table
from lla.io.table import find_column, match_column
from lla.messages import about, counted, listed, quoted
from lla.stats import effective_size, ratio, wilson_interval

_NO_THEME = "none"


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    """How a coder's themes agree with ours, overall and in ``themes``.

    ``corrections`` maps the id of each idea that the coder put in another theme to that theme, as
    ``lla.edit(move=...)`` takes it. ``kappa`` is Cohen's, or None when chance explains everything.
    Of the rows in which the coder wrote nothing, ``left_empty`` count as agreed, and ``unread`` are
    in no figure.
    """

    title: ClassVar[str] = "Agreement with the coder"
    themes: pl.DataFrame
    corrections: dict[str, int]
    coded: int
    agreement: float
    kappa: float | None
    left_empty: int
    unread: int

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"agreement": self.themes}

    def summary(self) -> list[str]:
        low, high = wilson_interval(self.agreement * self.coded, self.coded)
        kappa = "" if self.kappa is None else f" Cohen's kappa is {self.kappa:.2f}."
        lines = [
            f"The coder agrees on {self.agreement:.0%} of {counted(self.coded, 'idea')} "
            f"(95% interval {low:.0%} to {high:.0%}).{kappa}"
        ]
        if self.left_empty:
            lines.append(
                f"That counts {counted(self.left_empty, 'empty row')} as agreed, so it holds only "
                "if the coder read them."
            )
        if self.unread:
            lines.append(
                f"That leaves out {counted(self.unread, 'empty row')} as unread. To count one as "
                "agreed, copy its theme into correct_theme."
            )
        return lines


def coding_sample(analysis: Analysis, size: int = 200, *, seed: int = 0) -> pl.DataFrame:
    """Return random ideas with their themes, and an empty ``correct_theme`` for the coder.

    A larger sample begins with the smaller one.
    """
    ideas = check_analysis(analysis).ideas.filter(pl.col("set_aside").is_null())
    lots = mix(hash_strings(ideas["id"]) ^ np.uint64(check_count(seed, "seed", 0) % 2**64))
    sample = ideas[np.argsort(lots)[: check_count(size, "size")]]
    return sample.select(
        "id", "text", "theme", "theme_label", correct_theme=pl.lit(None, pl.String)
    )


def agreement(analysis: Analysis, coded: Any) -> Agreement:
    """Compare the themes with a coded sample, given as a file or a frame.

    ``correct_theme`` holds a theme's number or label, or "none". The coder may also type over
    ``theme`` or ``theme_label``. Empty rows are left out, unless the coder marked only the wrong
    themes: then they agree.
    """
    table = read_table(coded)
    rows = _rows(check_analysis(analysis), table)
    catalog = analysis.model.catalog
    count, ours = len(catalog), analysis.theme_index[rows]
    theirs, marked = _coded_themes(analysis, table, rows, ours)
    read = _read_rows(marked, theirs != ours)
    rows, ours, theirs = rows[read], ours[read], theirs[read]
    # The last row and column stand for no theme, which is index -1.
    confusion = np.zeros((count + 1, count + 1), int)
    np.add.at(confusion, (ours, theirs), 1)
    sampled, given, agreed = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    observed, chance = agreed.sum() / len(rows), sampled @ given / len(rows) ** 2
    # Agreement describes the themes. Only the coder's shares are estimates for the population.
    weights = (analysis.weights * analysis.multiplicity)[rows]
    share = ratio(np.bincount(theirs % (count + 1), weights, count + 1), weights.sum())
    size = effective_size(weights.sum(), weights @ weights)
    columns = {
        "sampled": sampled,
        "agreed": agreed,
        "agreement": agreed / np.where(sampled > 0, sampled, np.nan),
        **dict(zip(("low", "high"), wilson_interval(agreed, sampled), strict=True)),
        "missed": given - agreed,
        "coded_share": share,
        **dict(zip(("share_low", "share_high"), wilson_interval(share * size, size), strict=True)),
    }
    themes = catalog.select("theme", label="theme_label").hstack(pl.DataFrame(columns)[:count])
    changed = (theirs != ours) & (theirs >= 0)
    ids, numbers = analysis.ideas["id"].gather(rows[changed]), catalog["theme"][theirs[changed]]
    return Agreement(
        themes.fill_nan(None).sort("theme"),
        dict(zip(ids, numbers, strict=True)),
        len(rows),
        float(observed),
        float((observed - chance) / (1 - chance)) if chance < 1 else None,
        left_empty=int((read & ~marked).sum()),
        unread=int((~read).sum()),
    )


def _read_rows(marked: Flags, corrected: Flags) -> Flags:
    """Mark the rows that the coder read. One who confirms any theme marks all that they read."""
    if not marked.any():
        raise LlaError(
            "Nobody has coded this sample: correct_theme is empty, and no theme was changed. "
            "If you agree with every row, put its theme in correct_theme."
        )
    return marked if (marked & ~corrected).any() else np.ones_like(marked)


def _rows(analysis: Analysis, table: pl.DataFrame) -> Ints:
    """Find the coded rows by id. The text settles an id that a spreadsheet changed, such as 007."""
    ideas = analysis.ideas.select("id", "text", "set_aside").with_row_index("row")
    ids = match_ids(table[find_column(table.columns, "id")], ideas["id"]).fill_null("")
    if ids.is_empty():
        raise LlaError("The coded sample has no rows. Make one with lla sample.")
    if name := match_column(table.columns, "text"):
        ids = _ids_by_text(ideas, ids, table[name])
        check_texts(table, ids, ideas["id"], ideas["text"])
    ideas = ideas.filter(pl.col("set_aside").is_null())
    if len(unknown := ids.filter(~among(ids, ideas["id"]))):
        raise LlaError(f"{unknown_ids(unknown, ideas['id'])} Code a sample of this analysis.")
    if repeats := repeated(ids):
        raise LlaError(f"The sample repeats the ids {listed(repeats)}. Keep one row for each.")
    return ids.replace_strict(ideas["id"], ideas["row"]).to_numpy()


def _ids_by_text(ideas: pl.DataFrame, ids: pl.Series, texts: pl.Series) -> pl.Series:
    """Mend each id for which just one idea has the text and, unless it was rounded, the digits."""
    ours = pl.DataFrame({"own": ideas["id"], "text": plain_texts(ideas["text"])})
    ours = ours.with_columns(skeleton=skeletons(ideas["id"]))
    coded = pl.DataFrame({"id": ids, "text": plain_texts(texts), "skeleton": skeletons(ids)})
    unknown = ~among(ids, ideas["id"])
    foreign = ~among(coded["text"], ours["text"]) & (coded["text"] != "") & ~unknown
    if 2 * foreign.sum() > len(ids):
        raise LlaError("Most texts of the sample are not this analysis's. Code a sample of it.")
    for key, doubtful in ((["text"], unknown), (["text", "skeleton"], None)):
        found = coded.join(ours.unique(key, keep="none"), key, "left", maintain_order="left")["own"]
        ids = found.zip_with(found.is_not_null() & (True if doubtful is None else doubtful), ids)
    return ids


def _coded_themes(
    analysis: Analysis, table: pl.DataFrame, rows: Ints, ours: Ints
) -> tuple[Ints, Flags]:
    """Return the coder's theme for each row, or else ours, and the rows that they marked."""
    names = {name: match_column(table.columns, name) for name in ("theme_label", "theme")}
    if match_column(table.columns, "correct_theme") or not any(names.values()):
        names["correct_theme"] = find_column(table.columns, "correct_theme")
    theirs, filled = ours.copy(), np.zeros(len(ours), bool)
    for name in filter(None, names.values()):
        cells = table[name].cast(pl.String).str.strip_chars().fill_null("")
        filled |= (cells != "").to_numpy() & (name == names.get("correct_theme"))
        for cell in cells.unique(maintain_order=True).filter(
            cells.unique(maintain_order=True) != ""
        ):
            at = (cells == cell).to_numpy()
            with about(f"Column {quoted(name)}, idea {analysis.ideas['id'][int(rows[at][0])]}"):
                theme = -1 if plain_label(cell) == _NO_THEME else find_theme(analysis, cell)
            theirs[at & (ours != theme)] = theme
    return theirs, filled | (theirs != ours)
