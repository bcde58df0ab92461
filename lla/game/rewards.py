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
        """Score every row by its own words, and a copy by those of its group's leader.

        ``votes`` are the voters' own, which they do not get back, or None for rows that took no
        part in the fit. The paper's expertise follows from the themes, and is 0 until `with_pairs`.
        """
        if votes is None or len(votes) == 0:
            return self.reward_rows(parsed, np.zeros(len(parsed)))
        rewards = self.reward_rows(parsed, parsed.by_row(votes, 0))
        speakers = _speakers(parsed, np.arange(len(parsed)))
        authority, expertise = rewards.authority[speakers], rewards.expertise[speakers]
        mixed = rewards.mixed_value[speakers]
        rewards = replace(rewards, authority=authority, expertise=expertise, mixed_value=mixed)
        return self.limit(rewards, np.where(parsed.follows, mixed[parsed.alike], np.nan))

    def reward_rows(self, parsed: Parsed, votes: Floats) -> Rewards:
        """Score every row by its own words, given the vote that each casts or shares."""
        rows = np.arange(len(parsed))
        scores, flags = [], []
        for block, players in zip(in_blocks(rows), players_of(parsed.tokens, rows), strict=True):
            *earned, raised = self._earn(players, votes[block])
            novelty = novelty_scores(players, self.word_ideas, self.novelty_histograms)
            scores.append([*map(idea_totals, earned), novelty])
            flags.append(raised)
        authority, expertise, novelty = np.concatenate(scores, axis=1)
        joined = {name: np.concatenate([each[name] for each in flags]) for name in flags[0]}
        return Rewards(authority, expertise, mixed_value(authority, expertise), novelty, joined)

    def limit(self, rewards: Rewards, leading: Floats) -> Rewards:
        """Keep each of a text's many wordings below the one that leads them, and below the mean.

        Otherwise the luckiest of many edits would win, and the rest would fill the top ranks.
        ``leading`` is the leader's mixed value for such a row, and NaN for any other.
        """
        kept = self._kept(rewards.mixed_value, leading)
        scores = ("authority", "expertise", "mixed_value")
        return replace(rewards, **{name: getattr(rewards, name) * kept for name in scores})

    def _kept(self, mixed: Floats, leading: Floats) -> Floats:
        """Return the factor that takes m to c·m / (c⁴ + m⁴)^¼, a smooth minimum of m and c."""
        kept, rows = np.ones(len(mixed)), np.flatnonzero(~np.isnan(leading) & (mixed > 0))
        if not self.paper:
            ceiling = np.minimum(leading[rows], 1 / max(self.novelty_histograms[0].sum(), 1))
            kept[rows] = ceiling / (ceiling**4 + mixed[rows] ** 4) ** 0.25
        return kept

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
        if votes is None or len(votes) == 0:
            return self._by_word(parsed, np.zeros(len(parsed)), rows)
        votes, rows = parsed.by_row(votes, 0), _speakers(parsed, rows)
        earned, follows = self._by_word(parsed, votes, rows), parsed.follows[rows]
        leading = np.full(len(rows), np.nan)
        leaders = self._by_word(parsed, votes, parsed.alike[rows[follows]])
        leading[follows] = mixed_value(*map(idea_totals, leaders))
        kept = self._kept(mixed_value(*map(idea_totals, earned)), leading)
        authority, expertise = (
            with_values(each, each.data * np.repeat(kept, np.diff(each.indptr))) for each in earned
        )
        return authority, expertise

    def _by_word(self, parsed: Parsed, votes: Floats, rows: Ints) -> tuple[csr_array, csr_array]:
        blocks = zip(in_blocks(rows), players_of(parsed.tokens, rows), strict=True)
        earned = [self._earn(players, votes[at]) for at, players in blocks]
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


def _speakers(parsed: Parsed, rows: Ints) -> Ints:
    """Return the voter that speaks for each row. One that is set aside speaks for itself."""
    speaker = parsed.speaker[rows]
    return np.where(speaker >= 0, parsed.voters[speaker], rows)
