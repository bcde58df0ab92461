"""The default rules: how much each word of an idea counts towards either reward."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.game.keyword_lists import find_listed
from lla.game.pasting import SURELY_TIMES_USUAL, find_pasted
from lla.game.players import Players
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats, with_values

KEYWORD_LIST = "a list of keywords"
PASTED = "several ideas pasted together"

# Every idea is scored as if it also held this many words that earn nothing, so that two or three
# lucky words cannot win.
PRIOR_WORDS = 10
# This many distinct words state an idea in full. Beyond them only the average word counts.
FULL_WORDS = 40
# A word counts half when this many other ideas use it, as one accomplice is easy to arrange.
_WITNESSES = 2
# Honest texts hold short enumerations, so a list is flagged only when it is a large part.
_LISTED_SHARE, _LEAST_LISTED = 1 / 3, 7


def support(word_ideas: Ints) -> Floats:
    """Return m / √(m² + 4) for a word that m = df − 1 other ideas use. A link counts its square.

    >>> (support(np.array([0, 1, 2, 3, 7])) ** 2).round(2)
    array([0. , 0. , 0.2, 0.5, 0.9])
    """
    others = np.maximum(word_ideas - 1, 0)
    return others / np.sqrt(others**2 + _WITNESSES**2)


@dataclass(frozen=True, eq=False)
class Rules:
    """What the rules need to know of the crowd.

    ``word_weight`` is idf², and ``mean_square`` is its mean square over all uses. Each array over
    words has one more entry, for unknown ones. ``usual_size`` is the median of distinct words, and
    ``usual_unshared`` the share of them that no other idea uses.
    """

    word_weight: Floats
    word_support: Floats
    word_frequent: Flags
    mean_square: float
    usual_size: float
    usual_unshared: float
    list_limits: Floats

    def apply(self, players: Players) -> tuple[csr_array, csr_array, dict[str, Flags]]:
        """Return each word's part in its idea's vector, its share of the expertise, and the flags.

        With k distinct words, c = min(1, 40 / k), weights w and support s, these are
        c·s·w / √(c·Σw² + 10·mean w²) and c / (c·k + 10). Both are 0 in a keyword list.
        """
        listed = find_listed(players, self.list_limits, self.word_frequent)
        sizes, weights = players.sizes, players.cells(self.word_weight)
        supported = players.cells(self.word_support)
        holds_list = players.totals(listed) >= np.maximum(_LISTED_SHARE * sizes, _LEAST_LISTED)
        original = players.totals(supported == 0) > self.usual_unshared * sizes
        pasted = find_pasted(players, self.word_weight, self.usual_size, original) & ~holds_list
        # A very long pasted entry counts as one of the usual size: no reward, and no ruin if that
        # is wrong. A shorter one is too often an honest story to be more than flagged.
        surely = pasted & (sizes >= SURELY_TIMES_USUAL * self.usual_size)
        full = np.where(surely, min(self.usual_size, FULL_WORDS), FULL_WORDS)
        credit = np.minimum(1, full / np.maximum(sizes, 1))
        length = np.sqrt(credit * players.totals(weights**2) + PRIOR_WORDS * self.mean_square)
        vectors = weights * supported * np.repeat(credit / length, sizes)
        shares = np.repeat(credit / (credit * sizes + PRIOR_WORDS), sizes)
        vectors[listed] = shares[listed] = 0
        flags = {PASTED: pasted, KEYWORD_LIST: holds_list}
        return with_values(players.counts, vectors), with_values(players.counts, shares), flags
