"""What the speed benchmarks share: their inputs, timing a process, and updating a docs table."""

import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl

DOCS = Path(__file__).parents[1] / "docs"
LONG_TEXTS = {"newsgroups": "themes", "arxiv": "events"}


def load_texts(data: Path | None, name: str, rows: int) -> pl.DataFrame:
    """Return ``id`` and ``text`` of the first titles or long texts, or generated ones like them."""
    if data is None:
        return generate(rows, 130 if name in LONG_TEXTS else 7)
    path = f"{LONG_TEXTS[name]}/{name}" if name in LONG_TEXTS else "scale/reddit_titles"
    return pl.read_csv(data / f"{path}.csv.gz", infer_schema=False)["id", "text"].head(rows)


def generate(rows: int, words: int, seed: int = 0) -> pl.DataFrame:
    """Return made-up texts on 50 topics, whose words follow Zipf's law."""
    random = np.random.default_rng(seed)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    vocabulary = pl.Series(["".join(row) + "k" for row in random.choice(syllables, (200_000, 3))])
    row = np.repeat(np.arange(rows), random.poisson(words - 2, rows) + 2)
    rank = (len(vocabulary) ** random.random(len(row))).astype(int)
    shift = random.integers(1, 51, rows)[row] * 3001 * (random.random(len(row)) < 0.6)
    glue = pl.Series(["", "", "", " the", " of", " and", " for", "."])
    word = vocabulary.gather((rank + shift) % len(vocabulary))
    table = pl.DataFrame({"id": row, "text": word + glue.gather(random.integers(8, size=len(row)))})
    return table.group_by("id", maintain_order=True).agg(pl.col("text").str.join(" "))


def run_process(command: list[object], folder: Path | None = None) -> tuple[float, float]:
    """Run a command, and return its seconds and its peak memory in GB."""
    # The first two pin old, slow kernels on some machines. With the last, a checkout would be
    # compiled in every run, where pip compiles an installed package once.
    unset = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    start = time.perf_counter()
    # GNU time starts the command afresh. A child of ours would inherit our own peak.
    done = subprocess.run(
        ["time", "--format", "%M", *map(str, command)],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e9


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """Return a table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def update_docs(page: str, name: str, table: str) -> None:
    """Replace the table under the comment ``<!-- name -->`` of a page."""
    path, mark = DOCS / page, f"<!-- {name} -->\n"
    text = re.sub(rf"{mark}(\|.*\n)*", lambda _: f"{mark}{table}\n", path.read_text("utf-8"))
    path.write_text(text, "utf-8")
