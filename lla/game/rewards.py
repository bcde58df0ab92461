"""Reward any idea against a fitted game."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.game.authority import overlap_vectors
from lla.game.blocks import in_blocks
from lla.game.novelty import novelty_scores
from lla.game.players import Players, idea_totals, players_of
from lla.game.rules import Rules
from lla.game.strategy import mixed_value
from lla.text import Parsed
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats, with_values


@dataclass(frozen=True, eq=False)
class Rewards:
    """Each row's scores, and the ``flags`` that name what looks wrong with it, if anything."""

    authority: Floats
    expertise: Floats
    mixed_value: Floats
    novelty: Floats
    flags: dict[str, Flags]


@dataclass(frozen=True, eq=False)
class GameModel(Rules):
    """What the crowd said, as sums over words. Each array's last word stands for unknown ones."""

    paper: bool
    word_ideas: Ints
    word_authority: Floats
    word_expertise: Floats
    total_expertise: float
    novelty_histograms: Ints

    def reward(self, parsed: Parsed, votes: Floats | None) -> Rewards:
        """Score every row. A copy gets the authority and expertise of its group's leader.

        ``votes`` are the voters' own, which they do not get back, or None for rows that took no
        part in the fit. The paper's expertise follows from the themes, and is 0 until `with_pairs`.
        """
        rows = np.arange(len(parsed))
        scores, flags = [], []
        for block, players in zip(in_blocks(rows), players_of(parsed.tokens, rows), strict=True):
            *earned, raised = self._earn(players, _own_votes(parsed, votes, block))
            novelty = novelty_scores(players, self.word_ideas, self.novelty_histograms)
            scores.append([*map(idea_totals, earned), novelty])
            flags.append(raised)
        authority, expertise, novelty = np.concatenate(scores, axis=1)
        speakers = _speakers(parsed, votes, rows)
        authority, expertise = authority[speakers], expertise[speakers]
        joined = {name: np.concatenate([each[name] for each in flags]) for name in flags[0]}
        return Rewards(authority, expertise, mixed_value(authority, expertise), novelty, joined)

    def with_pairs(self, rewards: Rewards, new_pairs: Ints) -> Rewards:
        """Fill in the paper's expertise, from each row's emerging and anomalous pairs."""
        if not self.paper:
            return rewards
        expertise = new_pairs / self.total_expertise
        mixed = mixed_value(rewards.authority, expertise)
        return replace(rewards, expertise=expertise, mixed_value=mixed)

    def by_word(
        self, parsed: Parsed, votes: Floats | None, rows: Ints
    ) -> tuple[csr_array, csr_array]:
        """Return the authority and the expertise that each word (column) earns the chosen rows.

        For a copy these are its leader's words. The paper's expertise comes from pairs, not words.
        """
        rows = _speakers(parsed, votes, rows)
        blocks = zip(in_blocks(rows), players_of(parsed.tokens, rows), strict=True)
        earned = [self._earn(players, _own_votes(parsed, votes, at)) for at, players in blocks]
        authority, expertise, _ = zip(*earned, strict=True)
        return vstack(authority, "csr"), vstack(expertise, "csr")

    def _earn(self, players: Players, votes: Floats) -> tuple[csr_array, csr_array, dict]:
        vectors, shares, flags = self.apply(players)
        others = players.cells(self.word_authority)
        if self.paper:
            vectors = overlap_vectors(players.counts)
        else:
            others = np.maximum(others - vectors.data * np.repeat(votes, players.sizes), 0)
        expertise = shares.data * players.cells(self.word_expertise) / self.total_expertise
        return with_values(vectors, vectors.data * others), with_values(shares, expertise), flags


def _speakers(parsed: Parsed, votes: Floats | None, rows: Ints) -> Ints:
    """Return the voter that speaks for each fitted row. Any other row speaks for itself."""
    if votes is None or len(votes) == 0:
        return rows
    speaker = parsed.speaker[rows]
    return np.where(speaker >= 0, parsed.voters[speaker], rows)


def _own_votes(parsed: Parsed, votes: Floats | None, rows: Ints) -> Floats:
    own = np.zeros(len(rows))
    if votes is not None:
        speaker = parsed.speaker[rows]
        own[speaker >= 0] = votes[speaker[speaker >= 0]]
    return own
