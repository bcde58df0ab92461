"""Choosing the columns that hold the ideas."""

from collections.abc import Mapping

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text, is_blank
from lla.io.messages import listed, quoted
from lla.io.names import LISTED_COLUMNS, name_words
from lla.io.profiles import Profile, can_hold_text, profile
from lla.io.roles import BODIES, TEXT_ROLES, Role, is_question, role_of, without_language

# One part of an idea, such as its title: a column, or its versions in several languages.
Part = list[str]

# A column that is this many times as wordy, or as varied, as any other is the text.
CLEAR_LEAD = 2.0


def choose_text(
    frame: pl.DataFrame, questions: Mapping[str, str], *, optional: bool = False
) -> list[Part]:
    """Return the columns that hold the text, by their names or else by their content.

    The list is empty if no column holds words. Where the text is `optional`, a column of short
    answers needs a telling name to be taken for it.

    >>> choose_text(pl.DataFrame({"Body": ["Plant oaks"], "Title": ["Trees"], "By": ["A B"]}), {})
    [['Title'], ['Body']]
    """
    parts: dict[Role, dict[str, Part]] = {role: {} for role in TEXT_ROLES}
    for column in frame:
        role = role_of(column.name)
        is_plain = name_words(column.name) == ["text"]
        if role in parts and (can_hold_text(column) if is_plain else profile(column)):
            parts[role].setdefault(without_language(column.name), []).append(column.name)
    bodies, titles, ideas, remarks = (list(parts[role].values()) for role in TEXT_ROLES)
    if bodies:
        best = min(_preference(body) for body in bodies)
        bodies = [body for body in bodies if _preference(body) == best]
        # "Idea" beside "Description" is a title.
        titles = titles or (ideas if len(ideas) == 1 and best[0] > BODIES.index("body") else [])
    rest = bodies or ideas or remarks
    if titles or len(bodies) == 1:
        if len(rest) > 1 and bodies:
            raise _several([name for part in titles + rest for name in part], questions)
        chosen = titles[:1] + (rest if len(rest) == 1 else [])
        return _without_repeats(frame, [_fullest_first(frame, part) for part in chosen])
    unnamed = [name for name in frame.columns if role_of(name) is Role.UNKNOWN]
    profiles = {name: found for name in unnamed if (found := profile(frame[name]))}
    if optional:
        profiles = {name: found for name, found in profiles.items() if found.is_open}
    if not rest:
        return [[name] for name in _by_content(profiles, questions)]
    asked = [name for name, found in profiles.items() if found.is_open and is_question(name)]
    if asked or len(rest) > 1:
        raise _several(asked + [name for part in rest for name in part], questions)
    return [_fullest_first(frame, rest[0])]


def join_text(frame: pl.DataFrame, parts: list[Part]) -> pl.Series:
    r"""Return each row's text, with a line for each part that it has.

    >>> join_text(pl.DataFrame({"a": ["Trees", None], "b": ["Oaks", None]}), [["a"], ["b"]])[0]
    'Trees\nOaks'
    """
    if not parts:
        return pl.repeat("", frame.height, eager=True).alias("text")
    cells = pl.DataFrame([as_text(frame[name]) for part in parts for name in part])
    if cells.width == 1:
        texts = cells.to_series()
    else:
        cells = cells.select(pl.when(~is_blank(pl.all())).then(pl.all()))
        lines = [pl.coalesce(part) for part in parts]
        texts = cells.select(pl.concat_str(lines, separator="\n", ignore_nulls=True)).to_series()
    if texts.str.contains("\r", literal=True).any():
        texts = texts.str.replace_all("\r\n?", "\n")
    return texts.fill_null("").alias("text")


def _preference(body: Part) -> tuple[int, bool]:
    """Prefer "text" to "summary", and the idea's text to that of a reply."""
    words = name_words(without_language(body[0]))
    return min(BODIES.index(word) for word in words if word in BODIES), len(words) > 1


def _fullest_first(frame: pl.DataFrame, part: Part) -> Part:
    return sorted(part, key=lambda name: frame[name].null_count())


def _without_repeats(frame: pl.DataFrame, parts: list[Part]) -> list[Part]:
    """Leave out a title that every body starts with, as in an ideas.csv that we wrote."""
    if len(parts) == 2:
        title, body = (join_text(frame, [part]) for part in parts)
        if pl.select(pl.lit(body).str.starts_with(pl.lit(title)).all()).item():
            return parts[1:]
    return parts


def _by_content(profiles: dict[str, Profile], questions: Mapping[str, str]) -> list[str]:
    # A survey's code for a question hides that it asks for a name or an address.
    profiles = {n: p for n, p in profiles.items() if role_of(questions.get(n, n)) != Role.DETAIL}
    leads = {name: found.mean_words for name, found in profiles.items() if found.is_open}
    is_survey = sum(map(is_question, leads)) > 1
    leads = leads or {
        name: found.mean_words * found.variety
        for name, found in profiles.items()
        if not found.holds_names or len(profiles) == 1
    }
    ranked = sorted(leads, key=leads.__getitem__, reverse=True)
    if is_survey or (len(ranked) > 1 and leads[ranked[0]] < CLEAR_LEAD * leads[ranked[1]]):
        raise _several(list(leads), questions)
    return ranked[:1]


def _several(names: list[str], questions: Mapping[str, str]) -> LlaError:
    shown = listed(names, LISTED_COLUMNS)
    if questions:
        shown = ", ".join(f"{quoted(n)} ({quoted(questions.get(n, n))})" for n in names)
    return LlaError(
        f"Several columns could hold the text: {shown}. Choose one or more with --text / text=."
    )
