"""Grow themes in a sample: key words → groups → their communities → refined themes."""

import numpy as np

from lla.graph.grouping import Floats, indicator
from lla.graph.joining import group_communities, join_closest, overlaps
from lla.graph.keywords import keyword_shares
from lla.graph.refining import Round, refine
from lla.graph.scale import Scale
from lla.graph.steering import Steering
from lla.graph.usage import Usage
from lla.text.ragged import Flags, Ints

# Key words per √ideas: several for each likely theme, so that a small one is not missed.
KEYWORDS_PER_ROOT, MOST_KEYWORDS = 2.8, 200
# Rounds after the first, and after each joining. More of them change little.
GROUP_ROUNDS, THEME_ROUNDS = 3, 2


def grow_themes(
    usage: Usage, strangers: Flags, steering: Steering, scale: Scale, algorithm: str, seed: int
) -> Ints:
    """Return each idea's theme, or -1 if it more likely has none."""

    def rounds(shares: Floats, number: int, least: float) -> Round:
        for _ in range(number):
            alive = _alive(shares, least, steering.fixed, scale.most if scale.exact else 1)
            latest = refine(usage, alive, steering)
            shares = latest.shares
        return latest

    shares = _first_shares(usage, strangers, steering, scale)
    # Key words would only confirm themselves, so the focus waits until the other words have voted.
    shares = refine(usage, shares, steering, focused=False).shares
    # Near synonyms divide a theme's ideas among them, so no group is too small until it is joined.
    latest = rounds(shares, GROUP_ROUNDS, 1)
    overlap, sizes = overlaps(latest, usage.placeable), latest.shares.sum(axis=0)
    community = group_communities(overlap, sizes, scale, steering.fixed, algorithm, seed)
    latest = rounds(latest.shares @ indicator(community), THEME_ROUNDS, scale.smallest)
    shares = latest.shares
    if shares.shape[1] > scale.most:
        overlap, sizes = overlaps(latest, usage.placeable), shares.sum(axis=0)
        shares = shares @ indicator(join_closest(overlap, sizes, scale, steering.fixed))
    shares = rounds(shares, THEME_ROUNDS, scale.smallest).shares
    return np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)


def _first_shares(usage: Usage, strangers: Flags, steering: Steering, scale: Scale) -> Floats:
    """Share out the ideas among the fixed groups, the key words' groups and the strangers."""
    keywords = min(int(KEYWORDS_PER_ROOT * len(usage) ** 0.5), MOST_KEYWORDS)
    seeded = steering.seeded / np.maximum(steering.seeded.sum(axis=1, keepdims=True), 1)
    free = (steering.held[: len(usage)] < 0) & ~seeded.any(axis=1)
    earlier = np.zeros((len(usage), steering.fixed - seeded.shape[1]), np.float32)
    found = keyword_shares(usage, max(keywords, 2 * scale.fewest), free & ~strangers)
    return steering.hold(np.hstack([seeded, earlier, found, (free & strangers)[:, None]]))


def _alive(shares: Floats, least: float, fixed: int, fewest: int) -> Floats:
    """Dissolve groups of under ``least`` ideas, except the fixed and the ``fewest`` largest."""
    sizes = shares.sum(axis=0)
    sizes[:fixed] = np.inf
    kept = sizes >= min(least, np.sort(sizes)[-fewest:][0])
    return np.ascontiguousarray(shares if kept.all() else shares.compress(kept, axis=1))
