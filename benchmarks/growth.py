"""What ten times the input costs, on usual and on awkward text.

python benchmarks/growth.py [DATA] [--write]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl
from measuring import load_texts, markdown, run_process, update_docs


def inputs(titles: pl.Series, rows: int) -> dict[str, pl.Series]:
    """Return each kind of input. With 100,000 rows the long text has 10 MB."""
    letters = pl.int_range(8 * rows, eager=True) * 7919 % 10**9 + 10**9
    words = letters.cast(pl.String).str.replace_many(list("0123456789"), list("bakodumize"))
    long = titles.head(2 * rows).str.join(". ").item().encode()[: 99 * rows].decode(errors="ignore")
    return {
        "titles": titles.head(rows),
        "copies of one text": pl.repeat(titles[0], rows, eager=True),
        "no repeated word": words.reshape((rows, 8)).arr.join(" "),
        "one long text": pl.Series([long]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else generated text")
    parser.add_argument("--write", action="store_true", help="update docs/speed.md")
    options = parser.parse_args()
    titles = load_texts(options.data, "titles", 200_000)["text"].drop_nulls()
    script, figures = Path(__file__).with_name("contenders.py"), {}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "texts.csv"), Path(folder, "table.csv")
        for rows in (10_000, 100_000):
            for name, texts in inputs(titles, rows).items():
                texts.to_frame("text").write_csv(source)
                runs = (run_process([sys.executable, script, "lla", source, target]) for _ in "ab")
                figures.setdefault(name, []).append(min(runs))
    rows = [
        [
            name,
            *(f"{s:.2f} s, {gb:.2f} GB" for s, gb in (a, b)),
            f"{b[0] / a[0]:.1f}×",
            f"{b[1] / a[1]:.1f}×",
        ]
        for name, (a, b) in figures.items()
    ]
    header = ["input", "10,000 rows or 1 MB", "100,000 rows or 10 MB", "time", "memory"]
    print(table := markdown(header, rows))
    if options.write:
        update_docs("speed.md", "growth", table)


if __name__ == "__main__":
    main()
