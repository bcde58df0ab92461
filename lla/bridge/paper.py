"""The assignments of Thorleuchter and Van den Poel (2013): rank-validated LSI, and centroids."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, Ints, with_values
from lla.bridge.events import EventVectors
from lla.vectors.neighbours import unit_rows

# A pattern describes an event from this cosine up, unless either has a far better partner.
_MATCH, _NEAR_BEST = 0.05, 0.75
# The heaviest words settle a rotation, and that of rank k − 1 is nearly right for rank k.
_ROTATED_WORDS, _ROTATION_STEPS = 600, 8
# The share of an idea's length in the k patterns that one of them must hold.
LOAD_CUT = 0.3
# The cosine from which an idea belongs to a centroid.
CENTROID_CUT = 0.075
# With this many labelled ideas, their words weigh half as much as the event's own.
_HALF_WEIGHT = 5


def centroids(vectors: EventVectors, labelled: Ints, labels: Floats) -> csr_array:
    """Add to each event's words those that its labelled ideas use more than all do (Rocchio)."""
    examples = labels.sum(axis=0)
    means = csr_array((labels / np.maximum(examples, 1)).T) @ vectors.ideas[labelled]
    excess = np.maximum(means.data - vectors.ideas.mean(axis=0)[means.indices], 0)
    weight = examples / (examples + _HALF_WEIGHT)
    learnt = unit_rows(with_values(means, excess)).multiply(weight[:, None])
    return unit_rows(csr_array(vectors.events + learnt))


def _one_to_one(matches: Flags) -> Flags:
    """Keep the matches whose pattern (column) and event (row) have no other.

    >>> _one_to_one(np.array([[True, True, False], [False, False, True]])).tolist()
    [[False, False, False], [False, False, True]]
    """
    return matches & (matches.sum(axis=0) == 1) & (matches.sum(axis=1, keepdims=True) == 1)


def validate_rank(vectors: EventVectors, events: csr_array) -> tuple[Floats, pl.DataFrame]:
    """Return each idea's load on each event's pattern, and the curve that chose the rank.

    The rank k is the smallest with the most one-to-one matches between the first k patterns and
    the events. An event without such a match has no pattern, and loads of 0.
    """
    in_space = vectors.latent.project(events)
    found: list[int] = []
    chosen = np.zeros((0, events.shape[0]))
    for rotation in rotations(vectors.latent.patterns):
        fit = (in_space[:, : len(rotation)] @ rotation).round(9)
        best = np.maximum(fit.max(axis=0), fit.max(axis=1, keepdims=True))
        matches = _one_to_one((fit >= _MATCH) & (fit >= _NEAR_BEST * best))
        if matches.sum() > max(found, default=-1):
            chosen = rotation @ matches.T
        found.append(int(matches.sum()))
    ranks = np.arange(1, len(found) + 1)
    curve = pl.DataFrame(
        {"k": ranks, "matches": np.array(found, int), "chosen": ranks == len(chosen)}
    )
    return unit_rows(vectors.loads[:, : len(chosen)]) @ chosen, curve


def rotations(patterns: Floats) -> Iterator[Floats]:
    """For k = 1, 2, …, yield the rotation that gives the first k patterns few words each.

    Raw singular vectors contrast several topics, so hardly any describes one event. Quartimax turns
    them, within the same space, to maximise Σ load⁴.
    """
    heaviest = np.argsort(-(patterns**2).sum(axis=1).round(9), kind="stable")
    words, rotation = patterns[heaviest[:_ROTATED_WORDS]], np.zeros((0, 0))
    for rank in range(1, patterns.shape[1] + 1):
        rotation = np.pad(rotation, (0, 1))
        rotation[-1, -1] = 1
        for _ in range(_ROTATION_STEPS):
            loads = words[:, :rank] @ rotation
            left, _, right = np.linalg.svd(words[:, :rank].T @ (loads * loads * loads))
            rotation = left @ right
        rotation = rotation * np.where((loads * loads * loads).sum(axis=0) < 0, -1, 1)
        yield rotation
