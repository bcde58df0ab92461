"""Communities of a network, by Leiden's algorithm or Newman's greedy method.

Both maximise the modularity Q = Σ (e − γ·a²) over the communities; see `modularity`.
"""

import random
import threading

import numpy as np

from lla.arrays import Ints
from lla.errors import LlaError
from lla.graph.network import Network, link

ALGORITHMS = ("leiden", "leidenalg", "greedy")
# Further passes of Leiden's algorithm move almost no word.
LEIDEN_PASSES = 2

# igraph has one random generator for the whole process.
_GENERATOR_LOCK = threading.Lock()


def check_algorithm(algorithm: str) -> None:
    """Refuse a name that is not one of ``ALGORITHMS``."""
    if algorithm not in ALGORITHMS:
        raise LlaError(f"Unknown algorithm {algorithm!r}. Use one of: {', '.join(ALGORITHMS)}.")


def find_communities(
    network: Network, *, algorithm: str = "leiden", resolution: float = 1.0, seed: int = 0
) -> Ints:
    """Return each word's community, or -1 for a word with no link.

    ``algorithm`` is igraph's ``"leiden"``, ``"leidenalg"`` or Newman's ``"greedy"`` method. A
    higher ``resolution`` gives smaller communities. igraph cannot say which random generator it
    has, so ``"leiden"`` leaves it with its default.

    >>> ones = np.ones(2, int)
    >>> find_communities(Network(np.array([0, 3]), np.array([1, 4]), ones, ones * 1.0, 5)).tolist()
    [0, 0, -1, 1, 1]
    """
    check_algorithm(algorithm)
    community = np.full(network.size, -1, np.int32)
    if len(network):
        nodes = network.nodes
        if algorithm == "leidenalg":
            community[nodes] = _leidenalg(network, resolution, seed)
        elif algorithm == "leiden":
            community[nodes] = _leiden(network, resolution, seed)
        else:
            community[nodes] = _greedy(network, resolution)
    return community


def modularity(network: Network, community: Ints, resolution: float = 1.0) -> float:
    """Return Newman's Q = Σ (e − γ·a²) over the communities; a word with -1 stands alone.

    e is the share of all link weight that lies inside a community, a is the share of all link
    ends that lie in it, and γ is the resolution. A network with no link has Q = 0.

    >>> ones = np.ones(2, int)
    >>> network = Network(np.array([0, 2]), np.array([1, 3]), ones, ones * 1.0, 4)
    >>> modularity(network, np.array([0, 0, 1, 1]))
    0.5
    """
    if not len(network):
        return 0.0
    community = np.where(community < 0, community.max() + 1 + np.arange(len(community)), community)
    first, second = community[network.first], community[network.second]
    share = network.weight / network.weight.sum()
    ends = np.bincount(np.concatenate([first, second]), np.tile(share, 2) / 2)
    return float(share[first == second].sum() - resolution * (ends**2).sum())


def greedy_merges(network: Network) -> Ints:
    """Return Newman's greedy joins in order. Join i makes the cluster len(nodes) + i."""
    return _fast_greedy(network)[0]


def _fast_greedy(network: Network) -> tuple[Ints, int]:
    """Return the joins, and after how many of them modularity peaks for the last time."""
    import igraph

    # Graph's own method wraps these in a dendrogram, which takes as long again to copy them.
    merges, modularities = igraph.GraphBase.community_fastgreedy(network.to_igraph(), "weight")
    beyond_peak = int(np.argmax(modularities[::-1]))
    return np.array(merges, np.int64).reshape(-1, 2), len(merges) - beyond_peak


def after_merges(network: Network, merges: Ints) -> Ints:
    """Return each word's community once the joins are made, or -1 for a word with no link."""
    nodes = network.nodes
    parent = np.arange(len(nodes) + len(merges))
    parent[merges] = len(nodes) + np.arange(len(merges))[:, None]
    for _ in range(len(parent).bit_length()):
        parent = parent[parent]
    community = np.full(network.size, -1, np.int32)
    community[nodes] = np.unique(parent[: len(nodes)], return_inverse=True)[1]
    return community


def _greedy(network: Network, resolution: float) -> Ints:
    """Stop Newman's joins where modularity peaks."""
    if resolution > 1:
        # igraph's method has no resolution. Loops that multiply each strength by γ have its effect.
        ends, nodes = np.append(network.first, network.second), network.nodes
        loops = np.bincount(ends, np.tile(network.weight, 2))[nodes] * (resolution - 1) / 2
        first, second = np.append(network.first, nodes), np.append(network.second, nodes)
        weight = np.append(network.weight, loops)
        network, resolution = link(first, second, np.zeros_like(first), weight, network.size), 1
    merges, steps = _fast_greedy(network)
    if resolution < 1:
        steps = max(
            range(steps, len(merges) + 1),
            key=lambda made: modularity(network, after_merges(network, merges[:made]), resolution),
        )
    return after_merges(network, merges[:steps])[network.nodes]


def _leiden(network: Network, resolution: float, seed: int) -> list[int]:
    import igraph

    graph = network.to_igraph()
    # This CPM is modularity. igraph's own "modularity" leaves loops out of a node's strength.
    strength = graph.strength(weights="weight")
    with _GENERATOR_LOCK:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            return graph.community_leiden(
                "CPM",
                "weight",
                resolution=resolution / sum(strength),
                n_iterations=LEIDEN_PASSES,
                node_weights=strength,
            ).membership
        finally:
            igraph.set_random_number_generator(random)


def _leidenalg(network: Network, resolution: float, seed: int) -> list[int]:
    import leidenalg

    return leidenalg.find_partition(
        network.to_igraph(),
        leidenalg.RBConfigurationVertexPartition,
        weights="weight",
        n_iterations=LEIDEN_PASSES,
        seed=seed % 2**31,
        resolution_parameter=resolution,
    ).membership
