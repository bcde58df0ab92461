from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lla.arrays import offsets_of
from lla.text.corpus import parse
from lla.text.tokens import tokenize
from lla.text.vocabulary import Words

TOPIC_WORDS, COMMON_WORDS = 15, 100


def _words_of(ideas, languages=None):
    ids = np.array([word for idea in ideas for word in idea], np.int32)
    offsets = offsets_of(np.array([len(idea) for idea in ideas], int))
    languages = np.zeros(len(ideas), np.int8) if languages is None else np.array(languages)
    return Words(ids, offsets, int(ids.max(initial=-1)) + 1, languages)


def _planted(sizes, *, own=5, common=3, seed=0):
    random = np.random.default_rng(seed)
    topic = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    ideas = [
        [
            *(COMMON_WORDS + number * TOPIC_WORDS + random.choice(TOPIC_WORDS, own, replace=False)),
            *random.integers(COMMON_WORDS, size=common),
        ]
        for number in topic
    ]
    return [random.permutation(idea).tolist() for idea in ideas], topic


@pytest.fixture(scope="session")
def words_of():
    """Make `Words` from lists of word ids."""
    return _words_of


@pytest.fixture(scope="session")
def planted():
    """Make ideas and their topics. Words 0 to 99 are common, and topic k has 100 + 15k onwards."""
    return _planted


@pytest.fixture(scope="session")
def town():
    """The example consultation, parsed, and the topic that each voter was written for."""
    table = pl.read_csv(Path(__file__).parents[2] / "examples" / "ideas.csv")
    corpus = parse(tokenize(table["text"]))
    return corpus, table["topic"].fill_null("").to_numpy()[corpus.distinct_rows]
