"""Fit the game from sums over blocks of voters.

Reward any idea against a fitted game.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.arrays import Flags, Floats, Ints, with_values
from lla.game.authority import Ballots, overlap_vectors, power_iteration
from lla.game.expertise import term_weights, word_letters
from lla.game.novelty import histogram, median, novelty_histograms, novelty_scores
from lla.game.padding import Rules, count_joints, frequent_words, list_limits, support
from lla.game.players import Players, idea_totals, players_of
from lla.game.strategy import mixed_value
from lla.parallel import Blocks, in_blocks
from lla.text.corpus import Corpus
from lla.vectors.tfidf import inverse_frequency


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

    def reward(self, corpus: Corpus, votes: Floats | None) -> Rewards:
        """Score every row by its own words, and a copy by those of its group's leader.

        ``votes`` are the voters' own, which they do not get back, or None for rows that took no
        part in the fit. The paper's expertise follows from the themes, and is 0 until `with_pairs`.
        """
        if votes is None or len(votes) == 0:
            return self.reward_rows(corpus, np.zeros(len(corpus)))
        rewards = self.reward_rows(corpus, corpus.by_row(votes, 0))
        speakers = _speakers(corpus, np.arange(len(corpus)))
        authority, expertise = rewards.authority[speakers], rewards.expertise[speakers]
        mixed = rewards.mixed_value[speakers]
        rewards = replace(rewards, authority=authority, expertise=expertise, mixed_value=mixed)
        return self.limit(
            rewards, np.where(corpus.is_variant, mixed[corpus.near_representative], np.nan)
        )

    def reward_rows(self, corpus: Corpus, votes: Floats) -> Rewards:
        """Score every row by its own words, given the vote that each casts or shares."""
        rows = np.arange(len(corpus))
        scores, flags = [], []
        for block, players in zip(in_blocks(rows), players_of(corpus.tokens, rows), strict=True):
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
        self, corpus: Corpus, votes: Floats | None, rows: Ints
    ) -> tuple[csr_array, csr_array]:
        """Return the authority and the expertise that each word (column) earns the chosen rows.

        For a copy these are its leader's words. The paper's expertise comes from pairs, not words.
        """
        if votes is None or len(votes) == 0:
            return self._by_word(corpus, np.zeros(len(corpus)), rows)
        votes, rows = corpus.by_row(votes, 0), _speakers(corpus, rows)
        earned, follows = self._by_word(corpus, votes, rows), corpus.is_variant[rows]
        leading = np.full(len(rows), np.nan)
        leaders = self._by_word(corpus, votes, corpus.near_representative[rows[follows]])
        leading[follows] = mixed_value(*map(idea_totals, leaders))
        kept = self._kept(mixed_value(*map(idea_totals, earned)), leading)
        authority, expertise = (
            with_values(each, each.data * np.repeat(kept, np.diff(each.indptr))) for each in earned
        )
        return authority, expertise

    def _by_word(self, corpus: Corpus, votes: Floats, rows: Ints) -> tuple[csr_array, csr_array]:
        blocks = zip(in_blocks(rows), players_of(corpus.tokens, rows), strict=True)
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


def _speakers(corpus: Corpus, rows: Ints) -> Ints:
    """Return the voter that speaks for each row. One that is set aside speaks for itself."""
    distinct_index = corpus.distinct_index[rows]
    return np.where(distinct_index >= 0, corpus.distinct_rows[distinct_index], rows)


def fit_game(corpus: Corpus, paper: bool) -> tuple[GameModel, Floats]:
    """Return the model, and the vote that each voter casts or shares.

    Texts that are much alike share one, except for the paper, whose caller sets total_expertise.

    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["Repair the bridge", "A bridge for cyclists", "Cyclists need it"]))
    >>> model, votes = fit_game(corpus, paper=False)
    >>> model.reward(corpus, votes).mixed_value.round(2)
    array([0.21, 0.44, 0.33])
    """
    tokens = corpus.tokens
    distinct_rows = Blocks(
        players_of(tokens, corpus.distinct_rows if paper else leading_voters(corpus))
    )
    model, ballots = fit_blocks(
        distinct_rows, word_letters(tokens), len(tokens.preprocessor.languages), paper
    )
    votes = np.concatenate([block.votes for block in ballots.blocks])
    return model, votes if paper else shared_votes(corpus, votes)


def leading_voters(corpus: Corpus) -> Ints:
    """Return the voters that cast a vote: one for all the texts that are much alike."""
    return corpus.distinct_rows[
        corpus.near_representative[corpus.distinct_rows] == corpus.distinct_rows
    ]


def shared_votes(corpus: Corpus, cast: Floats) -> Floats:
    """Give each voter the vote that its leading voter cast."""
    by_row = np.zeros(len(corpus))
    by_row[leading_voters(corpus)] = cast
    return by_row[corpus.near_representative[corpus.distinct_rows]]


def fit_blocks(
    distinct_rows: Blocks[Players], letters: Ints, languages: int, paper: bool
) -> tuple[GameModel, Blocks[Ballots]]:
    """Fit on voters that share one vocabulary, wherever they are kept. Their votes stay with them.

    ``letters`` is each word's length, and ``languages`` the number of languages in the corpus.
    """
    ideas = distinct_rows.sum(lambda block: len(block.words))
    word_ideas = distinct_rows.sum(
        lambda b: np.bincount(b.counts.indices, minlength=len(letters) + 1)
    )
    uses = max(word_ideas.sum(), 1)
    weight = inverse_frequency(word_ideas, ideas) ** 2
    rules = Rules(
        word_weight=weight,
        word_support=support(word_ideas),
        word_frequent=frequent_words(word_ideas),
        mean_square=float((word_ideas * weight**2).sum() / uses) or 1.0,
        usual_size=median(distinct_rows.sum(lambda block: histogram(block.sizes))),
        usual_unshared=float((word_ideas == 1).sum() / uses),
        list_limits=list_limits(distinct_rows.sum(partial(count_joints, languages=languages))),
    )
    terms = term_weights(word_ideas[:-1], ideas, letters) * (not paper)

    def weigh(block: Players) -> tuple[csr_array, Floats]:
        if paper:
            return overlap_vectors(block.counts), np.zeros(len(block.words))
        vectors, shares, _ = rules.apply(block)
        return vectors, shares @ terms

    weighed = distinct_rows.map(weigh)
    word_authority, ballots = power_iteration(weighed, paper)
    model = GameModel(
        **vars(rules),
        paper=paper,
        word_ideas=word_ideas,
        word_authority=np.append(word_authority, 0),
        word_expertise=np.append(terms, 0),
        total_expertise=float(weighed.sum(lambda block: block[1].sum())) or 1.0,
        novelty_histograms=distinct_rows.sum(partial(novelty_histograms, word_ideas=word_ideas)),
    )
    return model, ballots
