"""Column names."""

from collections.abc import Sequence

from lla.errors import LlaError


def find_column(names: Sequence[str], wanted: str) -> str:
    """Return the name that `wanted` means, whatever its case and spacing."""
    for name in sorted(names, key=lambda name: name != wanted):
        if name.casefold().split() == wanted.casefold().split():
            return name
    raise LlaError(f"There is no column {wanted!r}. Choose from: {', '.join(names)}.")
