"""The page's section for each kind of result.

A builder lays out a result's own tables as blocks, and words its main finding as the lead. It
computes no finding. A result with no builder in `_BUILDERS`, at the end of this file, is shown as
its sentences and tables.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.documents import Documents
from lla.analysis.previous import still_written
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.io.table import as_text, unique_names
from lla.messages import NAMED, Detail, counted, joined, percent, quoted
from lla.reporting.blocks import (
    TABLE_ROWS,
    Block,
    Facet,
    Measure,
    Section,
    block,
    heat_block,
    ideas_block,
    records,
    table_block,
)
from lla.reporting.privacy import Privacy
from lla.study import ReadingList

if TYPE_CHECKING:
    from lla.analysis.result import Learning
    from lla.bridge.coding import CodesByGroup, Coding
    from lla.bridge.result import CrossImpact
    from lla.lenses.compare import Comparison
    from lla.lenses.support import Support
    from lla.lenses.tone import Tone
    from lla.lenses.trends import Trends
    from lla.ranking.evaluate import Evaluation
    from lla.ranking.select import Selection
    from lla.ranking.standings import Standings

# The most that a section draws, to stay legible. The CSV files have everything.
_MOST_TABLES = 8
_MOST_ENTRIES = 1_000
_MOST_BY_STANCE = 40
_MOST_GROUPS = 24
_MOST_THEMES = 60
_MOST_PHRASES = 10
_MOST_PERIODS = 240
_MOST_LINES = 100
_MOST_EMOTIONS = 16
_MOST_EVENTS = 40
_MOST_STANDINGS = 300

# A full stop inside a quoted name ends no sentence.
_FIRST_SENTENCE = re.compile(r"""(?:(?<!\w)'.*?'(?!\w)|".*?"|“.*?”|.)*?(?:\.(?= [A-Z])|$)""", re.S)

_STANCE = "stance"
_STANCES = {
    "agreed": ("Agreed", "At least two votes in three are in favour."),
    "divisive": ("Divisive", "Many voted for, and many against."),
    "opposed": ("Opposed", "At least two votes in three are against."),
    "backed": ("Backed", "Clearly more votes than usual."),
}

_LINES_IN_A_ROW = 4
# Thin periods at the ends are left off if the rest hold this share of the ideas.
_LEAST_DRAWN_SHARE = 0.9
_BASS_HEADINGS = {"m": "total, m", "p": "innovation, p", "q": "imitation, q"}
_SHARE_FORMATS = dict.fromkeys(("early_share", "late_share", "share", "usual_share"), "fine")

_TONE_MEANING = "how the words sound, from −1 (negative) to +1 (positive)"

_CODE, _NO_CODE = "code", "(no code)"
_EVENT, _MENTION = "event", "also touches on"
_NO_EVENT = "(no event)"
_WEIGHTED = " Shares are weighted, and numbers of ideas are not."
_IMPACT_FORMATS = {
    **{name: {"facet": _EVENT} for name in ("event", "given")},
    **dict.fromkeys(("share", "low", "high", "others_share"), "percent"),
    **dict.fromkeys(("share_of_theme", "share_of_event"), "percent"),
    "lift": "times",
    "words": "words",
}

_TEST_HEADINGS = {
    "auc": "pairs in the right order",
    "correlation": "agreement",
    "mean_yes": "mean, chosen",
    "mean_no": "mean, others",
    "effect_size": "effect size",
    "top_tenth": "found in top tenth",
    "p_adjusted": "corrected p",
    "significant": "beyond chance",
}
_EVALUATION_FORMATS = {
    "pairs in the right order": "percent",
    "found in top tenth": "percent",
    "corrected p": "chance",
    "effect size": "fixed",
}
_STANDINGS = ["ahead", "close call", "behind"]
_ORDER_NAMES = {"learned": "Learned order", "default": "Default order", "word_count": "Word count"}


def sections_for(results: list[Result], privacy: Privacy) -> list[Section]:
    """Return the sections in the order of the results."""
    results = [result for result in results if result.in_page]
    sections = [_section(result, privacy) for result in results]
    titles = [section.title for section in sections]
    for at, result in enumerate(results):
        if (by := getattr(result, "by", None)) and titles.count(titles[at]) > 1:
            sections[at] = replace(sections[at], title=f"{titles[at]}: {by}", tab=f"By {by}")
    if (changes := privacy.analysis.changes) is not None:
        sections.insert(0, _changes_section(changes, privacy.analysis))
    grouping = {getattr(result, "by", None) for result in results} | {"document"}
    taken: dict[str, Facet | None] = dict.fromkeys(set(privacy.shown) - grouping)
    return [
        replace(
            _with_unique_facets(section, taken),
            lead=privacy.sentence(section.lead),
            sentences=[type(each)(privacy.sentence(each)) for each in section.sentences],
        )
        for section in sections
    ]


def _section(result: Result, privacy: Privacy) -> Section:
    """Return a result's section, or a stand-in if its groups are the authors."""
    groups = (table["group"] for table in result.tables().values() if "group" in table.columns)
    if any(map(privacy.are_authors, groups)):
        sentence = "This result tells the authors apart, so it is only in the CSV files."
        return Section(result.title, sentence, [], [])
    return _BUILDERS.get(type(result).__name__, _general_section)(result, privacy)


def _with_unique_facets(section: Section, taken: dict[str, Facet | None]) -> Section:
    """Number each facet whose name already means other ideas, as a second list of events does."""
    facets, blocks = [], section.blocks
    for facet in section.facets:
        earlier = taken.get(facet.name)
        if facet.name in taken and not (earlier and earlier.members.equals(facet.members)):
            name = unique_names([*taken, facet.name])[-1]
            facet, blocks = replace(facet, name=name), _rename_facet(blocks, facet.name, name)
        taken[facet.name] = facet
        facets.append(facet)
    return replace(section, facets=facets, blocks=blocks)


def _rename_facet(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_rename_facet(each, old, new) for each in value]
    if not isinstance(value, dict):
        return value
    renamed = {key: _rename_facet(each, old, new) for key, each in value.items()}
    return renamed | {"facet": new} if value.get("facet") == old else renamed


def _general_section(result: Result, privacy: Privacy) -> Section:
    """Show any result as its sentences and the first rows of its tables."""
    tables = list(result.tables().items())[:_MOST_TABLES]
    blocks = [
        table_block(
            name.replace("_", " ").capitalize(), privacy.table(table, TABLE_ROWS), total=len(table)
        )
        for name, table in tables
    ]
    return Section(result.title, *_split_lead(result.summary()), blocks)


def _split_lead(summary: list[str]) -> tuple[str, list[str]]:
    """Return the first sentence of a summary that starts with its answer, and the rest."""
    first, *others = summary or [""]
    end = found.end() if (found := _FIRST_SENTENCE.match(first)) else len(first)
    return first[:end], [*filter(None, [first[end:].strip()]), *others]


def _number(count: int) -> str:
    return f"{count:,}" if count else "none"


def _shortlist_section(result: ReadingList, privacy: Privacy) -> Section:
    """Show the entries in reading order, each with its reason."""
    entries = result.entries.select("id", why="reason")
    entries = privacy.table(entries, _MOST_ENTRIES)
    listed = ideas_block("", entries["id"], reasons=entries["why"].to_list(), wide=True)
    lead = (
        f"To hear the range of what people wrote, read {counted(len(result.entries), 'idea')} "
        "picked for variety, which is not a list of winners."
    )
    return Section(result.title, lead, [Detail(result.coverage)], [listed], ids=listed["ids"])


def _documents_section(result: Documents, privacy: Privacy) -> Section:
    """Show each document by its best passage, and its shares of the themes and events."""
    formats = {"document": {"facet": "document"}, "share": "percent", "passages": "opens"}
    best = result.documents.select("document", "rank", "theme", "themes", id="best_passage")
    blocks = [
        table_block("Each document’s best passage", best, formats=formats),
        table_block("Themes in each document", result.themes, formats=formats),
    ]
    if result.events is not None:
        formats["event"] = {"facet": "event"}
        blocks.append(table_block("Events in each document", result.events, formats=formats))
    members = privacy.analysis.ideas.select("id", value="document")
    lead = "The documents share too little wording to form a theme."
    if len(spread := result.themes["theme"].drop_nulls().value_counts()):
        theme, count = spread.sort("count", "theme", descending=[True, False]).row(0)
        label = privacy.analysis.themes.filter(theme=theme)["label"].item()
        lead = (
            f"The most widespread theme is {quoted(label)}, found in {count:,} of "
            f"{counted(len(result.documents), 'document')}."
        )
    return Section(result.title, lead, result.summary(), blocks, [Facet("document", members)])


def _changes_section(changes: pl.DataFrame, analysis: Analysis) -> Section:
    """Compare the themes with those of the previous analysis."""
    kept, new, gone = (len(changes.filter(change=kind)) for kind in ("kept", "new", "gone"))
    lead = (
        f"Since the last analysis, {counted(kept, 'theme')} stayed, {_number(new)} appeared and "
        f"{_number(gone)} went."
    )
    table = changes["theme", "change", "ideas_before", "ideas"].rename({"ideas": "ideas_now"})
    if gone:
        texts = analysis.ideas["text"].filter(analysis.ideas["set_aside"].is_null())
        labels = [
            still_written(label, texts) if change == "gone" else None
            for label, change in changes["label", "change"].rows()
        ]
        table.insert_column(1, pl.Series("was_about", labels, pl.String))
    formats = {"ideas_now": "opens"}
    return Section("Changes", lead, [], [table_block("", table, formats=formats)])


def _support_section(result: "Support", privacy: Privacy) -> Section:
    """Show support by theme, and the ideas of each stance."""
    from lla.lenses.support import clearest

    ideas, two_sided = result.ideas, result.two_sided
    stances = [name for name in _STANCES if name in result.themes.columns]
    format = "percent" if two_sided else "times"
    meaning = "the share of votes in favour" if two_sided else "votes as a multiple of the usual"
    themes = result.themes.drop_nulls("support").sort(-pl.col("support"), "theme")
    by_theme = block(
        "ranges",
        "Support by theme",
        f"Support is {meaning}. The line is its 95% interval, and the numbers count ideas.",
        items=themes.select(
            "theme",
            "low",
            "high",
            value="support",
            sure=pl.col("finding").is_not_null(),
            parts=pl.concat_list(stances),
        ),
        parts={"facet": _STANCE, "values": stances},
        format=format,
        baseline=0.5 if two_sided else 1,
    )
    groups = privacy.analysis.ideas.select("id", copy_group=pl.coalesce("duplicate_of", "id"))
    clear = clearest(ideas.drop_nulls("support").join(groups, "id"))
    lists = [_votes_block(*_STANCES[name], clear.filter(stance=name)) for name in stances]
    overlooked = _votes_block(
        "Overlooked", "High in the ranking, but few voted on them.", result.overlooked
    )
    agreed, divisive, opposed, backed = (
        _number(len(ideas.filter(stance=name))) for name in _STANCES
    )
    verdict = (
        f"those who voted clearly agree with {agreed}, clearly oppose {opposed} and are divided "
        f"on {divisive}"
        if two_sided
        else f"{backed} drew clearly more votes than usual"
    )
    return Section(
        result.title,
        f"Of {counted(ideas['votes'].count(), 'idea')}, {verdict}.",
        result.summary(),
        [by_theme, *lists, overlooked],
        [Facet(_STANCE, ideas.select("id", value="stance"))],
        [Measure("Support", meaning, format, ideas.select("id", value="support"))],
    )


def _votes_block(title: str, note: str, ideas: pl.DataFrame) -> Block:
    first = ideas.head(_MOST_BY_STANCE)
    reasons = [
        f"{idea['votes']:,.0f} for, {idea['against']:,.0f} against"
        if "against" in idea
        else f"Votes: {idea['votes']:,.0f}"
        for idea in first.iter_rows(named=True)
    ]
    return ideas_block(title, first["id"], note, reasons=reasons, half=True)


def _comparison_section(result: "Comparison", privacy: Privacy) -> Section:
    """Show who raises which theme, each group's own words, and what the groups share."""
    by, analysis = result.by, privacy.analysis
    themes = analysis.themes.sort(-pl.col("ideas"), "theme").head(_MOST_THEMES)
    groups, shares = _shares_by_group(
        result,
        "Who raises what",
        "Each cell is the share of a group’s ideas that lie in a theme.",
        themes.select("theme", key="theme"),
        result.themes.rename({"theme": "down"}),
        axes=["Theme", by],
        sentence="Of {size} from {across}, {ideas} in the theme “{down}”.",
    )
    blocks = [
        shares,
        _phrases_block(result, groups["name"]),
        heat_block(
            "Word pairs in common",
            "The share of the row’s word pairs that the column’s group uses too.",
            groups.drop("size"),
            groups.drop("size"),
            result.matches.filter(pl.col("group") != pl.col("other")).select(
                down="group", across="other", value="share", pairs="shared"
            ),
            axes=["Pairs used by", "Also used by"],
            opens="shared",
        ),
    ]
    if len(result.gaps):
        gaps = result.gaps.select(
            "theme", "ideas", "raised_by", lacking_in="group", ideas_there="raised_ideas"
        )["theme", "lacking_in", "ideas", "raised_by", "ideas_there"]
        blocks.append(
            table_block("Gaps", gaps, "Themes that one group raises and another seldom does.")
        )
    if len(result.unconnected):
        apart = result.unconnected.select(
            "theme",
            other_theme="other",
            links=pl.col("ideas").round(),
            usual=pl.col("expected").round(),
        )
        note = (
            "Large themes with few links. A link is an idea of one that uses a word pair of the "
            "other. These may be chance."
        )
        blocks.append(table_block("Themes apart", apart, note, formats={"other_theme": "theme"}))
    members = result.members.rename({"group": "value"})
    lead = _comparison_lead(result)
    return Section(result.title, lead, result.summary(), blocks, [Facet(by, members)])


def _shares_by_group(
    result: "Comparison | CodesByGroup",
    title: str,
    note: str,
    down: pl.DataFrame,
    table: pl.DataFrame,
    **content: Any,
) -> tuple[pl.DataFrame, Block]:
    """Return the headings of the largest groups, and the matrix of a table of `contrasts`."""
    sizes = result.members.group_by("group").len().sort("len", "group", descending=[True, False])
    groups = sizes.head(_MOST_GROUPS).sort("group")
    groups = groups.select(key="group", facet=pl.lit(result.by), name="group", size="len")
    note += " Blue is more than in the other groups, orange less."
    note += " ▲ and ▼ mark what chance cannot explain."
    note += f" These are the {_MOST_GROUPS} largest groups." * (len(sizes) > _MOST_GROUPS)
    sure = pl.col("finding").is_not_null()
    cells = table.select(
        "ideas", "low", "high", "lift", "down", across="group", value="share", sure=sure
    )
    return groups, heat_block(title, note, down, groups, cells, base="across", **content)


def _comparison_lead(result: "Comparison") -> str:
    for finding, how in (("over", "more"), ("under", "less")):
        if len(found := result.themes.filter(finding=finding).sort("p_value", "group", "theme")):
            group, label = map(quoted, found["group", "label"].row(0))
            return (
                f"The clearest difference is that {group} raises {label} {how} than the others do."
            )
    if len(result.distinctive) or len(result.words):
        return "The groups differ clearly in some of their words, but in none of the themes."
    return "No clear difference between the groups was found, which does not prove them alike."


def _phrases_block(result: "Comparison", groups: pl.Series) -> Block:
    tables = (result.distinctive, result.words, result.unique)
    ranked = pl.concat(
        table.select("group", "phrase", "ideas").filter(
            pl.int_range(pl.len()).over("group") < _MOST_PHRASES * 0.6
        )
        for table in tables
    ).unique(["group", "phrase"], keep="first", maintain_order=True)
    items = [
        {
            "facet": result.by,
            "name": group,
            "phrases": own["phrase", "ideas"].head(_MOST_PHRASES).rows(),
        }
        for group in groups
        if len(own := ranked.filter(group=group))
    ]
    note = "Phrases that a group uses far more than the others, or that only it uses."
    return block("phrases", "In their own words", note, items=items)


def _trends_section(result: "Trends", privacy: Privacy) -> Section:
    """Show the volume, a line for each theme and event, and what rises, bursts and peaks."""
    periods, unit = _shown_periods(result.periods), result.period
    left_off = int(result.periods["ideas"].sum()) - int(periods["ideas"].sum())
    # The curve is fitted to plain counts, and would not follow weighted shares.
    series = result.series.drop(["bass"] * (privacy.analysis.options.weight is not None))
    axis: Block = {"facet": unit, "periods": records(periods["name", "ideas", "thin", "partial"])}
    pale = "Pale marks rest on few ideas or on part of a period."
    volume = pale + f" Ideas outside this span, and not drawn: {left_off:,}." * (left_off > 0)
    blocks = [
        block("volume", f"Ideas by {unit}", volume, **axis),
        block(
            "sparks",
            "Each theme’s share of the ideas",
            f"Rising and falling are said only when chance cannot explain it. {pale} A dashed "
            "line is a fitted curve of rise and fall, where one fits.",
            items=_sparklines(result.themes, series, "theme", periods),
            **axis,
        ),
    ]
    if result.events is not None and result.event_series is not None:
        lines = _sparklines(result.events, result.event_series, "event", periods)
        blocks.append(block("sparks", "Each event’s share of the ideas", items=lines, **axis))
    members = _period_facet(privacy.analysis, result.periods, unit)
    blocks += _trend_tables(result)
    return Section(result.title, _trends_lead(result.themes), result.summary(), blocks, [members])


def _trends_lead(themes: pl.DataFrame) -> str:
    if not themes["p_value"].count():
        return "There is too little to tell whether any theme grows or fades."
    themes = themes.sort("p_value", "theme")
    moves = [
        f"{how} about {joined(map(quoted, labels), 2)}"
        for trend, how in (("rising", "more"), ("falling", "less"))
        if len(labels := themes.filter(trend=trend)["label"])
    ]
    if not moves:
        return "No theme has clearly grown or faded over time."
    return f"Compared with other themes, people came to write {', and '.join(moves)}."


def _shown_periods(periods: pl.DataFrame) -> pl.DataFrame:
    """Return the periods to draw, so that a few stray dates do not squeeze the rest."""
    solid = np.flatnonzero(~periods["thin"].to_numpy())
    middle = periods[solid[0] : solid[-1] + 1] if len(solid) > 1 else periods
    enough = (
        middle["ideas"].to_numpy().sum() >= _LEAST_DRAWN_SHARE * periods["ideas"].to_numpy().sum()
    )
    return (middle if enough else periods).tail(_MOST_PERIODS)


def _period_facet(analysis: Analysis, periods: pl.DataFrame, unit: str) -> Facet:
    """Return each idea's period, by name."""
    if analysis.dates is None:
        raise LlaError("A result has dates, and the analysis has none. Make it from this analysis.")
    dated = analysis.ideas.select("id").with_columns(date=analysis.dates).drop_nulls()
    place = periods["period"].cast(dated["date"].dtype).search_sorted(dated["date"], "right")
    names = periods["name"].gather(place.cast(pl.Int64).clip(1) - 1)
    return Facet(unit, dated.select("id", value=names), periods["name"].to_list())


def _sparklines(
    subjects: pl.DataFrame, series: pl.DataFrame, key: str, periods: pl.DataFrame
) -> list:
    """Return each theme's or event's shares by period, the most significant trends first."""
    steady = pl.col("trend") == "steady"
    subjects = (
        subjects.filter(pl.col("ideas") > 0)
        .sort(pl.when(~steady).then("p_value"), -pl.col("ideas"), key, nulls_last=True)
        .with_columns(row=pl.int_range(pl.len()).over("trend") // _LINES_IN_A_ROW)
        .sort(steady, "row", pl.col("trend") != "rising", maintain_order=True)
        .head(_MOST_LINES)
    )
    cells = series.join(periods.select("period", rows="ideas"), "period").sort("period")
    fit = pl.col("bass") / pl.col("rows") if "bass" in cells.columns else pl.lit(None, pl.Float64)
    lines = cells.with_columns(fit=fit).group_by(key).agg("fit", shares="share")
    table = subjects[key, "trend", "early_share", "late_share"].join(
        lines, key, maintain_order="left"
    )
    if key == "event":
        table = table.rename({key: "name"}).with_columns(facet=pl.lit(key))
    return records(table)


def _with_interval(name: str) -> pl.Expr:
    figures = (pl.col(name + end).round_sig_figs(3) for end in ("", "_low", "_high"))
    return (
        pl.format("{} ({} to {})", *figures)
        .str.replace_all(r"\.0\b", "")
        .alias(_BASS_HEADINGS[name])
    )


def _trend_tables(result: "Trends") -> list[Block]:
    names = result.periods.select("period", when="name")
    moving = result.pairs.filter(pl.col("trend") != "steady").sort("p_value", "phrase")
    bursts = result.bursts.join(names, "period", maintain_order="left")
    fitted = (
        result.diffusion.drop_nulls("m")
        .join(names, left_on="peak_period", right_on="period", maintain_order="left")
        .select("theme", pl.col("when").alias("peak"), *map(_with_interval, _BASS_HEADINGS))
    )
    tables = [
        (
            "Phrases that rise or fall",
            moving["phrase", "trend", "ideas", "early_share", "late_share"],
            "Their share of the first and of the last third of the ideas.",
        ),
        (
            "Bursts",
            bursts["name", "when", "ideas", "share", "usual_share"],
            "Periods in which a theme, event or phrase leaps.",
        ),
        (
            "Uptake",
            fitted,
            "Bass curves, with 95% intervals: m ideas in all, of which people raise some of their "
            "own accord (p) and some after others did (q).",
        ),
    ]
    formats = {
        **_SHARE_FORMATS,
        "when": {"facet": result.period},
        "name": "named",
        "ideas": "opens",
    }
    return [table_block(*table, formats=formats) for table in tables if len(table[1])]


def _tone_section(result: "Tone", privacy: Privacy) -> Section:
    """Show the tone of themes, groups and periods, and the emotions of each theme."""
    ideas, blocks, measures = result.ideas, [], []
    facets = [Facet(name, ideas.select("id", value=name)) for name in ("tone", "emotion")]
    if ideas["polarity"].count():
        measures.append(
            Measure("Tone", _TONE_MEANING, "signed", ideas.select("id", value="polarity"))
        )
        note = f"Tone is {_TONE_MEANING}. It is not support. The line is its 95% interval."
        blocks.append(_tone_ranges("Tone by theme", note, result.themes, pl.col("theme")))
        if result.groups is not None:
            facet = pl.lit(_column_of(result.groups["group"], privacy), pl.String).alias("facet")
            name = pl.col("group").alias("name")
            blocks.append(_tone_ranges("Tone by group", "", result.groups, name, facet))
        if result.index is not None and result.period is not None:
            blocks.append(_tone_index(_shown_periods(result.index), result.period))
            facets.append(_period_facet(privacy.analysis, result.index, result.period))
    if len(result.emotions):
        blocks.append(_emotions_block(result))
    if result.lags is not None:
        note = "At a positive lag, tone comes first."
        blocks.append(table_block("Tone against your series", result.lags, note))
    if result.forecast is not None and len(result.forecast):
        blocks.append(table_block("Does tone improve a forecast?", result.forecast))
    lead, sentences = _split_lead(result.summary())
    if ideas["polarity"].count():
        lead = f"{lead.removesuffix('.')}, to judge by their words alone."
    return Section(result.title, lead, sentences, blocks, facets, measures)


def _tone_ranges(title: str, note: str, table: pl.DataFrame, *names: pl.Expr) -> Block:
    largest = table.drop_nulls("polarity").sort(-pl.col("ideas"), maintain_order=True)
    rows = largest.head(_MOST_THEMES).sort(-pl.col("polarity"), maintain_order=True)
    sure = pl.col("finding").is_not_null()
    items = rows.select(*names, "low", "high", value="polarity", sure=sure)
    return block("ranges", title, note, items=items, format="signed", baseline=0)


def _tone_index(index: pl.DataFrame, unit: str) -> Block:
    items = index.select("name", "ideas", "thin", "partial", "low", "high", value="polarity")
    note = "The band is the 95% interval."
    return block("index", f"Tone by {unit}", note, facet=unit, periods=records(items))


def _emotions_block(result: "Tone") -> Block:
    totals = result.emotions.group_by("emotion").agg(pl.col("ideas").sum())
    emotions = totals.filter(pl.col("ideas") > 0).sort(-pl.col("ideas"), "emotion")
    themes = result.themes.sort(-pl.col("ideas"), "theme").head(_MOST_THEMES)
    return heat_block(
        "Emotions by theme",
        "The share of a theme’s ideas in which each emotion leads.",
        themes.select("theme", key="theme"),
        emotions.head(_MOST_EMOTIONS).select(
            key="emotion", facet=pl.lit("emotion"), name="emotion", size="ideas"
        ),
        result.emotions.select("ideas", down="theme", across="emotion", value="share"),
        axes=["Theme", "Leading emotion"],
    )


def _column_of(groups: pl.Series, privacy: Privacy) -> str | None:
    """Return the column in the page that holds these groups, if there is one."""
    columns = (as_text(privacy.analysis.column(name)).str.strip_chars() for name in privacy.shown)
    return next((each.name for each in columns if groups.is_in(each.implode()).all()), None)


def _coding_section(result: "Coding", privacy: Privacy) -> Section:
    """Show each code's count and share, and the themes in which uncoded answers gather."""
    formats = dict.fromkeys(("share", "low", "high", "share_of_theme"), "percent")
    formats |= dict.fromkeys(("precision", "recall"), "percent") | {"ideas": "opens"}
    shown = {**formats, "code": {"facet": _CODE}}
    codes = result.codes.sort(-pl.col("share"), "code")
    note = f"The {'weighted ' * result.weighted}share is likely between low and high. "
    note += "An answer can have several codes."
    columns = ["code", "ideas", "share", "low", "high"]
    if result.agreement is not None:
        columns += ["precision", "recall"]
        note += (
            " Precision is how often the coder agrees when the model gives the code, and recall "
            "how many of the coder's the model finds."
        )
    blocks = [table_block("How many say what?", codes[columns], note, formats=shown)]
    if len(result.suggestions):
        table = result.suggestions.select(
            "theme", pl.lit(_NO_CODE).alias("code"), "ideas", "share_of_theme"
        )
        note = "The themes in which answers without a code gather. Each may need a new code."
        note += _WEIGHTED * result.weighted
        blocks.append(table_block("Answers that no code fits", table, note, formats=shown))
    name, share = codes["code", "share"].row(0)
    if not share:
        lead = "No answer fits any of the codes."
    elif result.coded:
        lead = f"The commonest code is {quoted(name)}, in about {percent(share)} of the answers."
    else:
        # Unchecked shares are too rough to single out one code.
        names = codes.filter(pl.col("share") > 0)["code"].head(NAMED)
        which = "code is" if len(names) == 1 else "codes are"
        lead = f"As a first guess from the wording, the commonest {which} "
        lead += f"{joined(map(quoted, names))}."
    facets = [_code_facet(result)]
    return Section(result.title, lead, result.summary(), blocks, facets, codes=blocks[0])


def _code_facet(result: "Coding") -> Facet:
    counted_in = result.assignments.join(result.texts, "id", "semi", maintain_order="left")
    uncoded = result.uncoded.select("id", value=pl.lit(_NO_CODE))
    return Facet(_CODE, pl.concat([counted_in.select("id", value="code"), uncoded]))


def _codes_by_group_section(result: "CodesByGroup", privacy: Privacy) -> Section:
    """Show each code's share in each group."""
    coding, note = result.coding, "Each cell is the share of a group’s answers that have a code."
    note += " It allows for the model’s errors." * (coding.estimated and coding.coded > 0)
    codes = coding.codes.sort(-pl.col("share"), "code").head(_MOST_THEMES)
    _, shares = _shares_by_group(
        result,
        "Who says what",
        note + _WEIGHTED * coding.weighted,
        codes.select(key="code", facet=pl.lit(_CODE), name="code"),
        result.codes.rename({"code": "down"}),
        axes=["Code", result.by],
        sentence="Of {size} from {across}, {ideas} coded “{down}”.",
    )
    facets = [_code_facet(coding), Facet(result.by, result.members.rename({"group": "value"}))]
    return Section(result.title, result.summary()[0], [], [shares], facets)


def _impact_section(result: "CrossImpact", privacy: Privacy) -> Section:
    """Show the matrix, its surest links, the quadrants, and how themes map to events."""
    assigned, across = result.assigned, _EVENT if result.mentions is None else _MENTION
    sizes = result.assignments.group_by("event").agg(ideas=pl.len().cast(pl.Int64))
    present = result.events.drop("ideas").join(sizes, "event", maintain_order="left")
    events = present.filter(pl.col("ideas").rank("ordinal", descending=True) <= _MOST_EVENTS)
    blocks = [_impact_matrix(result, events, len(present), across), _quadrants(events, present)]
    if len(links := result.links_in(assigned)):
        table = links.select("given", "event", "both", "low", "high", "lift", share="probability")
        note = "Of the ideas on the first event, the share that are on the second too."
        note += _WEIGHTED * result.weighted
        shown = table["given", "event", "both", "share", "low", "high", "lift"]
        formats = _IMPACT_FORMATS | {"both": "opens", "event": {"facet": across}}
        blocks.append(table_block("Events that go together", shown, note, formats=formats))
    if len(result.theme_events) and result.mentions is None:
        blocks.append(_theme_map(result.theme_events, result.weighted))
    if result.differences is not None and len(real := result.differences.filter("significant")):
        table = real.select(
            "group", "given", "event", share="probability", others_share="other_probability"
        )
        note = (
            "These shares are estimates." * result.estimated + _WEIGHTED * result.weighted
        ).strip()
        blocks.append(table_block("Where the groups differ", table, note, formats=_IMPACT_FORMATS))
    if result.rank_curve is not None:
        note = "The paper keeps the number of patterns that matches most events one to one."
        rank, matches = result.rank_curve.columns[:2]
        line = {"name": "Matches", "points": result.rank_curve[rank, matches].rows()}
        axes = {"x": "Patterns, k", "y": "One-to-one matches"}
        blocks.append(block("curves", "Rank validation", note, lines=[line], shown=1, **axes))
    facets = [Facet(_EVENT, _event_members(result))]
    if result.mentions is not None:
        facets.append(Facet(_MENTION, result.mentions.select("id", value="event")))
    lead = "no two subjects clearly go together in what people wrote."
    if len(links):
        given, event = map(quoted, links["given", "event"].row(0))
        lead = f"people who write about {given} bring up {event} more often than others do."
    lead = f"As a first guess, {lead}" if result.exploratory else lead[0].upper() + lead[1:]
    return Section(result.title, lead, result.summary(), blocks, facets)


def _event_members(result: "CrossImpact") -> pl.DataFrame:
    """Return each idea's events. Those with none get a value too, so that a count can open them."""
    members = result.assignments.select("id", value="event")
    others = (
        result.texts.select("id").drop_nulls().join(members, "id", "anti", maintain_order="left")
    )
    return pl.concat([members, others.with_columns(value=pl.lit(_NO_EVENT))])


def _impact_matrix(result: "CrossImpact", events: pl.DataFrame, present: int, across: str) -> Block:
    words = result.theme_events.drop_nulls("event").group_by("event").agg(pl.col("words").explode())
    heads = events.join(words, "event", "left", maintain_order="left").select(
        "words", key="event", facet=pl.lit(_EVENT), name="event", size="ideas"
    )
    note = (
        "Of the ideas on the row’s event, the share that are also on the column’s. Blue is more "
        "than the column’s usual share, orange less. ▲ marks more than chance can explain. "
        f"Underlined figures are “strong” in the paper’s sense: above {result.threshold:.0%}."
    )
    if result.mentions is not None:
        note += " Each idea is in one row’s theme, and may touch on several columns’."
        note += " A column’s usual share is that among the ideas outside its theme."
    if present > len(events):
        note += f" These are the {len(events)} largest events."
    note += _WEIGHTED * result.weighted
    # Most pairs of events surely avoid each other, and marking those would hide the links.
    raised = pl.col("significant") & (pl.col("lift") > 1)
    cells = result.assigned.rename({"given": "down", "event": "across"}).select(
        "down",
        "across",
        "low",
        "high",
        "lift",
        "strong",
        value="probability",
        ideas="both",
        sure=raised,
    )
    columns = heads if across == _EVENT else heads.drop("size").with_columns(facet=pl.lit(across))
    return heat_block(
        "When one comes up, how often does another?",
        note,
        heads,
        columns,
        cells,
        axes=["Of the ideas on", "The share that are also on"],
        sentence="Of {size} on {down}, {ideas} also on {across}.",
    )


def _quadrants(events: pl.DataFrame, present: pl.DataFrame) -> Block:
    return block(
        "quadrants",
        "Quadrants of influence and dependence",
        "Influence is how much more often other events come up when this one does. Dependence is "
        "how much more often it comes up when others do. Neither shows a cause.",
        items=events.select(
            "quadrant", facet=pl.lit(_EVENT), name="event", x="dependence", y="influence"
        ),
        cuts=[present[axis].mean() or 0 for axis in ("dependence", "influence")],
    )


def _theme_map(links: pl.DataFrame, weighted: bool) -> Block:
    links = links.with_columns(pl.col("event").fill_null(_NO_EVENT))
    table = links["theme", "event", "ideas", "share_of_theme", "share_of_event", "words"]
    note = (
        "Where the themes that people raised meet the events, and in which words. A dash marks "
        "an event that nobody wrote about."
    )
    formats = _IMPACT_FORMATS | {"ideas": "opens"}
    return table_block("Themes and events", table, note + _WEIGHTED * weighted, formats=formats)


def _evaluation_section(result: "Evaluation", privacy: Privacy) -> Section:
    """Show the gains chart beside each score's figure, and then the tests."""
    from lla.ranking.evaluate import score_name

    result = result.beside(privacy.analysis)
    metrics = result.metrics.filter(~pl.col("metric").is_in(privacy.author_names))
    name = (
        pl.col("metric")
        .replace({each: score_name(each) for each in metrics["metric"]})
        .alias("name")
    )
    leading = ["rank", "word_count"]
    order = [*leading, *(metric for metric in metrics["metric"] if metric not in leading)]
    lines = [
        {
            "name": score_name(metric),
            "points": result.gains.filter(metric=metric)
            .select("share_read", pl.col("share_found").round(4))
            .rows(),
        }
        for metric in order
    ]
    binary = result.chosen is not None
    found = "the chosen ideas" if binary else "the total"
    gains = block(
        "curves",
        "Gains",
        f"The share of {found} that a reader finds, going down each order.",
        lines=lines,
        shown=len(leading),
        x="Share of the ideas read",
        y="Share found",
        shares=True,
        half=True,
    )
    meaning = (
        "How often a chosen idea comes before one that was not chosen. Guessing gives 50%."
        if binary
        else "How well the order agrees with the outcome, from −1 to 1. Guessing gives 0."
    )
    figures = metrics.drop_nulls(result.measure).sort(result.measure, "metric", descending=True)
    ranges = block(
        "ranges",
        "Each score against the outcome",
        f"{meaning} The line is the 95% interval.",
        items=figures.select(name, "low", "high", value=result.measure, sure="significant"),
        baseline=0.5 if binary else 0,
        format="percent" if binary else "fixed",
        half=True,
    )
    columns = [
        pl.col(old).alias(new) for old, new in _TEST_HEADINGS.items() if old in metrics.columns
    ]
    note = "The p-values are corrected for the number of tests. Below 0.05, chance is unlikely."
    tests = table_block(
        "Tests", metrics.select(name.alias("score"), *columns), note, formats=_EVALUATION_FORMATS
    )
    return Section(result.title, *_split_lead(result.summary()), [gains, ranges, tests])


def _learning_section(result: "Learning", privacy: Privacy) -> Section:
    """Show how well the learned order predicts the jury, its words, and what to judge next."""
    orders = result.validation.drop_nulls("correlation")
    # The words' counts are of judged ideas only, and a click opens all.
    sides = [
        {"name": side, "phrases": [(word, None) for word in words["word"]]}
        for side in ("for", "against")
        if len(words := result.words.filter(counts=side))
    ]
    blocks = [
        block(
            "ranges",
            "Agreement with the jury",
            "On judged ideas that the order had not seen: 0 is chance, and 1 the very same order. "
            "The line is the 95% interval.",
            items=orders.select(
                "low", "high", name=pl.col("order").replace(_ORDER_NAMES), value="correlation"
            ),
            baseline=0,
            format="fixed",
        ),
        block("phrases", "Words that count", items=sides),
    ]
    if len(result.suggestions):
        note = "They rank high, and are unlike the ideas judged so far."
        blocks.append(ideas_block("Judge next", result.suggestions["id"], note))
    # The table shows the disagreements, and the sentence would quote ids that may be personal.
    sentences = replace(result, disagreements=result.disagreements.clear()).summary()
    names = privacy.judges()
    if len(result.judges) > 1:
        judges = result.judges.with_columns(pl.col("judge").replace(names))
        judges = judges.sort(pl.col("judge").str.len_chars() * (not privacy.judge_names), "judge")
        note = "Harshness is in marks below the average judge. Agreement is with the others."
        blocks.append(table_block("The judges", judges, note))
        gaps = result.disagreements.with_columns(pl.col("^.*_judge$").replace(names))
        note = "The gap is in standard deviations, once each judge’s harshness is evened out."
        blocks.append(table_block("Where they disagree most", gaps, note))
    if len(names) > 1:
        shown = {quoted(name): quoted(alias) for name, alias in names.items()}
        sentences = pl.Series(sentences).str.replace_many(shown).to_list()
    foretells = len(orders.filter(pl.col("low") > 0, order="learned")) > 0
    sentences = [each if each in result.remarks else Detail(each) for each in sentences]
    lead = (
        f"The order follows the jury’s view of {counted(result.judged, 'idea')}, and wording alone "
        f"is {'a partial' if foretells else 'no clear'} guide to that view."
    )
    return Section(result.title, lead, sentences, blocks, tab="Jury")


def _standings_section(result: "Standings", privacy: Privacy) -> Section:
    """Show the leading ideas and their nearest rivals with their intervals, and the close calls."""
    ideas, blocks = result.ideas.drop_nulls("merit"), []
    rounds = ideas.partition_by("round") if "round" in ideas.columns else [ideas]
    for table in rounds[:_MOST_TABLES]:
        ahead, behind = (table.filter(leading=side)["merit"].to_list() for side in (True, False))
        shown = table.head(min(2 * result.winners, _MOST_STANDINGS))
        name = f", {privacy.text(str(table['round'][0]))}" if "round" in table.columns else ""
        blocks.append(
            block(
                "ranges",
                f"Merit{name}",
                "Merit is the mark that the average judge would give. The line is its 90% "
                "interval, the upright is the cut, and grey is a close call.",
                items=shown.select(
                    value="merit", low="merit_low", high="merit_high", sure=~pl.col("close_call")
                ),
                ids=shown["id"].to_list(),
                baseline=float(np.mean([*ahead[-1:], *behind[:1]] or [0])),
                format="fixed",
                level=90,
            )
        )
    close = result.close_calls.rename({"merit_low": "low", "merit_high": "high"})
    close = close.with_columns(now=pl.when("leading").then(pl.lit("in")).otherwise(pl.lit("out")))
    blocks.append(
        table_block(
            "Close calls",
            close["id", "rank", "now", "chance", "merit", "low", "high", "marks"],
            "The chance is that of being among the winners, if every merit were known.",
            formats={"chance": "percent"} | dict.fromkeys(("merit", "low", "high"), "fixed"),
        )
    )
    merit = privacy.analysis.ideas.select("id", value="merit")
    measure = Measure("Merit", "the mark that the average judge would give", "fixed", merit)
    side = pl.when("leading").then(pl.lit("ahead")).otherwise(pl.lit("behind"))
    standing = pl.when("close_call").then(pl.lit("close call")).otherwise(side)
    facet = Facet("standing", result.ideas.select("id", value=standing), _STANDINGS)
    blocks.insert(0, _facet_counts("Where the ideas stand", facet))
    leading = result.ideas.filter("leading")
    doubtful = len(leading.filter("close_call"))
    lead = (
        f"Of the {counted(len(leading), 'idea')} now in the lead, "
        f"{_number(len(leading) - doubtful)} will likely stay there, and {_number(doubtful)} "
        "could still go either way."
    )
    ids = leading["id"].to_list()
    return Section(result.title, lead, result.summary(), blocks, [facet], [measure], ids=ids)


def _facet_counts(title: str, facet: Facet) -> Block:
    values = facet.members["value"].cast(pl.Enum(facet.order or [])).alias(facet.name)
    counts = values.value_counts(name="ideas").sort(facet.name).cast({facet.name: pl.String})
    return table_block(title, counts, formats={facet.name: {"facet": facet.name}, "ideas": "opens"})


def _selection_section(result: "Selection", privacy: Privacy) -> Section:
    """Show the winners, the ideas that a rule passed over, and how the quotas were filled."""
    from lla.ranking.select import group_cells

    columns = [name for name in ("id", "rank", "merit", "cost", "reason") if name in result.ideas]
    note = "They rank above a winner, and lost to a rule."
    formats: dict[str, Any] = {"merit": "fixed"}
    blocks = [table_block("Selected", result.winners[columns], formats=formats)]
    if len(passed := result.passed_over[columns]):
        blocks.append(table_block("Passed over", passed, note, formats=formats))
    outcome = pl.when("selected").then(pl.lit("selected")).otherwise(pl.lit("not selected"))
    active = privacy.analysis.ideas.filter(pl.col("set_aside").is_null())
    outcomes = result.ideas.join(active, "id", "semi").select("id", value=outcome)
    facets = [Facet("outcome", outcomes, ["selected", "not selected"])]
    blocks.append(_facet_counts("All the ideas", facets[0]))
    labels = group_cells(privacy.analysis, None).unique().implode()
    for (by,), quotas in result.groups.group_by("by", maintain_order=True):
        if privacy.is_author(by):
            continue
        name = f"winners by {by}"
        by_label = by == "theme" and quotas["group"].is_in(labels).all()
        cells = group_cells(privacy.analysis, None if by_label else by)
        # Opening a count would tell each winner's value in a column that the page may not hold.
        if by_label or by in privacy.shown:
            members = privacy.analysis.ideas.select("id", value=cells)
            facets.append(Facet(name, members.join(result.winners, "id", "semi")))
            formats = {"group": {"facet": name}, "selected": "opens"}
        else:
            formats = {}
        blocks.append(table_block(name.capitalize(), quotas.drop("by"), formats=formats))
    won = len(result.winners)
    lead = (
        f"{counted(won, 'idea')} {'was' if won == 1 else 'were'} selected, under the rules below."
    )
    # The summary's count adds to the lead only with its cost.
    sentences = result.summary()[0 if "cost" in result.ideas else 1 :]
    ids = result.winners["id"].to_list()
    return Section(result.title, lead, sentences, blocks, facets, first=True, ids=ids)


# By the name of the result's class, so that a report imports no stage that was not used.
_BUILDERS: dict[str, Callable[[Any, Privacy], Section]] = {
    "CodesByGroup": _codes_by_group_section,
    "Coding": _coding_section,
    "Comparison": _comparison_section,
    "CrossImpact": _impact_section,
    "Documents": _documents_section,
    "Evaluation": _evaluation_section,
    "Learning": _learning_section,
    "ReadingList": _shortlist_section,
    "Selection": _selection_section,
    "Standings": _standings_section,
    "Support": _support_section,
    "Tone": _tone_section,
    "Trends": _trends_section,
}
