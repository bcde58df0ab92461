"""Giving each idea an id of its own, and finding the row that an id names."""

import re
from collections.abc import Sequence
from hashlib import blake2b

import polars as pl

from lla.errors import Choice, LlaError
from lla.io.columns import IDEAS, IDS, NUMBERS, REMARKS, Role, column_choice, role_of
from lla.io.table import as_text, as_typed, find_column, match_column, name_words
from lla.messages import ask, counted, listed, quoted, take_or_ask

# The value of `id` that asks for the row numbers.
ROW_NUMBERS = "row"
# Stands between a blank or repeated id and the digest that tells its row apart.
MARK = "~"
_OWN_TAIL = rf"{MARK}[0-9a-f]{{6}}(-\d+)?$"
NO_ID = "no-id"
# Any other "… ID" may number people, and no list of the words for people would be complete.
_THINGS = {*IDEAS, *REMARKS}
_THINGS |= set(name_words("ticket issue case item project document doc question topic thread"))
_IDS = {*IDS, *name_words("идентификатор identificativo identyfikator tunniste")}
# People's logins and papers go by these names too, so they are keys but never a guess.
_LOGINS = set(name_words("kennung 아이디"))
_PAPERS = {"card", "document"}
_SERIALS = set(
    name_words("number no nr num numero nummer n° № ref reference номер 番号 编号 번호 رقم")
)
# In a short table, these may well be all different.
_MEASURES = set(
    name_words("""
        votes upvotes downvotes likes views supporters supports signatures comments points score
        count total age cost budget amount price paid words seconds stimmen votos apoyos voix
    """)
)
_CONTACT = r"^[^\s@]+@[^\s@]+\.\w+$|^\+\d[\d ().-]{7,}$"
_NAME = r"^\p{Lu}\p{Ll}[\p{L}'’.-]*,?( [\p{L}'’.-]+){0,2} \p{Lu}[\p{L}'’-]*\p{Ll}$"
# Fewer digits than this make no phone number.
_PHONE_DIGITS = 7
# A column with fewer distinct values than this share of its cells refers to some other table.
_MOSTLY_DISTINCT = 0.9


def as_ids(series: pl.Series) -> pl.Series:
    """Return cells as ids, with null for a blank.

    Pandas writes 12 as 12.0 in a column that has gaps, and that is undone.

    >>> as_ids(pl.Series([" 007", ""])).to_list(), as_ids(pl.Series(["12.0", None])).to_list()
    (['007', None], ['12', None])
    """
    ids = as_typed(series)
    return _whole(ids) if ids.str.ends_with(".0").all() else ids


def match_ids(named: pl.Series, ids: pl.Series) -> pl.Series:
    """Return the named ids as `ids` spells them. One that matches nothing stays as it was typed.

    >>> match_ids(pl.Series(["1.0", " 2.0", "7"]), pl.Series(["1", "1.0", "2", "007"])).to_list()
    ['1.0', '2', '7']
    """
    named = as_typed(named)
    # An id that the input repeats names no one row, and must not be read as some other id.
    repeats = ids.filter(ids.str.contains(MARK, literal=True)).str.replace(_OWN_TAIL, "")
    if len(repeats) and len(doubtful := named.filter(among(named, repeats) & ~among(named, ids))):
        raise LlaError(unknown_ids(doubtful, ids))
    if not named.str.ends_with(".0").any():
        return named
    whole = _whole(named)
    return whole.zip_with(among(whole, ids) & ~among(named, ids), named)


def among(named: pl.Series, ids: pl.Series) -> pl.Series:
    """Tell which of the named ids are in `ids`."""
    return named.is_in(ids.implode()).fill_null(False)


def skeletons(ids: pl.Series) -> pl.Series:
    """Return ids without what a spreadsheet, a typist or we may have added or changed.

    Ids with one skeleton may be the same. That is a reason to stop, and never a match.

    >>> skeletons(pl.Series(["0007", "a.csv:7", "7~0c1d2e", "#7", "1,007", "Ab-7"])).to_list()
    ['7', '7', '7', '7', '1007', 'ab7']
    """
    bare = ids.str.replace_all(rf"^.*\.\w+:|{_OWN_TAIL}|\.0$", "")
    plain = bare.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
    return plain.str.replace(r"^0+(.)", "$1")


def unknown_ids(unknown: pl.Series, ids: pl.Series) -> str:
    """Name the ids that match nothing, and those that may have been meant."""
    near = ids.filter(among(skeletons(ids), skeletons(unknown))).to_list()
    hint = f"The nearest are {listed(near)}" if near else f"The ids are like {listed([*ids[:3]])}"
    return f"There is no idea {listed(unknown.to_list())}. {hint}."


def digest(text: str) -> str:
    """Return a hash that is the same on every machine and in every version."""
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def plain_texts(texts: pl.Series) -> pl.Series:
    """Return texts without the case, spacing and punctuation that saving a file may change."""
    folded = as_text(texts).fill_null("").str.normalize("NFKC").str.to_lowercase()
    return folded.str.replace_all(r"[\W_]+", " ").str.strip_chars()


def check_texts(table: pl.DataFrame, named: pl.Series, ids: pl.Series, texts: pl.Series) -> None:
    """Refuse a table whose own `text` shows that its ids belong to other rows."""
    if (name := match_column(table.columns, "text")) is None:
        return
    ours = pl.DataFrame({"id": ids, "ours": texts})
    both = pl.DataFrame({"id": named, "theirs": as_text(table[name])}).join(ours, "id")
    both = both.filter(pl.col("theirs") != pl.col("ours"))
    if both.is_empty():
        return
    theirs = plain_texts(both["theirs"])
    wrong = (theirs != "") & (theirs != plain_texts(both["ours"]))
    if len(swapped := both.filter(wrong & among(theirs, plain_texts(texts)))):
        raise LlaError(
            f"The text beside id {quoted(swapped['id'].min())} is another idea's, so the ids have "
            "changed since this table was made. Make it again, or use the rows in their old order."
        )


def _id_candidates(names: Sequence[str]) -> list[str]:
    """Return the names that plainly are those of an idea's id, the likeliest first.

    >>> _id_candidates(["Wikisurvey ID", "Employee ID", "Idea ID", "Idea Text", "uuid"])
    ['Idea ID', 'uuid']
    """
    ranked = [(rank, name) for name in names if (rank := _rank(name)) is not None]
    return [name for _, name in sorted(ranked)]


def id_column(frame: pl.DataFrame, author: str | None = None) -> str | None:
    """Return the column that plainly holds the ideas' ids, or None. Ask if several do."""
    people = match_column(frame.columns, author) if author else None
    names = [*_id_candidates(frame.columns), *filter(_is_serial, frame.columns[:1])]
    columns = {name: as_ids(frame[name]).drop_nulls() for name in names if name != people}
    names = [name for name, ids in columns.items() if not _are_contacts(ids)]
    names = [name for name in names if len(columns[name]) or frame.is_empty()]
    names = [name for name in names if _rank(name) is not None or _are_serials(columns[name])]
    if len(names) < 2 or _rank(names[0]) == 0:
        return next(iter(names), None)
    names = [name for name in names if _mostly_distinct(columns[name])] or names
    best = [name for name in names if _rank(name) == _rank(names[0])]
    choices = (column_choice(frame[name]) for name in best)
    return take_or_ask(best, lambda: ask("Several columns could hold the ids.", "id", [*choices]))


def key_column(frame: pl.DataFrame, ours: str | None) -> str | None:
    """Return the column in which another table names our ideas. `ours` is our own id column."""
    if name := match_column(frame.columns, ours or "id"):
        return name
    names = _id_candidates(frame.columns)
    if len(names) > 1:
        raise LlaError(
            f"The columns {listed(names)} could each hold the ideas' ids. "
            f"Give the right one the name {quoted(ours or 'id')}."
        )
    return next(iter(names), None)


def rival_keys(table: pl.DataFrame, key: str, ids: pl.Series, ours: Sequence[str]) -> list[str]:
    """Return the columns besides `key` that name our ideas, as `idea_id` does beside a mark's `id`.

    A column that is among `ours` is known to hold something else.

    >>> marks = pl.DataFrame({"id": [1, 2], "proposal": [2, 3], "mark": [3, 1]})
    >>> rival_keys(marks, "id", pl.Series(["1", "2", "3"]), ["text"])
    ['proposal']
    """
    named = [n for n in table.columns if _rank(n) == 1 or role_of(n) is Role.IDEA]
    own = match_ids(table[key], ids)
    others = {n: match_ids(table[n], ids) for n in named if not match_column(ours, n)}
    return [
        name
        for name, cells in others.items()
        if 2 * among(cells, ids).sum() > len(cells) and not cells.equals(own)
    ]


def named_ids(table: pl.DataFrame, key: str, ids: pl.Series, ours: Sequence[str]) -> pl.Series:
    """Return the ids in a table's `key` column, unless it has `rival_keys`."""
    if rivals := rival_keys(table, key, ids, ours):
        raise LlaError(f"The columns {listed([key, *rivals])} could each hold the ids. Keep one.")
    return match_ids(table[key], ids)


def is_key_name(name: str) -> bool:
    """Tell whether a name is that of some kind of id or serial number."""
    return not set(name_words(name)[-1:]).isdisjoint(_IDS) or _is_serial(name)


def numbers_people(name: str) -> bool:
    """Tell whether a survey's ids, which serve to name its rows, are those of its respondents."""
    return "respondent" in name_words(name)


def choose_ids(
    frame: pl.DataFrame, wanted: str | None, notes: list[str], author: str | None = None
) -> tuple[str | None, pl.Series]:
    """Return the id column and its ids, or None and the row numbers from 1.

    In a column that was guessed, a blank or repeated id stays as it is: see `with_own_ids`.
    """
    numbers = pl.int_range(1, frame.height + 1).cast(pl.String).alias("id")
    if wanted == ROW_NUMBERS and not match_column(frame.columns, wanted):
        return None, pl.select(numbers).to_series()
    if wanted is None:
        if (name := id_column(frame, author)) is None:
            notes.append("The ids are the row numbers.")
            return None, pl.select(numbers).to_series()
        notes.append(f"The ids are in column {quoted(name)}.")
        return name, as_ids(frame[name]).alias("id")
    name = find_column(frame.columns, wanted)
    if author and match_column(frame.columns, author) == name:
        raise LlaError(
            f"The report shows ids and never authors, so column {quoted(name)} cannot be both. "
            "Leave out --id / id=."
        )
    ids = as_ids(frame[name]).alias("id")
    if fault := _fault(ids):
        raise LlaError(
            f"Column {quoted(name)} {fault}. Give each row an id of its own, "
            f"or use the row numbers with --id {ROW_NUMBERS}."
        )
    return name, ids


def with_own_ids(frame: pl.DataFrame, ids: pl.Series, notes: list[str]) -> pl.Series:
    """Give each row with a blank or repeated id a new one, made from its cells and not its place.

    >>> frame = pl.DataFrame({"text": ["Oaks", "Elms", "Buses", "Lanes"]})
    >>> [id[:2] for id in with_own_ids(frame, pl.Series(["3", "7", "7", None]), [])]
    ['3', '7~', '7~', 'no']
    """
    if (fault := _fault(ids)) is None:
        return ids
    rows = (ids.is_null() | ids.is_duplicated()).arg_true()
    cells = pl.DataFrame([as_text(frame[name].gather(rows)) for name in sorted(frame.columns)])
    content = cells.select(pl.concat_str(pl.all().fill_null(""), separator="\x1f")).to_series()
    tails = pl.Series([digest(row)[:6] for row in content])
    new = (ids.gather(rows).fill_null(NO_ID) + MARK + tails).to_frame("id")
    turn = pl.int_range(1, pl.len() + 1).over("id")
    own = new.select(pl.when(turn > 1).then(pl.format("{}-{}", "id", turn)).otherwise("id"))
    ids = ids.clone().scatter(rows, own.to_series())
    if repeated(ids):
        raise LlaError(f"The id column {fault}. Give each row an id of its own.")
    notes.append(
        f"The id column {fault}. Only those rows have new ids: {listed([*own.to_series()], 3)}."
    )
    return ids


def check_row_numbers(frame: pl.DataFrame, ids: pl.Series, named: pl.Series) -> None:
    """Ask, if ids that were taken for row numbers could as well be those of some column."""
    if named.is_empty():
        return
    rivals = []
    for name in frame.columns:
        words = name_words(name)
        if _MEASURES.intersection(words[-1:]):
            continue
        keyed = bool({*words[:1], *words[-1:]} & {*_IDS, *_LOGINS, *_SERIALS, *NUMBERS})
        keyed |= name.lower().endswith(("id", "nummer", "nr", "番号", "编号", "번호"))
        cells = as_ids(frame[name])
        # Ids go by any name, such as "Folio" or "Entry". Counts show themselves by repeating.
        if not keyed and (role_of(name) is Role.DETAIL or repeated(cells)):
            continue
        elsewhere = among(cells, named) & cells.ne_missing(ids)
        if elsewhere.any() and _mostly_distinct(cells.drop_nulls()) and not _is_index(cells):
            rivals.append(column_choice(frame[name]))
    if rivals:
        rows = Choice(ROW_NUMBERS, "1, 2, 3", "the row numbers")
        raise ask("The ids that you name could be those of a column.", "id", [*rivals, rows])


def repeated(ids: pl.Series) -> list[str]:
    """Return the ids that occur more than once."""
    if ids.hash().n_unique() == len(ids):
        return []
    return ids.filter(ids.is_duplicated()).drop_nulls().unique(maintain_order=True).to_list()


def _rank(name: str) -> int | None:
    """Return 0 for "id", 1 for the id of an idea or the like, 2 for other ids, or None."""
    words = set(name_words(re.sub(r"(?<=\w) ?#$", " no", name))) - {
        "de",
        "del",
        "du",
        "la",
        "da",
        "do",
        "der",
        "of",
    }
    if words == {"id"}:
        return 0
    if words & _PAPERS and not words & _IDS:
        return None
    if words & _THINGS and words - _THINGS and words - _THINGS <= {*_IDS, *NUMBERS, *_SERIALS}:
        # "No comment" and "Key idea" are no ids.
        return 1 if words & _IDS or name_words(name)[0] in _THINGS or "numero" in words else None
    return 2 if role_of(name) is Role.ID or (words and words <= _IDS) else None


def _is_serial(name: str) -> bool:
    words = name_words(re.sub(r"(?i)^(lfd|s|sr|serial)\b\.?", "", name))
    return len(words) == 1 and words[0] in _SERIALS


def _are_serials(ids: pl.Series) -> bool:
    """Rule out votes under "No", phones under "Number", and a count that each export makes anew."""
    long = ids.str.count_matches(r"\d") >= _PHONE_DIGITS
    return _mostly_distinct(ids) and 2 * long.sum() < len(ids) and not _counts_rows(ids)


def _are_contacts(ids: pl.Series) -> bool:
    if 2 * ids.filter(ids.str.contains(" ", literal=True)).str.contains(_NAME).sum() > len(ids):
        return True
    # Few ids have either sign, which spares most columns the pattern.
    signed = ids.filter(ids.str.contains("@", literal=True) | ids.str.starts_with("+"))
    return 2 * signed.str.contains(_CONTACT).sum() > len(ids)


def _mostly_distinct(ids: pl.Series) -> bool:
    return ids.n_unique() >= min(_MOSTLY_DISTINCT * len(ids), max(len(ids) - 1, 2))


def _counts_rows(ids: pl.Series, first: int = 1) -> bool:
    numbers = pl.int_range(first, first + len(ids), eager=True).cast(pl.String)
    return bool(ids.eq_missing(numbers).all())


def _is_index(cells: pl.Series) -> bool:
    """Tell whether a column is the nameless index that pandas writes."""
    return bool(re.fullmatch(r"column_1|Unnamed: 0", cells.name)) and _counts_rows(cells, 0)


def _whole(ids: pl.Series) -> pl.Series:
    return ids.str.replace(r"^(\d+)\.0$", "$1")


def _fault(ids: pl.Series) -> str | None:
    faults = []
    if blanks := ids.null_count():
        first = ids.is_null().arg_true()[0] + 1
        faults.append(f"is blank in {counted(blanks, 'row')} (first in row {first})")
    if repeats := repeated(ids):
        rounded = " (a spreadsheet has rounded them)" if "E+" in repeats[0] else ""
        faults.append(f"repeats the ids {listed(repeats)}{rounded}")
    return " and ".join(faults) or None
