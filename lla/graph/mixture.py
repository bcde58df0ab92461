"""A multinomial mixture of themes: its EM step, and the fitted model that places any idea.

Theme k is a distribution P(w | k) over the terms, and idea i's posterior is

    P(k | i) ∝ P(k) · exp(T(i) · Σ x(i, w) · ln P(w | k)),

where x is the idea's weighted term frequencies, scaled to sum to 1, and T(i) tempers the
likelihood. The E step is leave-one-out, as in collapsed variational Bayes (CVB0). The paper's
method has no mixture: its model places an idea by the community that holds most of its pairs.

With embeddings each theme also has a mean direction μ(k), as in a von Mises-Fisher mixture. The
words' exponent is then scaled down, and κ · cos(idea, μ(k)) is added to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    cell_values,
    column_totals,
    gather,
    group_count,
    group_sizes,
    heaviest,
    indicator,
    row_block,
    row_sums,
    row_totals,
    rows_of,
    scale_columns,
    scale_rows,
    slices,
    with_values,
)
from lla.graph.constraints import Constraints
from lla.graph.weighting import TermMatrix, has_known_word, term_frequencies, term_matrix
from lla.parallel import parallel_map
from lla.text.pairs import Pairs
from lla.text.vocabulary import Words, first_rows
from lla.vectors.embeddings import on_grid

# Every theme is taken to have used the mean word this often, and a word of t uses ∝ t^⅓ as often.
SMOOTHING, SMOOTHING_POWER = 0.25, 1 / 3
# A word's spread over the themes starts from this many uses spread evenly, as a few prove little.
TERM_WEIGHT_PRIOR = 4
# The words of one idea are not independent, so m of them count as T = 3.5·m^⅓.
TEMPERING, TEMPERING_POWER = 3.5, 1 / 3
# Size stops attracting ideas at this share, or the largest theme would feed on its own size.
PRIOR_CAP = 0.1
_TINY = 1e-6

# An embedding reads the same words again, so they count less. The concentration κ weighs a cosine.
WORDS_BESIDE_EMBEDDINGS, CONCENTRATION = 0.6, 18.0
# From this cosine to a theme, an idea needs no word to join it, and from this it is firmly in it.
# Unrelated sentences seldom reach the first.
_ELIGIBLE_COSINE, FIRM_COSINE = 0.2, 0.35
# Shares are rounded to this many steps, so that a centroid's sum is exact on any number of threads.
_SHARE_GRAIN = 4096

# A smaller share than this hardly raises its own idea's likelihood, so it is not left out.
_OWN_SHARE = 0.03
# The prior odds of the background component, which keeps unrelated ideas out of the others.
BACKGROUND_ODDS = 0.01

# A lesser membership than this is a word in passing.
LEAST_SHARE = 0.15
# The main theme leads by this much weight, so that no tie or rounding can hide it.
_LEAD = 1e-3

# A pair inside a community outvotes any number of single words.
_PAIR_VOTE = 4096.0

# Scores are made in blocks of this many cells, which stay in the processor's cache.
_BLOCK_CELLS = 1 << 19
# Leaving out a use of a word takes about as much time and room as so many cells.
_CELLS_PER_USE = 10
# An idea is weakly placed when words that mark its theme carry less than this share of its weight.
FIRM_SHARE = 0.2

# The weights are estimated from at most this many ideas and word uses. More hardly change them.
MODEL_SAMPLE = (50_000, 600_000)
# A word marks a theme when this many of its ideas use it, as two can be chance, ...
_MARKER_IDEAS = 3
# ... and the log-likelihood ratio against an even spread is this high (about p = 0.01).
_MARKER_EVIDENCE = 3.0
# Less will do while chance members still swell the theme (about p = 0.05).
_SUPPORT_EVIDENCE = 2.0
# A word ties an idea to a theme on slighter evidence. Any less would be chance.
_ELIGIBLE_IDEAS, _ELIGIBLE_EVIDENCE = 2, 1.0
# For a codebook's theme, these shares of the word's ideas hold a seed and lie in the theme. So
# "meal" ties an idea to Food, and "nice" does not.
_BESIDE_SEED, _INSIDE_SEEDED = 0.2, 0.5
# One word among three or fewer is what the idea is about.
_SOLID_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Posterior:
    """For each idea (row) and group (column): its share, and its mean ln P(word | group).

    With embeddings, ``cosine`` is the idea's to the rest of the group.
    """

    shares: Floats
    fit: Floats
    log_prior: Floats
    cosine: Floats | None = None


def em_step(
    terms: TermMatrix, shares: Floats, constraints: Constraints, *, weighted: bool = True
) -> Posterior:
    """One leave-one-out EM step of the mixture: shares ∝ P(k)·exp(T · mean ln P(w | k)).

    Each idea's own counts are taken out of the components, so a component lives only while its
    ideas predict each other. A background component, the whole corpus, competes too, so a row of
    shares may sum to less than 1. Without ``weighted``, all terms weigh the same, and
    embeddings play no part.
    """
    components = fit_components(terms, shares, constraints.pins, weighted=weighted)
    background, cosine = _background_scores(terms, components), None
    if terms.embedded is not None and weighted:
        cosine = leave_one_out_cosines(terms.embedded, shares)
        background *= WORDS_BESIDE_EMBEDDINGS
    fit, posterior = (np.empty(shares.shape, components.log_likelihood.dtype) for _ in range(2))
    placeable = terms.placeable

    def expect(block: slice) -> None:
        own, mass = shares[block], terms.mass[block]
        sums = row_block(components.uses, block) @ components.log_likelihood
        cells = np.flatnonzero(own > _OWN_SHARE)
        rows, groups = np.divmod(cells, own.shape[1])
        sums.ravel()[cells] += _leave_one_out(
            terms, components, rows + block.start, groups, own.take(cells)
        )
        np.divide(sums, np.maximum(mass, 1e-6)[:, None], out=fit[block])
        scores = np.multiply(fit[block], tempering_factors(mass)[:, None], out=sums)
        if cosine is not None:
            scores = WORDS_BESIDE_EMBEDDINGS * scores + CONCENTRATION * cosine[block]
        scores += components.log_prior
        best = scores.argmax(axis=1) + np.arange(len(scores)) * scores.shape[1]
        odds, found = background[block] - scores.take(best), softmax(scores)
        # The best group's odds against no group, over its share, are those of all groups together.
        against = np.exp(np.minimum(odds, 30)) * found.take(best)
        placed = (placeable[block] / (1 + against)).astype(np.float32)
        np.multiply(found, placed[:, None], out=posterior[block])

    work = components.uses.nnz + shares.size // _CELLS_PER_USE
    blocks = 1 + work * _CELLS_PER_USE // _BLOCK_CELLS
    parallel_map(expect, slices(len(terms), len(terms) // blocks + 1), work)
    return Posterior(constraints.hold(posterior), fit, components.log_prior, cosine)


@dataclass(frozen=True, eq=False)
class Components:
    """The mixture's parameters, with a row for each term and a column for each component.

    ``uses`` is F weighted by ``term_weight``. ``sums`` is N(w, k) + a(w), where a is the Dirichlet
    ``prior``. ``totals`` is N(k) + Σa for each language. ``log_likelihood`` is ln P(w | k), and
    ``log_prior`` is ln P(k).
    """

    term_weight: Floats
    uses: csr_array
    prior: Floats
    sums: Floats
    totals: Floats
    log_likelihood: Floats
    log_prior: Floats


def fit_components(
    terms: TermMatrix,
    shares: Floats | csr_array,
    pins: Ints | None = None,
    *,
    weighted: bool = True,
) -> Components:
    """The M step: P(w | k) = (N(w, k) + a(w)) / (N(k) + Σa), where N sums F by the shares.

    ``pins`` holds, for each column, the theme that gets all its uses, or -1.

    Each language's N(k) is scaled up to the whole corpus and divides that language's words. A
    theme then gains nothing from being written in one language.
    """
    totals = _dense(terms.language_mass @ shares) + _TINY
    totals *= totals.sum() / totals.sum(axis=1, keepdims=True)
    exposure = _mix_languages(terms, totals)
    term_weight = terms.base_weight.copy()
    if weighted:
        term_weight *= _term_weights(
            _sums(terms.matrix, shares, pins), exposure, terms.by_language.sum(axis=1)
        )
    if pins is not None:
        term_weight[pins >= 0] = term_weight.max()
    uses = scale_columns(terms.matrix, term_weight)
    uses = scale_rows(uses, terms.mass / np.maximum(row_totals(uses), _TINY))
    prior = (column_totals(uses) + _TINY) ** SMOOTHING_POWER
    prior *= SMOOTHING / prior.mean()
    sums = _sums(uses, shares, pins)
    sums += prior[:, None]
    log_likelihood = sums / (exposure + prior.sum())
    np.log(log_likelihood, out=log_likelihood)
    log_prior = np.log(np.minimum(shares.sum(axis=0) / len(terms), PRIOR_CAP) + _TINY)
    return Components(
        term_weight, uses, prior, sums, totals + prior.sum(), log_likelihood, log_prior
    )


def tempering_factors(mass: Floats) -> Floats:
    """Return T, the effective number of independent words in an idea with this sum of F."""
    return TEMPERING * mass**TEMPERING_POWER


def softmax(scores: Floats) -> Floats:
    """Turn each row of log odds into shares that sum to 1, in place.

    >>> softmax(np.log([[1.0, 3.0]]))
    array([[0.25, 0.75]])
    """
    scores -= scores.max(axis=1, keepdims=True)
    # Shares below e⁻³⁰ would be denormal numbers in later products, which are very slow.
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _term_weights(sums: Floats, exposure: Floats, uses: Floats) -> Floats:
    """Return √KL(q ‖ p) for each term, with q = P(k | w) and p = P(k): what it tells of k."""
    even = exposure / exposure.sum(axis=1, keepdims=True)
    placed = sums.sum(axis=1)
    # Uses in ideas without a theme count as spread evenly too.
    pseudocount = TERM_WEIGHT_PRIOR + np.maximum(uses - placed, 0)
    sums += pseudocount[:, None] * even
    sums /= (placed + pseudocount)[:, None]
    ratio = sums / even
    divergence = np.einsum("wk,wk->w", sums, np.log(ratio, out=ratio))
    return np.sqrt(np.maximum(divergence, 0) + 1e-4)


def _mix_languages(terms: TermMatrix, totals: Floats) -> Floats:
    """Return each word's N(k): the mean over the languages that use it. One row if there is one."""
    if len(totals) == 1:
        return totals
    mix = terms.by_language + _TINY
    return np.einsum("wl,lk->wk", mix / mix.sum(axis=1, keepdims=True), totals)


def _sums(uses: csr_array, shares: Floats | csr_array, pins: Ints | None) -> Floats:
    sums = _dense(uses.T @ shares)
    if pins is not None:
        pinned = np.flatnonzero(pins >= 0)
        whole = sums[pinned].sum(axis=1) + 1
        sums[pinned] = 0
        sums[pinned, pins[pinned]] = whole
    return sums


def _dense(matrix: Floats | csr_array) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray(order="C")


def _leave_one_out(
    terms: TermMatrix, components: Components, rows: Ints, groups: Ints, share: Floats
) -> Floats:
    """Return the change in Σ F·ln P(w | k) when each row's share leaves its group."""
    at, offsets = gather(components.uses.indptr, rows)
    word, use = components.uses.indices.take(at).astype(np.intp), components.uses.data.take(at)
    cell = np.repeat(np.arange(len(rows)), np.diff(offsets))
    before = components.sums.take(word * components.sums.shape[1] + groups.take(cell))
    after = np.maximum(before - use * share.take(cell), components.prior.take(word))
    mass, total = terms.mass[rows], components.totals[terms.language[rows], groups]
    rest = np.maximum(total - mass * share, components.prior.sum())
    return np.bincount(cell, use * np.log(after / before), len(rows)) - mass * np.log(rest / total)


def leave_one_out_cosines(embedded: Floats, shares: Floats) -> Floats:
    """Return cos(e, M − s·e) for each idea e and group, where M = Σ s·e over the shares s."""
    sums = np.rint(shares.T * _SHARE_GRAIN).astype(np.float64) @ embedded / _SHARE_GRAIN
    length = np.linalg.norm(sums, axis=1).astype(np.float32)
    product = embedded @ on_grid(sums).T * length
    own = shares * embedded.any(axis=1, keepdims=True)
    # The floor keeps rounding from giving a direction to a group of one.
    return (product - own) / np.sqrt(np.maximum(length**2 - own * (2 * product - own), 0.25))


def _background_scores(terms: TermMatrix, components: Components) -> Floats:
    """Return each idea's score under the words of all the other ideas together."""
    uses, prior, mass = components.uses, components.prior, terms.mass
    others = np.maximum(column_totals(uses)[uses.indices] - uses.data, 0) + prior[uses.indices]
    fit = row_totals(with_values(uses, uses.data * np.log(others))) / np.maximum(mass, 1e-6)
    fit -= np.log(np.maximum(mass.sum() - mass, 0) + prior.sum())
    return fit * tempering_factors(mass) + np.log(BACKGROUND_ODDS)


class Block(NamedTuple):
    """Some ideas: their words' weights, which sum to 1, and each theme's score and any cosine."""

    rows: slice
    uses: csr_array
    scores: Floats
    cosine: Floats | None = None


@dataclass(frozen=True, eq=False)
class ThemeModel:
    """The fitted mixture, which places ideas in themes.

    ``column`` gives each word's row in ``term_weight``, in ``log_likelihood``, which is
    ln P(word | theme), and in ``markers``, which says whether the word marks the theme.
    ``log_prior`` is ln P(theme), and ``word_theme`` is each word's own theme, or -1. With
    ``by_pairs``, the paper's method, the word pairs place an idea and only ``word_theme`` matters.
    Without ``assign_unmarked``, an idea that holds no marker of its best theme gets none.
    ``eligible`` says which words can bring an idea into each theme; with None, any known word can.
    ``centroids`` has each theme's unit mean embedding, if any were used.
    """

    column: Ints
    term_weight: Floats
    log_likelihood: Floats
    markers: Flags
    log_prior: Floats
    word_theme: Ints
    by_pairs: bool = False
    assign_unmarked: bool = True
    eligible: Flags | None = None
    centroids: Floats | None = None

    @property
    def count(self) -> int:
        """The number of themes."""
        return len(self.log_prior)

    def place(self, words: Words, pairs: Pairs | None = None) -> tuple[Ints, Flags]:
        """Return each idea's theme, and whether it is weakly placed.

        The theme has the highest ln P(k) + tempering · mean ln P(w | k), among those that a word
        of the idea ties it to. With no such word it is -1, and the idea is weakly placed. An
        embedding near a theme's centroid ties the idea to it too.
        """
        if self.by_pairs:
            votes = self._votes(pairs)
            return heaviest(votes), weak_votes(votes)
        theme, weak = np.full(len(words), -1, np.int32), np.ones(len(words), bool)

        def choose(rows: slice) -> None:
            theme[rows], weak[rows] = self._choose(self._score(words, rows))

        parallel_map(choose, self._runs(words), words.counts.nnz)
        return theme, weak

    def shares(self, words: Words, pairs: Pairs | None = None) -> csr_array:
        """Return each idea's shares in the themes. They sum to 1, unless it has no theme.

        A share is the weight of the idea's words that mark the theme. A word that marks the main
        theme counts for it alone, and the main theme always has the largest share.
        """
        if self.by_pairs:
            return as_shares(self._votes(pairs).astype(float))
        parts = [
            marked_weights(block.uses, self._choose(block)[0], self.markers, self.log_likelihood)
            for block in self.blocks(words)
        ]
        return as_shares(
            vstack(parts, format="csr") if parts else csr_array((len(words), self.count))
        )

    def blocks(self, words: Words) -> Iterator[Block]:
        """Score the ideas, a block at a time."""
        return (self._score(words, rows) for rows in self._runs(words))

    def _runs(self, words: Words) -> list[slice]:
        if self.count == 0 or len(words) == 0:
            return []
        return slices(len(words), max(_BLOCK_CELLS // self.count, 1))

    def _score(self, words: Words, rows: slice) -> Block:
        uses = term_frequencies(row_block(words.counts, rows), self.column, len(self.term_weight))
        tempering = tempering_factors(row_totals(uses))
        uses = scale_columns(uses, self.term_weight)
        uses = scale_rows(uses, 1 / np.maximum(row_totals(uses), 1e-12))
        scores = scale_rows(uses, tempering) @ self.log_likelihood
        cosine = None
        if self.centroids is not None and words.embeddings is not None:
            cosine = words.embeddings.rows(rows) @ self.centroids.T
            scores = WORDS_BESIDE_EMBEDDINGS * scores + CONCENTRATION * cosine
        scores += self.log_prior
        return Block(rows, uses, scores, cosine)

    def _choose(self, block: Block) -> tuple[Ints, Flags]:
        uses, best = block.uses, block.scores.argmax(axis=1)
        tied = has_known_word(uses)
        if self.eligible is not None:
            holds = cell_values(uses, self.eligible, best)
            loose = np.flatnonzero(row_totals(with_values(uses, uses.data * holds)) == 0)
            allowed = uses[loose] @ self.eligible > 0
            if block.cosine is not None:
                allowed |= block.cosine[loose] >= _ELIGIBLE_COSINE
            best[loose] = np.where(allowed, block.scores[loose], -np.inf).argmax(axis=1)
            tied[loose] = allowed.any(axis=1)
        marking = cell_values(uses, self.markers, best)
        marked = row_totals(with_values(uses, uses.data * marking))
        placed = tied if self.assign_unmarked else marked > 0
        firm = marked >= FIRM_SHARE
        if block.cosine is not None:
            near = block.cosine[np.arange(len(best)), best] >= FIRM_COSINE
            placed, firm = placed | near, firm | near
        return np.where(placed, best, -1), ~(placed & firm)

    def _votes(self, pairs: Pairs | None) -> csr_array:
        if pairs is None:
            raise TypeError("The paper's themes place ideas by their pairs.")
        return pair_votes(pairs, self.word_theme)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Fitted themes: the model, each idea's theme, and the weakly placed ideas."""

    model: ThemeModel
    theme: Ints
    weak: Flags


def theme_model(words: Words, theme: Ints) -> ThemeModel:
    """Return the model that places ideas as the given grouping does, such as an edited one.

    >>> words = Words(np.array([0, 0, 1, 1]), np.arange(5), 2, np.zeros(4, int))
    >>> theme_model(words, np.array([1, 1, 0, 0])).place(words)[0].tolist()
    [1, 1, 0, 0]
    """
    terms = term_matrix(first_rows(words, *MODEL_SAMPLE))
    return fit_model(terms, theme[: len(terms)], group_count(theme))


def fit_model(terms: TermMatrix, theme: Ints, count: int, pins: Ints | None = None) -> ThemeModel:
    """Return the model of ``count`` themes. A word belongs to the theme that uses it most."""
    word_theme = np.full(terms.matrix.shape[1] + 1, -1, np.int32)
    if count == 0:
        return word_model(word_theme[terms.column], by_pairs=False)
    components = fit_components(terms, indicator(theme, count), pins)
    ideas = _term_ideas(terms, theme, count)
    markers = _markers(terms, theme, ideas, _MARKER_EVIDENCE)
    word_theme[:-2] = np.where(ideas.any(axis=1), ideas.argmax(axis=1), -1)[:-1]
    if pins is not None:
        pinned = np.flatnonzero(pins >= 0)
        word_theme[pinned], markers[pinned, pins[pinned]] = pins[pinned], True
    return ThemeModel(
        terms.column,
        components.term_weight,
        components.log_likelihood,
        markers,
        components.log_prior,
        word_theme[terms.column],
        eligible=_eligible(terms, theme, ideas, pins),
        centroids=None if terms.embedded is None else _centroids(terms.embedded, theme, count),
    )


def _centroids(embedded: Floats, theme: Ints, count: int) -> Floats:
    return on_grid(indicator(theme, count).T @ embedded.astype(np.float64))


def word_model(word_theme: Ints, *, by_pairs: bool) -> ThemeModel:
    """Return a model without weights, which only knows each word's theme."""
    table = np.zeros((1, group_count(word_theme)), np.float32)
    column, term_weight = np.zeros_like(word_theme), np.ones(1, np.float32)
    return ThemeModel(column, term_weight, table, table > 0, table[0], word_theme, by_pairs)


def supported(terms: TermMatrix, theme: Ints) -> Flags:
    """Say which ideas hold a word that marks their theme. The others joined it by chance.

    Any word that three ideas use could be a theme. So none counts unless three of its ideas hold
    two of its marks, or say little besides one. With embeddings, an idea near the rest of its theme
    holds as good as two.
    """
    ideas = _term_ideas(terms, theme, max(group_count(theme), 1))
    markers = _markers(terms, theme, ideas, _SUPPORT_EVIDENCE)
    uses = terms.matrix
    marking = cell_values(uses, markers, theme)
    held = row_sums(marking, uses.indptr) * (theme >= 0)
    if terms.embedded is not None:
        members = indicator(theme, markers.shape[1]).toarray()
        cosine = (members * leave_one_out_cosines(terms.embedded, members)).sum(axis=1)
        held = held + 2 * (cosine >= FIRM_COSINE)
    solid = (held >= 2) | (held >= _SOLID_SHARE * terms.mass)
    real = group_sizes(theme[solid], markers.shape[1]) >= _MARKER_IDEAS
    return (held > 0) & real[theme]


def _term_ideas(terms: TermMatrix, theme: Ints, count: int) -> Ints:
    """Count the ideas of each theme (column) that use each term (row)."""
    uses = terms.matrix
    owners = np.repeat(theme, np.diff(uses.indptr))
    cells = (uses.indices * np.intp(count) + owners)[owners >= 0]
    return np.bincount(cells, minlength=uses.shape[1] * count).reshape(-1, count)


def _markers(
    terms: TermMatrix, theme: Ints, ideas: Ints, least: float, fewest: int = _MARKER_IDEAS
) -> Flags:
    """Say whether each word marks each theme, from c, the theme's ``ideas`` that use it.

    With e the number that chance would give, the Poisson log-likelihood ratio is c·ln(c/e) − c + e.
    A word that most of a theme's ideas use marks it too: a corpus on one subject has no contrast.
    """
    count = ideas.shape[1]
    word, owner = np.divmod(np.flatnonzero(ideas[:-1] >= fewest), count)
    size = group_sizes(theme, count)[owner]
    found, expected = ideas[word, owner], terms.ideas[word] * size / len(terms)
    evidence = found * np.log(found / expected) - found + expected
    markers = np.zeros(ideas.shape, bool)
    markers[word, owner] = (found >= expected) & ((evidence >= least) | (2 * found > size))
    return markers


def _eligible(terms: TermMatrix, theme: Ints, ideas: Ints, pins: Ints | None) -> Flags:
    """Say which words can bring an idea into each theme.

    A codebook's theme is about its seeds, so a word must also go with them, and be the theme's own.
    """
    eligible = _markers(terms, theme, ideas, _ELIGIBLE_EVIDENCE, _ELIGIBLE_IDEAS)
    if pins is not None:
        core = np.where(holds_seed(terms, theme, pins), theme, -1)
        beside = _term_ideas(terms, core, ideas.shape[1])
        tied = _markers(terms, core, beside, _ELIGIBLE_EVIDENCE, _ELIGIBLE_IDEAS)
        users = terms.ideas[:, None]
        tied &= (beside >= _BESIDE_SEED * users) & (ideas >= _INSIDE_SEEDED * users)
        eligible[:, : group_count(pins)] = tied[:, : group_count(pins)]
        eligible[pins >= 0, pins[pins >= 0]] = True
    # A theme whose ideas share no word, which only a user makes, has no better evidence to give.
    bare = ~eligible.any(axis=0)
    eligible[:-1, bare] = ideas[:-1, bare] > 0
    return eligible


def holds_seed(terms: TermMatrix, theme: Ints, pins: Ints) -> Flags:
    """Say which ideas hold a codebook's word for their own theme."""
    uses = terms.matrix
    own = pins[uses.indices] == theme[rows_of(uses.indptr)]
    return (row_sums(own, uses.indptr) > 0) & (theme >= 0)


def marked_weights(
    uses: csr_array, theme: Ints, markers: Flags, log_likelihood: Floats
) -> csr_array:
    """Sum each idea's word weights by the theme that they mark. Its own ``theme`` leads.

    A word that marks other themes only counts for the one in which it is likeliest.
    """
    likeliest = np.where(markers, log_likelihood, -np.inf).argmax(axis=1)
    row, word = rows_of(uses.indptr), uses.indices
    owner = np.where(markers[word, theme[row]], theme[row], likeliest[word])
    kept = markers[word, owner] & (theme[row] >= 0)
    main = indicator(theme, markers.shape[1])
    sums = csr_array((uses.data[kept].astype(float), (row[kept], owner[kept])), shape=main.shape)
    return sums.maximum(scale_rows(main, _row_maxima(sums) + _LEAD))


def as_shares(weights: csr_array) -> csr_array:
    """Drop each row's slight weights, but never its largest, and scale the rest to sum to 1.

    >>> as_shares(csr_array([[6.0, 1.0, 2.0], [0, 0, 0]])).toarray().tolist()
    [[0.75, 0.0, 0.25], [0.0, 0.0, 0.0]]
    """
    least = np.minimum(LEAST_SHARE * row_totals(weights), _row_maxima(weights))
    kept = with_values(weights, weights.data * (weights.data >= least[rows_of(weights.indptr)]))
    shares = scale_rows(kept, 1 / np.maximum(row_totals(kept), 1e-9)).copy()
    shares.eliminate_zeros()
    return shares


def _row_maxima(matrix: csr_array) -> Floats:
    maxima = np.zeros(matrix.shape[0])
    np.maximum.at(maxima, rows_of(matrix.indptr), matrix.data)
    return maxima


def pair_votes(pairs: Pairs, word_theme: Ints) -> csr_array:
    """Count each idea's pairs inside each theme. Their single words only break ties."""
    known = np.concatenate([word_theme, [-1]])
    first, second = (known.take(ids, mode="clip") for ids in (pairs.first, pairs.second))
    count = group_count(word_theme)
    votes = indicator(np.where(first == second, first, -1), count) * _PAIR_VOTE
    return pairs.held.astype(np.float32) @ (
        votes + indicator(first, count) + indicator(second, count)
    )


def weak_votes(votes: csr_array) -> Flags:
    """Say which ideas have no pair inside any theme."""
    return row_totals(votes) < _PAIR_VOTE
