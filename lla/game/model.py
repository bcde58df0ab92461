"""The fitted game: sums over the corpus's words, against which any idea can be rewarded.

An idea's authority and expertise are both linear in its weighted words, so the model grows with
the vocabulary and not with the rows. `GameModel` has the default rules, and `PaperGame` those of
Zhao, Zhou and Bellonio (2018).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.arrays import Flags, Floats, Ints, row_totals, scale_rows, with_values
from lla.game.authority import Iterate, fit_damped, fit_eigenvector, overlap_vectors
from lla.game.expertise import term_weights, word_letters
from lla.game.novelty import histogram, median, novelty_histograms, novelty_scores
from lla.game.padding import (
    IdeaBlock,
    TermWeighting,
    count_gaps,
    frequent_words,
    idea_blocks,
    list_limits,
    support,
)
from lla.game.strategy import mixed_value
from lla.parallel import Blocks, in_blocks
from lla.text.corpus import Corpus
from lla.vectors.tfidf import inverse_frequency

_EARNED = ("authority", "expertise", "mixed_value")


@dataclass(frozen=True, eq=False)
class Rewards:
    """Each row's scores, and the ``flags`` that name what looks wrong with it, if anything."""

    authority: Floats
    expertise: Floats
    mixed_value: Floats
    novelty: Floats
    flags: dict[str, Flags]


@dataclass(frozen=True, eq=False)
class GameModel(TermWeighting):
    """The default game, as sums over words. Each array's last word stands for unknown ones."""

    paper: ClassVar[bool] = False

    word_ideas: Ints
    word_authority: Floats
    word_expertise: Floats
    total_expertise: float
    novelty_histograms: Ints

    def reward(self, corpus: Corpus, votes: Floats | None) -> Rewards:
        """Score every row by its own words, and a copy by those of its group's representative.

        ``votes`` are the distinct rows' own, which they do not get back, or None for rows
        that took no part in the fit.
        """
        if votes is None or len(votes) == 0:
            return self.reward_rows(corpus, np.zeros(len(corpus)))
        rewards = self.reward_rows(corpus, corpus.by_row(votes, 0))
        rows = _representatives(corpus, np.arange(len(corpus)))
        rewards = replace(rewards, **{name: getattr(rewards, name)[rows] for name in _EARNED})
        leading = rewards.mixed_value[corpus.near_representative]
        return self.limit(rewards, np.where(corpus.is_variant, leading, np.nan))

    def reward_rows(self, corpus: Corpus, votes: Floats) -> Rewards:
        """Score every row by its own words, given the vote that each casts or shares."""
        rows = np.arange(len(corpus))
        scores, flags = [], []
        for at, block in zip(in_blocks(rows), idea_blocks(corpus.tokens, rows), strict=True):
            *earned, raised = self._earn(block, votes[at])
            novelty = novelty_scores(block, self.word_ideas, self.novelty_histograms)
            scores.append([*map(row_totals, earned), novelty])
            flags.append(raised)
        authority, expertise, novelty = np.concatenate(scores, axis=1)
        joined = {name: np.concatenate([each[name] for each in flags]) for name in flags[0]}
        return Rewards(authority, expertise, mixed_value(authority, expertise), novelty, joined)

    def limit(self, rewards: Rewards, leading: Floats) -> Rewards:
        """Keep each of a text's many wordings below the one that leads them, and below the mean.

        Otherwise the luckiest of many edits would win, and the rest would fill the top ranks.
        ``leading`` is the leader's mixed value for such a row, and NaN for any other.
        """
        kept = self._soft_cap(rewards.mixed_value, leading)
        return replace(rewards, **{name: getattr(rewards, name) * kept for name in _EARNED})

    def _soft_cap(self, mixed: Floats, leading: Floats) -> Floats:
        """Return the factor that takes m to c·m / (c⁴ + m⁴)^¼, a smooth minimum of m and c."""
        kept, rows = np.ones(len(mixed)), np.flatnonzero(~np.isnan(leading) & (mixed > 0))
        ceiling = np.minimum(leading[rows], 1 / max(self.novelty_histograms[0].sum(), 1))
        kept[rows] = ceiling / (ceiling**4 + mixed[rows] ** 4) ** 0.25
        return kept

    def with_pairs(self, rewards: Rewards, new_pairs: Ints) -> Rewards:
        """Add what follows from each row's emerging and anomalous pairs: by default, nothing."""
        return rewards

    def by_word(
        self, corpus: Corpus, votes: Floats | None, rows: Ints
    ) -> tuple[csr_array, csr_array]:
        """Return the authority and the expertise that each word (column) earns the chosen rows.

        For a copy these are its representative's words.
        """
        if votes is None or len(votes) == 0:
            return self._by_word(corpus, np.zeros(len(corpus)), rows)
        votes, rows = corpus.by_row(votes, 0), _representatives(corpus, rows)
        earned, follows = self._by_word(corpus, votes, rows), corpus.is_variant[rows]
        leading = np.full(len(rows), np.nan)
        leaders = self._by_word(corpus, votes, corpus.near_representative[rows[follows]])
        leading[follows] = mixed_value(*map(row_totals, leaders))
        kept = self._soft_cap(mixed_value(*map(row_totals, earned)), leading)
        return scale_rows(earned[0], kept), scale_rows(earned[1], kept)

    def _by_word(self, corpus: Corpus, votes: Floats, rows: Ints) -> tuple[csr_array, csr_array]:
        blocks = zip(in_blocks(rows), idea_blocks(corpus.tokens, rows), strict=True)
        earned = [self._earn(block, votes[at]) for at, block in blocks]
        authority, expertise, _ = zip(*earned, strict=True)
        return vstack(authority, "csr"), vstack(expertise, "csr")

    def _earn(self, block: IdeaBlock, votes: Floats) -> tuple[csr_array, csr_array, dict]:
        vectors, shares, flags = self.apply(block)
        expertise = shares.data * block.cells(self.word_expertise) / self.total_expertise
        return self._authority(block, vectors, votes), with_values(shares, expertise), flags

    def _authority(self, block: IdeaBlock, vectors: csr_array, votes: Floats) -> csr_array:
        others = block.cells(self.word_authority) - scale_rows(vectors, votes).data
        return with_values(vectors, vectors.data * np.maximum(others, 0))


@dataclass(frozen=True, eq=False)
class PaperGame(GameModel):
    """The paper's game: plain word overlap, every row votes, and expertise comes from pairs.

    Expertise is 0 until `with_pairs`, and ``total_expertise`` is set once the themes are known.
    """

    paper: ClassVar[bool] = True

    def with_pairs(self, rewards: Rewards, new_pairs: Ints) -> Rewards:
        """Fill in the expertise, from each row's emerging and anomalous pairs."""
        expertise = new_pairs / self.total_expertise
        mixed = mixed_value(rewards.authority, expertise)
        return replace(rewards, expertise=expertise, mixed_value=mixed)

    def _soft_cap(self, mixed: Floats, leading: Floats) -> Floats:
        return np.ones(len(mixed))

    def _authority(self, block: IdeaBlock, vectors: csr_array, votes: Floats) -> csr_array:
        overlap = overlap_vectors(block.counts)
        return with_values(overlap, overlap.data * block.cells(self.word_authority))


def fit_game(corpus: Corpus, paper: bool) -> tuple[GameModel, Floats]:
    """Return the model, and the vote that each distinct row casts or shares.

    Texts that are much alike share one, except in the paper's game.

    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["Repair the bridge", "A bridge for cyclists", "Cyclists need it"]))
    >>> model, votes = fit_game(corpus, paper=False)
    >>> model.reward(corpus, votes).mixed_value.round(2)
    array([0.21, 0.44, 0.33])
    """
    tokens, languages = corpus.tokens, len(corpus.tokens.preprocessor.languages)
    if paper:
        model, state = _fit_paper(
            Blocks(idea_blocks(tokens, corpus.distinct_rows)), tokens.words.size, languages
        )
        return model, cast_votes(state)
    voters = idea_blocks(tokens, voting_rows(corpus))
    model, state = fit_blocks(Blocks(voters), word_letters(tokens), languages)
    return model, shared_votes(corpus, cast_votes(state))


def cast_votes(state: Blocks[Iterate]) -> Floats:
    """Return the votes of blocks that are in this process."""
    return np.concatenate([block.votes for block in state.blocks])


def voting_rows(corpus: Corpus) -> Ints:
    """Return the rows that cast a vote: one for all the texts that are much alike."""
    return corpus.distinct_rows[
        corpus.near_representative[corpus.distinct_rows] == corpus.distinct_rows
    ]


def shared_votes(corpus: Corpus, cast: Floats) -> Floats:
    """Give each distinct row the vote that its near representative cast."""
    by_row = np.zeros(len(corpus))
    by_row[voting_rows(corpus)] = cast
    return by_row[corpus.near_representative[corpus.distinct_rows]]


def fit_blocks(
    blocks: Blocks[IdeaBlock], letters: Ints, languages: int
) -> tuple[GameModel, Blocks[Iterate]]:
    """Fit the default game on blocks with one vocabulary, wherever they are kept.

    ``letters`` is each word's length, and ``languages`` the number of languages in the corpus.
    """
    weighting, counted = _corpus_statistics(blocks, len(letters), languages)
    ideas = blocks.sum(lambda block: len(block.words))
    terms = term_weights(counted["word_ideas"][:-1], ideas, letters)

    def weigh(block: IdeaBlock) -> tuple[csr_array, Floats]:
        vectors, shares, _ = weighting.apply(block)
        return vectors, shares @ terms

    weighed = blocks.map(weigh)
    del blocks  # The iteration below is the peak of the game's memory.
    authority, state = fit_damped(weighed)
    model = GameModel(
        **counted,
        word_authority=np.append(authority, 0),
        word_expertise=np.append(terms, 0),
        total_expertise=float(weighed.sum(lambda block: block[1].sum())) or 1.0,
    )
    return model, state


def _fit_paper(
    blocks: Blocks[IdeaBlock], words: int, languages: int
) -> tuple[GameModel, Blocks[Iterate]]:
    authority, state = fit_eigenvector(blocks.map(lambda block: overlap_vectors(block.counts)))
    model = PaperGame(
        **_corpus_statistics(blocks, words, languages)[1],
        word_authority=np.append(authority, 0),
        word_expertise=np.zeros(words + 1),
        total_expertise=1.0,
    )
    return model, state


def _corpus_statistics(
    blocks: Blocks[IdeaBlock], words: int, languages: int
) -> tuple[TermWeighting, dict[str, Any]]:
    """Return the term weighting, and the fields of a model that both games count alike."""
    ideas = blocks.sum(lambda block: len(block.words))
    word_ideas = blocks.sum(lambda block: np.bincount(block.counts.indices, minlength=words + 1))
    uses = max(word_ideas.sum(), 1)
    weight = inverse_frequency(word_ideas, ideas) ** 2
    weighting = TermWeighting(
        word_weight=weight,
        word_support=support(word_ideas),
        word_frequent=frequent_words(word_ideas),
        mean_square=float((word_ideas * weight**2).sum() / uses) or 1.0,
        usual_size=median(blocks.sum(lambda block: histogram(block.sizes))),
        usual_unshared=float((word_ideas == 1).sum() / uses),
        list_limits=list_limits(blocks.sum(partial(count_gaps, languages=languages))),
    )
    histograms = blocks.sum(partial(novelty_histograms, word_ideas=word_ideas))
    return weighting, {
        **vars(weighting),
        "word_ideas": word_ideas,
        "novelty_histograms": histograms,
    }


def _representatives(corpus: Corpus, rows: Ints) -> Ints:
    """Return the distinct row that represents each row, or the row itself if it is set aside."""
    distinct_index = corpus.distinct_index[rows]
    return np.where(distinct_index >= 0, corpus.distinct_rows[distinct_index], rows)
