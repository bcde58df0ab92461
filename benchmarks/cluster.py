"""Run on a scheduler with two workers of 2 GB, and compare with the local result.

python benchmarks/cluster.py [DATA] [--rows 10000000] [--kill SECONDS]
"""

import argparse
import os
import signal
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import polars as pl
from distributed import Client
from measuring import load_texts, run_process

import lla

PART_ROWS = 200_000
# A larger input is not analysed locally as well.
COMPARED_ROWS = 1_000_000


def write_parts(titles: pl.Series, rows: int, folder: Path) -> None:
    """Write the titles. Each row beyond them joins the halves of two."""
    words, random = titles.str.split(" "), np.random.default_rng(0)
    a, b = pl.col("a"), pl.col("b")
    for start in range(0, rows, PART_ROWS):
        row = np.arange(start, min(start + PART_ROWS, rows))
        drawn = pl.DataFrame(
            {k: words.gather(random.integers(len(words), size=len(row))) for k in "ab"}
        )
        halves = pl.concat_list(a.list.head(a.list.len() // 2), b.list.slice(b.list.len() // 2))
        mixed = drawn.select(halves.list.join(" ")).to_series()
        texts = titles.gather(row % len(titles)).zip_with(pl.Series(row < len(titles)), mixed)
        pl.DataFrame({"id": row, "text": texts}).write_parquet(folder / f"{start:010}.parquet")


def compare(spread: pl.DataFrame, local: pl.DataFrame) -> None:
    """Print how closely two ``ideas`` tables agree."""
    from sklearn.metrics import adjusted_mutual_info_score

    ranks = np.corrcoef(spread["rank"].rank(), local["rank"].rank())[0, 1]
    themes = adjusted_mutual_info_score(spread["theme"].fill_null(-1), local["theme"].fill_null(-1))
    copies = spread["duplicate_of"].count() / max(local["duplicate_of"].count(), 1)
    print(f"order ρ {ranks:.4f}, themes AMI {themes:.3f}, copies found {copies:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else generated text")
    parser.add_argument("--rows", type=int, default=936_772)
    parser.add_argument(
        "--kill", type=float, metavar="SECONDS", help="kill a worker after this long"
    )
    options = parser.parse_args()
    titles = load_texts(options.data, "titles", min(options.rows, 936_772))["text"].fill_null("")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    sizes = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    with (
        tempfile.TemporaryDirectory() as name,
        Client(**loopback, **sizes, env={"POLARS_MAX_THREADS": "1"}) as client,
    ):
        write_parts(titles, options.rows, folder := Path(name))
        workers = set(client.run(os.getpid).values())
        if options.kill:
            threading.Timer(options.kill, os.kill, (min(workers), signal.SIGKILL)).start()
        command = [sys.executable, "-m", "lla", "analyze", "*.parquet", "--out", "out"]
        seconds, peak = run_process([*command, "--scheduler", client.scheduler.address], folder)
        ideas = pl.scan_parquet(folder / "out" / "ideas" / "*.parquet")
        ids = ideas.select(pl.col("id").cast(int)).collect()["id"].to_numpy()
        print(f"{len(ids):,} rows, all in order: {np.array_equal(ids, np.arange(options.rows))}")
        restarts = len(workers - set(client.run(os.getpid).values()))
        print(f"{seconds:.0f} s, client {peak:.2f} GB, workers restarted: {restarts}")
        if options.rows <= COMPARED_ROWS:
            compare(ideas.collect(), lla.analyze(pl.read_parquet(folder / "*.parquet")).ideas)


if __name__ == "__main__":
    main()
