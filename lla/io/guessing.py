"""The one rule for guesses: take a candidate only if it alone plainly fits, and otherwise ask."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import polars as pl

from lla.errors import Choice, Question
from lla.io.cells import as_text
from lla.io.messages import quoted, shortened

# More samples than this make a line that nobody reads. `Question.choices` holds them all.
LISTED_CHOICES = 12

T = TypeVar("T")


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


def column_choice(column: pl.Series, label: str = "") -> Choice:
    """Return a column as a choice. Its sample is the value of median length, in any row order.

    >>> column_choice(pl.Series("Q1", ["No", None, "More trees", "Run the buses at night"]))
    Choice(value='Q1', sample='More trees', label='')
    """
    cell = pl.col("cell")
    cells = as_text(column).str.strip_chars().unique().to_frame("cell").filter(cell != "")
    cells = cells.sort(cell.str.len_chars(), cell)
    sample = cells.item(cells.height // 2, 0) if cells.height else ""
    return Choice(column.name, shortened(sample), label)


def _described(choice: Choice) -> str:
    details = [quoted(choice.label)] if choice.label else []
    details += [f"such as {quoted(choice.sample)}"] if choice.sample else []
    return quoted(choice.value) + (f" ({', '.join(details)})" if details else "")
