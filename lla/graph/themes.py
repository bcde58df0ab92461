"""Theme discovery."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from lla.errors import LlaError
from lla.graph.communities import find_communities
from lla.graph.grouping import group_count, group_sizes, group_sums, heaviest, indicator, renumber
from lla.graph.model import Grouping, damped, focused, prior_of, theme_model, word_focus
from lla.graph.network import word_network
from lla.text.ragged import Ints, rows_of
from lla.text.words import Words


def _reassign(uses: csr_array, group: Ints, alpha: float, fixed: int, least: int) -> Ints:
    prior, rows, mass = prior_of(uses, alpha), rows_of(uses.indptr), uses.sum(axis=1)
    for _ in range(6):
        sizes = group_sizes(group, fixed)
        kept = (sizes >= 3) | (np.arange(len(sizes)) < fixed)
        group = renumber(group, kept if kept.sum() >= least else sizes > 0)
        if group_count(group) < 2:
            break
        sums = group_sums(uses, group).T.toarray()
        total = sums.sum(axis=0) + prior.sum()
        scores = uses @ np.log((sums + prior[:, None]) / total)
        rest = np.maximum(sums[uses.indices, group[rows]] - uses.data, 0) + prior[uses.indices]
        own = np.bincount(rows, uses.data * np.log(rest), len(group))
        at = np.flatnonzero(group >= 0)
        scores[at, group[at]] = own[at] - mass[at] * np.log(total[group[at]] - mass[at] + 1e-3)
        moved = np.where(mass > 0, scores.argmax(axis=1), -1)
        if (group_sizes(moved) > 0).sum() < least:
            break
        group = moved
    return renumber(group, group_sizes(group) > 0)


def _merge(uses: csr_array, group: Ints, alpha: float, fixed: int, count: int | None) -> Ints:
    prior = prior_of(uses, alpha).astype(float)
    sums, sizes = group_sums(uses, group).toarray(), group_sizes(group).astype(float)
    total, whole, alive = sums.sum(axis=1, dtype=float), prior.sum(), np.ones(len(sizes), bool)

    def gains(k: int) -> np.ndarray:
        used = np.flatnonzero(sums[k])
        other, at = np.nonzero(sums[:, used])
        w = used[at]
        x, y, a = sums[k, w], sums[other, w], prior[w]
        shared = gammaln(x + y + a) - gammaln(x + a) - gammaln(y + a) + gammaln(a)
        gain = np.bincount(other, shared, len(sizes)) + gammaln(total + whole) - gammaln(whole)
        gain += gammaln(total[k] + whole) - gammaln(total + total[k] + whole)
        gain += gammaln(sizes + sizes[k]) - gammaln(sizes) - gammaln(sizes[k])
        gain[~alive] = gain[k] = -np.inf
        if k < fixed:
            gain[:fixed] = -np.inf
        return gain

    table = np.array([gains(k) for k in range(len(sizes))])
    while alive.sum() > (count or 8):
        k, j = sorted(divmod(int(table.argmax()), len(sizes)))
        if table[k, j] <= (-np.inf if count else 0):
            break
        sums[k] += sums[j]
        sums[j], alive[j] = 0, False
        sizes[k] += sizes[j]
        total[k] += total[j]
        group = np.where(group == j, k, group)
        table[j] = table[:, j] = -np.inf
        table[k] = table[:, k] = gains(k)
    return renumber(group, alive)


def fit_themes(
    words: Words,
    *,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str = "leiden",
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Grouping:
    """Find the themes and place every idea. ``progress`` is called with the share done."""
    sample = words.take(np.arange(min(len(words), 20000)))
    network = word_network(sample)
    pinned = np.full(words.size, -1) if len(seeds) else None
    for number, ids in enumerate(seeds):
        pinned[ids] = number  # type: ignore[index]
    resolution = float(np.clip(len(sample) ** 0.5 / 5, 1, 14)) + (count or 0) / 4
    community = find_communities(
        network, algorithm=algorithm, resolution=resolution, seed=seed, pinned=pinned
    )
    uses = damped(sample.counts)
    ideas = np.bincount(uses.indices, minlength=words.size)
    idf = np.log((len(sample) + 1) / np.maximum(ideas, 1))
    first = heaviest(uses.multiply(idf[None, :]).tocsr() @ indicator(community))
    if start is not None:
        first = start[: len(sample)]
    uses = uses[:, np.flatnonzero(ideas > 1)]
    group = first
    for alpha in (0.4, 0.13):
        group = _reassign(uses, first, alpha, len(seeds), count or 1)
        group = _merge(uses, group, alpha, len(seeds), count)
        group = _reassign(uses, group, alpha, len(seeds), count or 1)
        if alpha == 0.4 and group_count(group) > 1:
            uses = focused(uses, word_focus(group_sums(uses, group)))
    if group_count(group) == 0:
        group = np.zeros(len(sample), np.int32)
    while True:
        model = theme_model(sample, group)
        theme, weak = model.place(words)
        kept = group_sizes(theme, model.count) > 0
        if kept.all():
            break
        group = renumber(group, kept)
    if count and model.count != count:
        raise LlaError(f"The text gives only {model.count} themes. Ask for fewer than {count}.")
    if progress:
        progress(1.0)
    return Grouping(model, theme, weak, network)
