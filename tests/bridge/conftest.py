from itertools import product

import numpy as np
import polars as pl
import pytest

import lla

SYLLABLES = ["".join(pair) for pair in product("bdfgkmprtz", "aou")]
WORDS = ["".join(parts) + "k" for parts in product(SYLLABLES, repeat=2)]


@pytest.fixture(scope="session")
def town_events(town_path):
    return town_path.with_name("events.csv")


@pytest.fixture(scope="session")
def town_labels(town_table):
    return [cell.split("|") if cell else [] for cell in town_table["topic"]]


@pytest.fixture(scope="session")
def planted():
    """An analysis, its events and its true labels. P(B | A) is 0.6, and C is independent."""
    random, size = np.random.default_rng(0), 1200
    first = random.random(size) < 0.3
    second = random.random(size) < np.where(first, 0.6, 0.1)
    held = np.column_stack([first, second, random.random(size) < 0.2])
    words = dict(zip("ABC", np.reshape(WORDS[:36], (3, 12)), strict=True))
    labels = [[name for name, has in zip("ABC", row, strict=True) if has] for row in held]
    texts = [
        " ".join(
            [word for name in row for word in random.choice(words[name], 5)]
            + list(random.choice(WORDS[100:400], 7))
        )
        for row in labels
    ]
    table = pl.DataFrame({"text": texts, "half": np.arange(size) % 2})
    events = {name: " ".join(each[:8]) for name, each in words.items()}
    return lla.analyze(table, text="text", language="english"), events, labels
