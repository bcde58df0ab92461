"""The game between authority and expertise, and novelty: arrays in, arrays out."""

from lla.game.model import fit_game

__all__ = ["fit_game"]
