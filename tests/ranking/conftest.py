import numpy as np
import polars as pl
import pytest

import lla


@pytest.fixture(scope="session")
def made_up():
    """600 distinct made-up ideas in three rounds. The jury likes solar and dislikes casino."""
    random = np.random.default_rng(0)
    syllables = [first + second for first in "bdfgklmprt" for second in "aiou"]
    words = sorted({"".join(random.choice(syllables, 4)) + "k" for _ in range(400)})
    subjects = np.array_split(random.permutation(words), 8)
    liking = random.integers(-1, 2, 600)
    texts = [
        " ".join(
            random.permutation(
                [*random.choice(subjects[row % 8], random.integers(6, 16), replace=False), extra]
            )
        )
        for row, extra in enumerate(np.array(["casino", "the", "solar"])[liking + 1])
    ]
    return pl.DataFrame(
        {
            "id": [f"i{row}" for row in range(600)],
            "text": texts,
            "round": random.choice(["a", "b", "c"], 600, p=[0.65, 0.3, 0.05]),
            "liking": liking,
            "mark": liking + random.normal(0, 0.5, 600),
        }
    )


@pytest.fixture(scope="session")
def pile(made_up):
    return lla.analyze(made_up, text="text", language="english")


@pytest.fixture(scope="session")
def rounds(made_up):
    return lla.analyze(made_up, text="text", language="english", within="round")


@pytest.fixture(scope="session")
def shuffled_town(town_table):
    table = town_table.sample(fraction=1, shuffle=True, seed=1)
    return lla.analyze(table, text="text", date="date", author="author")
