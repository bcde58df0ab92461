"""What the page may hold. Everything that goes into it passes through here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from lla.analysis import Analysis, Result
from lla.errors import LlaError
from lla.io import find_column
from lla.io.cells import as_text
from lla.io.messages import quoted
from lla.reporting.given import as_list
from lla.reporting.masking import masked, masked_texts

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_PATH = re.compile(r"(?<![\w/.:])(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?:[^\s/\\'\"]+[/\\])+")

# Half of an address or a number would pass the mask.
_CUT = re.compile(r"[\d ()+./-]{0,24}[A-Za-z0-9@._+%-]{0,80}…")


@dataclass(frozen=True, eq=False)
class Privacy:
    """The rules for one page. ``shown`` are the input columns that options named."""

    analysis: Analysis
    shown: tuple[str, ...]

    def text(self, text: str) -> str:
        """Return a label, a phrase or a cell, masked."""
        if self._author_feature:
            text = re.sub(self._author_feature, "[author]", text)
        return masked(text)

    def texts(self, texts: pl.Series) -> pl.Series:
        """Apply `text` to a column."""
        if self._author_feature:
            texts = texts.str.replace_all(self._author_feature, "[author]")
        return masked_texts(texts)

    def data(self, value: Any) -> Any:
        """Apply `text` to every string in nested lists and dicts."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self.data(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        return value

    def sentence(self, sentence: str) -> str:
        """Return a sentence of ours, without the folders of a path or half of a cut word."""
        for folder in self._folders:
            sentence = sentence.replace(folder, "")
        return _CUT.sub("…", _PATH.sub("", sentence))

    def notes(self) -> list[str]:
        """Return the notes that quote nothing but the names of columns that the page holds.

        The others may quote a cell, the id of an excluded row, or a private column.
        """
        options, flags = self.analysis.options, self.analysis.ideas["flags"].drop_nulls().unique()
        names = [*self.shown, *options.text, options.id, *"|".join(flags).split("|")]
        names += [attribute.column for attribute in options.attributes]
        public = {quoted(name) for name in names if name != options.author}
        notes = self.analysis.notes
        return [self.sentence(note) for note in notes if public.issuperset(_QUOTED.findall(note))]

    def table(self, table: pl.DataFrame, most: int) -> pl.DataFrame:
        """Return a table's first rows, without set-aside ideas and private columns."""
        analysis, aside = self.analysis, self._set_aside
        private = {*self.author_names, "author"}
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
        folders = (str(folder / "_")[:-1] for folder in parents if folder != folder.parent)
        return sorted(folders, key=lambda folder: (-len(folder), folder))


def privacy_for(analysis: Analysis, show: str | Iterable[str], results: list[Result]) -> Privacy:
    """Find the columns to show: those in ``show``, and those that an option named."""
    options = analysis.options
    asked = as_list(show, "show", (str,), "the name of a column")
    always = {*options.text, options.id, "id", "text"}
    names = [*options.columns, *(name for name in always if name and name not in options.columns)]
    wanted = [find_column(sorted(names), name) for name in asked]
    if options.author in wanted:
        raise LlaError(
            f"The report never shows the author column, {quoted(options.author)}. "
            "Leave it out of --show / show=."
        )
    named = [options.date, options.within, "document" if options.passages else None, *wanted]
    named += [getattr(result, "by", None) for result in results]
    shown = (name for name in named if name in options.columns and name != options.author)
    return Privacy(analysis, tuple(dict.fromkeys(map(str, shown))))
