"""The options that change the table of ideas: `join`, `exclude_ids`, `restore_ids` and `where`.

A join is a left join on a unique key, so it adds columns and never rows. The others drop no row
either: each gives a row its reason to be set aside, as a platform's moderation column does.
"""

import codecs
import operator
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.columns import IDS, PERSONS, Role, column_choice, role_of
from lla.io.consent import check_consent
from lla.io.files import read_file
from lla.io.ids import (
    among,
    as_ids,
    check_row_numbers,
    check_texts,
    is_key_name,
    key_column,
    match_ids,
    named_ids,
    repeated,
    rival_keys,
    skeletons,
    unknown_ids,
)
from lla.io.read import TABLE_NAME, read_side_tables, read_table, stack
from lla.io.records import to_list
from lla.io.table import (
    Table,
    as_text,
    as_typed,
    find_column,
    match_column,
    name_words,
    text_series,
    unique_names,
)
from lla.io.values import TRUTHS, as_dates, as_numbers
from lla.messages import about, ask, counted, listed, quoted, reason, take_or_ask

_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_OPERATOR = re.compile("!=|>=|<=|==?|>|<")
_NUMBER = r"^\W*\d+([ ,.]\d{3})*([.,]\d+)?\W*$"
# The column of a second test, as in "votes>5 and district=North".
_FURTHER = re.compile(r"(?i)(?: and | or |[&|,;]+)([^!=<>&|,;]+)[!=<>]")


EXCLUDED = "excluded"
DROPPED = "theme dropped"
REJECTED = "rejected by moderator"
RETIRED = "retired by author"
TEST = "test or spam"
FILTERED = "filtered out"
# What the reader calls the columns of a file that has no header.
_OUR_NAME = re.compile(r"text|column_\d+")
# A column that answers, row by row, whether the idea is to go.
_DECISION = re.compile(r"(?i)withdr|exclu|remov|delet|hide|keep|publish|consent|retir|zurück|lösch")

# A raised flag, and any date but those that databases write for none.
_RAISED, _DATED = r"1(\.0)?", ".*[1-9].*"
_NO_DATE = r"^(\d\d?[-./]\d\d?[-./])?(0001|1753|1899|1900|1969|1970|9999)\b.*"
# In a column of counts or ratings, 1 is no flag.
_SEVERAL = r"^([2-9]|[1-9]\d+)(\.0)?$"
# A platform's column, the cells that mark a row as no idea, and the reason. A "status" or "state"
# of "rejected" is not here: it says that an idea was not adopted, which is an outcome to study.
MODERATION = [
    ("moderated", r"-1(\.0)?|rejected", REJECTED),
    ("moderation( status)?", "rejected|spam|hidden", REJECTED),
    ("(is )?(hidden|deleted)", _RAISED, REJECTED),
    ("(hidden|deleted) (at|on)", _DATED, REJECTED),
    ("(is )?withdrawn", _RAISED, RETIRED),
    ("retired at|withdrawn (at|on)", _DATED, RETIRED),
    ("status|state", "withdrawn", RETIRED),
    ("(is )?spam", _RAISED, TEST),
    ("status", "survey (preview|test)|(survey preview |imported )?spam|offline .*preview", TEST),
]
# An export of numeric values gives Qualtrics' status as a sum: 1 preview, 2 test and 8 spam.
# One in another language translates the status, but not the channel.
_QUALTRICS = [("status", "1|2|8|9|12|17", TEST), ("distribution channel", "preview|test", TEST)]


def set_aside(
    ideas: Table,
    excluded: pl.Series,
    where: Any,
    date_order: str | None,
    whole: bool = True,
    public: bool = False,
) -> pl.Series:
    """Return why each row is left out, or null, and add the findings to the table's notes.

    Unless the table is the ``whole`` input, all its rows may be left out. Rows that become
    ``public`` need their writers' consent, where a column records it.
    """
    kept, named = _apply_where(ideas.frame, () if where is None else where, date_order, whole)
    causes = [(excluded, EXCLUDED)]
    is_qualtrics = {"ResponseId", "StartDate"} <= set(ideas.frame.columns)
    for column in ideas.frame:
        if any(name_words(name) == name_words(column.name) for name in named):
            continue
        key = " ".join(name_words(column.name.removeprefix("node/")))
        for names, marks, why in MODERATION + _QUALTRICS * is_qualtrics:
            if not re.fullmatch(names, key):
                continue
            cells = _folded(column).replace(TRUTHS).str.replace(_NO_DATE, "")
            marked = cells.str.contains(f"^({marks})$")
            if marked.any() and not (marks == _RAISED and cells.str.contains(_SEVERAL).any()):
                causes.append((marked, why))
                ideas.notes.append(
                    f"Left out {counted(int(marked.sum()), 'row')} as {why}. "
                    f"A --where / where= on column {quoted(column.name)} replaces this rule."
                )
    causes.append((~kept, FILTERED))
    first = pl.coalesce(pl.when(rows).then(pl.lit(why)) for rows, why in causes)
    reasons = pl.select(set_aside=first).to_series()
    if whole and not reasons.has_nulls():
        raise LlaError(
            f"Every row is left out ({', '.join(reasons.unique().sort())}). "
            "Change --where / where= or --exclude-ids / exclude_ids=."
        )
    if public:
        check_consent(ideas, reasons, named)
    return reasons


def withdrawn_rows(
    ideas: Table,
    ids: pl.Series,
    id_column: str | None,
    exclude_ids: Any,
    restore_ids: Any,
    earlier: Sequence[str],
    *,
    guessed_numbers: bool,
) -> tuple[pl.Series, tuple[str, ...]]:
    """Return which rows are withdrawn, and the ids of the withdrawals that are taken back.

    A row is withdrawn if it is named, or if it is marked so in a table that lla wrote. `earlier`
    are the ids that a previous analysis withdrew. They may be named though their rows are gone.
    """
    marked = pl.repeat(False, len(ids), eager=True)
    if "set_aside" in ideas.frame.columns:
        marked = as_typed(ideas.frame["set_aside"]).eq_missing(EXCLUDED)
    stored = pl.Series(earlier, dtype=pl.String)
    known = pl.concat([ids, stored.alias(ids.name)])
    named = read_ids(exclude_ids, ideas, known, id_column)
    if guessed_numbers:
        check_row_numbers(ideas.frame, ids, named)
    if len(named) and len(unknown := named.filter(~among(named, known))):
        raise LlaError(
            f"{unknown_ids(unknown, ids)} Correct --exclude-ids / exclude_ids=, with commas "
            "between the ids, or the steering file, or name their column with --id / id=."
        )
    withdrawn = pl.concat([ids.filter(marked), stored.alias(ids.name)])
    restored = read_ids(restore_ids, ideas, withdrawn, id_column)
    if len(unknown := restored.filter(~among(restored, withdrawn))):
        raise LlaError(
            f"No withdrawn or dropped idea has the id {listed(unknown.to_list())}. These are: "
            f"{listed(withdrawn.unique(maintain_order=True).to_list(), 20) or 'none'}. "
            "Correct --restore-ids / restore_ids=, or add --previous / previous=."
        )
    if len(both := named.filter(among(named, restored))):
        raise LlaError(
            f"Idea {listed(both.to_list())} is both excluded and restored. Name it only once."
        )
    if marked.any():
        marked &= ~among(ids, restored)
    return (marked | among(ids, named) if len(named) else marked), tuple(restored)


def join_tables(
    ideas: Table,
    ids: pl.Series,
    id_column: str | None,
    sources: Any,
    on: str | None,
    *,
    guessed_numbers: bool,
) -> None:
    """Add each source's columns to `ideas`, whose rows and their order stay as they are.

    `on` names the key. Where only one of the two tables has that column, the other uses its ids.
    """
    if not isinstance(sources, list | tuple):
        sources = [] if sources is None else [sources]
    if on is not None and not sources:
        raise LlaError("--on / on= names the key of a join. Add the table with --join / join=.")
    for source in sources:
        tables = read_side_tables(source, (on,) if on else ())
        label = Path(source).name if isinstance(source, str | os.PathLike) else "Joined table"
        with about(label):
            side = stack(tables)
            left, right = _keys(ideas.frame.columns, side, id_column, on)
            # The key may number the table's own rows, while another column names the ideas.
            if not (on or left) and (rivals := rival_keys(side, right, ids, ideas.frame.columns)):
                choices = [column_choice(side[name]) for name in (*rivals, right)]
                raise ask("Several columns could name the ideas.", "on", choices)
            keys = as_ids(ideas.frame[left]) if left and left != id_column else ids
            side = side.with_columns(match_ids(side[right], keys))
            if guessed_numbers and not left:
                check_row_numbers(ideas.frame, ids, side[right])
            if id_column is None and not left:
                _check_rows(ideas.frame, ids, side, right)
            added, findings = _look_up(keys, side, right)
        stem = label.partition(".")[0].replace("Joined table", "joined")
        names = ideas.frame.columns
        names += [f"{stem}_{name}" if name in names else name for name in added.columns]
        added.columns = unique_names(names)[ideas.frame.width :]
        ideas.frame = ideas.frame.hstack(added)
        ideas.notes += [f"{label}: {note}" for note in tables[0].notes + findings]
        ideas.paths += tuple(path for table in tables for path in table.paths)


def _apply_where(
    frame: pl.DataFrame, where: Any, date_order: str | None = None, whole: bool = True
) -> tuple[pl.Series, set[str]]:
    """Return which rows meet every condition, and the columns that the conditions name.

    >>> frame = pl.DataFrame({"votes": ["9", "1,200", None], "area": ["North", "south", "South"]})
    >>> _apply_where(frame, ["votes>=10", "area=North|South"])[0].to_list()
    [False, True, False]
    """
    conditions = [where] if isinstance(where, str | pl.Expr) else to_list(where)
    if not all(isinstance(condition, str | pl.Expr) for condition in conditions):
        return _from_mask(conditions, frame.height), set()
    kept = pl.repeat(True, frame.height, eager=True)
    named: set[str] = set()
    for condition in conditions:
        if isinstance(condition, str):
            name, sign, value = _parse(condition, frame.columns)
            named.add(name)
            meets = _compare(frame[name], sign, value, date_order)
            if whole and not meets.any():
                values = as_text(frame[name]).drop_nulls().unique().sort().to_list()
                raise LlaError(
                    f"No row meets {quoted(condition)}. Change --where / where=: "
                    f"column {quoted(name)} holds {listed(values, 10) or 'nothing'}."
                )
        else:
            named.update(condition.meta.root_names())
            meets = _evaluate(frame, condition, date_order)
        kept &= meets.fill_null(False)
    return kept, named


def _from_mask(values: list[Any], height: int) -> pl.Series:
    if len(values) != height or not all(value in (True, False, None) for value in values):
        raise LlaError(
            f"where= must be a condition such as 'votes>=10', a polars expression, "
            f"or one True or False for each of the {height:,} rows."
        )
    return pl.Series([bool(value) for value in values])


def _parse(condition: str, names: list[str]) -> tuple[str, str, str]:
    signs = list(_OPERATOR.finditer(condition))
    if not signs:
        raise LlaError(
            f"{quoted(condition)} is not a condition. Give --where / where= one such as "
            "'status=accepted' or 'votes>=10', in quotes."
        )
    # A column's own name may hold one of the signs.
    exact = [sign for sign in signs if condition[: sign.start()].strip() in names]
    near = [sign for sign in signs if match_column(names, condition[: sign.start()])]
    sign = (exact or near or signs)[0]
    name = find_column(names, condition[: sign.start()].strip())
    if any(match_column(names, other) for other in _FURTHER.findall(condition, sign.end())):
        raise LlaError(
            f"{quoted(condition)} holds several tests. Repeat --where, or give where= a list, for "
            "rows that pass them all. For one of several values, write 'district=North|South'."
        )
    return name, sign[0], re.sub(r"""^(["'])(.*)\1$""", r"\2", condition[sign.end() :].strip())


def _compare(column: pl.Series, sign: str, value: str, date_order: str | None) -> pl.Series:
    if sign in _ORDERS:
        return _ORDERS[sign](*_comparable(column, value, date_order))
    cells, wanted = (_folded(side) for side in (column, pl.Series([value, *value.split("|")])))
    equal = cells.is_in(wanted.implode())
    for option in value.split("|"):
        # 1 also matches 1.0 and yes, and a day matches every time in it. 007 is a code.
        if option.strip() and not re.match(r"\s*0\d+\s*$|\s*\d{16}", option):
            with suppress(LlaError):
                equal |= operator.eq(*_comparable(column, option, date_order)).fill_null(False)
    return ~equal if sign == "!=" else equal


def _folded(series: pl.Series) -> pl.Series:
    return as_text(series).fill_null("").str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def _comparable(column: pl.Series, value: str, date_order: str | None) -> tuple[pl.Series, Any]:
    """Read a column and a value in the same way, as numbers or as dates."""
    bound = pl.Series(column.name, [value.strip()])
    is_year = re.fullmatch(r"[12]\d{3}", bound[0]) is not None
    if not re.search(r"\d[-/]\d|\d\.\d+\.\d|\d \w{3}|\w{3} \d", value):
        try:
            number = as_numbers(bound)[0]
        except LlaError:
            number = None
        if number is None:
            raise LlaError(
                f"{quoted(value)} is neither a number nor a date. "
                "In --where / where=, compare words with = or !=."
            )
        try:
            return as_numbers(column), number
        except LlaError as error:
            if not is_year:
                raise
            try:
                as_dates(column, date_order=date_order)
            except LlaError:
                # Neither reading fits every cell. The one that fits most has the right complaint.
                if 2 * as_text(column).str.contains(_NUMBER).sum() >= column.count():
                    raise error from None
                raise
    moment = as_dates(bound, date_order=date_order)[0]
    dates = as_dates(column, date_order=date_order)
    if ":" in value:
        return dates, moment
    is_month = re.fullmatch(r"\d{4}-\d\d?", bound[0]) is not None
    return dates.dt.truncate("1y" if is_year else "1mo" if is_month else "1d"), moment


def _evaluate(frame: pl.DataFrame, condition: pl.Expr, date_order: str | None) -> pl.Series:
    """Evaluate an expression. A file's cells are text, so it may need them as numbers or dates."""
    names = list(dict.fromkeys(condition.meta.root_names()))
    frame = frame.with_columns(frame[find_column(frame.columns, n)].alias(n) for n in names)
    try:
        try:
            meets = frame.with_columns(condition.alias(""))[""]
        except pl.exceptions.PolarsError:
            typed = frame.with_columns(_typed(frame[name], date_order) for name in names)
            meets = typed.with_columns(condition.alias(""))[""]
    except pl.exceptions.PolarsError as error:
        raise LlaError(f"where= cannot be evaluated ({reason(error)}). Check its types.") from error
    if meets.dtype != pl.Boolean:
        raise LlaError("where= must give True or False for each row. Add a comparison to it.")
    return meets


def _typed(column: pl.Series, date_order: str | None) -> pl.Series:
    if column.dtype == pl.String:
        if column.str.contains("(?i)^(true|false)$").all():
            return as_numbers(column) == 1
        with suppress(LlaError):
            return as_numbers(column)
        with suppress(LlaError):
            return as_dates(column, date_order=date_order)
    return column


def id_entries(given: Any) -> list[Any]:
    """Return the entries of an option that takes ids and files."""
    given = [] if given is None else given
    return [given] if isinstance(given, str | Real | os.PathLike) else to_list(given)


def possible_ids(given: Any) -> pl.Series:
    """Return all that `read_ids` could take for an id, whichever ids the ideas have.

    >>> sorted(possible_ids(["4,17", 9]))
    ['17', '4', '4,17', '9']
    """
    items = id_entries(given)
    cells = [text_series("id", [item for item in items if not isinstance(item, os.PathLike)])]
    for item in items:
        if isinstance(item, str | os.PathLike) and os.path.isfile(item):  # noqa: PTH113
            with suppress(LlaError):  # `read_ids` says what is wrong with the file.
                table = read_table(Path(item))
                cells += [pl.Series(table.columns), *map(as_text, table)]
    whole = pl.concat([each.alias("id") for each in cells])
    return as_typed(pl.concat([whole, whole.str.split(",").explode()])).drop_nulls().unique()


def read_ids(given: Any, ideas: Table, known: pl.Series, id_column: str | None) -> pl.Series:
    """Return the ids that were given, and those in any files among them."""
    if not (items := id_entries(given)):
        return known.clear()
    typed = text_series("id", [item for item in items if not isinstance(item, os.PathLike)])
    entries = match_ids(typed, known).drop_nulls()
    orphans = entries.filter(~among(entries, known))
    files = [entry for entry in orphans if _names_a_file(entry, known)]
    parts = [_split(entries.filter(~entries.is_in(files)), known)]
    for path in (*(item for item in items if isinstance(item, os.PathLike)), *files):
        parts.append(_ids_in_file(Path(path), ideas.frame, known, id_column).alias("id"))
        ideas.paths += (Path(path),)
    return pl.concat(parts).drop_nulls().unique(maintain_order=True)


def _split(entries: pl.Series, known: pl.Series) -> pl.Series:
    """Read "4,17" as two ids, unless an idea has that very id."""
    entries = match_ids(entries, known).drop_nulls()
    whole = among(entries, known)
    parts = [part for entry in entries.filter(~whole) for part in entry.split(",")]
    return pl.concat([entries.filter(whole), match_ids(text_series(entries.name, parts), known)])


def _names_a_file(entry: str, known: pl.Series) -> bool:
    # A mistyped name gets an error about the file. The ids of documents are such names too.
    looks_so = TABLE_NAME.fullmatch(entry) and not any(id in known for id in entry.split(","))
    return bool(looks_so) or os.path.isfile(entry)  # noqa: PTH113 (any text is safe here)


def _ids_in_file(path: Path, ideas: pl.DataFrame, known: pl.Series, ours: str | None) -> pl.Series:
    """Read a table with an id column, or a bare list: one id a line, or one line of ids."""
    with about(str(path)):
        if not read_file(path).removeprefix(codecs.BOM_UTF8).strip():
            return known.clear()
    frame = read_table(path)
    with about(str(path)):
        if name := key_column(frame, ours):
            _check_heading(name, ideas, ours)
            others = frame.drop(name).columns
            _check_decisions(frame.select(n for n in others if not match_column(ideas.columns, n)))
            return named_ids(frame, name, known, ideas.columns)
        lines = [
            [cell for cell in row if cell] for row in frame.select(map(as_typed, frame)).rows()
        ]
        # A bare list has no header, so its first line may be among the names.
        lines.insert(0, [name for name in frame.columns if not _OUR_NAME.fullmatch(name)])
        lines = [_split(text_series("id", line), known).drop_nulls().to_list() for line in lines]
        lines = [line for line in lines if line]
        # Where every id has a digit, a first line without one is a heading.
        if (
            len(lines) > 1
            and known.str.contains(r"\d").all()
            and not re.search(r"\d", str(lines[0]))
        ):
            for heading in lines.pop(0):
                _check_heading(heading, ideas, ours)
        if len(lines) > 1 and min(map(len, lines)) > 1:
            raise LlaError(
                "No column is named for the ids. Give theirs the name 'id', or list one id a line."
            )
        return text_series("id", [id for line in lines for id in line])


def _check_heading(name: str, ideas: pl.DataFrame, ours: str | None) -> None:
    """Refuse a list whose heading says that it holds something else than the ideas' ids."""
    same, words = match_column(ideas.columns, name), name_words(name)
    if same is not None and words != ["id"]:
        # Without an id column, `check_row_numbers` compares the values themselves.
        is_other = same != ours and (ours is not None or role_of(name) is Role.DETAIL)
    elif words in (["row"], ["row", "number"], ["line"]):
        is_other = ours is not None
    else:
        is_other = bool(words) and words[-1] in IDS and not set(words).isdisjoint(PERSONS)
    if is_other:
        raise LlaError(
            f"The list is headed {quoted(name)}, but the ideas' ids are "
            f"{f'in column {quoted(ours)}' if ours else 'the row numbers'}. "
            "List those under the heading 'id', or choose other ids with --id / id=."
        )


def _check_decisions(table: pl.DataFrame) -> None:
    """Refuse a table in which a column may say which of the listed ideas are meant."""
    for column in table:
        if _DECISION.search(column.name) and "0" in _folded(column).replace(TRUTHS):
            raise LlaError(
                f"Column {quoted(column.name)} says no for some rows, but every listed idea would "
                "be taken. Keep only the rows that you mean, and delete that column."
            )


def _keys(
    ours: list[str], side: pl.DataFrame, id_column: str | None, on: str | None
) -> tuple[str | None, str]:
    """Return the key column on each side. None stands for the ideas' ids."""
    left = match_column(ours, on) if on else None
    right = match_column(side.columns, on) if on else None
    if on and not left:
        right = find_column(side.columns, on)
    right = right or key_column(side, id_column)
    # Every table that we write calls the ids "id". Any other name means our column of that name.
    if right and not left and name_words(right) != ["id"]:
        left = same if (same := match_column(ours, right)) != id_column else None
    if right is None:
        shared = [name for name in side.columns if match_column(ours, name)]
        keys = [name for name in shared if is_key_name(name)]
        choices = (column_choice(side[name]) for name in shared or side.columns)
        right = take_or_ask(keys, lambda: ask("No column is plainly the key.", "on", choices))
        left = left or match_column(ours, right)
    return left, right


def _check_rows(ideas: pl.DataFrame, ids: pl.Series, side: pl.DataFrame, key: str) -> None:
    """Refuse row numbers from another order of the rows, where the table's texts show it."""
    if match_column(side.columns, "text"):
        for column in ideas.select(pl.col(pl.String)):
            check_texts(side, side[key], ids, column)


def _look_up(keys: pl.Series, side: pl.DataFrame, key: str) -> tuple[pl.DataFrame, list[str]]:
    """Return the side table's row for each key, and sentences on what did not match."""
    keyless = side.filter(pl.col(key).is_null())
    blanks = sum(any(row) for row in keyless.select(map(as_typed, keyless)).iter_rows())
    side = side.drop_nulls(key)
    if repeated(side[key]):
        side = side.unique(maintain_order=True)
    if repeats := repeated(side[key]):
        raise LlaError(
            f"Column {quoted(key)} repeats {listed(repeats)}, so an idea would match several "
            "rows. Keep one row for each, or name another key with --on / on=."
        )
    matched = keys.is_in(side[key].implode()).fill_null(False)
    orphans, lone = side[key].filter(~among(side[key], keys)), keys.filter(~matched).drop_nulls()
    if len(near := orphans.filter(among(skeletons(orphans), skeletons(lone)))):
        raise LlaError(f"{unknown_ids(near, lone)} Write column {quoted(key)} as the ideas do.")
    if not matched.any():
        raise LlaError(
            f"Nothing in column {quoted(key)} ({listed(side[key].head(3).to_list())}) matches the "
            f"ideas ({listed(keys.head(3).to_list())}). Name the shared column with --on / on=."
        )
    findings = [f"Joined on {quoted(key)} to {counted(int(matched.sum()), 'idea')}."]
    if blanks:
        findings.append(f"Not joined, as {quoted(key)} is blank: {counted(blanks, 'row')}.")
    for finding, unmatched in (
        ("No row for", lone.unique(maintain_order=True)),
        ("No idea for", orphans),
    ):
        if len(unmatched):
            findings.append(
                f"{finding} {counted(len(unmatched), 'id')}: {listed(unmatched.to_list())}."
            )
    return keys.to_frame(key).join(side, key, "left", maintain_order="left").drop(key), findings
