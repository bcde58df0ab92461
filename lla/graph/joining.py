"""Join the key words' groups into themes, as communities of the network of their shared ideas."""

import numpy as np

from lla.graph.communities import find_communities
from lla.graph.grouping import Floats, renumber
from lla.graph.network import Network
from lla.graph.profiles import softmax
from lla.graph.refining import Round
from lla.graph.scale import Scale
from lla.text.ragged import Flags, Ints

# Judged on this many of its words, an idea is torn between related groups and no others.
GLANCE = 2.0
# Two groups are linked when the smaller has this much modularity with the other, for its own 1.
LEAST_CLOSENESS = 0.3
# The subjects of natural text have a separation below this, as its ideas mix them.
PLAINLY_APART = 0.6
# When the communities are too few or too large, the resolution rises by this factor.
_RESOLUTION_STEP, _RESOLUTION_STEPS = 1.15, 30
# Products of whole numbers are exact, so the threads of a BLAS cannot change their sum.
_GRAIN = 4096


def overlaps(latest: Round, placeable: Flags) -> Floats:
    """Return E(a, b) = Σ P(a | idea)·P(b | idea): the ideas that two groups have in common."""
    glance = softmax(GLANCE * latest.fit[placeable] + latest.bias)
    whole = np.rint(glance * _GRAIN).astype(np.float64)
    return whole.T @ whole / _GRAIN**2


def closeness(overlap: Floats) -> Floats:
    """Return B(a, b) / min(B(a, a), B(b, b)), where B = E − ddᵀ / Σd is the modularity matrix.

    It does not grow as a group shrinks, so a small foreign group is close to nothing.

    >>> closeness(np.array([[4.0, 4, 0], [4, 4, 0], [0, 0, 1]])).round(2)[0].tolist()
    [1.0, 1.0, -2.0]
    """
    degree = overlap.sum(axis=1)
    excess = overlap - np.outer(degree, degree) / max(degree.sum(), 1e-9)
    own = np.maximum(excess.diagonal(), 1e-9)
    return excess / np.minimum.outer(own, own)


def group_network(overlap: Floats) -> Network:
    """Link the close groups. A loop holds the rest of a group's weight, so that it keeps its d."""
    links = np.triu(overlap * (closeness(overlap) > LEAST_CLOSENESS), 1)
    rest = overlap.sum(axis=1) - links.sum(axis=0) - links.sum(axis=1)
    np.fill_diagonal(links, np.maximum(rest / 2, 1e-9))
    first, second = np.nonzero(links)
    weight = links[first, second]
    return Network(first, second, np.rint(weight).astype(np.int64), weight, len(overlap))


def group_communities(
    overlap: Floats, sizes: Floats, scale: Scale, fixed: int, algorithm: str, seed: int
) -> Ints:
    """Return each group's community, at the lowest resolution from 1 that fits the ``scale``.

    Communities that hardly overlap are the corpus's own subjects, however few and large they are.
    The first ``fixed`` groups keep their numbers.
    """
    network, alone = group_network(overlap), np.arange(len(overlap))
    pinned = np.where(alone < fixed, alone, -1) if fixed else None
    fewest = min(scale.fewest, (sizes >= scale.smallest).sum())
    for step in range(_RESOLUTION_STEPS):
        resolution = _RESOLUTION_STEP**step
        community = find_communities(
            network, algorithm=algorithm, resolution=resolution, seed=seed, pinned=pinned
        )
        ideas = np.bincount(community, sizes)
        largest = ideas[np.bincount(community) > 1].max(initial=0)
        enough = (ideas >= scale.smallest).sum() >= fewest
        plain = separation(overlap, community) >= PLAINLY_APART
        if (enough and largest <= scale.largest) or (plain and (enough or not scale.exact)):
            return community
    return alone


def separation(overlap: Floats, community: Ints) -> float:
    """Return the modularity of E over the most that communities of these sizes could have.

    >>> separation(np.eye(2), np.array([0, 1]))
    1.0
    """
    share = overlap / max(overlap.sum(), 1e-9)
    chance = (np.bincount(community, share.sum(axis=1)) ** 2).sum()
    inside = share[community[:, None] == community].sum()
    return float((inside - chance) / max(1 - chance, 1e-6))


def join_closest(overlap: Floats, sizes: Floats, scale: Scale, fixed: int) -> Ints:
    """Join the two closest groups while there are too many, into large themes as a last resort.

    >>> overlap = np.array([[4.0, 0, 3], [0, 5, 0], [3, 0, 4]])
    >>> join_closest(overlap, overlap.sum(axis=1), Scale(2, 2, 1, 19), 0).tolist()
    [0, 1, 0]
    """
    overlap, into = overlap.copy(), np.arange(len(overlap))
    while len(overlap) > max(scale.most, fixed):
        ideas = np.bincount(into, sizes)
        # The arc tangent spans less than π, so no closeness makes up for too large a theme.
        merit = np.arctan(closeness(overlap)) - np.pi * (ideas[:, None] + ideas > scale.largest)
        merit[:fixed, :fixed] = -np.inf
        np.fill_diagonal(merit, -np.inf)
        kept, gone = sorted(divmod(int(merit.argmax()), len(merit)))
        overlap[kept] += overlap[gone]
        overlap[:, kept] += overlap[:, gone]
        others = np.arange(len(overlap)) != gone
        overlap = overlap[others][:, others]
        into = renumber(np.where(into == gone, kept, into), others)
    return into
