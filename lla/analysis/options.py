"""What the user asked for, checked and kept with the analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from lla.analysis.features import Attribute, fit_attributes
from lla.analysis.rows import carried_names
from lla.errors import LlaError
from lla.io import Corpus, as_dates, find_column
from lla.io.messages import listed, quoted
from lla.io.written_dates import ORDERS
from lla.text import Reading
from lla.text.languages import check_languages
from lla.text.reading import check_callable, check_stop_words, check_synonyms

METHODS = ("refined", "paper")


@dataclass(frozen=True)
class Options:
    """The options of a fit. Columns go by their names in the input.

    ``columns`` maps each input column that ``ideas`` carries to its name there. ``paths`` are the
    files that were read, and ``codebook`` has each seeded theme's words.
    """

    method: str = "refined"
    themes: int | None = None
    seed: int = 0
    text: tuple[str, ...] = ()
    id: str | None = None
    date: str | None = None
    date_order: str | None = None
    author: str | None = None
    within: str | None = None
    attributes: tuple[Attribute, ...] = ()
    passages: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    language_guessed: bool = False
    codebook: dict[str, str] = field(default_factory=dict)

    @property
    def paper(self) -> bool:
        """Whether the method is the paper's."""
        return self.method == "paper"


def check_choice(value: object, name: str, choices: tuple[str, ...]) -> str:
    """Return the value if it is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise LlaError(f"There is no {name} {quoted(value)}. Choose from {listed(choices, 20)}.")
    return value


def check_count(value: object, name: str, least: int = 1) -> int:
    """Return the value if it is a whole number of at least ``least``.

    >>> check_count(0, "themes")
    Traceback (most recent call last):
    lla.errors.LlaError: themes is '0'. Give a whole number from 1 up.
    """
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise LlaError(f"{name} is {quoted(value)}. Give a whole number from {least} up.")
    return int(value)


def check_options(
    method: str, themes: int | None, seed: int, passages: bool, date_order: str | None
) -> Options:
    """Return the options that do not depend on the input."""
    return Options(
        method=check_choice(method, "method", METHODS),
        themes=None if themes is None else check_count(themes, "themes"),
        seed=check_count(seed, "seed", 0),
        passages=bool(passages),
        date_order=date_order and check_choice(date_order, "date order", ORDERS),
    )


def check_reading(
    language: Any, stop_words: Any, synonyms: Any, tokenizer: Any, stemmer: Any, steered: dict
) -> Reading:
    """Return the rules for reading. The user's words add to those of the steering file."""
    stopped = {*check_stop_words(stop_words), *check_stop_words(steered.get("stop_words"))}
    return Reading(
        languages=check_languages(language),
        stop_words=tuple(sorted(stopped)),
        synonyms=check_synonyms(check_synonyms(steered.get("synonyms")) | check_synonyms(synonyms)),
        tokenizer=check_callable(tokenizer, "tokenize", "tokenizer"),
        stemmer=check_callable(stemmer, "stem", "stemmer"),
    )


def with_columns(
    options: Options, corpus: Corpus, attributes: str | Sequence[str], **roles: str | None
) -> Options:
    """Resolve the columns that options name, and refuse unreadable dates before the work starts."""
    names = corpus.columns.columns
    found: dict[str, Any] = {
        role: find_column(names, name) for role, name in roles.items() if name is not None
    }
    if "date" in found:
        as_dates(corpus.columns[found["date"]], date_order=options.date_order)
    return replace(
        options,
        text=corpus.text_columns,
        id=corpus.id_column,
        attributes=fit_attributes(corpus, attributes, found.get("date"), options.date_order),
        columns=carried_names(names),
        paths=tuple(str(path.resolve()) for path in corpus.paths),
        **found,
    )
