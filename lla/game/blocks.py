"""Blocks of rows. A fit only ever maps over them and adds up the results."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from lla.text.ragged import Ints

Block = TypeVar("Block")
Other = TypeVar("Other")

# Bounds the working memory. It is fixed, so that sums are always taken in the same order.
BLOCK_ROWS = 1 << 16


class Blocks(Generic[Block]):
    """Blocks held in this process. Override both methods to keep them on other machines.

    >>> Blocks([[1, 2], [3]]).map(len).sum(lambda size: 10 * size)
    30
    """

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = list(blocks)

    def map(self, function: Callable[[Block], Other]) -> "Blocks[Other]":
        """Return the function's result for each block, kept where the block is."""
        return Blocks(map(function, self.blocks))

    def sum(self, function: Callable[[Block], Any]) -> Any:
        """Return the sum of the function's results, which are numbers or arrays."""
        return reduce(lambda total, part: total + part, map(function, self.blocks))


def in_blocks(rows: Ints) -> list[Ints]:
    """Cut rows into blocks. With no row there is one empty block."""
    return np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))
