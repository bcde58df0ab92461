"""Time every public call and every costly command option, as a share of `analyze`.

python benchmarks/calls.py [DATA] [--rows 8000 100000] [--write]
"""

import argparse
import copy
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from measuring import load_texts, markdown, run_process, update_docs

import lla

# Options that only name a column or shape the printout cost nothing, and are left out.
OPTIONS = [
    "--json",
    "--out out",
    "--out out --xlsx",
    "--out out --brief",
    "--out out --network gexf",
    "--out out --mask london",
    "--question text",
    "--weight weight",
    "--exclude-ids withdrawn.csv",
    "--where votes>=1",
    "--join more.csv",
    "--author author",
    "--attribute group",
    "--passages",
    "--themes 30",
    "--subthemes",
    "--steering steering.toml",
    "--previous saved.lla",
    "--method paper",
    "--within group",
    "--shortlist 100",
    "--judged marks",
    "--outcome votes",
    "--votes votes",
    "--group group",
    "--date date",
    "--codes events.csv",
    "--events events.csv",
    "--tone",
]


def prepare(texts: pl.DataFrame, folder: Path) -> None:
    """Write the texts with random further columns, and the other files that the options need."""
    random, rows = np.random.default_rng(0), len(texts)
    texts.with_columns(
        date=np.datetime64("2024-01-01") + random.integers(730, size=rows),
        group=pl.Series(list("abcde")).gather(random.integers(5, size=rows)),
        author=random.integers(rows // 3, size=rows),
        votes=random.poisson(5, rows),
        weight=random.uniform(0.5, 2, rows),
        marks=pl.Series(np.where(random.random(rows) < 0.1, random.random(rows), np.nan)).fill_nan(
            None
        ),
    ).write_csv(folder / "ideas.csv")
    texts.select("id", extra=1).write_csv(folder / "more.csv")
    texts.select("id").head(50).write_csv(folder / "withdrawn.csv")
    analysis = lla.analyze(folder / "ideas.csv", date="date")
    lla.save(analysis, folder / "saved.lla")
    events = analysis.themes.head(30).select(
        event="label", description=pl.col("top_words").list.join(" ")
    )
    events.write_csv(folder / "events.csv")
    (folder / "steering.toml").write_text("merge = [[0, 1]]")


def time_calls(folder: Path) -> dict[str, float]:
    """Return the better of two times for each call, each on an analysis with nothing cached."""
    source, saved = folder / "ideas.csv", folder / "saved.lla"
    fitted = lla.analyze(source, date="date")
    first, text = fitted.ideas.sort("rank")["id", "text"].row(0)
    coded = lla.coding_sample(fitted).with_columns(correct_theme="theme")
    judged = lla.learn(fitted, "marks")
    chosen = lla.select(judged, 30)
    calls = {
        "analyze": lambda a: lla.analyze(source),
        "preview": lambda a: lla.preview(source),
        "pairs": lambda a: a.pairs,
        "subthemes": lambda a: a.subthemes,
        "memberships": lambda a: a.memberships,
        "notes": lambda a: a.notes,
        "explain": lambda a: a.explain(first),
        "similar": lambda a: a.similar(text),
        "search": lambda a: a.search('"new york" photos'),
        "near_misses": lambda a: a.near_misses,
        "to_networkx": lambda a: a.to_networkx(),
        "to_igraph": lambda a: a.to_igraph(),
        "edit": lambda a: lla.edit(a, merge=[0, 1], split=[2]),
        "coding_sample": lla.coding_sample,
        "agreement": lambda a: lla.agreement(a, coded),
        "score, one idea": lambda a: lla.score(a, [f"A fresh look at {text[:20]}"]),
        "score, every row": lambda a: lla.score(a, source),
        "save": lambda a: lla.save(a, folder / "again.lla"),
        "load": lambda a: lla.load(saved),
        "evaluate": lambda a: lla.evaluate(a, "votes"),
        "learn": lambda a: lla.learn(a, "marks"),
        "assign, 300": lambda a: lla.assign(judged, ["A", "B", "C"], 300),
        "standings": lambda a: lla.standings(judged, 30),
        "select, 30": lambda a: lla.select(judged, 30),
        "feedback": lambda a: lla.feedback(judged, chosen),
        "shortlist, 100": lambda a: lla.shortlist(a, 100),
        "code, 30 codes": lambda a: lla.code(a, folder / "events.csv"),
        "cross_impact, 30 events": lambda a: lla.cross_impact(a, folder / "events.csv"),
        "support": lambda a: lla.support(a, "votes"),
        "compare": lambda a: lla.compare(a, "group"),
        "trends": lla.trends,
        "tone": lla.tone,
        "masked_pieces": lla.masked_pieces,
        "report": lambda a: lla.report(a, folder / "report"),
    }
    seconds = {}
    for name, call in calls.items():
        times = []
        for _ in range(2):
            analysis, start = replace(fitted, corpus=copy.copy(fitted.corpus)), time.perf_counter()
            try:
                call(analysis)
            except lla.LlaError as error:
                print(f"{name}: {error}", file=sys.stderr)
                start = np.nan
            times.append(time.perf_counter() - start)
        seconds[re.sub(r"^\w+", r"`\g<0>`", name)] = min(times)
    return seconds


def time_options(folder: Path) -> dict[str, float]:
    """Return the seconds of the bare command, and what each option adds to them."""

    def best(*arguments: str) -> float:
        command = [sys.executable, "-m", "lla", *arguments]
        try:
            return min(run_process(command, folder)[0] for _ in range(2))
        except SystemExit as error:
            print(error, file=sys.stderr)
            return np.nan

    bare = best("analyze", "ideas.csv")
    added = {f"`{each}`": best("analyze", "ideas.csv", *each.split()) - bare for each in OPTIONS}
    id = pl.read_csv(folder / "ideas.csv", n_rows=1)["id"][0]
    others = {"`lla explain`": best("explain", "saved.lla", str(id))}
    others["`lla score`, 30 rows"] = best(
        "score", "saved.lla", "events.csv", "--text", "description"
    )
    return {"`lla analyze`": bare, **added, **others}


def cells(seconds: dict[str, float]) -> dict[str, str]:
    """Show the first time in seconds, and the others as shares of it."""
    (first, whole), *rest = seconds.items()
    shares = {name: "refused" if np.isnan(s) else f"{max(s, 0) / whole:.0%}" for name, s in rest}
    return {first: f"{whole:.2f} s", **shares}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else generated text")
    parser.add_argument("--rows", type=int, nargs="+", default=[8000, 100_000])
    parser.add_argument("--write", action="store_true", help="update docs/speed.md")
    options = parser.parse_args()
    tables = {"call": [], "option": []}
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as name:
            prepare(load_texts(options.data, "titles", rows), Path(name))
            tables["call"].append(cells(time_calls(Path(name))))
            tables["option"].append(cells(time_options(Path(name))))
    for kind, columns in tables.items():
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        print(table := markdown([kind, *(f"{n:,} titles" for n in options.rows)], rows), end="\n\n")
        if options.write:
            update_docs("speed.md", f"{kind}s", table)


if __name__ == "__main__":
    main()
