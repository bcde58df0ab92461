"""The game between authority and expertise, and novelty: arrays in, arrays out."""

from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors
from lla.game.blocks import Blocks
from lla.game.expertise import term_weights, word_letters
from lla.game.fitting import fit_blocks, fit_game
from lla.game.players import Players, players_of
from lla.game.rewards import GameModel, Rewards
from lla.game.rules import KEYWORD_LIST, PASTED
from lla.game.strategy import (
    fixed_weight_rewards,
    mixed_strategy,
    mixed_value,
    payoff_matrix,
    total_value,
    welfare,
)

__all__ = [
    "KEYWORD_LIST",
    "PASTED",
    "Blocks",
    "GameModel",
    "Players",
    "Rewards",
    "damped_authority",
    "eigenvector_authority",
    "fit_blocks",
    "fit_game",
    "fixed_weight_rewards",
    "mixed_strategy",
    "mixed_value",
    "overlap_vectors",
    "payoff_matrix",
    "players_of",
    "term_weights",
    "total_value",
    "welfare",
    "word_letters",
]
