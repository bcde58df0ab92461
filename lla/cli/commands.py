"""What each command does: call the library, and print or write what it returns."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import lla
from lla.analysis import Analysis
from lla.analysis.findings import printable
from lla.analysis.options import check_count
from lla.cli.progress import progress_bar
from lla.cli.summary import idea_lines, result_lines, summary_data, summary_lines
from lla.errors import LlaError
from lla.io import write_csv

# The options that `lla.analyze` takes under the same names.
_PASSED_ON = (
    *("text", "id", "sheet", "encoding", "language", "date_order", "author", "date", "where"),
    *("exclude_ids", "join", "on", "themes", "steering", "previous", "method", "seed", "within"),
)


def run_analyze(options: Namespace) -> None:
    """Analyse the files, answer the further questions, and write the folder."""
    check_count(options.top, "--top", 0)
    with progress_bar() as progress:
        analysis = lla.analyze(
            _source(options.files),
            stop_words=",".join(options.stop_words),
            progress=lambda stage, share: progress(stage, share * (0.7 if options.out else 1)),
            **{name: getattr(options, name) for name in _PASSED_ON},
        )
        if options.out is not None:
            progress("Writing", 0.7)
            lla.report(analysis, options.out)
    if options.json:
        print(json.dumps(summary_data(analysis, options), indent=2, default=str))
    else:
        _show(summary_lines(analysis, options))


def run_explain(options: Namespace) -> None:
    """Print the evidence for one idea."""
    print(lla.load(options.saved).explain(options.id))


def run_score(options: Namespace) -> None:
    """Score new ideas against a saved analysis."""
    analysis = lla.load(options.saved)
    _check_target(options.out, analysis, options.saved, *options.files)
    reading = {name: getattr(options, name) for name in ("text", "id", "sheet", "encoding")}
    ideas = lla.score(analysis, _source(options.files), **reading)
    if options.out is not None:
        write_csv(ideas, options.out)
    best = ideas.sort("rank", "id").head(10)
    heading = f"Best {len(best)} of {len(ideas):,} new rows, ranked among the saved ideas"
    _show([heading, *idea_lines(best)])


def run_sample(options: Namespace) -> None:
    """Write a random sample to code."""
    analysis = lla.load(options.saved)
    if Path(options.out).exists():
        raise LlaError(f"{options.out} exists, and may hold a coder's work. Choose a new name.")
    sample = lla.coding_sample(analysis, options.size, seed=options.seed)
    write_csv(sample, options.out)
    _show(
        [
            f"Wrote {len(sample):,} ideas to {options.out}.",
            "Where a theme is wrong, put the right number or label, or 'none', in correct_theme.",
            f"Delete the rows that you do not read. Then: lla check {options.saved} {options.out}",
        ]
    )


def run_check(options: Namespace) -> None:
    """Print the agreement with a coded sample."""
    analysis = lla.load(options.saved)
    _check_target(options.out, analysis, options.saved, options.coded)
    result = lla.agreement(analysis, options.coded)
    if options.out is not None:
        write_csv(result.themes, options.out)
    rows = result.themes.filter(result.themes["sampled"] > 0)
    lines = [
        f"  {theme:>4}  {agreed:>4} of {sampled:<4} ({low:>4.0%} to {high:>4.0%})  {label}"
        for theme, label, agreed, sampled, low, high in rows.select(
            "theme", "label", "agreed", "sampled", "low", "high"
        ).rows()
    ]
    _show([*result_lines(result), "", " theme  agreed       95% interval", *lines])


def _source(files: list[str]) -> Any:
    return files[0] if len(files) == 1 else [Path(name) for name in files]


def _check_target(out: str | None, analysis: Analysis, saved: str, *inputs: str) -> None:
    """Refuse to write over anything that this run or the saved one read."""
    if out is not None and Path(out).exists():
        read = map(Path, (*inputs, *analysis.options.paths, saved, f"{saved}/analysis.lla"))
        if any(path.exists() and path.samefile(out) for path in read):
            raise LlaError(f"{out} is an input. Choose another --out.")


def _show(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)))
