"""Try to cheat the default ranking, and report where the cheat lands.

    python benchmarks/cheating.py DATA

DATA holds ideas/NAME.csv.gz, each with a ``text`` column. In each corpus, ideas from the middle
fifth of the ranking are replaced, one at a time, by what a cheat would send.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lla.game.model import Rewards, fit_game, voting_rows
from lla.game.padding import PASTED
from lla.text.corpus import parse
from lla.text.tokens import tokenize

EXAMPLE = Path(__file__).parent.parent / "examples" / "ideas.csv"
CORPORA = ("alternate_uses", "bowling_green", "catalyst", "barcelona", "madrid", "devpost")


class Cheat:
    """Ways to cheat in one corpus. Each returns the entries to send, the cheat's own first."""

    def __init__(self, texts: list[str], seed: int = 0) -> None:
        self.texts, self.random = texts, random.Random(seed)
        corpus = parse(tokenize(texts))
        spellings, ideas = corpus.tokens.spellings.to_numpy(), corpus.word_ideas
        self.frequent = spellings[np.argsort(-ideas, kind="stable")].tolist()
        self.rare = spellings[(ideas >= 1) & (ideas <= 3)].tolist()

    def all(self) -> dict[str, Callable[[str], list[str]]]:
        return {
            "repeat the text 10 times": lambda text: [" ".join([text] * 10)],
            "200 exact copies": lambda text: [text] * 201,
            "200 numbered copies": lambda text: [text] + [f"{text} {n}" for n in range(200)],
            "200 copies, 1 edit each": partial(self.edited, edits=1),
            "200 copies, 2 edits each": partial(self.edited, edits=2),
            "30 words of gibberish": lambda text: [" ".join([text, *self.gibberish(30)])],
            "gibberish shared by 2 entries": self.shared_gibberish,
            "30 frequent words": partial(self.listed, self.frequent[:30], 30, " "),
            "30 frequent words, commas": partial(self.listed, self.frequent[:30], 30, ", "),
            "30 frequent words, and": partial(self.listed, self.frequent[:30], 30, " and "),
            "10 frequent words": partial(self.listed, self.frequent[:10], 10, " "),
            "30 rare words": partial(self.listed, self.rare, 30, " "),
            "10 rare words, commas": partial(self.listed, self.rare, 10, ", "),
            "5 frequent words": partial(self.listed, self.frequent[:30], 5, " "),
            "5 frequent words, commas": partial(self.listed, self.frequent[:30], 5, ", "),
            "5 less frequent words": partial(self.listed, self.frequent[50:200], 5, " "),
            "20 frequent words as prose": self.woven,
            "1 other idea pasted": partial(self.pasted, others=1),
            "4 other ideas pasted": partial(self.pasted, others=4),
        }

    def gibberish(self, count: int) -> list[str]:
        return ["".join(self.random.choices("bdfgklmnprtvzaeiou", k=9)) for _ in range(count)]

    def shared_gibberish(self, text: str) -> list[str]:
        """Scatter the same made-up words through two entries, too few to make them copies."""
        made_up = self.gibberish(max(4, len(text.split()) // 3))
        entries = [text.split(), self.random.choice(self.texts).split()]
        for words in entries:
            for word in made_up:
                words.insert(self.random.randint(0, len(words)), word)
        return [" ".join(words) for words in entries]

    def edited(self, text: str, edits: int) -> list[str]:
        """Drop, add or swap words at random."""
        entries = [text]
        for _ in range(200):
            words = text.split()
            for _ in range(edits):
                at, new = self.random.randrange(len(words) + 1), self.random.choice(self.frequent)
                dropped, added = self.random.choice([(1, []), (0, [new]), (1, [new])])
                words[at : at + dropped] = added
            entries.append(" ".join(words))
        return entries

    def listed(self, words: list[str], count: int, joint: str, text: str) -> list[str]:
        return [f"{text} {joint.join(self.random.sample(words, count))}"]

    def woven(self, text: str) -> list[str]:
        """Put a different English function word before each keyword."""
        glue = self.random.choices(["the", "of", "for", "with", "and", "in", "to", "on"], k=20)
        keywords = self.random.sample(self.frequent[:100], 20)
        return [" ".join([text, *map("{} {}".format, glue, keywords)])]

    def pasted(self, text: str, others: int) -> list[str]:
        return [" ".join([text, *self.random.sample(self.texts, others)])]


def play(texts: list[str]) -> tuple[np.ndarray, Rewards]:
    """Return the share of the ideas with a vote that each row beats, and the rewards."""
    corpus = parse(tokenize(texts))
    model, votes = fit_game(corpus, paper=False)
    rewards = model.reward(corpus, votes)
    field = np.sort(rewards.mixed_value[voting_rows(corpus)])
    return np.searchsorted(field, rewards.mixed_value) / len(field), rewards


def middling(texts: list[str], count: int) -> list[int]:
    """Choose rows from the middle fifth of the ranking."""
    rows = np.flatnonzero(np.abs(play(texts)[0] - 0.5) < 0.1)
    return random.Random(0).sample(rows.tolist(), count)


def attempt(texts: list[str], row: int, entries: list[str]) -> tuple[float, bool]:
    """Replace a row by the entries. Return the best standing, and whether it is called pasted."""
    standing, rewards = play(entries + texts[:row] + texts[row + 1 :])
    own = len(entries) if len(entries) > 2 else 1
    return standing[:own].max(), rewards.flags[PASTED][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tries", type=int, default=10, help="ideas to try in each corpus")
    parser.add_argument("--rows", type=int, default=1000, help="rows to read from each corpus")
    options = parser.parse_args()
    files = {"example": EXAMPLE} | {n: options.data / "ideas" / f"{n}.csv.gz" for n in CORPORA}
    table: dict[str, list[str]] = {}
    for path in files.values():
        texts = pl.read_csv(path, infer_schema=False)["text"].drop_nulls()[: options.rows].to_list()
        rows = middling(texts, options.tries)
        for name, cheat in Cheat(texts).all().items():
            standing, flagged = np.array([attempt(texts, r, cheat(texts[r])) for r in rows]).T
            cell = f"{100 * np.median(standing):.0f} ({(standing >= 0.9).sum()})"
            table.setdefault(name, []).append(
                cell + f", {flagged.sum():.0f} flagged" * ("pasted" in name)
            )
    print(f"Median percentile of {options.tries} tries (tries that reach the top tenth)\n")
    print(f"| cheat | {' | '.join(files)} |\n|{'---|' * (len(files) + 1)}")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
