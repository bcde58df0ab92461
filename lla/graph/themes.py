"""Theme discovery: start groups, refine them by EM, join them, and place every idea.

`fit_themes` is the whole method. Groups start in a sample and are refined as the components of a
multinomial mixture. Groups that share their ideas are joined by modularity, and refined again.
The final model places every idea from its text alone. Sub-themes are the themes of one theme.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    group_count,
    group_sizes,
    indicator,
    ranks_within,
    renumber,
    row_totals,
    rows_of,
    scale_columns,
    with_values,
)
from lla.errors import LlaError
from lla.graph.communities import check_algorithm, find_communities
from lla.graph.constraints import (
    Bounds,
    Constraints,
    constrain,
    seed_pins,
    theme_bounds,
    with_new_themes,
)
from lla.graph.mixture import (
    MODEL_SAMPLE,
    Grouping,
    Posterior,
    ThemeModel,
    em_step,
    fit_model,
    holds_seed,
    softmax,
    supported,
)
from lla.graph.network import Network, word_network
from lla.graph.weighting import MOST_WORDS, TermMatrix, term_matrix
from lla.text.vocabulary import Words, first_rows
from lla.vectors.neighbours import unit_rows
from lla.vectors.tfidf import inverse_frequency

# Key words are chosen among this many times as many of the heaviest words.
_CANDIDATES = 5
# The ideas with the rarest words start as one group, in which a foreign theme can gather.
OUTLIER_SHARE = 0.01
# Rarity is averaged as if an idea had this many more words, so that one odd word is not enough.
_OUTLIER_PSEUDOCOUNT = 3

# Judged on this many of its words, an idea is torn between related groups and no others.
OVERLAP_TEMPERING = 2.0
# Two groups are linked when the smaller has this much modularity with the other, for its own 1.
LEAST_CLOSENESS = 0.3
# The subjects of natural text have a separation below this, as its ideas mix them.
WELL_SEPARATED = 0.6
# When the communities are too few or too large, the resolution rises by this factor.
_RESOLUTION_STEP, _RESOLUTION_STEPS = 1.15, 30
# Products of whole numbers are exact, so the threads of a BLAS cannot change their sum.
_GRAIN = 4096

# Key words per √ideas: several for each likely theme, so that a small one is not missed.
KEYWORDS_PER_ROOT, MOST_KEYWORDS = 2.8, 200
# Rounds after the first, and after each joining. More of them change little.
GROUP_ROUNDS, THEME_ROUNDS = 3, 2

# Filling one theme can empty another. If so many tries do not end that, the ideas are too alike.
_TRIES = 20
# This much more than a tie survives rounding.
_MARGIN = 1e-3

# Themes grow in at most this many ideas and word uses. A theme of 1 in 1,000 still shows in them.
GROWING_SAMPLE = (12_000, 600_000)
# The network only explains the themes, and its strong links show in this much text.
NETWORK_SAMPLE = (12_000, 60_000)
# The fit holds a share for each idea and theme, so its memory grows with their number.
MOST_ASKED = 500
# If most of fewer ideas than this support no theme, their nearest theme would be a wrong guess.
FEW_IDEAS = 100


def fit_themes(
    words: Words,
    *,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str = "leidenalg",
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Grouping:
    """Find the themes and place every idea. The first ideas must be a fair sample of all.

    ``count`` asks for exactly that many themes. ``seeds`` are word ids, and the k-th list becomes
    theme k. ``start`` is each idea's theme in an earlier analysis, or -1; those ideas stay
    together. ``algorithm`` finds the communities; the default leaves igraph's random generator
    alone. ``progress`` is called with the share done.

    >>> ids = np.array([0, 1] * 4 + [2, 3] * 4)
    >>> fit_themes(Words(ids, np.arange(9) * 2, 4, np.zeros(8, int))).theme.tolist()
    [1, 1, 1, 1, 0, 0, 0, 0]
    """
    report = progress or (lambda done: None)
    network = word_network(first_rows(words, *NETWORK_SAMPLE))
    report(0.1)
    model, theme, weak = find_themes(words, count, seeds, start, algorithm, seed)
    report(1.0)
    return Grouping(model, theme, weak, network)


def find_themes(
    words: Words,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str = "leidenalg",
    seed: int = 0,
) -> tuple[ThemeModel, Ints, Flags]:
    """Return the model, the themes and the weakly placed ideas of `fit_themes`."""
    check_algorithm(algorithm)
    _check_count(count, len(words), len(seeds))
    if start is not None and count is None and (start >= 0).any():
        start = with_new_themes(start, find_themes(words, algorithm=algorithm, seed=seed)[1])
    sample, wider = first_rows(words, *GROWING_SAMPLE), first_rows(words, *MODEL_SAMPLE)
    terms = term_matrix(sample, seeds)
    constraints, group = constrain(terms, seeds, start, count), np.full(len(sample), -1)
    if terms.placeable.any():
        bounds = theme_bounds(len(sample), count)
        group = grow_themes(terms, find_outliers(sample), constraints, bounds, algorithm, seed)
        if count is None:
            group = connected_parts(terms, group, constraints, bounds)
    if len(wider) > len(sample):
        model = fit_model(
            terms, group, max(group_count(group), constraints.fixed), constraints.pins
        )
        group, terms = model.place(wider)[0], term_matrix(wider, seeds)
    if count is None:
        group = np.where(supported(terms, group), group, -1)
    held = np.flatnonzero(constraints.held[: len(wider)] >= 0)
    group[held] = constraints.held[held]
    model, theme, weak = _final_model(
        wider, terms, group, seeds, constraints.fixed, firm=count is None
    )
    count = count or max(model.count, 1 if len(words.ids) else 0)
    if (group_sizes(theme) > 0).sum() < count:
        model = enforce_count(sample, theme[: len(sample)], count, seeds)
        if count == 1 and not seeds:
            model = replace(model, eligible=None)  # The only theme is the whole corpus.
        theme, weak = model.place(wider)
    if len(words) > len(wider):
        theme, weak = model.place(words)
    return model, theme, weak


def split_theme(
    words: Words, parts: int | None = None, people: Ints | None = None, *, seed: int = 0
) -> Ints:
    """Return a part, numbered from 0, for each idea of one theme; exactly ``parts`` if given.

    The parts are the themes of these ideas alone, or of the rows listed in ``people``. An idea that
    fits none joins the largest.

    >>> ids = np.array([0, 1] * 3 + [0, 2] * 3)
    >>> split_theme(Words(ids, np.arange(7) * 2, 3, np.zeros(6, int)), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    # A theme uses a small part of the vocabulary, and many arrays are as long as that.
    used, ids = distinct(words.ids)
    words = replace(words, ids=ids, size=len(used))
    model = find_themes(words if people is None else words.take(people), parts, seed=seed)[0]
    part = model.place(words)[0]
    return np.where(part >= 0, part, group_sizes(part, 1).argmax())


def find_subthemes(words: Words, theme: Ints, people: Ints | None = None, *, seed: int = 0) -> Ints:
    """Return each idea's sub-theme, numbered from 0 inside its theme, or -1 if it has no theme."""
    subtheme = np.full(len(words), -1, np.int32)
    people = np.arange(len(words)) if people is None else people
    for number in range(group_count(theme)):
        rows = np.flatnonzero(theme == number)
        own = np.searchsorted(rows, people[theme[people] == number])
        subtheme[rows] = split_theme(words.take(rows), None, own, seed=seed)
    return subtheme


def _check_count(count: int | None, ideas: int, seeds: int) -> None:
    most = min(ideas, MOST_ASKED)
    if count is not None and not max(seeds, 1) <= count <= most:
        raise LlaError(f"Cannot make {count} themes. Ask for {max(seeds, 1)} to {most}.")


def grow_themes(
    terms: TermMatrix,
    outliers: Flags,
    constraints: Constraints,
    bounds: Bounds,
    algorithm: str,
    seed: int,
) -> Ints:
    """Return each idea's theme, or -1 if it more likely has none."""

    def rounds(shares: Floats, number: int, least: float) -> Posterior:
        for _ in range(number):
            alive = _prune(shares, least, constraints.fixed, bounds.most if bounds.exact else 1)
            latest = em_step(terms, alive, constraints)
            shares = latest.shares
        return latest

    shares = _first_shares(terms, outliers, constraints, bounds)
    # Key words would only confirm themselves, so the first step weighs all terms alike.
    shares = em_step(terms, shares, constraints, weighted=False).shares
    # Near synonyms divide a theme's ideas among them, so no group is too small until it is joined.
    latest = rounds(shares, GROUP_ROUNDS, 1)
    overlap, sizes = overlaps(latest, terms.placeable), latest.shares.sum(axis=0)
    community = group_communities(overlap, sizes, bounds, constraints.fixed, algorithm, seed)
    latest = rounds(latest.shares @ indicator(community), THEME_ROUNDS, bounds.smallest)
    shares = latest.shares
    if shares.shape[1] > bounds.most:
        overlap, sizes = overlaps(latest, terms.placeable), shares.sum(axis=0)
        shares = shares @ indicator(join_closest(overlap, sizes, bounds, constraints.fixed))
    shares = rounds(shares, THEME_ROUNDS, bounds.smallest).shares
    return np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)


def _first_shares(
    terms: TermMatrix, outliers: Flags, constraints: Constraints, bounds: Bounds
) -> Floats:
    """Share out the ideas among the fixed groups, the key words' groups and the outliers."""
    keywords = min(int(KEYWORDS_PER_ROOT * len(terms) ** 0.5), MOST_KEYWORDS)
    seeded = constraints.seeded / np.maximum(constraints.seeded.sum(axis=1, keepdims=True), 1)
    free = (constraints.held[: len(terms)] < 0) & ~seeded.any(axis=1)
    earlier = np.zeros((len(terms), constraints.fixed - seeded.shape[1]), np.float32)
    found = keyword_shares(terms, max(keywords, 2 * bounds.fewest), free & ~outliers)
    return constraints.hold(np.hstack([seeded, earlier, found, (free & outliers)[:, None]]))


def keyword_shares(terms: TermMatrix, count: int, open_rows: Flags) -> Floats:
    """Choose up to ``count`` key words, and share out each open idea (row) among those it holds.

    With x an idea's unit tf-idf vector, the next key word has the highest Σ left·x(w)² over the
    ideas, and each idea's ``left``, at first 1, then shrinks by the factor 1 − x(w). So the key
    words cover all the ideas, and few of them are near synonyms.

    >>> from lla.graph.weighting import term_matrix
    >>> words = Words(np.array([0, 1, 0, 1, 2, 2]), np.array([0, 2, 4, 5, 6]), 3, np.zeros(4, int))
    >>> keyword_shares(term_matrix(words), 2, np.ones(4, bool)).tolist()
    [[0.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 0.0]]
    """
    idf = inverse_frequency(terms.ideas, len(terms)).astype(np.float32)
    idf[-1] = 0
    vectors = unit_rows(scale_columns(terms.matrix, idf))
    squares = with_values(vectors, vectors.data**2).T.tocsr()
    # A further language's own words would start themes that only mean "written in that language".
    left = (open_rows & (terms.language == 0)).astype(np.float32)
    weight = squares @ left
    heaviest = np.argsort(-weight, kind="stable")[: _CANDIDATES * count]
    squares = squares[heaviest[weight[heaviest] > 0]]
    chosen: list[int] = []
    for _ in range(min(count, squares.shape[0])):
        weight = squares @ left
        weight[chosen] = -1
        chosen.append(int(weight.argmax()))
        cells = slice(*squares.indptr[chosen[-1] : chosen[-1] + 2])
        left[squares.indices[cells]] *= 1 - np.sqrt(np.minimum(squares.data[cells], 1))
    shares = squares[np.array(chosen, int)].T.tocsr().toarray()
    shares *= (open_rows / np.maximum(shares.sum(axis=1), 1e-9)).astype(np.float32)[:, None]
    return shares


def find_outliers(words: Words) -> Flags:
    """Mark the hundredth of the ideas whose words are rarest, by the mean of df^−½."""
    holds = words.counts.sign()
    rarity = np.maximum(holds.sum(axis=0), 1) ** -0.5
    mean_rarity = holds @ rarity / (row_totals(holds) + _OUTLIER_PSEUDOCOUNT)
    marked = np.zeros(len(words), bool)
    marked[np.argsort(-mean_rarity, kind="stable")[: int(OUTLIER_SHARE * len(words))]] = True
    return marked


def _prune(shares: Floats, least: float, fixed: int, fewest: int) -> Floats:
    """Dissolve groups of under ``least`` ideas, except the fixed and the ``fewest`` largest."""
    sizes = shares.sum(axis=0)
    sizes[:fixed] = np.inf
    kept = sizes >= min(least, np.sort(sizes)[-fewest:][0])
    return np.ascontiguousarray(shares if kept.all() else shares.compress(kept, axis=1))


def overlaps(latest: Posterior, placeable: Flags) -> Floats:
    """Return E(a, b) = Σ P(a | idea)·P(b | idea): the ideas that two groups have in common."""
    posterior = softmax(OVERLAP_TEMPERING * latest.fit[placeable] + latest.log_prior)
    whole = np.rint(posterior * _GRAIN).astype(np.float64)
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
    overlap: Floats, sizes: Floats, bounds: Bounds, fixed: int, algorithm: str, seed: int
) -> Ints:
    """Return each group's community, at the lowest resolution from 1 that fits the ``bounds``.

    Communities that hardly overlap are the corpus's own subjects, however few and large they are.
    The first ``fixed`` groups keep their numbers.
    """
    network, alone = group_network(overlap), np.arange(len(overlap))
    pinned = np.where(alone < fixed, alone, -1) if fixed else None
    fewest = min(bounds.fewest, (sizes >= bounds.smallest).sum())
    for step in range(_RESOLUTION_STEPS):
        resolution = _RESOLUTION_STEP**step
        community = find_communities(
            network, algorithm=algorithm, resolution=resolution, seed=seed, pinned=pinned
        )
        ideas = np.bincount(community, sizes)
        largest = ideas[np.bincount(community) > 1].max(initial=0)
        enough = (ideas >= bounds.smallest).sum() >= fewest
        plain = separation(overlap, community) >= WELL_SEPARATED
        if (enough and largest <= bounds.largest) or (plain and (enough or not bounds.exact)):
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


def join_closest(overlap: Floats, sizes: Floats, bounds: Bounds, fixed: int) -> Ints:
    """Join the two closest groups while there are too many, into large themes as a last resort.

    >>> overlap = np.array([[4.0, 0, 3], [0, 5, 0], [3, 0, 4]])
    >>> join_closest(overlap, overlap.sum(axis=1), Bounds(2, 2, 1, 19), 0).tolist()
    [0, 1, 0]
    """
    overlap, into = overlap.copy(), np.arange(len(overlap))
    while len(overlap) > max(bounds.most, fixed):
        ideas = np.bincount(into, sizes)
        # The arc tangent spans less than π, so no closeness makes up for too large a theme.
        merit = np.arctan(closeness(overlap)) - np.pi * (ideas[:, None] + ideas > bounds.largest)
        merit[:fixed, :fixed] = -np.inf
        np.fill_diagonal(merit, -np.inf)
        kept, gone = sorted(divmod(int(merit.argmax()), len(merit)))
        overlap[kept] += overlap[gone]
        overlap[:, kept] += overlap[:, gone]
        others = np.arange(len(overlap)) != gone
        overlap = overlap[others][:, others]
        into = renumber(np.where(into == gone, kept, into), others)
    return into


def connected_parts(
    terms: TermMatrix, theme: Ints, constraints: Constraints, bounds: Bounds
) -> Ints:
    """Divide each theme into the connected components of its ideas and their words.

    Smoothing lets a small theme gather answers with which it has no word in common. The largest
    component keeps the theme, or in a codebook's theme those with its words, and an earlier theme
    stays whole. Any other that is large enough becomes a theme, as do ideas without a theme that
    all hold one word.
    """
    uses, count = terms.matrix[:, :-1], max(group_count(theme), constraints.fixed)
    rows = rows_of(uses.indptr)
    _, node = distinct((theme[rows] + np.int64(1)) * uses.shape[1] + uses.indices)
    part = _components(rows, node, len(terms))
    sizes, owner = np.bincount(part), np.full(group_count(part), -1)
    owner[part] = theme
    stays = (owner >= 0) & ((ranks_within(owner, sizes) == 0) | (owner < constraints.fixed))
    if constraints.pins is not None:
        seeded = np.bincount(part, holds_seed(terms, theme, constraints.pins)) > 0
        stays &= seeded | (owner >= group_count(constraints.pins))
    one_word = np.bincount(part[rows], np.bincount(node)[node] == sizes[part[rows]], len(sizes)) > 0
    new = ~stays & (sizes >= bounds.smallest) & ((owner >= 0) | one_word)
    new &= ranks_within(new, sizes) < bounds.most
    return np.select([stays, new], [owner, count + np.cumsum(new) - 1], -1)[part]


def _components(rows: Ints, node: Ints, size: int) -> Ints:
    """Number the components of a bipartite graph's ``size`` rows, by minimum-label propagation.

    Importing scipy's csgraph would take longer than most fits.
    """
    label = np.arange(size)
    while True:
        least, before = np.full(group_count(node), size), label.copy()
        np.minimum.at(least, node, before[rows])
        np.minimum.at(label, before[rows], least[node])
        while not np.array_equal(label, label[label]):
            label = label[label]
        if np.array_equal(label, before):
            return distinct(label)[1]


def _final_model(
    words: Words, terms: TermMatrix, group: Ints, seeds: Sequence[Ints], fixed: int, *, firm: bool
) -> tuple[ThemeModel, Ints, Flags]:
    """Fit the model, and dissolve the themes with too few ``firm`` ideas, or the empty ones.

    The first ``fixed`` are the user's seeds and earlier themes, which need no firm ideas.
    """
    pins, count = seed_pins(terms, seeds), max(group_count(group), len(seeds))
    least = theme_bounds(len(words)).smallest if firm else 1
    assign_unmarked = not firm or len(words) >= FEW_IDEAS or 2 * (group >= 0).sum() > len(words)
    while True:
        model = replace(fit_model(terms, group, count, pins), assign_unmarked=assign_unmarked)
        theme, weak = model.place(words)
        sizes = group_sizes(theme[~weak] if firm else theme, count)
        number, used = np.arange(count), group_sizes(theme, count) > 0
        kept = (sizes >= least) | (number < len(seeds)) | ((number < fixed) & used)
        if kept.all():
            return model, theme, weak
        group, count, fixed = renumber(group, kept), int(kept.sum()), int(kept[:fixed].sum())


def enforce_count(words: Words, theme: Ints, count: int, seeds: Sequence[Ints]) -> ThemeModel:
    """Split the largest themes until there are ``count``, and return a model that fills them all.

    >>> words = Words(np.arange(3), np.arange(4), 3, np.zeros(3, int))
    >>> sorted(enforce_count(words, np.full(3, -1), 3, []).place(words)[0].tolist())
    [0, 1, 2]
    """
    # The ideas may differ only in words that nobody else uses, so the first ideas' words all count.
    used = words.ids[np.sort(np.unique(words.ids, return_index=True)[1])]
    terms = term_matrix(words, [*seeds, used[:MOST_WORDS]])
    pins, theme = seed_pins(terms, seeds), theme.copy()
    if pins is not None:
        for seed in np.flatnonzero(group_sizes(theme, count)[: len(seeds)] == 0):
            theme[terms.matrix @ (pins == seed) > 0] = seed
    for number in np.flatnonzero(group_sizes(theme, count) == 0):
        theme[_new_part(terms, theme, count)] = number
    model = fit_model(terms, theme, count, pins)
    for _ in range(_TRIES):
        empty = np.flatnonzero(group_sizes(model.place(words)[0], count) == 0)
        if len(empty) == 0:
            return model
        if not np.isin(empty, theme).all():
            break
        model = _raise_priors(model, words, theme, empty)
    raise _too_alike(count)


def _new_part(terms: TermMatrix, theme: Ints, count: int) -> Ints:
    """Return the ideas that share the best dividing word of the largest theme that has one.

    The ideas with no theme count as one, and may leave it all together.
    """
    sizes = np.bincount(theme + 1, minlength=group_count(theme) + 1)
    for number in np.argsort(-sizes, kind="stable") - 1:
        rows = np.flatnonzero((theme == number) & terms.placeable)
        holds = terms.matrix[rows][:, :-1].sign()
        inside = holds.sum(axis=0)
        merit = inside**2 / np.maximum(terms.ideas[:-1], 1) * (len(rows) + (number < 0) - inside)
        if merit.max(initial=0) > 0:
            return rows[holds[:, [merit.argmax()]].nonzero()[0]]
    raise _too_alike(count)


def _raise_priors(model: ThemeModel, words: Words, theme: Ints, empty: Ints) -> ThemeModel:
    """Raise ln P(k) of each empty theme until the nearest of its own ideas is placed in it."""
    rows = np.flatnonzero(np.isin(theme, empty))
    scores = np.vstack([block.scores for block in model.blocks(words.take(rows))])
    gaps = np.full(model.count, np.inf, np.float32)
    np.minimum.at(gaps, theme[rows], scores.max(axis=1) - scores[np.arange(len(rows)), theme[rows]])
    log_prior = model.log_prior.copy()
    log_prior[empty] += gaps[empty] + _MARGIN
    return replace(model, log_prior=log_prior)


def _too_alike(count: int) -> LlaError:
    return LlaError(f"The ideas are too alike to make {count} themes. Ask for fewer.")
