"""Read the events and the known labels in the forms that users give, and vectorise the events.

An event has a name, and may have a description and an expected share. Its vector is the tf-idf of
its words, in the same space as the ideas.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis
from lla.arrays import Flags, Floats, binary, with_values
from lla.errors import LlaError
from lla.io.ids import check_texts, named_ids
from lla.io.read import read_table
from lla.io.records import to_list
from lla.io.table import as_text, find_column, is_blank, match_column, text_series
from lla.io.values import as_numbers
from lla.io.write import without_guards
from lla.messages import about, counted, listed, quoted
from lla.ranking.marks import is_table
from lla.text.tokens import tokenize
from lla.vectors.lsa import Latent, fit_latent
from lla.vectors.neighbours import unit_rows
from lla.vectors.tfidf import word_vectors

_NAME = ("event", "events", "name", "event name", "title", "topic", "label", "code", "codes")
_DESCRIPTION = ("description", "descriptions", "definition", "text", "keywords", "words")
_SHARE = ("share", "expected share", "expected", "prior")

# A blank cell is unlabelled, so a file needs a word for "I read it, and no event applies".
NO_EVENT = ("none", "-")
LABEL_COLUMNS = ("events", "event", "labels", "label", "known", "topics", "topic", "codes", "code")
_LISTS = pl.List(pl.String)

# Patterns enough to keep the events apart, and few enough to join words that mean the same.
_FEWEST_PATTERNS, _PATTERNS_PER_EVENT, _MOST_PATTERNS = 60, 2, 150
# In a smaller corpus, even an event that people wrote about lacks most of its words.
_IDEAS_TO_MISS_WORDS = 200


@dataclass(frozen=True, eq=False)
class Events:
    """Events in the user's order. ``shares`` is NaN where no share of the ideas is expected."""

    names: list[str]
    descriptions: list[str]
    shares: Floats
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class Labels:
    """``given`` marks the labelled rows, and ``held`` has a 1 for each of their events."""

    given: Flags
    held: csr_array


@dataclass(frozen=True, eq=False)
class EventVectors:
    """The distinct ``ideas`` and the events as unit rows over the corpus's words.

    ``names`` has each event's name alone, and ``found`` the share of its words that ideas use.
    """

    ideas: csr_array
    events: csr_array
    names: csr_array
    found: Floats
    described: Flags
    seed: int

    @cached_property
    def latent(self) -> Latent:
        """The main patterns of the corpus."""
        rank = np.clip(_PATTERNS_PER_EVENT * len(self.found), _FEWEST_PATTERNS, _MOST_PATTERNS)
        return fit_latent(self.ideas, int(rank), self.seed)

    @cached_property
    def loads(self) -> Floats:
        """Each idea's load on each pattern."""
        return self.latent.project(self.ideas)

    @cached_property
    def cosines(self) -> Floats:
        """The cosine of each idea and each event."""
        return (self.ideas @ self.events.T).toarray()

    @cached_property
    def named(self) -> Floats:
        """How fully each idea holds each name: (share of the name's squared weights)²."""
        return (self._held @ self.names.power(2).T).power(2).toarray()

    @cached_property
    def unwritten(self) -> Flags:
        """The events that the ideas touch only by chance, if at all.

        Most of such an event's words are missing, and no idea holds two of them or its name.
        """
        shared = (self._held @ binary(self.events).T).max(axis=0).toarray()
        stray = (self.found < 0.5) & (shared < 2) & (self.named.max(axis=0) < 1 - 1e-6)
        return (self.found == 0) | (stray & (self.ideas.shape[0] >= _IDEAS_TO_MISS_WORDS))

    @cached_property
    def _held(self) -> csr_array:
        return binary(self.ideas)


def read_events(source: Any) -> Events:
    """Read events from a file, a frame, a list of names, or a dict from name to description.

    >>> events = read_events({"Floods": "rain", "Buses": {"description": "fares", "share": "20%"}})
    >>> events.descriptions, events.shares.tolist()
    (['rain', 'fares'], [nan, 0.2])
    """
    table = _table(source)
    if table.is_empty():
        raise LlaError("The list of events is empty. Add events, or give none to use the themes.")
    share, description = first_column(table, _SHARE), first_column(table, _DESCRIPTION)
    name = first_column(table, _NAME)
    unusual = name is None and description is None and table.columns[0] != "column_1"
    spare = (each for each in table.columns if each not in (name, description, share))
    name, description = name or next(spare, None), description or next(spare, None)
    if name is None:
        raise LlaError("The events have no names. Add a column 'event'.")
    names = _checked_names(as_text(table[name]).fill_null("").to_list())
    bare = named_events(names)
    return Events(
        names,
        as_text(table[description]).fill_null("").to_list() if description else bare.descriptions,
        _checked_shares(names, as_numbers(table[share]).to_numpy()) if share else bare.shares,
        (f"The events' first line, {quoted(name)}, was read as a header.",) if unusual else (),
    )


def theme_events(analysis: Analysis) -> Events:
    """Return the themes as events, named by their labels and described by their top words."""
    themes = analysis.themes
    uses = Counter(map(name_key, themes["label"]))
    names = [
        label if name_key(label) and uses[name_key(label)] == 1 else f"{label} (theme {theme})"
        for theme, label in themes.select("theme", "label").rows()
    ]
    return Events(names, themes["top_words"].list.join(", ").to_list(), np.full(len(names), np.nan))


def named_events(names: Sequence[str]) -> Events:
    """Return events that have nothing but a name."""
    return Events(list(names), [""] * len(names), np.full(len(names), np.nan))


def name_key(name: object) -> str:
    """Return what two spellings of one name have in common.

    >>> name_key(" Crude  OIL")
    'crude oil'
    """
    return " ".join(str(name).casefold().split())


def find_event(names: Sequence[str], wanted: object) -> int:
    """Return the position of the event that a user means."""
    keys = [name_key(name) for name in names]
    if name_key(wanted) not in keys:
        raise LlaError(f"There is no event {quoted(wanted)}. Choose from {listed(names, 30)}.")
    return keys.index(name_key(wanted))


def first_column(table: pl.DataFrame, wanted: Sequence[str]) -> str | None:
    """Return the column that has the earliest of some usual names."""
    return next(filter(None, (match_column(table.columns, name) for name in wanted)), None)


def _table(source: Any) -> pl.DataFrame:
    if isinstance(source, set | frozenset):
        source = sorted(source, key=str)
    if isinstance(source, list | tuple) and not any(isinstance(e, Mapping) for e in source):
        pairs = [e if isinstance(e, list | tuple) and len(e) == 2 else (e, "") for e in source]
        return _from_pairs(pairs)
    if isinstance(source, Mapping):
        if all(isinstance(source.get(column), list) for column in ("event", "description")):
            return read_table(source)
        return _from_pairs(list(source.items()))
    if isinstance(source, pl.Series):
        return source.to_frame("event")
    readable = hasattr(source, "columns") or hasattr(source, "read")
    if readable or isinstance(source, str | os.PathLike | list):
        return without_guards(read_table(source))
    raise LlaError(
        f"Cannot read events from a value of type {type(source).__name__}. "
        'Pass a file, a frame, or a dict such as {"Floods": "rivers and drains"}.'
    )


def _from_pairs(pairs: Sequence[Sequence[Any]]) -> pl.DataFrame:
    details = [each if isinstance(each, Mapping) else {"description": each} for _, each in pairs]
    for (name, _), detail in zip(pairs, details, strict=True):
        if extra := sorted(set(map(str, detail)) - {"description", "share"}):
            raise LlaError(
                f"Event {quoted(name)} has the key {listed(extra)}. Use 'description' and 'share'."
            )
    columns = {
        "event": [name for name, _ in pairs],
        "description": [_prose(detail.get("description")) for detail in details],
        "share": [detail.get("share") for detail in details],
    }
    return pl.DataFrame([text_series(name, cells) for name, cells in columns.items()])


def _prose(description: Any) -> Any:
    if isinstance(description, Iterable) and not isinstance(description, str):
        return ", ".join(sorted(map(str, description)))
    return description


def _checked_names(names: list[str]) -> list[str]:
    keys = [name_key(name) for name in names]
    if "" in keys:
        raise LlaError(f"Event number {keys.index('') + 1} has an empty name. Name or remove it.")
    key, uses = Counter(keys).most_common(1)[0]
    if uses > 1:
        name = quoted(names[keys.index(key)])
        raise LlaError(f"The event name {name} is repeated. Rename one, or merge the descriptions.")
    return names


def _checked_shares(names: list[str], shares: Floats) -> Floats:
    for event in np.flatnonzero((shares < 0) | (shares > 1))[:1]:
        raise LlaError(
            f"Event {quoted(names[event])} has the share {shares[event]:g}. "
            "Give a number from 0 to 1, or a percentage such as 20%."
        )
    return shares


def read_known(analysis: Analysis, known: Any) -> pl.Series:
    """Return each row's list of names, or null if it is unlabelled.

    ``known`` is a column's name, a value for each row, a dict by id, or a table with ids.
    """
    ids = analysis.ideas["id"]
    if known is None:
        return pl.Series(dtype=_LISTS).clear(len(ids))
    if isinstance(known, str) and not is_table(analysis, known):
        return as_lists(analysis.column(known))
    if isinstance(known, Mapping):
        table = pl.DataFrame({"id": text_series("id", list(known))})
        return _by_id(ids, table.with_columns(events=as_lists(list(known.values()))))
    if is_table(analysis, known):
        table = without_guards(read_table(known))
        key = find_column(table.columns, "id")
        named = named_ids(table, key, ids, [*analysis.options.columns])
        lines = labelled_table(table).with_columns(id=named)
        check_texts(table, lines["id"], ids, analysis.ideas["text"])
        _check_question(analysis, table, lines["id"])
        return _by_id(ids, lines)
    cells = as_lists(known)
    if len(cells) != len(ids):
        raise LlaError(
            f"known has {counted(len(cells), 'value')} for {counted(len(ids), 'row')}. "
            "Give one for each row, with None where a row is not labelled."
        )
    return cells


def labelled_table(table: pl.DataFrame) -> pl.DataFrame:
    """Return the ``id`` and the list of ``events`` in each line of a table."""
    name = first_column(table, LABEL_COLUMNS) or find_column(table.columns, "events")
    ids = as_text(table[find_column(table.columns, "id")])
    return pl.DataFrame({"id": ids, "events": as_lists(table[name])})


def as_lists(cells: Any) -> pl.Series:
    """Return lists of names. Text is split at ``|``, and a blank is null.

    >>> as_lists([["a"], "a|b", [], " ", None]).to_list()
    [['a'], ['a', 'b'], [], None, None]
    """
    if not isinstance(cells, pl.Series) or cells.dtype == pl.Object:
        return pl.Series([_names(cell) for cell in to_list(cells)], dtype=_LISTS)
    if isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested():
        return cells.cast(_LISTS)
    text = pl.lit(as_text(cells))
    return pl.select(pl.when(~is_blank(text)).then(text.str.split("|"))).to_series()


def names_in(cells: pl.Series) -> list[str]:
    """Return the distinct event names in some lists, in alphabetical order."""
    spellings = sorted(cells.explode().drop_nulls().str.strip_chars().unique())
    names = {name_key(name): name for name in reversed(spellings)}
    return [names[key] for key in sorted(names) if key not in ("", *NO_EVENT)]


def mark_labels(cells: pl.Series, names: Sequence[str], active: Flags) -> Labels:
    """Look up the names. A row that is not active counts as unlabelled."""
    given = cells.is_not_null().to_numpy() & active
    lines = cells.to_frame("name").with_row_index("row").filter(given).explode("name").drop_nulls()
    place = dict.fromkeys(("", *NO_EVENT), -1) | {name_key(n): j for j, n in enumerate(names)}
    with about("In the known labels"):
        events = {
            name: place[name_key(name)] if name_key(name) in place else find_event(names, name)
            for name in sorted(lines["name"].unique())
        }
    event = pl.col("name").replace_strict(events, default=-1, return_dtype=pl.Int32)
    lines = lines.select("row", event=event).filter(pl.col("event") >= 0).unique()
    cell = (lines["row"].to_numpy(), lines["event"].to_numpy())
    return Labels(given, csr_array((np.ones(len(lines)), cell), (len(cells), len(names))))


def _names(cell: Any) -> list[str] | None:
    if cell is None or (isinstance(cell, float) and np.isnan(cell)):
        return None
    if np.isscalar(cell):
        return str(cell).split("|") if str(cell).strip() else None
    return [str(name) for name in to_list(cell) if name is not None]


def _check_question(analysis: Analysis, table: pl.DataFrame, named: pl.Series) -> None:
    """Refuse labels that were given to the same people's answers to another question."""
    if (name := match_column(table.columns, "text")) is None:
        return
    rows = pl.DataFrame({"id": named, "theirs": as_text(table[name])}).join(
        analysis.ideas.select("id").with_row_index("row"), "id"
    )
    theirs, ours = rows["theirs"], analysis.ideas["text"].gather(rows["row"]).fill_null("")
    holds = pl.lit(ours).str.contains(pl.lit(theirs), literal=True)
    foreign = ~pl.select(holds).to_series().fill_null(True)
    for column in analysis.options.columns:
        cells = analysis.column(column)
        if cells.dtype != pl.String or column in analysis.options.text:
            continue
        if 2 * (foreign & (cells.gather(rows["row"]) == theirs)).sum() > len(rows):
            raise LlaError(
                f"Its texts are those of column {quoted(column)}, which is not the one analysed. "
                "Give this question's own file, or remove the file's text column."
            )


def _by_id(ids: pl.Series, table: pl.DataFrame) -> pl.Series:
    table = table.filter(pl.col("events").is_not_null())
    if len(unknown := table.filter(~pl.col("id").is_in(ids.implode()).fill_null(False))):
        raise LlaError(
            f"The known labels are for idea {listed(unknown['id'].to_list())}, which the "
            "analysis lacks. Use the ids of this analysis."
        )
    merged = table.explode("events", empty_as_null=True).group_by("id").agg("events")
    return ids.to_frame("id").join(merged, "id", "left", maintain_order="left")["events"]


def event_vectors(analysis: Analysis, events: Events) -> EventVectors:
    """Return each event as unit(unit(name) + unit(description)).

    A word that u events share tells less about each: it weighs idf / u in a name, and idf / √u in
    a description.
    """
    corpus, count = analysis.corpus, len(events)
    texts = [name.replace("_", " ") for name in events.names] + events.descriptions
    counts = tokenize(texts, analysis.model.preprocessor).words.counts
    written = binary(counts[:count] + counts[count:]).sum(axis=1)
    # Words that only set-aside rows or other copies use must match nothing.
    idf = corpus.idf * (corpus.word_ideas > 0)
    counts.resize(2 * count, len(idf))
    counts = with_values(counts, counts.data * (idf[counts.indices] > 0))
    counts.eliminate_zeros()
    names, descriptions = counts[:count], counts[count:]
    words = binary(names + descriptions)
    names = word_vectors(names, idf / np.maximum(binary(names).sum(axis=0), 1))
    descriptions = word_vectors(descriptions, idf / np.sqrt(np.maximum(words.sum(axis=0), 1)))
    # A word of one idea links it to no other, and only counts if an event asks for it.
    informative = (corpus.word_ideas > 1) | (words.sum(axis=0) > 0)
    ideas = word_vectors(corpus.distinct_words.counts, idf * informative).copy()
    ideas.eliminate_zeros()
    return EventVectors(
        ideas,
        unit_rows(names + descriptions),
        names,
        words.sum(axis=1) / np.maximum(written, 1),
        np.diff(descriptions.indptr) > 0,
        analysis.options.seed,
    )


def vocabulary_notes(vectors: EventVectors, events: Events, spellings: pl.Series) -> list[str]:
    """Name the events whose words the corpus lacks."""
    notes = []
    for event, name in enumerate(map(quoted, events.names)):
        remedy = "Describe it in the words and the language of the ideas."
        if vectors.found[event] == 0:
            notes.append(f"Event {name} shares no word with the ideas. {remedy}")
        elif vectors.unwritten[event]:
            words = listed(spellings.gather(vectors.events[[event]].indices).to_list())
            notes.append(
                f"Event {name} shares only {words} with the ideas, too little to go by. {remedy}"
            )
        elif events.descriptions[event].strip() and not vectors.described[event]:
            notes.append(f"The description of {name} shares no word with the ideas. {remedy}")
    return notes
