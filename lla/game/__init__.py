"""The game between authority and expertise, and novelty: arrays in, arrays out."""

from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors
from lla.game.model import fit_game
from lla.game.strategy import (
    fixed_weight_rewards,
    mixed_strategy,
    mixed_value,
    payoff_matrix,
    total_value,
    welfare,
)

__all__ = [
    "damped_authority",
    "eigenvector_authority",
    "fit_game",
    "fixed_weight_rewards",
    "mixed_strategy",
    "mixed_value",
    "overlap_vectors",
    "payoff_matrix",
    "total_value",
    "welfare",
]
