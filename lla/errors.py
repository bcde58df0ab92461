"""The errors that a user can cause."""

from collections.abc import Iterable
from typing import NamedTuple


class LlaError(Exception):
    """The input or an option is at fault. The message names the cause and the remedy."""


class MissingExtraError(LlaError):
    """A job needs an optional part of the install."""

    @classmethod
    def of(cls, job: str, extra: str) -> "MissingExtraError":
        return cls(f"{job} needs an extra. Run pip install '.[{extra}]' in your clone of lla.")


class Choice(NamedTuple):
    """One answer to a `Question`: the option's `value`, and a `sample` of what it would read.

    `label` explains a value that says little, such as a survey's code for a question.
    """

    value: str
    sample: str = ""
    label: str = ""


class Question(LlaError):
    """The input can be read in several ways. Call again with one of the `choices` as `option`.

    `option` is the name of the keyword. If `multiple` is true, it also takes a list of values.
    """

    # The defaults let pickle rebuild it from the message, and then restore the attributes.
    def __init__(
        self, message: str, option: str = "", choices: Iterable[Choice] = (), multiple: bool = False
    ) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
        self.multiple = multiple
