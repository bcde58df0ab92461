"""Column names: finding the one that a user means, and keeping them apart."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from lla.errors import LlaError
from lla.io.messages import listed, quoted

# A wide survey export has hundreds of columns, which no one reads in an error.
LISTED_COLUMNS = 60


def name_words(name: str) -> list[str]:
    """Return the words of a name, in lower case and without accents.

    >>> name_words("ResponseId"), name_words("Descripción_larga")
    (['response', 'id'], ['descripcion', 'larga'])
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", plain))
    return re.findall(r"[^\s_!-/:-@\[-`{-~¿¡]+", parted.casefold())


def match_column(names: Sequence[str], wanted: str) -> str | None:
    """Return the name that `wanted` means, or None if there is no such name or several."""
    if wanted in names:
        return wanted
    for key in (_without_case, _without_punctuation):
        matches = [name for name in names if key(name) == key(str(wanted)) != ""]
        if len(matches) == 1:
            return matches[0]
    return None


def find_column(names: Sequence[str], wanted: str) -> str:
    """Return the name that `wanted` means: the same one, else one that differs in case or spacing.

    >>> find_column(["Idea ID", "Idea Text"], "idea_text")
    'Idea Text'
    """
    name = match_column(names, wanted)
    if name is None:
        raise LlaError(
            f"There is no column {quoted(wanted)}. "
            + (f"Choose from {listed(names, LISTED_COLUMNS)}." if names else "Add it to the input.")
        )
    return name


def unique_names(names: Iterable[object]) -> list[str]:
    """Return a usable name for each column, keeping those that are usable already.

    >>> unique_names(["text", " text", None, "text_2"])
    ['text', 'text_3', 'column_3', 'text_2']
    """
    wanted = [
        ("" if name is None else " ".join(str(name).split())) or f"column_{place}"
        for place, name in enumerate(names, 1)
    ]
    # Polars takes these for patterns, not names.
    wanted = [f"[{name}]" if re.fullmatch(r"\*|\^.*\$", name) else name for name in wanted]
    reserved = set(wanted)
    given: dict[str, None] = {}
    for name in wanted:
        free, number = name, 1
        while free in given or (number > 1 and free in reserved):
            number += 1
            free = f"{name}_{number}"
        given[free] = None
    return list(given)


def _without_case(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _without_punctuation(name: str) -> str:
    return "".join(name_words(name))
