"""Fit the game from sums over blocks of voters."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from lla.game.authority import Ballots, elect, overlap_vectors
from lla.game.blocks import Blocks
from lla.game.expertise import term_weights, word_letters
from lla.game.keyword_lists import count_joints, frequent_words, list_limits
from lla.game.novelty import histogram, median, novelty_histograms
from lla.game.players import Players, players_of
from lla.game.rewards import GameModel
from lla.game.rules import Rules, support
from lla.text import Parsed
from lla.text.ragged import Ints
from lla.text.vectors import Floats, inverse_frequency


def fit_game(parsed: Parsed, paper: bool) -> tuple[GameModel, Floats]:
    """Return the model, and the vote that each voter casts or shares.

    Texts that are much alike share one, except for the paper, whose caller sets total_expertise.

    >>> from lla.text import parse, tokenize
    >>> parsed = parse(tokenize(["Repair the bridge", "A bridge for cyclists", "Cyclists need it"]))
    >>> model, votes = fit_game(parsed, paper=False)
    >>> model.reward(parsed, votes).mixed_value.round(2)
    array([0.21, 0.44, 0.33])
    """
    tokens = parsed.tokens
    voters = Blocks(players_of(tokens, parsed.voters if paper else leading_voters(parsed)))
    model, ballots = fit_blocks(voters, word_letters(tokens), len(tokens.reading.languages), paper)
    votes = np.concatenate([block.votes for block in ballots.blocks])
    return model, votes if paper else shared_votes(parsed, votes)


def leading_voters(parsed: Parsed) -> Ints:
    """Return the voters that cast a vote: one for all the texts that are much alike."""
    return parsed.voters[parsed.alike[parsed.voters] == parsed.voters]


def shared_votes(parsed: Parsed, cast: Floats) -> Floats:
    """Give each voter the vote that its leading voter cast."""
    by_row = np.zeros(len(parsed))
    by_row[leading_voters(parsed)] = cast
    return by_row[parsed.alike[parsed.voters]]


def fit_blocks(
    voters: Blocks[Players], letters: Ints, languages: int, paper: bool
) -> tuple[GameModel, Blocks[Ballots]]:
    """Fit on voters that share one vocabulary, wherever they are kept. Their votes stay with them.

    ``letters`` is each word's length, and ``languages`` the number of languages in the corpus.
    """
    ideas = voters.sum(lambda block: len(block.words))
    word_ideas = voters.sum(lambda b: np.bincount(b.counts.indices, minlength=len(letters) + 1))
    uses = max(word_ideas.sum(), 1)
    weight = inverse_frequency(word_ideas, ideas) ** 2
    rules = Rules(
        word_weight=weight,
        word_support=support(word_ideas),
        word_frequent=frequent_words(word_ideas),
        mean_square=float((word_ideas * weight**2).sum() / uses) or 1.0,
        usual_size=median(voters.sum(lambda block: histogram(block.sizes))),
        usual_unshared=float((word_ideas == 1).sum() / uses),
        list_limits=list_limits(voters.sum(partial(count_joints, languages=languages))),
    )
    terms = term_weights(word_ideas[:-1], ideas, letters) * (not paper)

    def weigh(block: Players) -> tuple[csr_array, Floats]:
        if paper:
            return overlap_vectors(block.counts), np.zeros(len(block.words))
        vectors, shares, _ = rules.apply(block)
        return vectors, shares @ terms

    weighed = voters.map(weigh)
    word_authority, ballots = elect(weighed, paper)
    model = GameModel(
        **vars(rules),
        paper=paper,
        word_ideas=word_ideas,
        word_authority=np.append(word_authority, 0),
        word_expertise=np.append(terms, 0),
        total_expertise=float(weighed.sum(lambda block: block[1].sum())) or 1.0,
        novelty_histograms=voters.sum(partial(novelty_histograms, word_ideas=word_ideas)),
    )
    return model, ballots
