"""A progress bar on standard error, for long work on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Work that ends sooner needs no bar, and is spared the import of one.
_PATIENCE_SECONDS = 0.7
_REFRESH_SECONDS = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes the stage and the share that is done."""
    latest = [("Starting", 0.0)]
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(_PATIENCE_SECONDS) or not sys.stderr.isatty():
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), "{task.description:<16}", BarColumn(), TimeElapsedColumn())
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(latest[-1][0], total=1)
            while not finished.wait(_REFRESH_SECONDS):
                stage, share = latest[-1]
                bar.update(task, description=stage, completed=share)

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield lambda stage, share: latest.append((stage, share))
    finally:
        finished.set()
        painter.join()
