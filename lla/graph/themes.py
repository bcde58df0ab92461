"""Theme discovery: network → communities → mixture → joined themes → every idea.

The modularity communities of the word-pair network start the components of a multinomial mixture,
several for each likely theme. EM refines them in a sample of the ideas. Components that share
their ideas are joined by agglomerative clustering, and refined again. The final model places every
idea from its text alone. Sub-themes are the themes of one theme's ideas.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    best_in_group,
    distinct,
    group_count,
    group_sizes,
    indicator,
    ranks_within,
    renumber,
    row_totals,
    rows_of,
    scale_columns,
    scale_rows,
    slices,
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
    FIRM_COSINE,
    MODEL_SAMPLE,
    Grouping,
    Posterior,
    ThemeModel,
    em_step,
    fit_model,
    holds_seed,
    leave_one_out_cosines,
    softmax,
    supported,
)
from lla.graph.network import Network, link, word_network
from lla.graph.weighting import MOST_WORDS, TermMatrix, term_matrix
from lla.parallel import one_blas_thread
from lla.text.vocabulary import Words, first_rows
from lla.vectors.neighbours import nearest, unit_rows
from lla.vectors.tfidf import inverse_frequency

# Themes grow in at most this many ideas and word uses. A theme of 1 in 1,000 still shows in them.
GROWING_SAMPLE = (12_000, 600_000)
# Components per √ideas: several for each likely theme, so that a small one is not missed.
COMPONENTS_PER_ROOT, MOST_COMPONENTS = 2.8, 200
# At resolution γ a community holds under about 1/γ of the weight, so γ is this per component.
RESOLUTION_PER_COMPONENT = 0.5
# Lighter links than this many of the heaviest join words too rare to steer a component.
MOST_LINKS = 2_000
# The ideas with the rarest words start as one group, in which a foreign theme can gather.
OUTLIER_SHARE = 0.01
# Rarity is averaged as if an idea had this many more words, so that one odd word is not enough.
_OUTLIER_PSEUDOCOUNT = 3

# Judged on this many of its words, an idea is torn between related groups and no others.
OVERLAP_TEMPERING = 2.0
# Two groups are one subject when the ideas' posteriors in them correlate above this.
LEAST_CLOSENESS = 0.2
# The subjects of natural text have a separation below this, as its ideas mix them.
WELL_SEPARATED = 0.6
# Products of whole numbers are exact, so the threads of a BLAS cannot change their sum.
_GRAIN = 4096
# So many ideas' shares stay in the processor's cache.
_OVERLAP_ROWS = 512

# Ideas that only their embeddings relate start a group if it raises their cosines by this much in
# all, which takes several. Such groups are sought among the first ideas.
_EXEMPLAR_GAIN, _EXEMPLAR_SAMPLE = 1.5, 2_000
# With embeddings, an idea's overlap is judged on this many words and this concentration.
OVERLAP_WORDS, OVERLAP_CONCENTRATION = 1.7, 6.5
# Embeddings tell apart all the niches of a large corpus. So past this many ideas the judgement
# softens, by this power of their number, ...
_SHARP_IDEAS, _SOFTENING_POWER = 500, 0.35
# ... unless the components already hold this share of their ideas' nearest neighbours. They are
# then the subjects themselves, and a sharper judgement joins only twins.
SELF_CONTAINED, _SHARPER = 0.8, 1.2
# That share shows in so many ideas, with so many neighbours each.
_PROBES, _NEIGHBOURS = 500, 4

# EM steps after the first, after the joining, and at the end. More of them change little.
STEPS = (3, 2, 6)
# Sub-themes take a fit for each theme. With this sample and these steps they match people's fine
# labels as well as with the full ones.
_SUBTHEME_SAMPLE, _SUBTHEME_STEPS = 600, (2, 1, 2)

# Filling one theme can empty another. If so many tries do not end that, the ideas are too alike.
_TRIES = 20
# This much more than a tie survives rounding.
_MARGIN = 1e-3

# The fit holds a share for each idea and theme, so its memory grows with their number.
MOST_ASKED = 500
# If most of fewer ideas than this support no theme, their nearest theme would be a wrong guess.
FEW_IDEAS = 100


def fit_themes(
    words: Words,
    network: Network | None = None,
    *,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str | None = None,
    seed: int = 0,
    steps: tuple[int, int, int] = STEPS,
) -> Grouping:
    """Find the themes and place every idea. The first ideas must be a fair sample of all.

    The communities of ``network``, by default the `word_network` of the ideas, start the themes.
    ``algorithm`` finds them: by default Newman's greedy method, which takes no chance, or with a
    ``seed`` other than 0 leidenalg. ``count`` asks for exactly that many themes. ``seeds`` are word
    ids, and the k-th list becomes theme k. ``start`` is each idea's theme in an earlier analysis,
    or -1; those ideas stay together.

    >>> ids = np.array([0, 1] * 4 + [2, 3] * 4)
    >>> fit_themes(Words(ids, np.arange(9) * 2, 4, np.zeros(8, int))).theme.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    """
    algorithm = algorithm or ("leidenalg" if seed else "greedy")
    check_algorithm(algorithm)
    _check_count(count, len(words), len(seeds))
    if count == 1:
        words = replace(words, embeddings=None)  # Centred, a whole corpus has no direction.
    sample, wider = first_rows(words, *GROWING_SAMPLE), first_rows(words, *MODEL_SAMPLE)
    network = word_network(wider) if network is None else network
    if start is not None and count is None and (start >= 0).any():
        fresh = fit_themes(words, network, algorithm=algorithm, seed=seed)
        start = with_new_themes(start, fresh.theme)
    terms, bounds = term_matrix(sample, seeds), theme_bounds(len(sample), count)
    constraints, group = constrain(terms, seeds, start, count), np.full(len(sample), -1)
    if terms.placeable.any():
        components = _component_count(len(sample), bounds)
        communities = term_communities(network, terms, components, algorithm, seed)
        shares = first_shares(terms, communities, components, find_outliers(sample), constraints)
        group = refine(terms, shares, constraints, bounds, steps)
        if count is None and terms.embedded is None:
            group = connected_parts(terms, group, constraints, bounds)
    if words.embeddings and words.embeddings.partial:
        words, sample, wider = (replace(each, embeddings=None) for each in (words, sample, wider))
        terms = replace(terms, embedded=None)
    if len(wider) > len(sample):
        found = max(group_count(group), constraints.fixed)
        group = fit_model(terms, group, found, constraints.pins).place(wider)[0]
        terms = term_matrix(wider, seeds)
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
    return Grouping(model, theme, weak)


def split_theme(
    words: Words,
    parts: int | None = None,
    people: Ints | None = None,
    *,
    seed: int = 0,
    counted: int | None = None,
) -> Ints:
    """Return a part, numbered from 0, for each idea of one theme; exactly ``parts`` if given.

    The parts are the themes of these ideas alone, or of the rows listed in ``people``. An idea that
    fits none joins the largest, among the first ``counted`` if given.

    >>> ids = np.array([0, 1] * 3 + [0, 2] * 3)
    >>> split_theme(Words(ids, np.arange(7) * 2, 3, np.zeros(6, int)), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    # A theme uses a small part of the vocabulary, and many arrays are as long as that.
    used, ids = distinct(words.ids)
    stems = None if words.stems is None else words.stems.gather(used)
    embeddings = words.embeddings and words.embeddings.centred_on()
    words = replace(words, ids=ids, size=len(used), stems=stems, embeddings=embeddings)
    sample = words if people is None else words.take(people)
    steps = STEPS if parts else _SUBTHEME_STEPS
    part = fit_themes(sample, count=parts, seed=seed, steps=steps).model.place(words)[0]
    return np.where(part >= 0, part, group_sizes(part[:counted], 1).argmax())


def find_subthemes(words: Words, theme: Ints, people: Ints | None = None, *, seed: int = 0) -> Ints:
    """Return each idea's sub-theme, numbered from 0 inside its theme, or -1 if it has no theme."""
    subtheme = np.full(len(words), -1, np.int32)
    people = np.arange(len(words)) if people is None else people
    for number in range(group_count(theme)):
        rows = np.flatnonzero(theme == number)
        own = np.searchsorted(rows, people[theme[people] == number][:_SUBTHEME_SAMPLE])
        subtheme[rows] = split_theme(words.take(rows), None, own, seed=seed)
    return subtheme


def _check_count(count: int | None, ideas: int, seeds: int) -> None:
    most = min(ideas, MOST_ASKED)
    if count is not None and not max(seeds, 1) <= count <= most:
        raise LlaError(f"Cannot make {count} themes. Ask for {max(seeds, 1)} to {most}.")


def _component_count(ideas: int, bounds: Bounds) -> int:
    return max(min(int(COMPONENTS_PER_ROOT * ideas**0.5), MOST_COMPONENTS), 2 * bounds.fewest)


def term_communities(
    network: Network, terms: TermMatrix, components: int, algorithm: str, seed: int
) -> csr_array:
    """Return each term's (row) membership of its community (column) in the network.

    It is the weight of the term's links inside the community, over that of the most linked term.
    A community's core is the same from one sample to the next, and its rim is chance. A term with
    no link, such as a one-word answer, is a community of its own.
    """
    size = terms.matrix.shape[1] - 1
    first, second = terms.column[network.first], terms.column[network.second]
    kept = (first != second) & (np.minimum(first, second) >= 0) & (np.maximum(first, second) < size)
    links = link(first[kept], second[kept], network.ideas[kept], network.weight[kept], size)
    links = links.heaviest(MOST_LINKS)
    resolution = RESOLUTION_PER_COMPONENT * components
    community = find_communities(links, algorithm=algorithm, resolution=resolution, seed=seed)
    community = distinct(np.where(community < 0, size + np.arange(size), community))[1]
    inner = links.weight * (community[links.first] == community[links.second])
    strength = np.bincount(links.first, inner, size) + np.bincount(links.second, inner, size) + 1e-9
    membership = strength / strength[best_in_group(community, strength)][community]
    return scale_rows(indicator(np.concatenate([community, [-1]])), np.append(membership, 0))


def first_shares(
    terms: TermMatrix, communities: csr_array, count: int, outliers: Flags, constraints: Constraints
) -> Floats:
    """Share out the ideas among the fixed groups, the ``count`` largest communities and outliers.

    With x an idea's unit tf-idf vector, its share of a community is ∝ Σ x(w)² · membership(w).
    """
    seeded = constraints.seeded / np.maximum(constraints.seeded.sum(axis=1, keepdims=True), 1)
    free = (constraints.held[: len(terms)] < 0) & ~seeded.any(axis=1)
    earlier = np.zeros((len(terms), constraints.fixed - seeded.shape[1]), np.float32)
    idf = inverse_frequency(terms.ideas, len(terms)).astype(np.float32)
    idf[-1] = 0
    vectors = unit_rows(scale_columns(terms.matrix, idf))
    squares = scale_rows(with_values(vectors, vectors.data**2), (free & ~outliers) * np.float32(1))
    found = squares @ communities.astype(np.float32)
    # A further language's own words would start themes that only mean "written in that language".
    sizes = (terms.language == 0) @ found
    largest = np.argsort(-sizes, kind="stable")[:count]
    shares = found[:, largest[sizes[largest] > 0]].toarray()
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return constraints.hold(np.hstack([seeded, earlier, shares, (free & outliers)[:, None]]))


def find_outliers(words: Words) -> Flags:
    """Mark the hundredth of the ideas whose words are rarest, by the mean of df^−½."""
    holds = words.counts.sign()
    rarity = np.maximum(holds.sum(axis=0), 1) ** -0.5
    mean_rarity = holds @ rarity / (row_totals(holds) + _OUTLIER_PSEUDOCOUNT)
    marked = np.zeros(len(words), bool)
    marked[np.argsort(-mean_rarity, kind="stable")[: int(OUTLIER_SHARE * len(words))]] = True
    return marked


def refine(
    terms: TermMatrix,
    shares: Floats,
    constraints: Constraints,
    bounds: Bounds,
    counts: tuple[int, int, int],
) -> Ints:
    """Run EM from the ``shares``, and join the components. Return each idea's theme, or -1."""
    fixed, (component_steps, joined_steps, final_steps) = constraints.fixed, counts

    def steps(shares: Floats, number: int, least: float) -> Posterior:
        for _ in range(number):
            kept = _prune(shares, least, fixed, bounds.most if bounds.exact else 1)
            posterior = em_step(terms, kept, constraints)
            shares = posterior.shares
        return posterior

    # A community's own words would only confirm it, so the first step weighs all terms alike.
    shares = em_step(terms, shares, constraints, weighted=False).shares
    if terms.embedded is not None:
        shares = constraints.hold(_with_exemplars(terms.embedded, shares, bounds.most))
    # Near synonyms divide a theme's ideas among them, so no group is too small until it is joined.
    posterior = steps(shares, component_steps, 1)
    sharpness = 1 if terms.embedded is None else _sharpness(terms.embedded, posterior.shares)
    overlap, shares = overlaps(posterior, terms.placeable, sharpness), posterior.shares
    into = join_related(overlap, shares.sum(axis=0), bounds, fixed)
    posterior = steps(shares @ indicator(into), joined_steps, bounds.smallest)
    shares = posterior.shares
    if shares.shape[1] > bounds.most:
        overlap = overlaps(posterior, terms.placeable)
        into = agglomerate(overlap, shares.sum(axis=0), bounds, fixed, down_to=bounds.most)
        shares = shares @ indicator(into)
    shares = steps(shares, final_steps, bounds.smallest).shares
    return np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)


def _prune(shares: Floats, least: float, fixed: int, fewest: int) -> Floats:
    """Dissolve groups of under ``least`` ideas, except the fixed and the ``fewest`` largest."""
    sizes = shares.sum(axis=0)
    sizes[:fixed] = np.inf
    kept = sizes >= min(least, np.sort(sizes)[-fewest:][0])
    return np.ascontiguousarray(shares if kept.all() else shares.compress(kept, axis=1))


def _with_exemplars(embedded: Floats, shares: Floats, most: int) -> Floats:
    """Add up to ``most`` groups, around the ideas that words have not brought together.

    This is greedy facility location. Each exemplar takes the ideas that are nearer to it than to
    any group, and the next is the one that raises their cosines most.
    """
    served = leave_one_out_cosines(embedded, shares).max(axis=1, initial=FIRM_COSINE)
    pool = embedded[:_EXEMPLAR_SAMPLE]
    gains = pool @ pool.T - served[: len(pool), None]
    np.fill_diagonal(gains, 0)
    total = np.maximum(gains, 0, out=gains).sum(axis=0, dtype=float)
    group, count = np.full(len(shares), -1), 0
    while count < most and total.max() >= _EXEMPLAR_GAIN:
        cosine = embedded @ pool[total.argmax()]
        taken = np.flatnonzero(cosine > served)
        rows = taken[taken < len(pool)]
        left = np.maximum(gains[rows] - (cosine - served)[rows, None], 0)
        total -= (gains[rows] - left).sum(axis=0, dtype=float)
        gains[rows], served[taken], group[taken], count = left, cosine[taken], count, count + 1
    return np.hstack([shares * (group < 0)[:, None], indicator(group, count).toarray()])


def _sharpness(embedded: Floats, shares: Floats) -> float:
    """Return the inverse temperature at which the overlaps of embedded ideas are judged."""
    group, own = shares.argmax(axis=1), np.arange(len(embedded))
    found = nearest(embedded[:_PROBES], embedded, _NEIGHBOURS, groups=(own[:_PROBES], own))
    if (group[found.rows] == group[:_PROBES, None]).mean() >= SELF_CONTAINED:
        return _SHARPER
    return min(_SHARP_IDEAS / len(embedded), 1) ** _SOFTENING_POWER


def overlaps(posterior: Posterior, placeable: Flags, sharpness: float = 1) -> Floats:
    """Return E(a, b) = Σ P(a | idea)·P(b | idea): the ideas that two groups have in common."""
    fit, cosine, ideas = posterior.fit, posterior.cosine, np.flatnonzero(placeable)
    total = np.zeros((fit.shape[1], fit.shape[1]))
    # On a busy machine, threads wait for each other many times longer than these products take.
    with one_blas_thread():
        for rows in (ideas[run] for run in slices(len(ideas), _OVERLAP_ROWS)):
            if cosine is None:
                evidence = OVERLAP_TEMPERING * fit[rows]
            else:
                evidence = OVERLAP_WORDS * fit[rows] + OVERLAP_CONCENTRATION * cosine[rows]
            tempered = softmax(sharpness * evidence + posterior.log_prior)
            whole = np.rint(tempered * _GRAIN).astype(np.float64)
            total += whole.T @ whole
    return total / _GRAIN**2


def join_related(overlap: Floats, sizes: Floats, bounds: Bounds, fixed: int) -> Ints:
    """Return the theme that each group joins. The first ``fixed`` keep their numbers.

    Themes that hardly overlap are the corpus's own subjects, however few and large they are. Any
    others keep within the ``bounds``.
    """
    free = agglomerate(overlap, sizes, replace(bounds, fewest=1, largest=np.inf), fixed)
    ideas = np.bincount(free, sizes)
    enough = (ideas >= bounds.smallest).sum() >= bounds.fewest
    if separation(overlap, free) >= WELL_SEPARATED and (enough or not bounds.exact):
        return free
    if enough and ideas.max() <= bounds.largest:
        return free
    return agglomerate(overlap, sizes, bounds, fixed)


def agglomerate(
    overlap: Floats, sizes: Floats, bounds: Bounds, fixed: int, down_to: int | None = None
) -> Ints:
    """Join the two closest groups while they are close and within bounds, or ``down_to`` a count.

    Closeness is the correlation B(a, b) / √(B(a, a)·B(b, b)), where B = E − ddᵀ / Σd is the
    modularity matrix of the overlaps. A small foreign group is close to nothing, so it stays.

    >>> overlap = np.array([[4.0, 0, 3], [0, 5, 0], [3, 0, 4]])
    >>> agglomerate(overlap, overlap.sum(axis=1), Bounds(1, 3, 1, 19), 0).tolist()
    [0, 1, 0]
    """
    degree, into = overlap.sum(axis=1), np.arange(len(overlap))
    excess = overlap - np.outer(degree, degree) / max(degree.sum(), 1e-9)
    sizes, alive = sizes.astype(float), np.ones(len(overlap), bool)

    def merits(groups: Ints) -> Floats:
        own = np.maximum(excess.diagonal(), 1e-9)
        closeness = excess[groups] / np.sqrt(own[groups, None] * own)
        # A correlation spans 2, so no closeness makes up for too large a theme.
        merit = closeness - 3 * (sizes[groups, None] + sizes > bounds.largest)
        barred = (groups[:, None] == every) | (np.maximum(groups[:, None], every) < fixed) | ~alive
        return np.where(barred, -np.inf, merit)

    every = into.copy()
    merit = merits(every)
    while alive.sum() > max(down_to or 1, fixed):
        full = alive & (sizes >= bounds.smallest)
        if down_to is None and full.sum() <= bounds.fewest:
            merit[np.ix_(full, full)] = -np.inf
        kept, gone = sorted(divmod(int(merit.argmax()), len(merit)))
        if down_to is None and merit[kept, gone] <= LEAST_CLOSENESS:
            break
        excess[kept] += excess[gone]
        excess[:, kept] += excess[:, gone]
        sizes[kept] += sizes[gone]
        alive[gone], into[into == gone] = False, kept
        merit[gone] = merit[:, gone] = -np.inf
        merit[kept] = merit[:, kept] = merits(every[[kept]])[0]
    return renumber(into, alive)


def separation(overlap: Floats, community: Ints) -> float:
    """Return the modularity of E over the most that communities of these sizes could have.

    >>> separation(np.eye(2), np.array([0, 1]))
    1.0
    """
    share = overlap / max(overlap.sum(), 1e-9)
    chance = (np.bincount(community, share.sum(axis=1)) ** 2).sum()
    inside = share[community[:, None] == community].sum()
    return float((inside - chance) / max(1 - chance, 1e-6))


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
