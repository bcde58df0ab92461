"""The `Options` of a fit, checked and kept with the analysis, and the rows that they admit."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.model import METHODS
from lla.errors import LlaError
from lla.hashing import hash_strings
from lla.io.dataset import Dataset
from lla.io.table import find_column, unique_names
from lla.io.values import ORDERS, as_dates
from lla.messages import counted, listed, quoted
from lla.text.attributes import Attribute, fit_attributes
from lla.text.corpus import Corpus, parse, parse_records
from lla.text.languages import check_languages
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor, check_callable, check_stop_words, check_synonyms

IDEA_COLUMNS = (
    *("id", "text", "rank", "theme", "theme_label", "theme_class"),
    *("mixed_value", "authority", "expertise", "value", "popular", "emerging", "anomalous"),
    *("novelty", "duplicate_of", "copies", "set_aside", "theme_confidence", "weakly_placed"),
    *("flags", "overall_rank"),
)
# `learn` adds these, after ``rank``.
MERIT_COLUMNS = ("merit", "merit_low", "merit_high", "marks")
# Room for a long link or a whole address.
_MASK_CHARACTERS = 300
# The options that may name a file.
FILE_OPTIONS = (
    *("join", "exclude_ids", "restore_ids", "steering"),
    *("judged", "codes", "events", "known", "tone_lexicon", "tone_series"),
)
# A longer list holds ids or marks, and is not worth a look at the disk for each.
_MOST_FILES = 100


@dataclass(frozen=True)
class Options:
    """The options of a fit. Columns go by their names in the input.

    ``columns`` maps each input column that ``ideas`` carries to its name there. ``paths`` are the
    files that were read, and ``codebook`` has each seeded theme's words. ``keywords`` are those
    of the call, as plain data, with None for one that is not. A project repeats them.
    ``sampled`` is true while a cluster's client fits and edits the themes of a sample.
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
    weight: str | None = None
    attributes: tuple[Attribute, ...] = ()
    passages: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    language_guessed: bool = False
    sampled: bool = False
    codebook: dict[str, str] = field(default_factory=dict)
    keywords: dict[str, Any] = field(default_factory=dict, compare=False)
    # Words and names that no shared file shows. They play no part in the fit.
    mask: tuple[str, ...] = field(default=(), compare=False)

    @property
    def paper(self) -> bool:
        """Whether the method is the paper's."""
        return self.method == "paper"


def plain(value: Any) -> Any:
    """Return a value as JSON gives it back, or None if it holds something else, such as a frame.

    >>> plain({np.int64(3): ("a", np.int64(1))}), plain([len])
    ({'3': ['a', 1]}, None)
    """

    def convert(each: Any) -> Any:
        if isinstance(each, Mapping):
            return {str(key): convert(item) for key, item in each.items()}
        if isinstance(each, set | frozenset):
            return sorted(map(convert, each), key=str)
        if isinstance(each, list | tuple | range | Iterator | KeysView | ValuesView | pl.Series):
            return [convert(item) for item in each]
        if isinstance(each, np.generic | np.ndarray):
            return each.tolist()
        return os.fspath(each) if isinstance(each, os.PathLike) else each

    try:
        return json.loads(json.dumps(convert(value), allow_nan=False))
    except (TypeError, ValueError):
        return None


def given_keywords(keywords: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords that ask for something, as plain data, with files by their full paths."""

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(located, value)] if len(value) <= _MOST_FILES else value
        return os.path.abspath(value) if isinstance(value, str) and os.path.isfile(value) else value  # noqa: PTH100, PTH113

    given = {}
    for name, value in keywords.items():
        # A stream would be used up, and a value for each row belongs to one input only.
        bulk = isinstance(value, Iterator | np.ndarray | pl.Series)
        kept = None if bulk else plain(value)
        if isinstance(kept, list) and len(kept) == 1 and isinstance(kept[0], str):
            kept = kept[0]  # The command gives a list where Python may give the name alone.
        if value is not None and (kept is None or kept not in (defaults.get(name), "", [], {})):
            given[name] = located(kept) if name in FILE_OPTIONS else kept
    return given


def is_list(given: object) -> bool:
    """Tell several values from one. A text and a dict are each one."""
    return isinstance(given, Iterable) and not isinstance(given, str | Mapping)


def as_list(given: Any) -> list[Any]:
    """Return the items of a list, a lone item as a list, or none for None."""
    return list(given) if is_list(given) else [] if given is None else [given]


def check_columns(given: object, name: str) -> list[str]:
    """Return an option that names one column or several as a list."""
    columns = as_list(given)
    if not all(isinstance(column, str) for column in columns):
        raise LlaError(f"{name} is {quoted(given)}. Give the name of a column, or a list of them.")
    return columns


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
    method: str,
    themes: int | None,
    seed: int,
    passages: bool,
    date_order: str | None,
    codebook: Mapping[Any, Any],
    preprocessor: Preprocessor,
) -> Options:
    """Return the options that do not depend on the input."""
    return Options(
        method=check_choice(method, "method", tuple(METHODS)),
        themes=None if themes is None else check_count(themes, "themes"),
        seed=check_count(seed, "seed", 0),
        passages=bool(passages),
        date_order=date_order and check_choice(date_order, "date order", ORDERS),
        language_guessed=not preprocessor.languages,
        codebook={str(name).strip(): _canonical(words) for name, words in codebook.items()},
    )


def check_mask(*given: Any) -> tuple[str, ...]:
    """Return the terms to mask, from single ones and lists, each once and with single spaces.

    >>> check_mask("Jo  Smith", ["Acme", "Jo Smith"], None)
    ('Acme', 'Jo Smith')
    """
    terms = set()
    for each in given:
        for term in as_list(each):
            if not isinstance(term, str) or not any(map(str.isalnum, term)):
                raise LlaError(f"{quoted(term)} cannot be masked. Give a word or a name, as text.")
            if len(term) > _MASK_CHARACTERS:
                raise LlaError(
                    f"A term to mask has more than the limit of {_MASK_CHARACTERS} characters. "
                    "Mask a part of it, or withdraw the idea."
                )
            terms.add(" ".join(term.split()))
    return tuple(sorted(terms))


def check_mapping(given: Any, name: str, example: str) -> Mapping[Any, Any]:
    """Return an option that must be a dict."""
    if not isinstance(given, Mapping | None):
        raise LlaError(f"{name} must be a dict, such as {example}.")
    return given or {}


def check_codebook(codebook: Any, steered: dict) -> dict[Any, Any]:
    """Return the seeded themes. The user's add to those of the steering file."""
    own, filed = (
        check_mapping(each, "codebook", '{"Cycling": ["bike", "lane"]}')
        for each in (codebook, steered.get("codebook"))
    )
    return {**filed, **own}


def _canonical(words: Any) -> str:
    """Return a codebook entry in one spelling, to see later whether it has changed."""
    each = words.split(",") if isinstance(words, str) else words
    if not isinstance(each, Collection):
        return ""
    return ",".join(sorted(str(word).strip() for word in each))


def check_preprocessor(
    language: Any, stop_words: Any, synonyms: Any, tokenizer: Any, stemmer: Any, steered: dict
) -> Preprocessor:
    """Return the rules for reading. The user's words add to those of the steering file."""
    stopped = {*check_stop_words(stop_words), *check_stop_words(steered.get("stop_words"))}
    return Preprocessor(
        languages=check_languages(language),
        stop_words=tuple(sorted(stopped)),
        synonyms=check_synonyms(check_synonyms(steered.get("synonyms")) | check_synonyms(synonyms)),
        tokenizer=check_callable(tokenizer, "tokenize", "tokenizer"),
        stemmer=check_callable(stemmer, "stem", "stemmer"),
    )


def with_columns(
    options: Options, dataset: Dataset, attributes: str | Sequence[str], **roles: str | None
) -> Options:
    """Resolve the columns that options name, and refuse unreadable dates before the work starts."""
    names = dataset.columns.columns
    found: dict[str, Any] = {
        role: find_column(names, name) for role, name in roles.items() if name is not None
    }
    if "date" in found:
        as_dates(dataset.columns[found["date"]], date_order=options.date_order)
    return replace(
        options,
        text=dataset.text_columns,
        id=dataset.id_column,
        attributes=fit_attributes(dataset, attributes, found.get("date"), options.date_order),
        columns=carried_names(names),
        paths=tuple(str(path.resolve()) for path in dataset.paths),
        **found,
    )


def carried_names(names: list[str], ours: tuple[str, ...] = IDEA_COLUMNS) -> dict[str, str]:
    """Return each input column's name in ``ideas``. Spreadsheets ignore case, so this does too.

    >>> carried_names(["votes", "Rank"])
    {'votes': 'votes', 'Rank': 'input_Rank'}
    """
    clashing = [name for name in names if name.lower() in ours]
    prefixed = unique_names([*names, *(f"input_{name}" for name in clashing)])[len(names) :]
    return {name: name for name in names} | dict(zip(clashing, prefixed, strict=True))


def admitted_texts(texts: pl.Series, set_aside: pl.Series) -> pl.Series:
    """Blank the rows that are left out, so that they reach no count."""
    if set_aside.null_count() == len(texts):
        return texts
    return texts.set(set_aside.is_not_null(), "")


def read_rows(
    dataset: Dataset,
    preprocessor: Preprocessor,
    features: pl.Series | None,
    copies_vote: bool,
    originals: pl.Series | None = None,
) -> tuple[pl.DataFrame, Corpus]:
    """Return ``id``, ``text``, ``set_aside`` and the carried columns, and their corpus."""
    texts = admitted_texts(dataset.texts, dataset.set_aside)
    tokens = tokenize(texts, preprocessor)
    corpus = parse(tokens, texts, copies_vote=copies_vote, originals=originals)
    if features is not None:
        corpus = parse_records(corpus, features, hash_strings(dataset.ids), copies_vote)
    idle = np.flatnonzero(~corpus.active & dataset.set_aside.is_null().to_numpy())
    blank = ~dataset.texts.gather(idle).str.contains(r"\S").to_numpy()
    reasons = np.select([blank, ~tokens.answers[idle]], ["blank", "non-answer"], "no content word")
    set_aside = dataset.set_aside.cast(pl.String).scatter(idle, pl.Series(reasons, dtype=pl.String))
    rows = pl.DataFrame({"id": dataset.ids, "text": dataset.texts, "set_aside": set_aside})
    carried = dataset.columns.rename(carried_names(dataset.columns.columns))
    return rows.hstack(carried.get_columns()), corpus


def set_aside_counts(tally: pl.DataFrame) -> str:
    """Add up the ``rows`` for each reason in ``set_aside``, in words.

    >>> set_aside_counts(pl.DataFrame({"set_aside": ["blank", None, "blank"], "rows": [1, 5, 2]}))
    '3 rows (blank: 3)'
    """
    counts = tally["set_aside", "rows"].drop_nulls().group_by("set_aside").sum()
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(counts.rows()))
    return f"{counted(int(counts['rows'].sum()), 'row')} ({reasons})"
