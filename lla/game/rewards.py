"""Fit the game once, and reward any idea against that fit."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors
from lla.game.expertise import information
from lla.game.novelty import novelty_scores, rarity, reference
from lla.game.strategy import mixed_value
from lla.text import Parsed
from lla.text.ragged import Ints
from lla.text.vectors import Floats, inverse_frequency, with_values, word_vectors


@dataclass(frozen=True, eq=False)
class Rewards:
    """Each row's scores, and the ``flags`` that name what looks wrong with it, if anything."""

    authority: Floats
    expertise: Floats
    mixed_value: Floats
    novelty: Floats
    flags: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class GameModel:
    """What the crowd said, as sums over words."""

    paper: bool
    ideas: int
    word_ideas: Ints
    word_authority: Floats
    longest: float
    novelty_references: Floats
    total_expertise: float

    def by_word(self, parsed: Parsed, votes: Floats | None, rows: Ints) -> tuple[csr_array, csr_array]:
        """Return the authority and the expertise that each word (column) earns the chosen rows."""
        df, counts = self._padded(self.word_ideas, parsed), parsed.words.counts[rows]
        idf = inverse_frequency(df, self.ideas)
        vectors = _vectors(counts, idf, self.paper)
        authority = vectors.multiply(self._padded(self.word_authority, parsed)[None, :]).tocsr()
        if votes is not None and not self.paper:
            speaker = parsed.speaker[rows]
            own = _vectors(parsed.voter_words.counts[speaker], idf, False)
            authority = authority - vectors.multiply(own).multiply(votes[speaker, None])
            authority = authority.multiply((df > 1)[None, :]).tocsr().maximum(0)
        scale = np.minimum(1, self.longest / np.maximum(np.diff(counts.indptr), 1))
        held = with_values(counts, (idf * (df > 1))[counts.indices] * (not self.paper))
        return authority, held.multiply(scale[:, None] / self.total_expertise).tocsr()

    def reward(self, parsed: Parsed, votes: Floats | None, new_pairs: Ints) -> Rewards:
        """Score every row. ``votes`` are the voters' own, which fitted rows do not get back."""
        rows = np.arange(len(parsed))
        authority, expertise = (part.sum(axis=1) for part in self.by_word(parsed, votes, rows))
        if self.paper:
            expertise = new_pairs / self.total_expertise
        rare = rarity(parsed.words.counts, self._padded(self.word_ideas, parsed))
        novelty = novelty_scores(rare, parsed.tokens.lengths, self.novelty_references)
        return Rewards(authority, expertise, mixed_value(authority, expertise), novelty, {})

    @staticmethod
    def _padded(by_word: np.ndarray, parsed: Parsed) -> np.ndarray:
        return np.pad(by_word, (0, parsed.words.size - len(by_word)))


def _vectors(counts: csr_array, idf: Floats, paper: bool) -> csr_array:
    return overlap_vectors(counts) if paper else word_vectors(counts, idf**2)


def fit_game(parsed: Parsed, paper: bool) -> tuple[GameModel, Floats]:
    """Return the model, and each voter's vote. For the paper, the caller sets total_expertise."""
    counts, df = parsed.voter_words.counts, parsed.word_ideas
    idf = inverse_frequency(df, counts.shape[0])
    vectors = _vectors(counts, idf, paper)
    if paper:
        rewards = eigenvector_authority(vectors)
        votes = rewards / ((vectors @ (vectors.T @ rewards)).sum() or 1)
    else:
        votes = damped_authority(vectors)[1]
    longest = float(np.quantile(np.diff(counts.indptr), 0.95))
    total = float(information(counts, idf * (df > 1), longest).sum()) or 1.0
    lengths = parsed.tokens.lengths[parsed.voters].astype(float)
    references = np.array([reference(rarity(counts, df)), reference(lengths)])
    return GameModel(paper, len(votes), df, vectors.T @ votes, longest, references, total), votes
