"""What each command does: pass its options to the library, and print what comes back.

`lla.reporting` is imported late, so that a run without --out does not wait for it.
"""

import json
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import lla
from lla.analysis.analysis import Analysis, in_memory
from lla.analysis.options import check_count, given_keywords
from lla.cli.summary import idea_lines, merit_lines, result_lines, summary_data, summary_lines
from lla.errors import LlaError
from lla.io.write import write_csv
from lla.messages import counted, printable, quoted
from lla.study import check_questions, input_files, is_set

# Work that ends sooner needs no bar, and is spared the import of one.
_BAR_DELAY_SECONDS = 0.7
_REFRESH_SECONDS = 0.1
# The options of `lla analyze` that shape the report, and those that stay with the command. Every
# other one goes to `lla.run_study` under its own name.
_REPORT_OPTIONS = ("title", "judge_names", "show", "xlsx", "brief", "network", "subthemes")
_OWN_OPTIONS = ("command", "seen", "files", "out", "sort", "top", "json", "scheduler")
# The share of the progress bar that comes before the report.
_STUDY_SHARE = 0.8


def run_analyze(options: Namespace) -> None:
    """Run a study, write its report and print its summary."""
    check_count(options.top, "--top", 0)
    keywords = {name: value for name, value in vars(options).items() if name not in _OWN_OPTIONS}
    keywords["stop_words"] = ",".join(options.stop_words)
    check_questions(keywords, on_cluster=bool(options.scheduler))
    layout = {name: keywords.pop(name) for name in _REPORT_OPTIONS}
    questions = keywords.pop("question")
    run = lla.run_study if questions is None else partial(lla.run_survey, question=questions)
    if options.out is not None:
        from lla.reporting.folder import BRIEF, check_folder, check_project

        check_folder(options.out, [*options.files, *input_files(keywords)])
        check_project(options.out, options.previous)
        if options.brief:  # It is meant to be edited, so say at once that it is in the way.
            check_folder(options.out, options.files, [BRIEF])
    else:
        for name in ("show", "xlsx", "brief", "network", "title"):
            if is_set(layout[name]):
                raise LlaError(f"--{name} has no effect without --out. Add that.")
    with _progress_bar() as progress, _opened(options) as (source, parts):
        study = run(
            source, progress=lambda stage, share: progress(stage, _STUDY_SHARE * share), **keywords
        )
        if options.out is not None:
            if not options.scheduler:
                studies = study.studies.values() if isinstance(study, lla.Survey) else [study]
                analyses = [in_memory(each.analysis) for each in studies]
                # Saved with the analysis, so that a project exports the same page.
                shown = given_keywords({"title": options.title, "show": options.show}, {})
                for analysis in analyses:
                    analysis.options.keywords.update(shown)
            progress("Writing", _STUDY_SHARE)
            lla.report(study, options.out, protect=[*options.files, *parts], **layout)
    if options.json:
        print(json.dumps(summary_data(study, options), indent=2, default=str))
    else:
        _show(summary_lines(study, options))


def run_open(options: Namespace) -> None:
    """Serve the workbench."""
    from lla.workbench.launch import serve

    serve(options.path, options.out, options.port, options.browser)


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
    _write_target(options.out, ideas)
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
            "In each row that you read, put the right number or label, or 'none', in "
            "correct_theme, even where ours is right.",
            f"Then: lla check {options.saved} {options.out}",
        ]
    )


def run_check(options: Namespace) -> None:
    """Print the agreement with a coded sample."""
    analysis = lla.load(options.saved)
    _check_target(options.out, analysis, options.saved, options.coded)
    result = lla.agreement(analysis, options.coded)
    _write_target(options.out, result.themes)
    lines = [" theme  agreed       95% interval    missed"]
    for row in result.themes.iter_rows(named=True):
        interval = "({low:>4.0%} to {high:>4.0%})".format(**row) if row["sampled"] else ""
        line = "  {theme:>4}  {agreed:>4} of {sampled:<4} {:14}  {missed:>6}  {label}"
        if row["sampled"] or row["missed"]:
            lines.append(line.format(interval, **row))
    _show([*result_lines(result), "", *lines])


def run_jury(options: Namespace) -> None:
    """Read the judges' sheets, print the standings and write the next wave."""
    from lla.reporting.folder import STANDINGS
    from lla.reporting.jury import JURY, RETURNED

    keywords = _keywords(options)
    top = check_count(keywords.pop("top"), "--top", 0)
    keywords["judges"] = options.judges and _parted(options.judges)
    jury = lla.run_jury(options.saved, **keywords)
    lines = ["  marked  skipped  blank  awaited  judge"]
    lines += ["{1:>8,} {2:>8,} {3:>6,} {4:>8,}  {0}".format(*row) for row in jury.judges.rows()]
    if jury.standings is not None:
        lines += ["", *result_lines(jury.standings), *merit_lines(jury.standings.ideas.head(top))]
        lines.append(f"Wrote {jury.folder / STANDINGS / 'report.html'} and its tables.")
    lines += ["", *jury.notes]
    if jury.written:
        lines += [
            f"Wrote {counted(len(jury.written), 'sheet')}:",
            *(f"  {p}" for p in jury.written),
        ]
    if jury.judges["awaited"].sum():
        lines.append(f"Put what comes back in {jury.folder / JURY / RETURNED}, and run this again.")
    if jury.standings is not None:
        lines.append(f"To decide: lla select {options.saved} --size {jury.standings.winners}")
    _show(lines)


def run_select(options: Namespace) -> None:
    """Choose the winners, and write the report and the feedback."""
    keywords = _keywords(options)
    keywords |= {name: _quotas(keywords[name], name) for name in ("least", "most")}
    keywords |= {name: _parted(keywords[name]) for name in ("include", "exclude")}
    decision = lla.run_selection(options.saved, **keywords)
    lines = [*result_lines(decision.selection), *merit_lines(decision.selection.winners)]
    files = f"report.html, {'brief.docx, ' * options.brief}selection.csv and feedback.csv"
    done = f"Wrote {files} in {decision.folder}."
    _show([*lines, "", *decision.notes, done])


def _keywords(options: Namespace) -> dict[str, Any]:
    return {k: v for k, v in vars(options).items() if k not in ("command", "seen", "saved")}


def _parted(entries: list[str]) -> list[str]:
    return [part.strip() for entry in entries for part in entry.split(",") if part.strip()]


def _quotas(entries: list[str], flag: str) -> dict[str | None, int] | None:
    """Read entries such as 2 and North=3."""
    quotas: dict[str | None, int] = {}
    for entry in entries:
        name, _, count = (part.strip() for part in entry.rpartition("="))
        if not count.isdecimal() or quotas.setdefault(name or None, int(count)) != int(count):
            raise LlaError(f"--{flag} got {quoted(entry)}. Give N or NAME=N, once for each name.")
    return quotas or None


def _score_on_cluster(analysis: Analysis, options: Namespace, reading: dict[str, Any]) -> None:
    from lla.cluster import write_parts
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

    hints = {"sheet": options.sheet, "encoding": options.encoding}
    with cluster.open_files(files, options.scheduler, options.out, **hints) as opened:
        yield opened


def _write_target(out: str | None, table: Any) -> None:
    if out is not None:
        from lla.reporting.folder import write_table

        write_table(table, out)


def _show(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)))


def _check_target(out: str | None, analysis: Analysis, saved: str, *inputs: str) -> None:
    if out is not None:
        from lla.reporting.folder import SAVED, check_table

        check_table(out, [*inputs, *analysis.options.paths, saved, Path(saved, SAVED)])


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes the stage and the share that is done."""
    latest = [("Starting", 0.0)]
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(_BAR_DELAY_SECONDS) or not sys.stderr.isatty():
            return
        from tqdm import tqdm

        with tqdm(total=1, leave=False, bar_format="{desc:<16} {bar:40} {elapsed}") as bar:
            while not finished.wait(_REFRESH_SECONDS):
                stage, bar.n = latest[-1]
                bar.set_description_str(stage)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield lambda stage, share: latest.append((stage, share))
    finally:
        finished.set()
        thread.join()
