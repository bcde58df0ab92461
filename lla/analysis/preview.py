"""`preview`: how a source would be read, before the work of an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from lla.analysis.options import Options, with_columns
from lla.errors import LlaError
from lla.io.dataset import read_dataset
from lla.io.read import read_tables, stack
from lla.io.table import Hints
from lla.text.languages import check_languages
from lla.text.tokens import fit_preprocessor
from lla.text.vocabulary import Preprocessor

# Enough texts to tell the languages. They are picked by hash, not by position.
_LANGUAGE_SAMPLE = 10_000


@dataclass(frozen=True, eq=False)
class Preview:
    """A source's ``table``, and what `analyze` would take from it.

    ``sheets`` are all those of a workbook, or the lists of a JSON file. An ``id`` of None means row
    numbers. ``texts`` has each row's ``text`` columns, joined. ``problem`` is the `Question` or
    other error that `analyze` would raise, and whatever depends on its answer is left empty.
    """

    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    text: tuple[str, ...] = ()
    id: str | None = None
    languages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    problem: LlaError | None = None
    texts: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))


def preview(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    date: str | None = None,
    author: str | None = None,
    weight: str | None = None,
    language: str | Sequence[str] = "auto",
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    where: Any = None,
) -> Preview:
    """Read a source as `analyze` would with these options, and return its rows and the guesses.

    >>> found = preview({"Ref": ["a1", "a2"], "Idee": ["Mehr Bäume in der Stadt", "Für die Kita"]})
    >>> found.text, found.id, found.languages, found.problem
    (('Idee',), 'Ref', ('german',), None)
    """
    found = Preview()
    wanted = [text] if isinstance(text, str | int) else list(text or ())
    named = tuple(str(name) for name in (*wanted, id) if name is not None)
    try:
        tables = read_tables(source, Hints(sheet, encoding, named, ideas=True))
        found = Preview(stack(tables), tables[0].sheets, tables[0].sheet)
        dataset = read_dataset(
            tables, text=text, id=id, author=author, where=where, date_order=date_order, public=True
        )
        found = replace(found, text=dataset.text_columns, id=dataset.id_column, notes=dataset.notes)
        languages = check_languages(language) or _languages(dataset.texts)
        found = replace(found, languages=languages, texts=dataset.texts)
        roles = {"date": date, "author": author, "weight": weight}
        with_columns(Options(date_order=date_order), dataset, (), **roles)
    except LlaError as problem:
        return replace(found, problem=problem)
    return found


def _languages(texts: pl.Series) -> tuple[str, ...]:
    sample = texts.gather(texts.hash().arg_sort().head(_LANGUAGE_SAMPLE))
    preprocessor, _ = fit_preprocessor(sample, Preprocessor())
    return preprocessor.language_names or preprocessor.languages
