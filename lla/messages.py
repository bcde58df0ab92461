"""The wording of errors, questions, notes and summaries. Each message fits on one line."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

from lla.errors import Choice, LlaError, Question

# Control characters and direction overrides would let a user's text redraw a terminal.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"

# Enough of a survey question or a cell to recognise it.
SHOWN_CHARACTERS = 80


# A sentence that lists more than this is no longer read.
NAMED = 3

# More samples than this make a line that nobody reads. `Question.choices` holds them all.
LISTED_CHOICES = 12

# A line with no closing mark, and then a new one. A wrapped sentence would go on in lower case.
_BARE_LINE_END = re.compile(r"(?<=[\w)])[^\S\n]*\n\s*(?=[^\d\s])")

T = TypeVar("T")


class Detail(str):
    """A sentence of a summary that adds method or repeats the answer. A brief can do without it."""


def bare_lines(text: str) -> list[str]:
    r"""Split a text where only a line break parts a title or an item from what follows.

    >>> bare_lines("Night buses \nWe need them\nat two.\nSoon")
    ['Night buses', 'We need them at two. Soon']
    """
    ends = (each.end() for each in _BARE_LINE_END.finditer(text))
    cuts = [0, *(end for end in ends if not text[end].islower()), len(text)]
    return [" ".join(text[start:end].split()) for start, end in pairwise(cuts)]


def quoted(value: object) -> str:
    r"""Return a user's value in quotes, shortened and without control characters.

    >>> print(quoted("two\nlines"))
    'two lines'
    """
    return repr(shortened(value))


def shortened(value: object, most: int = SHOWN_CHARACTERS) -> str:
    """Return the start of a user's value, on one line."""
    text = " ".join(str(value).split())
    return text if len(text) <= most else text[:most] + "…"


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


def joined(parts: Iterable[str], most: int = NAMED) -> str:
    """Return the first few parts as a list in a sentence, and the number of the rest.

    >>> joined(["a", "b"]), joined("abcde")
    ('a and b', 'a, b, c and 2 more')
    """
    shown = list(parts)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """Return a share with as many digits as a reader needs.

    Only none is 0%, and only all is 100%.

    >>> percent(0.456), percent(0.0234), percent(0), percent(0.0001), percent(0.997)
    ('46%', '2.3%', '0%', 'under 0.1%', 'over 99%')
    """
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def left_out(count: int, *columns: str) -> list[str]:
    """Report the rows with an empty cell, if there are any.

    >>> left_out(2, "district")
    ["Left out for an empty cell in 'district': 2 ideas."]
    """
    names = " or ".join(map(quoted, columns))
    return [f"Left out for an empty cell in {names}: {counted(count, 'idea')}."] if count else []


def printable(text: str) -> str:
    r"""Return a user's text as one line that a terminal only shows.

    >>> printable("red\x1b[31m\nalert")
    'red [31m alert'
    """
    return re.sub(f"{_UNPRINTABLE}+", " ", text)


def take_or_ask(fitting: Sequence[T], question: Callable[[], Question]) -> T:
    """Return the only candidate that fits. With none or several, raise the question.

    >>> take_or_ask(["Ideas"], lambda: ask("Which sheet?", "sheet", []))
    'Ideas'
    """
    if len(fitting) != 1:
        raise question()
    return fitting[0]


def ask(problem: str, option: str, choices: Iterable[Choice], multiple: bool = False) -> Question:
    """Return the question that the keyword `option` answers. `problem` is a whole sentence.

    >>> print(ask("Two hold text.", "sheet", [Choice("A", "Trees"), Choice("B", "Buses")]))
    Two hold text. Choose from 'A' (such as 'Trees'), 'B' (such as 'Buses') with --sheet / sheet=.
    """
    choices = tuple(choices)
    shown = ", ".join(map(_described, choices[:LISTED_CHOICES]))
    if len(choices) > LISTED_CHOICES:
        shown += f" and {len(choices) - LISTED_CHOICES:,} more"
    verb = "Choose one or more of" if multiple else "Choose from"
    flag = option.replace("_", "-")
    return Question(
        f"{problem} {verb} {shown} with --{flag} / {option}=.", option, choices, multiple
    )


def _described(choice: Choice) -> str:
    details = [quoted(choice.label)] if choice.label else []
    details += [f"such as {quoted(choice.sample)}"] if choice.sample else []
    return quoted(choice.value) + (f" ({', '.join(details)})" if details else "")
