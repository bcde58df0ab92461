"""Phrases for the summaries."""

from collections.abc import Iterable

from lla.io.messages import counted, quoted

# A sentence that lists more than this is no longer read.
NAMED = 3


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
