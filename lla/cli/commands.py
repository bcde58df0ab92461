"""What each command does: call the library, and print or write what it returns.

A progress bar on standard error, for long work on a terminal.
"""

import json
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lla
from lla.analysis.analysis import Analysis, in_memory
from lla.analysis.options import check_count
from lla.cli.summary import idea_lines, result_lines, summary_data, summary_lines
from lla.errors import LlaError
from lla.io.write import write_csv
from lla.messages import counted, printable
from lla.study import answer_questions, check_questions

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


# The options that `lla.analyze` takes under the same names.
_PASSED_ON = (
    *("text", "id", "sheet", "encoding", "language", "date_order", "author", "date", "where"),
    *(
        "exclude_ids",
        "restore_ids",
        "join",
        "on",
        "themes",
        "steering",
        "previous",
        "method",
        "seed",
        "within",
    ),
    *("attributes", "passages"),
)
_FOR_REPORT = ("title", "show", "xlsx", "network", "subthemes")
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".html", ".gz", ".lla")
_FURTHER_INPUTS = ("steering", "events", "known", "tone_lexicon", "tone_series")


def run_analyze(options: Namespace) -> None:
    """Analyse the files, answer the further questions, and write the folder."""
    check_count(options.top, "--top", 0)
    check_questions(options)
    inputs = [getattr(options, name) for name in _FURTHER_INPUTS]
    inputs = [
        *options.files,
        *options.join,
        *options.exclude_ids,
        *options.restore_ids,
        *filter(None, inputs),
    ]
    if options.out is not None:
        from lla.reporting.folder import check_folder

        check_folder(options.out, inputs)
    with progress_bar() as progress, _opened(options) as (source, parts):
        fitted = lla.analyze(
            source,
            stop_words=",".join(options.stop_words),
            progress=lambda stage, share: progress(stage, 0.7 * share),
            **{name: getattr(options, name) for name in _PASSED_ON},
        )
        progress("Answering", 0.7)
        analysis, results = answer_questions(in_memory(fitted), options)
        if options.out is not None:
            progress("Writing", 0.8)
            lla.report(
                fitted if options.scheduler else analysis,
                options.out,
                *results,
                protect=[*inputs, *parts],
                **{name: getattr(options, name) for name in _FOR_REPORT},
            )
    if options.json:
        print(json.dumps(summary_data(analysis, options, results), indent=2, default=str))
    else:
        _show(summary_lines(analysis, options, results))


def run_explain(options: Namespace) -> None:
    """Print the evidence for one idea."""
    print(lla.load(options.saved).explain(options.id))


def run_score(options: Namespace) -> None:
    """Score new ideas against a saved analysis."""
    analysis = lla.load(options.saved)
    reading = {name: getattr(options, name) for name in ("text", "id", "sheet", "encoding")}
    if options.scheduler:
        _score_on_cluster(analysis, options, reading)
        return
    _check_target(options.out, analysis, options.saved, *options.files)
    with _opened(options) as (source, _):
        ideas = lla.score(analysis, source, **reading)
    if options.out is not None:
        _write_table(ideas, options.out)
    best = ideas.sort("rank", "id").head(10)
    heading = f"The best of {counted(len(ideas), 'new row')}, ranked among the saved ideas"
    _show([heading, *idea_lines(best)])


def run_sample(options: Namespace) -> None:
    """Write a random sample to code."""
    analysis = lla.load(options.saved)
    if Path(options.out).exists():
        raise LlaError(f"{options.out} exists, and may hold a coder's work. Choose a new name.")
    _check_target(options.out, analysis, options.saved)
    sample = lla.coding_sample(analysis, options.size, seed=options.seed)
    write_csv(sample, options.out)
    _show(
        [
            f"Wrote {len(sample):,} ideas to {options.out}.",
            "Put the right number or label, or 'none', in correct_theme. Empty means agreed.",
            f"Delete the rows that you do not read. Then: lla check {options.saved} {options.out}",
        ]
    )


def run_check(options: Namespace) -> None:
    """Print the agreement with a coded sample."""
    analysis = lla.load(options.saved)
    _check_target(options.out, analysis, options.saved, options.coded)
    result = lla.agreement(analysis, options.coded)
    if options.out is not None:
        _write_table(result.themes, options.out)
    rows = result.themes.filter(result.themes["sampled"] > 0)
    lines = [
        f"  {theme:>4}  {agreed:>4} of {sampled:<4} ({low:>4.0%} to {high:>4.0%})  {label}"
        for theme, label, agreed, sampled, low, high in rows.select(
            "theme", "label", "agreed", "sampled", "low", "high"
        ).rows()
    ]
    _show([*result_lines(result), "", " theme  agreed       95% interval", *lines])


def _score_on_cluster(analysis: Analysis, options: Namespace, reading: dict[str, Any]) -> None:
    from lla.cluster.partitions import write_parts
    from lla.reporting.folder import PARTS, SAVED, write_folder

    if options.out is None or Path(options.out, SAVED).exists():
        raise LlaError("With --scheduler, --out must name a folder that holds no analysis.")
    with _opened(options) as (source, parts):
        ideas = lla.score(analysis, source, **reading)
        write_folder(options.out, {PARTS: partial(write_parts, ideas)}, parts)
    _show([f"Wrote the scored rows to {Path(options.out, PARTS)}."])


@contextmanager
def _opened(options: Namespace) -> Iterator[tuple[Any, list[Path]]]:
    """Yield what to analyse: the files, or a Dask frame and the files behind it."""
    files = options.files
    if not options.scheduler:
        yield files[0] if len(files) == 1 else [Path(name) for name in files], []
        return
    from lla import cluster

    paths = cluster.find_files(files)
    # Workers on other machines can see the output folder, but not our temporary one.
    around = Path(options.out).resolve().parents if options.out else ()
    shared = next(filter(Path.exists, around), None)
    with (
        cluster.connect(options.scheduler),
        TemporaryDirectory(prefix=".lla-", dir=shared) as staging,
    ):
        hints = {"sheet": options.sheet, "encoding": options.encoding}
        yield cluster.read_parts(paths, Path(staging), **hints), paths


def _check_target(out: str | None, analysis: Analysis, saved: str, *inputs: str) -> None:
    """Refuse a CSV file in place of a user's file or an analysis's own, or under a false name."""
    from lla.reporting.folder import SAVED, TABLES, is_ours, read_ledger

    if out is None:
        return
    target = Path(out)
    if target.is_dir() or target.suffix.lower() in _NOT_CSV:
        raise LlaError(f"--out names a CSV file here, which {out} is not. End its name in .csv.")
    if not target.parent.is_dir():
        raise LlaError(f"There is no folder {target.parent}. Make it, or choose another --out.")
    if not target.exists():
        return
    read = map(Path, (*inputs, *analysis.options.paths, saved, f"{saved}/{SAVED}"))
    if any(path.exists() and path.samefile(out) for path in read):
        raise LlaError(f"{out} is an input. Choose another --out.")
    if target.name in read_ledger(target.parent):
        raise LlaError(f"{out} belongs to an analysis's output. Choose another --out.")
    # A device or an empty file holds nobody's work.
    if target.is_file() and target.stat().st_size:
        ledger = read_ledger(target.parent, TABLES)
        if not is_ours(target, ledger):
            cause = "has changed since lla wrote it" if target.name in ledger else "is not lla's"
            raise LlaError(
                f"{out} {cause}, and would be overwritten. Move it away, or choose another --out."
            )


def _write_table(table: Any, out: str) -> None:
    from lla.reporting.folder import record_table

    write_csv(table, out)
    record_table(Path(out))


def _show(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)))
