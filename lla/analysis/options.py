"""What the user asked for, checked and kept with the analysis."""

from dataclasses import dataclass, field
from numbers import Integral

from lla.errors import LlaError
from lla.io.messages import listed, quoted

METHODS = ("refined", "paper")


@dataclass(frozen=True)
class Options:
    """The options of a fit. Columns go by their names in the input.

    ``columns`` maps each input column that ``ideas`` carries to its name there. ``paths`` are the
    files that were read, and ``edits`` are the steps of a steering file that have been applied.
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
    columns: dict[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()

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
