"""The `lla` command."""

import errno
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import lla
from lla.errors import LlaError

# The exit codes that shells give for SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_CANNOT_WRITE = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# M_ARENA_MAX: one heap. M_MMAP_THRESHOLD and M_TRIM_THRESHOLD: keep freed pages for the next array.
_MALLOC_SETTINGS = {-8: 1, -3: 1 << 25, -1: 1 << 28}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Return 0, or 2 when the input or an option is at fault."""
    try:
        try:
            _run(arguments)
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except LlaError as error:
        from lla.messages import printable

        print(f"lla: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        print(f"lla: Cannot write the output ({error.strerror}). Make room.", file=sys.stderr)
        return 2
    return 0


def _run(arguments: Sequence[str] | None) -> None:
    from lla.cli.parser import build_parser

    options = build_parser().parse_args(arguments)
    # OpenBLAS reads this as it loads. Its idle threads then sleep after 2¹⁶ cycles, not 2²⁸, and
    # leave the cores to the work between our few matrix products.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    _tune_malloc()
    # The engine loads only now, so that --help and a mistyped option answer at once.
    with _interrupt_deferred():
        lla.analyze  # noqa: B018
        gc.freeze()  # Later searches for garbage, the one at exit too, skip all that was imported.
        from lla.cli import commands

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"lla: {message}", file=sys.stderr)
        getattr(commands, f"run_{options.command}")(options)


def _tune_malloc() -> None:
    """Have glibc reuse freed arrays. The settings are process-wide, so only the command makes them.

    With a heap for each thread, a quarter of a large run's memory lay free and yet unusable.
    """
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            for setting, value in _MALLOC_SETTINGS.items():
                mallopt(setting, value)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Hold Ctrl-C back, as a compiled library that is loading turns it into an ImportError."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
