"""The game between authority and expertise, and novelty: arrays in, arrays out."""

from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors
from lla.game.expertise import information
from lla.game.novelty import novelty_scores, rarity
from lla.game.rewards import GameModel, Rewards, fit_game
from lla.game.strategy import (
    fixed_weight_rewards,
    mixed_strategy,
    mixed_value,
    payoff_matrix,
    total_value,
    welfare,
)

__all__ = [
    "GameModel",
    "Rewards",
    "damped_authority",
    "eigenvector_authority",
    "fit_game",
    "fixed_weight_rewards",
    "information",
    "mixed_strategy",
    "mixed_value",
    "novelty_scores",
    "overlap_vectors",
    "payoff_matrix",
    "rarity",
    "total_value",
    "welfare",
]
