"""Grow themes in a sample: key words → groups → their communities → refined themes."""

import numpy as np

from lla.graph.grouping import Floats, indicator
from lla.graph.joining import LARGEST_SHARE, group_communities, join_closest, overlaps
from lla.graph.keywords import keyword_shares
from lla.graph.refining import Round, refine
from lla.graph.steering import Steering
from lla.graph.usage import Usage
from lla.text.ragged import Flags, Ints

# Key words per √ideas: several for each likely theme, so that a small one is not missed.
KEYWORDS_PER_ROOT, MOST_KEYWORDS = 2.8, 200
# Rounds before the groups are joined, and after. More of them change little.
GROUP_ROUNDS, THEME_ROUNDS = 4, 4
# From this many ideas on, a reader expects several themes and none that holds most ideas.
_CROWD, _FEWEST_THEMES = 300, 8
# A reader can survey this many themes. A corpus of more than 80² ideas may have √ideas.
_MOST_THEMES = 80
# Fewer ideas than √ideas / 5, kept within these bounds, share words by chance.
_SMALLEST = (3, 10)


def smallest_theme(ideas: int) -> int:
    """Return the fewest ideas that make a theme.

    >>> smallest_theme(50), smallest_theme(900), smallest_theme(20_000)
    (3, 6, 10)
    """
    return int(np.clip(round(ideas**0.5 / 5), *_SMALLEST))


def grow_themes(
    usage: Usage, strangers: Flags, steering: Steering, count: int | None, algorithm: str, seed: int
) -> Ints:
    """Return each idea's theme, or -1. There are at most ``count`` themes."""
    ideas, fixed, crowd = len(usage), steering.fixed, len(usage) >= _CROWD
    fewest = count or (_FEWEST_THEMES if crowd else 1)
    smallest = min(smallest_theme(ideas), ideas / fewest / 2)

    def rounds(shares: Floats, number: int, least: float) -> Round:
        for _ in range(number):
            latest = refine(usage, _alive(shares, least, fixed, count or 1), steering)
            shares = latest.shares
        return latest

    def joined(latest: Round) -> Floats:
        def enough(community: Ints) -> bool:
            sizes = np.bincount(community, group_sizes)
            largest = sizes[np.bincount(community) > 1].max(initial=0)
            few = (sizes >= smallest).sum() < min(fewest, (group_sizes >= smallest).sum())
            return not few and not (crowd and largest > LARGEST_SHARE * ideas)

        group_sizes, overlap = latest.shares.sum(axis=0), overlaps(latest, usage.placeable)
        return latest.shares @ indicator(group_communities(overlap, enough, fixed, algorithm, seed))

    shares = first_shares(usage, strangers, steering, count)
    shares = refine(usage, shares, steering, focused=False).shares
    latest = rounds(shares, GROUP_ROUNDS - 1, 1)
    latest = rounds(joined(latest), THEME_ROUNDS // 2, smallest)
    most = count or max(_MOST_THEMES, int(ideas**0.5))
    shares = latest.shares
    if shares.shape[1] > most:
        shares = shares @ indicator(join_closest(overlaps(latest, usage.placeable), most, fixed))
    shares = rounds(shares, THEME_ROUNDS // 2, smallest).shares
    return np.where(shares.any(axis=1), shares.argmax(axis=1), -1)


def first_shares(usage: Usage, strangers: Flags, steering: Steering, count: int | None) -> Floats:
    """Share out the ideas among the fixed groups, the key words' groups and the strangers."""
    keywords = min(int(KEYWORDS_PER_ROOT * len(usage) ** 0.5), MOST_KEYWORDS)
    seeded = steering.seeded / np.maximum(steering.seeded.sum(axis=1, keepdims=True), 1)
    free = (steering.held[: len(usage)] < 0) & ~seeded.any(axis=1)
    earlier = np.zeros((len(usage), steering.fixed - seeded.shape[1]), np.float32)
    found = keyword_shares(usage, max(keywords, 2 * (count or 0)), free & ~strangers)
    return steering.hold(np.hstack([seeded, earlier, found, (free & strangers)[:, None]]))


def _alive(shares: Floats, least: float, fixed: int, fewest: int) -> Floats:
    """Dissolve groups of under ``least`` ideas, except the fixed and the ``fewest`` largest."""
    sizes = shares.sum(axis=0)
    sizes[:fixed] = np.inf
    kept = sizes >= min(least, np.sort(sizes)[-fewest:][0])
    return np.ascontiguousarray(shares if kept.all() else shares.compress(kept, axis=1))
