"""What the page says about the analysis as a whole: its figures, options and limits."""

from pathlib import Path
from typing import Any

import polars as pl

from lla import __version__
from lla.analysis import Analysis
from lla.io.cells import as_text
from lla.io.messages import listed
from lla.reporting.privacy import Privacy

_THEME_COLUMNS = (
    *("theme", "label", "theme_class", "ideas", "share", "top_pairs", "top_words"),
    *("inner_links", "outer_links", "authors"),
)


def page_title(analysis: Analysis, title: str | None) -> str:
    """Return the given title, or else one from the name of the input file."""
    if title is not None and str(title).strip():
        return str(title)
    paths = analysis.options.paths
    stem = Path(paths[0]).name.split(".")[0] if len(paths) == 1 else ""
    name = " ".join(stem.replace("_", " ").split())
    return name[:1].upper() + name[1:] if name and name != "ideas" else "What people wrote"


def theme_records(analysis: Analysis) -> list[dict[str, Any]]:
    """Return the themes, largest first. ``ids`` are their typical ideas."""
    themes = analysis.themes.sort(-pl.col("ideas"), "theme")
    columns = [name for name in _THEME_COLUMNS if name in themes.columns]
    return themes.select(*columns, ids="examples").to_dicts()


def about_analysis(analysis: Analysis, privacy: Privacy) -> dict[str, Any]:
    """Return the headline figures, and the facts for the last section."""
    ideas, options, notes = analysis.ideas, analysis.options, privacy.notes()
    active = ideas["set_aside"].is_null()
    about: dict[str, Any] = {
        "version": __version__,
        "rows": len(ideas),
        "ideas": active.sum(),
        "total": _total(analysis, int(active.sum())),
        "voters": len(analysis.crowd.voters),
        "attributes": bool(options.attributes),
        "paper": options.paper,
        "learned": analysis.learning is not None,
        "within": None if privacy.is_author(options.within) else options.within,
        "date": options.date,
        "length_correlation": analysis.quality.length_correlation,
        "set_aside": sorted(ideas["set_aside"].drop_nulls().value_counts().rows()),
        "notes": notes,
        "private_notes": len(analysis.notes) - len(notes),
        "options": _options(analysis, privacy),
    }
    if about["total"] > about["ideas"]:
        return about
    if options.author is not None:
        names = as_text(analysis.column(options.author)).filter(active).str.strip_chars()
        about["people"] = names.str.to_lowercase().replace("", None).drop_nulls().n_unique()
    dates = None if options.date not in privacy.shown else analysis.dates
    if dates is not None and len(known := dates.filter(active).drop_nulls()):
        about["span"] = [str(known.min())[:10], str(known.max())[:10]]
    return about


def _total(analysis: Analysis, at_hand: int) -> int:
    """Return how many ideas the themes count. From a cluster, only a sample is at hand."""
    counted, share = analysis.themes["ideas"].sum(), analysis.themes["share"].sum()
    return max(round(float(counted) / float(share)), at_hand) if share else at_hand


def _options(analysis: Analysis, privacy: Privacy) -> list[tuple[str, str]]:
    options, reading, quality = analysis.options, analysis.model.reading, analysis.quality
    attributes = [each.column for each in options.attributes if not privacy.is_author(each.column)]
    # A folder's file names are the ids of its rows, and some of those may be set aside.
    files = [Path(path).name for path in options.paths]
    rows = {
        "Input": listed(files) if len(files) == 1 else files and f"{len(files):,} files",
        "Text": ", ".join(options.text),
        "Language": ", ".join(name.title() for name in reading.language_names or reading.languages),
        "Method": options.method,
        "Themes wanted": options.themes or "as many as the text shows",
        "Ranked within": None if privacy.is_author(options.within) else options.within,
        "Attributes": ", ".join(attributes),
        "Columns in this page": ", ".join(["id", "text", *privacy.shown]),
        "Own stop words": len(reading.stop_words),
        "Own synonyms": len(reading.synonyms),
        "Edits to the themes": sum(
            each.kind not in ("withdraw", "restore") for each in analysis.log.edits
        ),
        "Seed": str(options.seed),
        "Modularity": f"{quality.modularity:.2f} (near 0 themes blur; above 0.3 they stand apart)",
    }
    return [(name, str(value)) for name, value in rows.items() if value]
