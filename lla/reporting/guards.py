"""What an output folder has withdrawn or masked stays so, in every file and for every question."""

import warnings
from pathlib import Path

import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.storage import QUESTIONS, load
from lla.errors import LlaError
from lla.io.filters import EXCLUDED
from lla.messages import joined, quoted
from lla.reporting.folder import JURY_REPORTS, PAGE, SAVED, Place, clear_folder, holds
from lla.reporting.masking import Words


def check_omitted_questions(home: Path, analyses: list[Analysis]) -> None:
    """Refuse to remove a question's folder if a person's work would be lost with it."""
    if not holds(home, QUESTIONS):
        return
    asked = {each.options.text for each in analyses}
    withdrawn = pl.col("set_aside").eq_missing(EXCLUDED)
    for saved in sorted(home.glob(f"*/{SAVED}")):
        if not holds(home, saved.parent.name):
            continue
        try:
            earlier = load(saved)
        except LlaError:  # Nothing can be saved from it.
            continue
        if earlier.options.text in asked:
            continue
        gone = earlier.ideas.filter(withdrawn).select("id")
        if (
            len(earlier.marks)
            or not earlier.edits["kind"].is_in(["withdraw", "restore"]).all()
            or any(len(each.ideas.remove(withdrawn).join(gone, "id", "semi")) for each in analyses)
        ):
            raise LlaError(
                f"This run would remove the folder {quoted(saved.parent.name)}, with its edits, "
                "marks or withdrawals. Ask for that question too, with --previous, or move its "
                "folder away, or choose another --out."
            )


def retire_jury_reports(home: Path, analysis: Analysis, inputs: list[Place]) -> None:
    """Remove a jury's reports of an earlier analysis if they show an idea that is now gone.

    Otherwise they stay, as a selection records a decision.
    """
    for name, command in JURY_REPORTS.items():
        folder = home / name
        if not (holds(folder, f"{name}.csv") and holds(folder, PAGE)):
            continue
        if not _shows_more(folder, analysis):
            note = f"{folder / PAGE} is of the earlier analysis."
        else:
            had_page = (folder / PAGE).exists()
            kept = clear_folder(folder, inputs)
            if not had_page:
                continue
            note = f"Removed the report in {folder}: it held an idea that is withdrawn or changed."
            if kept:
                note += f" Check {joined(kept)} there, which you have edited or use as input."
        warnings.warn(f"{note} Run {command} again.", stacklevel=3)


def _shows_more(folder: Path, analysis: Analysis) -> bool:
    """Say whether a report may hold a text that the analysis has masked, set aside or lost."""
    try:
        earlier = load(folder / SAVED)
    except LlaError:
        return True
    return hides_more(analysis, earlier)


def hides_more(analysis: Analysis, earlier: Analysis) -> bool:
    """Say whether an analysis has masked, set aside or lost a text that an earlier one showed."""
    newly_masked = Words(tuple(set(analysis.options.mask) - set(earlier.options.mask)))
    if newly_masked.are_in(earlier.ideas["text"]).any():
        return True
    aside = pl.col("set_aside")
    before, now = (
        each.ideas.filter(aside.ne_missing(EXCLUDED)).select("id", "text", aside.is_null())
        for each in (earlier, analysis)
    )
    return not before.join(now, before.columns, "anti", nulls_equal=True).is_empty()
