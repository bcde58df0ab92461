"""Share work between the cores. Polars, NumPy and SciPy let go of Python's lock as they compute."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Block = TypeVar("Block")
Result = TypeVar("Result")
Other = TypeVar("Other")

# On fewer words than this, threads spend their time passing the lock back and forth.
_WORTH_THREADS = 200_000


def on_all_cores(
    work: Callable[[Block], Result], blocks: Sequence[Block], words: int = _WORTH_THREADS
) -> list[Result]:
    """Work on each block, with as many threads as polars may use. ``words`` is the total size."""
    if len(blocks) < 2 or words < _WORTH_THREADS:
        return list(map(work, blocks))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, blocks))


def side_by_side(
    first: Callable[[], Result], second: Callable[[], Other], words: int
) -> tuple[Result, Other]:
    """Run two functions at once, the first in this thread.

    >>> side_by_side(lambda: "themes", lambda: "game", words=10**6)
    ('themes', 'game')
    """
    if words < _WORTH_THREADS or pl.thread_pool_size() < 2:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()
