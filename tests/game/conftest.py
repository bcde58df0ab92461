import numpy as np
import pytest

from lla.game.model import fit_game
from lla.text.corpus import parse
from lla.text.tokens import tokenize


class Played:
    """A corpus, parsed, fitted and rewarded."""

    def __init__(self, texts, paper=False):
        self.corpus = parse(tokenize(texts), copies_vote=paper)
        self.model, self.votes = fit_game(self.corpus, paper)
        rewards = self.model.reward(self.corpus, self.votes)
        self.rewards = self.model.with_pairs(rewards, np.ones(len(texts), int))

    @property
    def standing(self):
        """The share of the voters that each row beats."""
        field = np.sort(self.rewards.mixed_value[self.corpus.distinct_rows])
        return np.searchsorted(field, self.rewards.mixed_value) / len(field)

    @property
    def scores(self):
        rewards = self.rewards
        return np.array([rewards.authority, rewards.expertise, rewards.novelty])

    def score(self, texts):
        corpus = parse(tokenize(texts, self.corpus.tokens.frozen_preprocessor()))
        return self.model.reward(corpus, None)


@pytest.fixture(scope="session")
def play():
    return Played


@pytest.fixture(scope="session")
def town_texts(town_table):
    return town_table["text"].to_list()


@pytest.fixture(scope="session")
def town_game(town_texts):
    return Played(town_texts)
