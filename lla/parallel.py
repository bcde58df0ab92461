"""Threads, and map-reduce over blocks of rows, which may be in this process or on a cluster.

Threads suffice, as Polars, NumPy and SciPy release Python's lock while they compute.
"""

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from threading import Lock
from typing import Any, Generic, TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

from lla.arrays import Ints, slices

Block = TypeVar("Block")
Result = TypeVar("Result")
Other = TypeVar("Other")

# On fewer words than this, threads spend their time passing the lock back and forth.
_WORTH_THREADS = 200_000
# Bounds the working memory. It is fixed, so that sums are always taken in the same order.
BLOCK_ROWS = 1 << 16
# The limit on BLAS threads is process-wide, so two threads must not set and restore it at once.
_BLAS_LIMIT = Lock()


def parallel_map(
    work: Callable[[Block], Result], blocks: Sequence[Block], words: int = _WORTH_THREADS
) -> list[Result]:
    """Work on each block, with as many threads as polars may use. ``words`` is the total size."""
    if len(blocks) < 2 or words < _WORTH_THREADS:
        return list(map(work, blocks))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, blocks))


def run_pair(
    first: Callable[[], Result], second: Callable[[], Other], words: int
) -> tuple[Result, Other]:
    """Run two functions at once, the first in this thread.

    >>> run_pair(lambda: "themes", lambda: "game", words=10**6)
    ('themes', 'game')
    """
    with in_background(second, words) as other:
        return first(), other()


@contextmanager
def in_background(work: Callable[[], Result], words: int) -> Iterator[Callable[[], Result]]:
    """Start some work beside the ``with`` block, which gets a function that waits for the result.

    >>> with in_background(lambda: "page", words=10**6) as page:
    ...     page()
    'page'
    """
    if words < _WORTH_THREADS or pl.thread_pool_size() < 2:
        yield work
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result


def read_ahead(items: Iterator[Result]) -> Iterator[Result]:
    """Yield the items, each while the next is being made. None ends them.

    >>> list(read_ahead(iter("abc")))
    ['a', 'b', 'c']
    """
    with ThreadPoolExecutor(1) as pool:
        item = next(items, None)
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()


def release_free_memory() -> None:
    """Have glibc give back the pages of freed arrays, as polars' own allocator cannot use them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Compute NumPy's dense products in the calling thread alone."""
    with _BLAS_LIMIT, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    """Search the loaded libraries once, as that takes longer than a small product."""
    return ThreadpoolController()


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
    return [rows[run] for run in slices(len(rows), BLOCK_ROWS)]
