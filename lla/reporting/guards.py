"""What an output folder has withdrawn or masked stays so, in every file and for every question."""

import filecmp
import os
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.edits import edit
from lla.analysis.history import (
    HISTORY,
    History,
    exclusive,
    held,
    holding,
    note_replaced,
    settings_after,
    sync,
    unsaved_explained,
    with_mask,
)
from lla.analysis.linkage import find_withdrawn, withdrawals
from lla.analysis.storage import QUESTIONS, has_withdrawals, load, save
from lla.errors import LlaError
from lla.io.filters import EXCLUDED
from lla.io.ids import MARK
from lla.messages import about, joined, listed, quoted
from lla.reporting.folder import JURY_REPORTS, PAGE, SAVED, Place, check_folder, clear_folder, holds
from lla.reporting.masking import inflected
from lla.text.corpus import with_cached

# What a jury's report shows of the analysis that it was made from.
_JUDGED = ["id", "text", "set_aside", "duplicate_of", "theme_label"]
_WITHDRAWN = pl.col("set_aside").eq_missing(EXCLUDED)
# The files that are sent to others, and the names under which edited ones are kept.
_SHARED = (PAGE, "brief*.docx", "report.xlsx", "report-edited-*.xlsx", "network.*", "feedback.csv")
# The keywords of a run that would undo what another question has changed since.
_HIDING = ("exclude_ids", "restore_ids", "mask")


def guard_report(out: Path, analyses: list[Analysis], inputs: list[Place]) -> None:
    """Refuse a report that would show what its folder hides. Tell any other questions of it."""
    home = out.resolve()
    if home.name in JURY_REPORTS and (home.parent / SAVED).exists():
        home = home.parent
    survey, earlier = survey_of(home), {}
    for folder in _questions(survey or home) or [home]:
        if held(folder):
            earlier[folder] = analyses[0]
        elif folder != home or survey or has_withdrawals(folder) or (folder / HISTORY).is_dir():
            with suppress(LlaError):  # Nothing can be saved from a damaged one.
                earlier[folder] = _load(folder, analyses[0])
    if not survey and home not in earlier:
        _check_omitted_questions(earlier, analyses)
    # A mask that only an option set ends when that option is left out for every question.
    masks = [
        each.options.mask
        for folder, each in earlier.items()
        if (survey and folder != home)
        or "mask" in settings_after(History.read(folder).standing, {})
    ]
    asked = [each.options.mask for each in analyses]
    lost = {term for term in chain(*masks, *asked) if any(term not in own for own in asked)}
    start = survey or (out if home == out.resolve() else home)
    for kind, names in (
        ("withdrawn", _brought_back([*earlier.values()], analyses)),
        ("masked", lost),
    ):
        if names:
            how = ", with --restore-ids if that is meant" * (kind == "withdrawn")
            raise LlaError(
                f"This would publish again what is {kind} in {start}: {listed(sorted(names))}. "
                f"Add --previous {start}{how}, or choose another --out."
            )
    if survey and home == out.resolve() and not held(home):
        before = earlier.get(home, analyses[0])
        others = tell_other_questions(home, before, analyses[0])
        if others and (note := remove_shared([survey, *others], home, inputs)[0]):
            warnings.warn(note, stacklevel=4)


def survey_of(home: Path) -> Path | None:
    """Return the survey's folder, if this is that of one of its questions."""
    home = home.resolve()
    return home.parent if holds(home.parent, QUESTIONS) and holds(home.parent, home.name) else None


def other_questions(home: Path, like: Analysis) -> dict[Path, Analysis]:
    """Return the analyses of the survey's other questions, by their folders."""
    survey = survey_of(home)
    folders = _questions(survey) if survey else []
    return {each: _load(each, like) for each in folders if each != home.resolve()}


def tell_other_questions(home: Path, before: Analysis, after: Analysis) -> list[Path]:
    """Make a change of withdrawals or masks in the other questions. Return those that hide more.

    Each is saved as a command would save it, so its project takes that as a step.
    """
    survey = survey_of(home)
    if not survey or _hidden(before) == _hidden(after):
        return []
    unmasked, changed, hiding = {*before.options.mask} - {*after.options.mask}, {}, []
    with ExitStack() as locks:
        for folder in (each for each in _questions(survey) if each != home.resolve()):
            with about(f"The question in {quoted(folder.name)} must follow"):
                locks.enter_context(exclusive(folder))
                other = new = _load(folder, after)
                gone = find_withdrawn(after, other).remove(_WITHDRAWN)["now"].sort()
                was_gone = find_withdrawn(other, before).filter(_WITHDRAWN)
                back = find_withdrawn(other, after).remove(_WITHDRAWN).join(was_gone, "id", "semi")
                if len(gone) or len(back):
                    if other.options.passages:
                        raise LlaError(
                            f"For passages, run every question with --previous {survey}."
                        )
                    new = edit(
                        other, withdraw=gone.unique(maintain_order=True), restore=back["id"].sort()
                    )
            mask = {*other.options.mask, *after.options.mask} - unmasked
            if (new := with_mask(new, {"mask": mask})) is not other:
                changed[folder] = new
            if len(gone) or mask - {*other.options.mask}:
                hiding.append(folder)
        for folder, new in changed.items():
            _replace_saved(folder, new)
    return hiding


def _replace_saved(folder: Path, analysis: Analysis) -> None:
    """Save an analysis that its run's keywords no longer give, in a folder that is locked."""
    history = History.read(folder)
    # A project has had the title and the shown columns as settings, and may have changed them.
    ended = (*_HIDING, "title", "show") if history.is_current(folder / SAVED) else _HIDING
    kept = {name: value for name, value in analysis.options.keywords.items() if name not in ended}
    options = replace(analysis.options, keywords=kept | {"previous": "unknown"})
    with unsaved_explained(folder), holding(history):
        save(
            with_cached(replace(analysis), **vars(analysis) | {"options": options}), folder / SAVED
        )
        sync(folder / SAVED, folder)
    note_replaced(folder)


def remove_shared(folders: list[Path], home: Path, inputs: Sequence[Place]) -> tuple[str, str]:
    """Remove the files that are sent to others. Return a note on them, and on those that stay."""
    removed, kept = [], []
    places = (
        place for each in folders for place in (each, *(each / name for name in JURY_REPORTS))
    )
    for path in [path for place in places for name in _SHARED for path in place.glob(name)]:
        if any(Path(each).is_file() and filecmp.cmp(each, path, shallow=False) for each in inputs):
            continue
        name = os.path.relpath(path, home)
        try:
            check_folder(path.parent, (), [path.name])
            path.unlink()
            removed.append(name)
        except (LlaError, OSError):
            kept.append(name)
    gone = f"Removed the outdated {joined(removed, len(removed))}. Export again." if removed else ""
    left = (
        f"Edited or in use, and so left with the old text: {joined(kept, len(kept))}."
        if kept
        else ""
    )
    return f"{gone} {left}".strip(), left


def _questions(survey: Path) -> list[Path]:
    """Return the folders that lla wrote for a survey's questions."""
    if not holds(survey, QUESTIONS):
        return []
    return [
        each.parent for each in sorted(survey.glob(f"*/{SAVED}")) if holds(survey, each.parent.name)
    ]


def _load(folder: Path, like: Analysis) -> Analysis:
    reading = like.model.preprocessor
    return load(folder, tokenizer=reading.tokenizer, stemmer=reading.stemmer)


def _hidden(analysis: Analysis) -> tuple[frozenset[Any], tuple[str, ...]]:
    log = analysis.log
    return frozenset(log.edits[place].row for place in log.standing()), analysis.options.mask


def _restores(analysis: Analysis | None) -> Counter[str]:
    edits = analysis.log.edits if analysis else ()
    return Counter(str(each.id).partition(MARK)[0] for each in edits if each.kind == "restore")


def _brought_back(earlier: list[Analysis], analyses: list[Analysis]) -> set[str]:
    """Return the withdrawn ids that take part in one of the analyses, unless restored by name."""
    own = {each.options.text: each for each in earlier}
    restored = {
        id for new in analyses for id in _restores(new) - _restores(own.get(new.options.text))
    }
    back: set[str] = set()
    for new in analyses:
        # Questions mostly agree, and then one of them speaks for the rest.
        sources = {_hidden(each)[0]: each for each in (*earlier, own.get(new.options.text)) if each}
        others = {
            _hidden(each)[0]: each for each in analyses if _hidden(each)[0] != _hidden(new)[0]
        }
        for source in {*sources.values(), *others.values()} - {new}:
            found = find_withdrawn(source, new).filter(pl.col("set_aside").is_null())
            back |= {id for id, now in found["id", "now"].rows() if now not in restored}
            # A row that a cluster's sample lacks may be anywhere, unless the log has it.
            if new.idea_count > new.ideas["set_aside"].null_count():
                logged = {key for each in withdrawals(new) for key in (each.id, each.text)}
                back |= {w.id for w in withdrawals(source) if logged.isdisjoint((w.id, w.text))}
    return {id for id in back if id.partition(MARK)[0] not in restored}


def _check_omitted_questions(questions: dict[Path, Analysis], analyses: list[Analysis]) -> None:
    """Refuse to remove a question's folder if a person's work would be lost with it."""
    asked = {each.options.text for each in analyses}
    for folder, earlier in questions.items():
        if earlier.options.text in asked:
            continue
        gone = earlier.ideas.filter(_WITHDRAWN).select("id")
        if (
            len(earlier.marks)
            or not earlier.edits["kind"].is_in(["withdraw", "restore"]).all()
            or any(len(each.ideas.remove(_WITHDRAWN).join(gone, "id", "semi")) for each in analyses)
        ):
            raise LlaError(
                f"This run would remove the folder {quoted(folder.name)}, with its edits, "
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
        try:
            earlier = load(folder / SAVED)
        except LlaError:
            earlier = None
        if earlier is not None and not hides_more(analysis, earlier):
            if earlier.ideas[_JUDGED].equals(analysis.ideas[_JUDGED]):
                continue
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


def hides_more(analysis: Analysis, earlier: Analysis) -> bool:
    """Say whether an analysis has masked, set aside or lost a text that an earlier one showed."""
    new, texts = {*analysis.options.mask} - {*earlier.options.mask}, earlier.ideas["text"]
    if inflected(new, earlier.model.preprocessor, texts).are_in(texts).any():
        return True
    aside = pl.col("set_aside")
    before, now = (
        each.ideas.filter(aside.ne_missing(EXCLUDED)).select("id", "text", aside.is_null())
        for each in (earlier, analysis)
    )
    return not before.join(now, before.columns, "anti", nulls_equal=True).is_empty()
