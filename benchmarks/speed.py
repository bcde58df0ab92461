"""Time whole processes beside the peers: read a CSV file, find its topics, write one table.

python benchmarks/speed.py [DATA] [--inputs 8000 arxiv] [--bertopic PYTHON] [--write]
"""

import argparse
import math
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import DOCS, LONG_TEXTS, load_texts, markdown, run_process, update_docs

INPUTS = ["1000", "8000", "100000", "936772", *LONG_TEXTS]
NAMES = {
    "lla": "lla",
    "command": "lla with report",
    "embedded": "lla with embeddings",
    "nmf": "NMF",
    "lda": "LDA",
    "bertopic": "BERTopic",
    "floor": "floor",
}
LONG_ROWS = 6000
BERTOPIC_ROWS = 8000
# On the largest input LDA takes about twice as long as NMF, and is left out.
LDA_ROWS = 100_000
# A process is repeated, up to five times, until it has taken this long. The median counts.
ENOUGH_SECONDS = 12
COLOURS = ["#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#009e73", "#cc79a7", "#777777"]

Figures = dict[str, tuple[float, float]]


def race(source: Path, rows: int, long: bool, bertopic: str | None) -> Figures:
    """Run the contenders in turns, so that a busy spell hits them all."""
    script, target = Path(__file__).with_name("contenders.py"), source.with_name("table.csv")
    commands = {name: [sys.executable, script, name, source, target] for name in NAMES}
    commands["command"] = [
        sys.executable,
        "-m",
        "lla",
        "analyze",
        source,
        "--out",
        source.with_name("out"),
    ]
    if bertopic and rows == BERTOPIC_ROWS and not long:
        commands["bertopic"][0] = bertopic
    else:
        del commands["bertopic"], commands["embedded"]
    if rows > LDA_ROWS:
        del commands["lda"]
    runs = {name: [] for name in commands}
    for _ in range(5):
        for name, command in commands.items():
            if sum(seconds for seconds, _ in runs[name]) < ENOUGH_SECONDS:
                runs[name].append(run_process(command))
    return {name: tuple(map(statistics.median, zip(*runs[name], strict=True))) for name in runs}


def table_row(label: str, figures: Figures) -> list[str]:
    """Return seconds and GB for each contender, and how many times slower the faster peer is."""
    cells = ["{:.2f} s, {:.2f} GB".format(*figures[n]) if n in figures else "" for n in NAMES]
    lead = min(figures[peer][0] for peer in ("nmf", "lda") if peer in figures) / figures["lla"][0]
    return [label, *cells, f"{lead:.1f}×"]


def plot(titles: dict[int, Figures]) -> str:
    """Draw seconds against titles, on logarithmic axes."""

    def x(rows: float) -> int:
        return round(70 + 150 * math.log10(rows / 1000))

    def y(seconds: float) -> int:
        return round(300 - 80 * math.log10(seconds / 0.1))

    parts = ['<rect width="660" height="350" fill="white"/>']
    for seconds in (0.1, 1, 10, 100):
        parts.append(f'<path d="M70 {y(seconds)}H520" stroke="#ddd"/>')
        parts.append(f'<text x="60" y="{y(seconds) + 4}" text-anchor="end">{seconds} s</text>')
    parts += [f'<text x="{x(n)}" y="330" text-anchor="middle">{n:,} titles</text>' for n in titles]
    for name, colour in zip(NAMES, COLOURS, strict=True):
        points = [(x(n), y(each[name][0])) for n, each in titles.items() if name in each]
        line = " ".join(f"{a},{b}" for a, b in points)
        parts.append(
            f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2.5"/>'
        )
        parts += [f'<circle cx="{a}" cy="{b}" r="3.5" fill="{colour}"/>' for a, b in points]
        for a, b in points[-1:]:
            # The two peers end close together, and so do our two lines.
            shift = {"lla": 6, "command": -4, "nmf": 8, "lda": -6, "embedded": -10}.get(name, 0)
            parts.append(
                f'<text x="{a + 10}" y="{b + 4 + shift}" fill="{colour}">{NAMES[name]}</text>'
            )
    body = "\n".join(parts)
    attributes = 'viewBox="0 0 660 350" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>\n{body}\n</svg>\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else generated text")
    parser.add_argument("--inputs", nargs="+", default=INPUTS, help="numbers of titles, or sets")
    parser.add_argument("--bertopic", metavar="PYTHON", help="an interpreter that has BERTopic")
    parser.add_argument("--write", action="store_true", help="update docs/speed.md and its plot")
    options = parser.parse_args()
    rows, titles = [], {}
    for name in options.inputs:
        long = name in LONG_TEXTS
        texts = load_texts(options.data, name, LONG_ROWS if long else int(name))
        with tempfile.TemporaryDirectory() as folder:
            texts.write_csv(source := Path(folder) / "texts.csv")
            figures = race(source, len(texts), long, options.bertopic)
        if not long:
            titles[len(texts)] = figures
        rows.append(table_row(f"{len(texts):,} {name + ' texts' if long else 'titles'}", figures))
        print(*rows[-1], sep=" | ", file=sys.stderr)
    print(table := markdown(["input", *NAMES.values(), "lead"], rows))
    if options.write:
        update_docs("speed.md", "peers", table)
        (DOCS / "speed.svg").write_text(plot(titles), "utf-8")


if __name__ == "__main__":
    main()
