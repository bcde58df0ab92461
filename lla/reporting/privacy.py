"""What the page may hold. Everything that goes into it passes through here.

Free text is masked. A key, which is an id or the name of a group, document or event, is never
altered in part, as the page finds ideas by it: it stays whole, or gets a pseudonym.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_columns
from lla.analysis.result import Result
from lla.arrays import Flags, Ints
from lla.errors import LlaError
from lla.io.ids import numbers_people
from lla.io.table import as_text, find_column
from lla.messages import quoted
from lla.reporting.masking import (
    EMAIL,
    PHONE,
    WORD,
    Regions,
    Words,
    are_contacts,
    holds_phones,
    inflected,
    is_unspaced,
    maskable,
    masked,
    masked_spans,
    masked_texts,
    may_hold_contact,
    parts_of,
    regions_of,
    without_cut_ends,
)

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
# How a finding names the idea that it quotes.
_NAMED_IDEA = re.compile(r"\(idea ((?:[^()]|\([^()]*\))+)\)")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z-])")
_OPTION = re.compile(r"(?<!\S)\(?--[a-z]")
# The columns of a result's tables that hold keys.
_KEYS = ("group", "document", "event")
# The fields of the page's data that its script reads as code, and that hold no user's text.
_CODE_FIELDS = ("kind", "theme_class", "format", "formats", "opens", "base", "version")

_KINDS = {EMAIL: "e-mail", PHONE: "phone", WORD: "word"}
# What no mask hides, but often points to a person. A name is two capitals inside a sentence.
_READABLE = {
    "link": r"()((?:https?://|www\.)[^\s<>\"')\]]+)",
    "user name": r"(^|\s)(@\w[\w.]*\w)",
    "number": r"(^|\s)([A-Z]{0,3}\d{5,}[\w-]*)",
    "name": r"([\p{Ll},:–—-] |\b(?:Mrs?|Ms|Dr|Sra?)\. |\n)"
    r"((?:\p{Lu}[\p{Ll}'’-]+ ){1,3}\p{Lu}\p{Ll}+)",
}
# A signature's name may be followed by a role and a way to reach the writer.
_SIGNATURE_CHARACTERS = 120
_PIECES = dict.fromkeys(("id", "column", "kind", "piece"), pl.String) | {"masked": pl.Boolean}


def privacy_for(analysis: Analysis, show: str | Iterable[str], results: list[Result]) -> "Privacy":
    """Find the columns to show: those in ``show``, and those that an option named."""
    options = analysis.options
    asked = check_columns(show, "show")
    always = {*options.text, options.id, "id", "text"}
    names = [*options.columns, *(name for name in always if name and name not in options.columns)]
    wanted = [find_column(sorted(names), name) for name in asked]
    if options.author in wanted:
        raise LlaError(
            f"The report never shows the author column, {quoted(options.author)}. "
            "Leave it out of --show / show=."
        )
    grouping = [options.within, "document" if options.passages else None]
    grouping += [getattr(result, "by", None) for result in results]
    named = [options.date, *grouping[:2], *wanted, *grouping[2:]]
    shown = (name for name in named if name in options.columns and name != options.author)
    keys = [analysis.column(name).alias(name) for name in grouping if name in options.columns]
    for result in results:
        for table in result.tables().values():
            keys += [table[name].unique().alias("") for name in _KEYS if name in table.columns]
    return Privacy(analysis, tuple(dict.fromkeys(map(str, shown))), tuple(keys))


def masked_pieces(analysis: Analysis, show: str | Iterable[str] = ()) -> pl.DataFrame:
    """List what a report would mask, and what it leaves readable that may point to a person.

    A row has the idea's ``id``, the ``column``, the ``kind``, the ``piece`` and ``masked``. Masked
    kinds are "e-mail", "phone", "word" and "id". The others are guesses from the text's shape:
    "link", "user name", "number" and "name", with the likeliest people first. ``show`` is as in
    `report`.

    >>> from lla import analyze
    >>> found = masked_pieces(analyze(["Trees, says Jo Smith", "Buses: jo@example.org"]))
    >>> found["id", "kind", "piece", "masked"].rows()
    [('2', 'e-mail', 'jo@example.org', True), ('1', 'name', 'Jo Smith', False)]
    """
    return privacy_for(check_analysis(analysis), show, []).pieces()


def _people_first(texts: pl.Series) -> list[pl.Expr]:
    """Return the keys that sort possible names, so that people come before places and headings.

    First come those with a title. Last come those whose every word is also written in lower case.
    Among the rest, a place follows a word such as "in" or "street" somewhere, and a signature
    stands near the end of its text.
    """
    piece, match = pl.col("piece"), pl.col("match")
    ordinary = texts.str.extract_all(r"\b\p{Ll}+").explode().unique().implode()
    words = piece.str.to_lowercase().str.split(" ")
    ending = pl.col("text").str.tail(_SIGNATURE_CHARACTERS)
    return [
        ~match.str.contains(r"^\w+\. ").any().over("piece"),
        words.list.eval(pl.element().is_in(ordinary)).list.all(),
        match.str.contains(r"^\p{Ll} ").any().over("piece"),
        ~ending.str.contains(piece, literal=True).any().over("piece"),
    ]


def without_advice(note: str) -> str:
    """Drop the sentences that name an option, which only the analyst can act on."""
    return " ".join(each for each in _SENTENCE_END.split(note) if not _OPTION.search(each))


@dataclass(frozen=True, eq=False)
class Privacy:
    """The rules for one page.

    ``shown`` are the input columns that options named, and ``keys`` the columns that group ideas.
    """

    analysis: Analysis
    shown: tuple[str, ...]
    keys: tuple[pl.Series, ...] = ()
    judge_names: bool = False

    def text(self, text: str) -> str:
        """Return a label, a sentence or a key as the page shows it."""
        if self._author_feature:
            text = re.sub(self._author_feature, "[author]", text)
        if text in self._key_names:
            return self._key_names[text]
        names = {f"(idea {id})": self._idea_name(id) for id in _NAMED_IDEA.findall(text)}
        if may_hold_contact(text) or self._words.spans(text):
            names |= {key: name for key, name in self._key_names.items() if key in text}
        words = self._words_and_parts
        if not names:
            return masked(text, self._regions, words)
        keys = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        parts = re.split(rf"(?<!\w)({keys})(?!\w)", text)
        return "".join(names.get(part) or masked(part, self._regions, words) for part in parts)

    def labels(self, labels: pl.Series) -> pl.Series:
        """Return a column of words, pairs or labels, masked. These may hold just part of a term."""
        return masked_texts(self.texts(labels), words=self._words_and_parts)

    def texts(self, texts: pl.Series) -> pl.Series:
        """Return a column of free text, masked."""
        if self._author_feature:
            texts = texts.str.replace_all(self._author_feature, "[author]")
        return masked_texts(texts, self._regions, self._words)

    def hides(self, rows: Ints, words: Ints) -> Flags:
        """Mark the words of ideas that are part of a masked term there, and would spell it out."""
        hidden = np.zeros(len(words), bool)
        for term, parts in self._parts.items():
            holding = (
                replace(self.terms, terms=(term,)).are_in(self.analysis.ideas["text"]).to_numpy()
            )
            hidden |= holding[rows] & np.isin(words, parts["word"].to_numpy())
        return hidden

    def pieces(self) -> pl.DataFrame:
        """Return the table of `masked_pieces`."""
        ideas = self.analysis.ideas
        rows = ideas["set_aside"].is_null().arg_true()
        ids, texts = ideas["id"].gather(rows), ideas["text"].gather(rows)
        possible = maskable(texts, self._words)
        found = [
            (id, "text", _KINDS[mask], text[start:end], True)
            for id, text in zip(ids.filter(possible), texts.filter(possible), strict=True)
            for start, end, mask in masked_spans(text, self._regions, self._words)
        ]
        tables = [pl.DataFrame(found, _PIECES, orient="row")]

        def add(column: str, kind: str, pieces: pl.Series) -> None:
            table = pl.DataFrame({"id": ids, "piece": pieces}).drop_nulls()
            tables.append(table.with_columns(column=pl.lit(column), kind=pl.lit(kind), masked=True))

        add("id", "id", ids.set(self.ids(rows) == ids, None))
        for name in set(self.shown) - {self.analysis.options.date}:
            cells, shown = _trimmed(self.analysis.column(name)).gather(rows), self.cells(name, rows)
            for mask, kind in _KINDS.items():
                hit = (cells != shown) & shown.str.contains(mask[:-1], literal=True)
                add(name, kind, cells.set(~hit.fill_null(False), None))
        tables = [
            pl.concat(each.select(*_PIECES) for each in tables).sort(
                "kind", "piece", "column", "id"
            )
        ]
        readable, match = pl.DataFrame({"id": ids, "text": self.texts(texts)}), pl.col("match")
        for kind, pattern in _READABLE.items():
            matches = readable.with_columns(match=pl.col("text").str.extract_all(pattern))
            named = {"column": pl.lit("text"), "kind": pl.lit(kind), "masked": pl.lit(False)}
            table = matches.explode("match").drop_nulls()
            table = table.with_columns(piece=match.str.extract(pattern, 2), **named)
            order = _people_first(readable["text"]) if kind == "name" else []
            tables.append(table.sort(*order, "piece", "id").select(*_PIECES))
        return pl.concat(tables).unique(maintain_order=True)

    def ids(self, rows: pl.Series) -> pl.Series:
        """Return the ids of some rows, with the row's number for an id that reaches a person."""
        ids = self.analysis.ideas["id"].gather(rows)
        personal = are_contacts(ids, self._regions, self._ids_are_phones)
        column = self.analysis.options.id
        personal |= self._words.are_in(ids)
        personal |= self.is_author(column) or numbers_people(column or "")
        return ("row " + (rows + 1).cast(pl.String)).zip_with(personal, ids)

    def cells(self, name: str, rows: pl.Series) -> pl.Series:
        """Return some cells of an input column. A cell with no letter is judged with its column."""
        column = _trimmed(self.analysis.column(name)).alias(name)
        cells = column.gather(rows)
        if any(name == key.name for key in self.keys):
            return cells.replace(self._key_names)
        phones = holds_phones(column, self._regions)
        is_value = ~cells.str.contains(r"\p{L}").fill_null(False) | phones
        hidden = is_value & are_contacts(cells, self._regions, phones) & ~cells.str.contains("@")
        cells = cells.set(hidden.fill_null(False), PHONE)
        is_value &= ~self._words.are_in(cells)
        return cells.zip_with(is_value & (not phones), self.texts(cells))

    def data(self, value: Any) -> Any:
        """Apply `text` to every string in nested lists and dicts."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {k: v if k in _CODE_FIELDS else self.data(v) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        return value

    def sentence(self, sentence: str) -> str:
        """Return a sentence of ours, without the input's folders or half of a cut word."""
        for folder in self._folders:
            sentence = sentence.replace(folder, "")
        return without_cut_ends(sentence)

    def notes(self) -> list[str]:
        """Return the notes that quote nothing but the names of columns that the page holds.

        The others may quote a cell, the id of an excluded row, a private column or a flag. A
        sentence that names an option is advice for the analyst, and stays in the terminal.
        """
        options = self.analysis.options
        names = [*self.shown, *options.text, options.id, options.weight]
        names += [attribute.column for attribute in options.attributes]
        public = {quoted(name) for name in names if name != options.author}
        notes = (
            without_advice(note)
            for note in self.analysis.notes
            if public.issuperset(_QUOTED.findall(note))
        )
        return [self.sentence(note) for note in notes if note]

    def table(self, table: pl.DataFrame, most: int) -> pl.DataFrame:
        """Return a table's first rows, without set-aside ideas, flags and private columns."""
        analysis, aside = self.analysis, self._set_aside
        private = {*self.author_names, "author", "flags"}
        if "id" in table.columns:
            table = table.filter(~pl.col("id").cast(pl.String).is_in(aside["id"].implode()))
            for name, carried in analysis.options.columns.items():
                private |= set() if name in self.shown else {name, carried}
            private.discard("id")
        elif table.schema.get("text") == pl.String:
            table = table.filter(~pl.col("text").is_in(aside["text"].implode()))
        table = table.head(most)
        kept = (each for each in table if each.name not in private and not self._of_authors(each))
        return pl.DataFrame(list(kept))

    def judges(self) -> dict[str, str]:
        """Return the page's name for each judge. Numbers follow the marks, not the alphabet."""
        marks = self.analysis.log.marks.group_by("judge").agg(pl.col("mark").mean().round(9))
        names = marks.sort("mark", "judge", descending=True)["judge"]
        return {name: name if self.judge_names else f"Judge {n}" for n, name in enumerate(names, 1)}

    @property
    def author_names(self) -> list[str]:
        """The author column's name in the input and in ``ideas``, if there is one."""
        options = self.analysis.options
        return [] if options.author is None else [options.author, options.columns[options.author]]

    def is_author(self, column: str | None) -> bool:
        """Say whether a column is the author's."""
        return column is not None and column == self.analysis.options.author

    def are_authors(self, groups: pl.Series) -> bool:
        """Say whether some groups are the authors: all of them are, and most authors are there."""
        if self.analysis.options.author is None:
            return False
        names = set(as_text(groups).drop_nulls().unique())
        return names <= self._authors and 2 * len(names) > len(self._authors)

    def _of_authors(self, column: pl.Series) -> bool:
        """Say whether a column holds authors under another name. Numbers match by chance."""
        author = self.analysis.options.author
        if author is None or column.dtype != pl.String or column.name == "id":
            return False
        values = set(column.drop_nulls().str.strip_chars())
        return not all(map(str.isdigit, values)) and values <= self._authors

    def _idea_name(self, id: str) -> str:
        rows = (self.analysis.ideas["id"] == id).arg_true()
        return (
            f"(idea {self.ids(rows)[0] if len(rows) else masked(id, self._regions, self._words)})"
        )

    @cached_property
    def terms(self) -> Words:
        """The analyst's terms, in each form that the texts, ids and shown columns have."""
        analysis = self.analysis
        if not analysis.options.mask:
            return Words()
        cells = (as_text(analysis.column(name)) for name in self.shown)
        columns = analysis.ideas["text"], analysis.ideas["id"], *cells
        return inflected(analysis.options.mask, analysis.model.preprocessor, *columns)

    @cached_property
    def _regions(self) -> Regions:
        return regions_of(self.analysis.model.preprocessor.languages)

    @cached_property
    def _parts(self) -> dict[str, pl.DataFrame]:
        """The ``word`` and ``spelling`` of each word that the analysis counts in a masked term."""
        if not (terms := self.analysis.options.mask):
            return {}
        entries = self.analysis.corpus.tokens.entries.filter(pl.col("word") >= 0)
        entries = entries.select("word", spelling="bare").unique().sort(pl.all())
        found = {}
        for term in terms:
            pieces = parts_of(term)
            within = [
                piece[start:end]
                for piece in pieces
                if is_unspaced(piece[0])
                for start, end in combinations(range(len(piece) + 1), 2)
            ]
            spaced = replace(self.terms, terms=tuple(p for p in pieces if not is_unspaced(p[0])))
            spelling = entries["spelling"]
            found[term] = entries.filter(spaced.are_in(spelling) | spelling.is_in(within))
        return found

    @cached_property
    def _words(self) -> Words:
        """The analyst's terms, and those of their words that the ideas use nowhere else."""
        terms, ideas = self.terms, self.analysis.ideas
        spellings = {each for parts in self._parts.values() for each in parts["spelling"]}
        if not (spellings := {each for each in spellings if not terms.spans(each)}):
            return terms
        texts = ideas["text"].filter(ideas["set_aside"].is_null())
        rest = masked_texts(texts, self._regions, terms)
        alone = (s for s in sorted(spellings) if not replace(terms, terms=(s,)).are_in(rest).any())
        return replace(terms, terms=(*terms.terms, *alone))

    @cached_property
    def _words_and_parts(self) -> Words:
        """Those, and any two words of a term, as a label or a pair may hold just these."""
        spellings = (parts["spelling"].to_list() for parts in self._parts.values())
        pairs = (each for words in spellings for each in combinations(words, 2))
        either_way = (" ".join(order) for pair in pairs for order in (pair, pair[::-1]))
        return replace(self._words, terms=(*self._words.terms, *either_way))

    @cached_property
    def _ids_are_phones(self) -> bool:
        ids = self.analysis.ideas["id"].alias(self.analysis.options.id or "id")
        return holds_phones(ids, self._regions)

    @cached_property
    def _key_names(self) -> dict[str, str]:
        """The page's name for each key that the mask could touch."""
        names: dict[str, str] = {}
        contacts: set[str] = set()
        for column in self.keys:
            keys = _trimmed(column).drop_nulls().unique()
            names |= {key: key for key in keys if may_hold_contact(key)}
            phones = holds_phones(keys, self._regions)
            contacts.update(keys.filter(are_contacts(keys, self._regions, phones)))
            contacts.update(keys.filter(self._words.are_in(keys)))
        for number, key in enumerate(sorted(contacts), 1):
            kind = EMAIL if EMAIL in masked(key) else WORD if self._words.spans(key) else PHONE
            names[key] = f"{kind[:-1]} {number}]"
        return names

    @cached_property
    def _authors(self) -> set[str]:
        authors = as_text(self.analysis.column(self.analysis.options.author or ""))
        return set(authors.drop_nulls().str.strip_chars().unique())

    @cached_property
    def _set_aside(self) -> pl.DataFrame:
        return self.analysis.ideas["id", "text", "set_aside"].drop_nulls("set_aside")

    @cached_property
    def _author_feature(self) -> str | None:
        options = self.analysis.options
        named = any(self.is_author(attribute.column) for attribute in options.attributes)
        return f"(?i){pl.escape_regex(options.author or '')}=[^&]*[^& ]" if named else None

    @cached_property
    def _folders(self) -> list[str]:
        parents = {Path(path).parent for path in self.analysis.options.paths}
        # A relative folder tells nothing of the machine, and may be a word in somebody's idea.
        parents |= {folder.absolute() for folder in parents}
        local = (folder for folder in parents if folder.is_absolute() and folder != folder.parent)
        folders = (str(folder / "_")[:-1] for folder in local)
        return sorted(folders, key=lambda folder: (-len(folder), folder))


def _trimmed(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars()
