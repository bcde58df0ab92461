"""Choosing the table and the columns that hold the ideas."""

import html
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from lla.errors import Choice, Question
from lla.io.cells import as_text, is_blank
from lla.io.guessing import ask, column_choice, take_or_ask
from lla.io.messages import listed, quoted
from lla.io.names import LISTED_COLUMNS, match_column, name_words
from lla.io.profiles import (
    SCALE_STEPS,
    Profile,
    can_hold_text,
    describes_writers,
    labels_comments,
    profile,
    shares_words,
)
from lla.io.roles import (
    BODIES,
    COVERS,
    CROWDS,
    IDEAS,
    INHERITED,
    TEXT_ROLES,
    Role,
    is_other_box,
    is_private,
    is_question,
    role_of,
    without_language,
)
from lla.io.table import Hints, Table

# One part of an idea, such as its title: a column, or its versions in several languages.
Part = list[str]

# A sheet of up to this many lines, beside one many times as long, is a cover.
COVER_ROWS = 10
# Nobody types this many answers as whole HTML paragraphs: an editor wrote them.
EDITOR_CELLS = 20
# In fewer rows than this, true titles may share no word with the texts by chance.
JOB_TITLE_ROWS = 20

_BLOCK = r"(p|div|ul|ol|li|h[1-6]|blockquote|pre|table|tr)"


def choose_table(tables: Mapping[str, Table], hints: Hints, nested: Collection[str] = ()) -> Table:
    """Return the sheet or the JSON list that was named, or the only one that holds ideas.

    A list that is `nested` in the records of another is never taken unasked, as it may hold the
    answers to every question, the writer's name among them.
    """
    names = list(tables)
    if len(names) == 1:
        return tables[names[0]]
    if hints.sheet is not None:
        fitting = [name] if (name := match_column(names, str(hints.sheet))) else []
        problem = f"The file has no table {quoted(hints.sheet)}."
    else:
        fitting = _fitting_tables(tables, hints, nested)
        problem = "It is not plain which of the file's tables to read."
        problem += "" if hints.ideas else " Save the right one as a file of its own."
    choices = (Choice(name, _sample(table)) for name, table in tables.items())
    chosen = take_or_ask(fitting, lambda: ask(problem, "sheet", choices))
    others = [name for name in names if name != chosen]
    tables[chosen].notes.insert(
        0, f"Read {quoted(chosen)}. Use --sheet / sheet= for {listed(others)}."
    )
    return tables[chosen]


def choose_text(table: Table, *, optional: bool = False) -> list[Part]:
    """Return the columns that plainly hold the text, and note them. Otherwise ask.

    Where the text is `optional`, short answers need a telling name, and the list may be empty.

    >>> choose_text(Table(pl.DataFrame({"Body": ["Plant oaks"], "Title": ["Trees"], "By": ["A"]})))
    [['Title'], ['Body']]
    """
    readings, profiles = _readings(table, short_answers=not optional)
    if optional and not readings:
        return []
    if table.header_in_doubt:
        raise _header_question(table.frame)
    parts = take_or_ask(readings, lambda: _text_question(table, readings))
    chosen = [name for part in parts for name in part]
    noun = "column" if len(chosen) == 1 else "columns"
    table.notes.append(f"The text is in {noun} {listed(chosen, LISTED_COLUMNS)}.")
    if unused := [
        name
        for name, found in profiles.items()
        if name not in chosen and (found.is_open or role_of(name) is Role.TITLE)
    ]:
        table.notes.append(
            f"The text in {listed(unused, LISTED_COLUMNS)} is not used. "
            "Repeat --text / text= to name every column that you want."
        )
    return parts


def join_text(frame: pl.DataFrame, parts: list[Part]) -> pl.Series:
    r"""Return each row's text, with a line for each part that it has.

    >>> join_text(pl.DataFrame({"a": ["Trees", None], "b": ["Oaks", None]}), [["a"], ["b"]])[0]
    'Trees\nOaks'
    """
    if not parts:
        return pl.repeat("", frame.height, eager=True).alias("text")
    cells = pl.DataFrame([_without_html(as_text(frame[name])) for part in parts for name in part])
    if cells.width == 1:
        texts = cells.to_series()
    else:
        cells = cells.select(pl.when(~is_blank(pl.all())).then(pl.all()))
        lines = [pl.coalesce(part) for part in parts]
        texts = cells.select(pl.concat_str(lines, separator="\n", ignore_nulls=True)).to_series()
    if texts.str.contains("\r", literal=True).any():
        texts = texts.str.replace_all("\r\n?", "\n")
    return texts.fill_null("").alias("text")


def _fitting_tables(
    tables: Mapping[str, Table], hints: Hints, nested: Collection[str]
) -> list[str]:
    """Narrow the tables down by each kind of evidence that any of them has, the strongest first."""
    named = {
        name: sum(match_column(table.frame.columns, column) is not None for column in hints.columns)
        for name, table in tables.items()
    }
    most, longest = max(named.values()), max(table.frame.height for table in tables.values())
    names = [name for name in tables if named[name] == most]
    if len(names) == 1:
        return names
    names = [name for name in names if not _is_aside(name, tables[name].frame, longest)]
    # Judging a table takes time, and hundreds of them are one for each person or place.
    if 1 < len(names) <= LISTED_COLUMNS:
        names = [name for name in names if _is_for_ideas(name) or _holds_ideas(tables[name])]
        names = [name for name in names if _is_for_ideas(name)] or names
        if len(names) == 1 and not _is_for_ideas(names[0]) and _holds_biographies(tables[names[0]]):
            return []
    return [] if len(names) == 1 and names[0] in nested else names


def _is_for_ideas(name: str) -> bool:
    return role_of(name.rpartition("/")[2]) is Role.IDEA


def _is_aside(name: str, frame: pl.DataFrame, longest: int) -> bool:
    """Tell whether a table is empty, a log, a list of people or a cover."""
    words = set(name_words(name.rpartition("/")[2]))
    if not words.isdisjoint(IDEAS):  # An "Ideas log" may well be the ideas.
        return not frame.height
    is_cover = frame.width == 1 and frame.height <= min(COVER_ROWS, longest / 5)
    is_named_so = is_private(name) or bool(words and words <= {*CROWDS, *COVERS})
    return not frame.height or is_cover or is_named_so


def _holds_ideas(table: Table) -> bool:
    if table.frame.width == 1:  # A bare list is given the name "text", so the name shows nothing.
        return (found := profile(table.frame.to_series())) is not None and found.is_open
    return bool(_readings(table, short_answers=False)[0])


def _holds_biographies(table: Table) -> bool:
    return any(describes_writers(column) for column in table.frame if can_hold_text(column))


def _sample(table: Table) -> str:
    own = [column for column in table.frame if not column.name.startswith(INHERITED)]
    return max((column_choice(column).sample for column in own), key=len, default="")


def _readings(table: Table, *, short_answers: bool) -> tuple[list[list[Part]], dict[str, Profile]]:
    """Return each way to read the text that has evidence, and the columns that may be published."""
    frame = table.frame
    plain = [c.name for c in frame if name_words(c.name) == ["text"] and can_hold_text(c)]
    # A survey's code for a question hides what it asks for.
    labels = {name: table.questions.get(name, name) for name in frame.columns}
    roles = {
        name: role
        for name, label in labels.items()
        if (role := role_of(name)) not in (Role.ID, Role.DETAIL)
        and role_of(label) is not Role.DETAIL
        # Profiles take time, and beside a column named "text" only a title matters.
        and (not plain or role is Role.TITLE)
    }
    worded = {name: found for name in roles if (found := profile(frame[name]))}
    profiles = {
        name: found
        for name, found in worded.items()
        if not _is_personal(found, roles[name], is_alone=len(worded) == 1 and not plain)
    }
    parts: dict[Role, dict[str, Part]] = {role: {} for role in TEXT_ROLES}
    for name in (*plain, *profiles):
        if (role := role_of(name)) in parts:
            parts[role].setdefault(without_language(name), []).append(name)
    bodies, titles, ideas, remarks = (
        [_fullest_first(frame, part) for part in parts[role].values()] for role in TEXT_ROLES
    )
    if bodies:
        best = min(_preference(body) for body in bodies)
        bodies = [body for body in bodies if _preference(body) == best]
        # "Idea" beside "Description" is a title.
        if not titles and len(ideas) == 1 and best[0] > BODIES.index("body"):
            titles = ideas
    named = bodies or ideas or remarks
    if named and titles and titles is not ideas:
        title, body = frame[titles[0][0]], frame[named[0][0]]
        # Beside people's names and their comments, a "Title" may be that of their job.
        may_be_job = (
            named is remarks
            and frame.height >= JOB_TITLE_ROWS
            and any("name" in name_words(name) for name in frame.columns)
        )
        is_doubtful = profiles[title.name].holds_names or may_be_job
        is_personal = is_doubtful and not shares_words(title, body)
        titles = [] if is_personal or labels_comments(title) else titles
    readings = [_without_repeats(frame, [*titles[:1], part]) for part in named]
    if plain or (titles and bodies):
        return readings, profiles

    unnamed = {
        name: found
        for name, found in profiles.items()
        if roles[name] is Role.UNKNOWN and (frame.width == 1 or not is_other_box(labels[name]))
    }
    readings = readings or [[title] for title in titles[:1]]
    # A column named for the ideas gives way only to a question. "Comments" or "Summary" may be
    # anyone's, so any open column is its rival.
    is_firm = bool(ideas) and named is ideas
    readings += [
        [[name]]
        for name, found in unnamed.items()
        if found.is_open and (not is_firm or is_question(labels[name]))
    ]
    asked = [name for name in unnamed if is_question(labels[name])]
    short = [
        name
        for name, found in unnamed.items()
        if not (found.is_open or found.is_scale)
        # Many capitalised words, under a name that asks nothing, may be first names.
        and (name in asked or not (found.is_capitalised and found.options > SCALE_STEPS))
    ]
    if not readings and short_answers:
        is_only = frame.width == 1 or (len(worded) == 1 and bool(asked))
        readings = [[[name]] for name in (unnamed if is_only else short)]
        # Answers to a question that only look like names leave the other columns in doubt.
        doubted = (name for name in worded if name not in profiles and worded[name].holds_names)
        if not asked and any(is_question(labels[name]) for name in doubted):
            readings = []
    elif len(readings) == 1 and not named and readings[0][0][0] not in asked:
        # Prose under a name that says nothing is no likelier than short answers to a question.
        readings += [[[name]] for name in short if name in asked]
        if len(readings) == 1 < frame.width and describes_writers(frame[readings[0][0][0]]):
            readings = []
    return readings, profiles


def _is_personal(found: Profile, role: Role, *, is_alone: bool) -> bool:
    """Tell whether a column holds people's details. A telling name outweighs the weaker signs."""
    if found.holds_contacts or role in (Role.IDEA, Role.REMARK):
        return found.holds_contacts
    if is_alone:  # Two capitalised words are a name in English, and an idea in German.
        return found.holds_names and found.options > 2 and role is not Role.TITLE
    return found.cites_contacts or (found.holds_names and role is not Role.TITLE)


def _text_question(table: Table, readings: Sequence[list[Part]]) -> Question:
    frame = table.frame
    names = [name for parts in readings for part in parts for name in part]
    problem = "Several columns could hold the text."
    if not names:
        problem = "Found no text that is plainly the ideas."
        if blank := [c.name for c in frame if role_of(c.name) in TEXT_ROLES and _is_empty(c)]:
            problem = f"There is no text in {listed(blank)}."
        names = [column.name for column in frame if profile(column)] or frame.columns
    choices = [column_choice(frame[n], table.questions.get(n, "")) for n in dict.fromkeys(names)]
    return ask(problem, "text", choices, multiple=True)


def _header_question(frame: pl.DataFrame) -> Question:
    choices = [column_choice(column, "the first row is a header") for column in frame]
    choices += [
        Choice(f"column_{place}", name, "the first row is an idea")
        for place, name in enumerate(frame.columns, 1)
    ]
    return ask("The first row could be a header or an idea.", "text", choices, multiple=True)


def _is_empty(column: pl.Series) -> bool:
    return not as_text(column).str.contains(r"\S").any()


def _without_html(cells: pl.Series) -> pl.Series:
    r"""Turn a column that an editor saved as HTML into a line for each paragraph.

    >>> _without_html(pl.Series(["<p>Caf&eacute;s</p><p>1 &lt; <b>2</b></p>"]))[0]
    'Cafés\n1 < 2'
    """
    if not cells.str.contains("<", literal=True).any():
        return cells
    marked = cells.str.contains(rf"(?i)</{_BLOCK}>|<br\s*/?>")
    wrapped = cells.str.contains(rf"(?is)^\s*<{_BLOCK}\b.*</{_BLOCK}>\s*$")
    if 2 * marked.sum() <= cells.str.contains(r"\S").sum() and wrapped.sum() < EDITOR_CELLS:
        return cells
    cell = pl.col("cell")
    # In HTML a line break is only a space, but the column's plain cells keep theirs.
    text = pl.when(wrapped).then(cell.str.replace_all(r"\s+", " ")).otherwise(cell)
    text = (
        text.str.replace_all(r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->", "")
        .str.replace_all(rf"(?i)</?({_BLOCK}|br|hr|td|th)(\s[^<>]*|/)?>", "\n")
        .str.replace_all(r"(?i)</?[a-z][a-z0-9:]*(\s[^<>]*=[^<>]*|\s*/)?>", "")
    )
    texts = cells.to_frame("cell").select(text.alias(cells.name)).to_series()
    if entities := texts.str.extract_all(r"&#?\w{1,30};").explode().drop_nulls().unique().to_list():
        texts = texts.str.replace_many(entities, [html.unescape(entity) for entity in entities])
    return texts.str.replace_all(r"\s*\n\s*", "\n").str.strip_chars()


def _preference(body: Part) -> tuple[int, bool]:
    """Prefer "text" to "summary", and the idea's text to that of a reply."""
    words = name_words(without_language(body[0]))
    return min(BODIES.index(word) for word in words if word in BODIES), len(words) > 1


def _fullest_first(frame: pl.DataFrame, part: Part) -> Part:
    return sorted(part, key=lambda name: frame[name].null_count())


def _without_repeats(frame: pl.DataFrame, parts: list[Part]) -> list[Part]:
    """Leave out a title that every body starts with, as in an ideas.csv that we wrote."""

    def repeats(rows: pl.DataFrame) -> bool:
        title, body = (join_text(rows, [part]) for part in parts)
        return bool(pl.select(pl.lit(body).str.starts_with(pl.lit(title)).all()).item())

    # The first rows nearly always show that it does not, which spares joining them all.
    return parts[1:] if len(parts) == 2 and repeats(frame.head()) and repeats(frame) else parts
