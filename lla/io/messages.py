"""Phrases for errors and notes, which must each fit on one line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lla.errors import LlaError

# Enough of a survey question or a cell to recognise it.
SHOWN_CHARACTERS = 80


def quoted(value: object) -> str:
    r"""Return a user's value in quotes, shortened and without control characters.

    >>> print(quoted("two\nlines"))
    'two lines'
    """
    return repr(shortened(value))


def shortened(value: object) -> str:
    """Return the start of a user's value, on one line."""
    text = " ".join(str(value).split())
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"


def listed(values: Sequence[object], most: int = 5) -> str:
    """Return the first few values and the number of the rest.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def reason(error: BaseException) -> str:
    """Return the first line of a library's error."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put a file's name before any `LlaError` that the block raises."""
    try:
        yield
    except LlaError as error:
        if name:
            error.args = (f"{' '.join(name.splitlines())}: {error}",)
        raise
