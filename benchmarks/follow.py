"""Count the ideas that ``edit(move=, follow=True)`` mends and spoils, against people's codes.

    python benchmarks/follow.py DATA [--corrections 20] [--draws 20] [--seed 0] [--search]

DATA/answers holds ``NAME.csv.gz`` files with ``text``, ``question`` and ``labels``, separated by
"|". A theme stands for its commonest code, and an idea is right if it has its theme's code. The
corrections are wrong ideas drawn at random. Each goes to the theme of its code that has most ideas
with it, or to a new theme if no theme stands for it. The corrected ideas and their copies are not
counted. With --search, each draw instead makes a new theme of the ideas with one word, of whom most
have one code. Their number is drawn from 1 to 500, evenly in its logarithm. docs/steering.md has
the figures.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import lla


def searched(analysis: lla.Analysis, codes: list[list[str]], seed: int) -> tuple[list[int], str]:
    """Return the rows that hold a word, and the code that most of them have."""
    rng, words = np.random.default_rng(seed), analysis.corpus.words.counts.tocsc()
    size, hits = 500 ** rng.random(), np.diff(words.indptr)
    for word in np.lexsort((rng.random(len(hits)), abs(np.log(hits.clip(0.1) / size)).round(1))):
        rows = words.indices[words.indptr[word] : words.indptr[word + 1]]
        rows = rows[analysis.corpus.active[rows]].tolist()
        for code, count in Counter(code for row in rows for code in codes[row]).most_common(1):
            if count >= 0.6 * len(rows):
                return rows, code
    raise ValueError("No word goes with one code.")


def trial(analysis: lla.Analysis, codes: list[list[str]], size: int | None, seed: int) -> Counter:
    """Correct ``size`` ideas, or move those of a search, and count what happens to the others."""
    ideas = analysis.ideas
    before = ideas["theme"].to_list()
    group = ideas["duplicate_of"].fill_null(ideas["id"]).to_list()
    coded = [row for row in ideas["set_aside"].is_null().arg_true() if codes[row]]
    held = Counter((before[row], code) for row in coded for code in codes[row])
    meaning: dict[int | None, str] = {}
    home: dict[str, int | str] = {}
    for (theme, code), _ in held.most_common():
        if theme is not None and theme not in meaning:
            meaning[theme] = code
            home.setdefault(code, theme)
    wrong = [row for row in coded if meaning.get(before[row]) not in codes[row]]
    move, corrected = {}, {}
    if size is None:
        rows, code = searched(analysis, codes, seed)
        move = {id: {"new": "The search"} for id in ideas["id"].gather(rows)}
        corrected = {group[row]: (row, code) for row in rows}
    for row in np.random.default_rng(seed).permutation(wrong).tolist():
        if size and len(move) < size and group[row] not in corrected:
            code = next((code for code in codes[row] if code in home), codes[row][0])
            move[ideas["id"][row]] = home.setdefault(code, f"Code {len(home)}")
            corrected[group[row]] = row, code
    after = lla.edit(analysis, move=move, follow=True).ideas["theme"].to_list()
    meaning |= {after[row]: code for row, code in corrected.values()}
    counts = Counter(wrong=len(wrong))
    for row in coded:
        if after[row] != before[row] and group[row] not in corrected:
            was, now = (meaning.get(theme[row]) in codes[row] for theme in (before, after))
            counts.update(followed=1, right=int(now), mended=int(now > was), spoiled=int(was > now))
    return counts


def main() -> None:
    """Print each set's counts, summed over its questions and averaged over the draws."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--corrections", type=int, default=20, help="for each question")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    parser.add_argument("--search", action="store_true", help="make a theme of a search instead")
    options = parser.parse_args()
    size = None if options.search else options.corrections
    paths = sorted((options.data / "answers").glob("*.csv.gz"))
    if not paths:
        parser.error(f"{options.data} holds no answers/NAME.csv.gz file")
    print("| set | wrong before | followed | right | mended | spoiled | mended for each spoiled |")
    print("|---|---|---|---|---|---|---|")
    for path in paths:
        total: Counter = Counter()
        for question in (
            pl.read_csv(path, infer_schema=False).fill_null("").partition_by("question")
        ):
            analysis = lla.analyze(question["text"].to_list())
            codes = [labels.split("|") if labels else [] for labels in question["labels"]]
            for seed in range(options.seed, options.seed + options.draws):
                total += trial(analysis, codes, size, seed)
        names = ("wrong", "followed", "right", "mended", "spoiled")
        cells = [total[name] / options.draws for name in names]
        cells.append(total["mended"] / total["spoiled"] if total["spoiled"] else np.inf)
        name = path.name.removesuffix(".csv.gz")
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
