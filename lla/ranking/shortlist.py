"""`shortlist`: a reading list that covers the themes and repeats nothing.

It is greedy diverse selection, in the manner of maximal marginal relevance (Carbonell and
Goldstein, 1998). An idea's gain is its density among its nearest neighbours times the square of its
percentile, and each pick lowers the gain of the ideas like it. Rounds get their places by Adams'
apportionment.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_count
from lla.arrays import Flags, Floats, Ints, best_in_group, distinct, ranks_within
from lla.messages import counted, quoted
from lla.ranking.rounds import best_copies, idea_numbers, rank_in_rounds, round_column, row_rounds
from lla.text.copies import MANY, are_near
from lla.vectors.neighbours import Neighbours, nearest, unit_rows
from lla.vectors.tfidf import word_vectors

# This many neighbours tell how typical an idea is, and the nearer half what it is about.
_NEIGHBOURS = 10
# An idea's own words count this much beside each neighbour's cosine.
_OWN = 0.5
# A pick multiplies each gain by (1 − likeness) to this power: a likeness of 0.2 leaves 4%.
_REPULSION = 14
# An idea that shares no word still has a gain, which its standing then orders.
_LEAST_DENSITY = 0.01
# Neighbours are sought among this many ideas, so that time does not grow with the corpus.
_POOL = 4000
_NAMED_WORDS = 3
# A word in this many ideas counts in full when an entry's words are named.
_COMMON = 4
# No other idea can introduce a theme in which this share of the rows are one text.
_LEADING_SHARE = 1 / 3
# A reader would miss a theme with this share of the ideas. Taking all by size reaches fewer topics.
_LARGE_SHARE = 0.1
# More themes than this that a list leaves out would fill a screen.
_NAMED_THEMES = 60


@dataclass(frozen=True, eq=False)
class Candidates:
    """``rows`` in hash order, with their round, theme index, and percentile in the round.

    ``alike`` is a number that those of one round share if they are much alike. ``follows`` marks
    all but the best of such a group, if it has many wordings.
    """

    rows: Ints
    rounds: Ints
    themes: Ints
    standing: Floats
    alike: Ints
    follows: Flags

    def __len__(self) -> int:
        return len(self.rows)


def shortlist(analysis: Analysis, size: int) -> pl.DataFrame:
    """Return ``size`` ideas in reading order, each with a ``reason``. They are not winners.

    A longer list begins with the shorter one. With fewer different ideas than ``size``, it holds
    them all. See docs/ranking.md.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "more bike lanes!", "Plant trees", "n/a"])
    >>> sorted(shortlist(analysis, 3)["id"])
    ['1', '3']
    """
    ideas = candidates_of(check_analysis(analysis))
    turns = apportion(np.bincount(ideas.rounds), min(check_count(size, "size"), len(ideas)))
    copies = analysis.ideas["copies"].gather(ideas.rows).to_numpy()
    corpus, count = analysis.corpus, len(analysis.themes) + 1
    sizes = np.bincount(analysis.theme_index + 1, minlength=count)
    least = np.maximum(MANY, _LEADING_SHARE * sizes[ideas.themes + 1])
    leads = (copies >= least) & (ideas.themes >= 0)
    priority = np.where(sizes >= _LARGE_SHARE * corpus.active.sum(), sizes, 0)[1:]
    pool = _pool(ideas, leads)
    embedded = None if analysis.embeddings is None else analysis.embeddings.rows(ideas.rows[pool])
    blends, density = _smooth(_vectors(analysis, ideas.rows[pool]), ideas.alike[pool], embedded)
    listed = np.zeros(count, int)

    def round_order(number: int) -> Iterator[int]:
        own = np.flatnonzero(ideas.rounds[pool] == number)
        members = pool[own]
        standing, themes = ideas.standing[members], ideas.themes[members]
        for pick in _greedy_order(
            blends[own], density[own], standing, themes, leads[members], priority, listed
        ):
            yield members[pick]
        rest = np.setdiff1d(np.flatnonzero(ideas.rounds == number), members)
        yield from rest[np.argsort(-ideas.standing[rest], kind="stable")]

    orders = {
        number: _with_opposites(round_order(number), ideas, copies, corpus.words.counts)
        for number in np.unique(turns)
    }
    picks = []
    for number in turns:
        picks.append(next(orders[number]))
        listed[ideas.themes[picks[-1]]] += 1
    table = describe(analysis, ideas.rows[picks])
    reasons = pl.Series("reason", _reasons(analysis, table, ideas.rows[picks], turns))
    return table.insert_column(2, reasons)


def coverage(analysis: Analysis, ids: pl.Series) -> str:
    """Say how many themes some ideas reach, and name the others, the largest first."""
    themes = analysis.themes
    reached = analysis.ideas.filter(pl.col("id").is_in(ids.implode()))["theme"].drop_nulls()
    missed = themes.remove(pl.col("theme").is_in(reached.implode())).sort(-pl.col("ideas"), "theme")
    if missed.is_empty():
        return "Every theme has an entry." if len(themes) else "The ideas form no themes."
    names = [
        f"{quoted(label)} ({counted(n, 'idea')})" for label, n in missed["label", "ideas"].rows()
    ]
    if len(names) > _NAMED_THEMES:
        names[_NAMED_THEMES:] = [f"and {counted(len(names) - _NAMED_THEMES, 'smaller one')}"]
    return (
        f"The list has entries for {len(themes) - len(missed):,} of the "
        f"{counted(len(themes), 'theme')}. Left out: {'; '.join(names)}."
    )


def candidates_of(analysis: Analysis, without: Flags | None = None) -> Candidates:
    """Return each group's highest-ranked member, or of equals its first.

    A group with a member in ``without`` gives none.
    """
    corpus, rounds = analysis.corpus, row_rounds(analysis)
    ideas = idea_numbers(analysis)
    best = best_copies(analysis, ideas)
    standing = rank_in_rounds(analysis.merit[best], rounds[best]).centred + 0.5
    if without is not None:
        kept = np.bincount(ideas + 1, without)[1:] == 0
        best, standing = best[kept], standing[kept]
    alike = distinct(
        corpus.near_representative[best].astype(np.int64) * (int(rounds.max()) + 1) + rounds[best]
    )[1]
    follows = np.bincount(alike)[alike] >= MANY
    follows[best_in_group(alike, standing)] = False
    return Candidates(best, rounds[best], analysis.theme_index[best], standing, alike, follows)


def describe(analysis: Analysis, rows: Ints) -> pl.DataFrame:
    """Return what a reader needs of some ideas, with their ``round`` if there are rounds."""
    table = analysis.ideas["id", "text", "theme", "theme_label", "rank", "copies"]
    return table.with_columns(round_column(analysis))[rows]


def apportion(sizes: Ints, seats: int) -> Ints:
    """Say which round each place on the list goes to: one each, and then in proportion to size.

    This is Adams' method, under which a longer list never takes a place from a round.

    >>> apportion(np.array([2, 6]), 6).tolist()
    [1, 0, 1, 1, 1, 0]
    """
    owner = np.repeat(np.arange(len(sizes)), sizes)
    held = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    return owner[np.lexsort((-sizes[owner], held / sizes[owner]))[:seats]]


def _pool(ideas: Candidates, leads: Flags) -> Ints:
    """Return the same top share of each theme in each round, with the best of every one of both.

    Of a text's many wordings only the best is among them, and any of the ``leads``.
    """
    themes = ideas.themes + 1
    cell = distinct(ideas.rounds.astype(np.int64) * (themes.max() + 1) + themes)[1]
    depth = (ranks_within(cell, ideas.standing) + 0.5) / np.bincount(cell)[cell]
    depth[ideas.follows] = np.inf
    depth[leads] = 0
    for group in (themes, ideas.rounds):
        depth[best_in_group(group, ideas.standing - ideas.follows)] = 0
    return np.sort(np.argsort(depth, kind="stable")[: min(_POOL, np.isfinite(depth).sum())])


def _vectors(analysis: Analysis, rows: Ints) -> csr_array:
    """Return unit tf-idf rows over shared words, leaning on the words that tell themes apart."""
    corpus, themes = analysis.corpus, analysis.model.themes
    shared = np.flatnonzero(corpus.word_ideas > 1)
    # A word that the themes ignore, such as a form's boilerplate, gets the lowest weight.
    term_weight = np.append(themes.term_weight, themes.term_weight.min())[
        themes.column.take(shared, mode="clip")
    ]
    weights = corpus.idf[shared] * np.sqrt(term_weight)
    return word_vectors(corpus.words.counts[rows][:, shared], weights)


def _smooth(
    vectors: csr_array, group: Ints, embedded: Floats | None = None
) -> tuple[csr_array, Floats]:
    """Blend each unit row with its nearest rows, and sum its cosines to them.

    The blend is unit(½·own + Σ cosine·neighbour) over 5, and the sum, its density, is over 10.
    Rows of one ``group`` are not neighbours. With ``embedded`` rows, the blend is of those nearest
    in meaning, by their squared cosine, so that a pick also repels its paraphrases.

    >>> _smooth(csr_array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]]), np.arange(3))[1].round(2).tolist()
    [0.6, 1.4, 0.8]
    """
    found = nearest(vectors, vectors, _NEIGHBOURS, groups=(group, group))
    half = _NEIGHBOURS // 2
    if embedded is None:
        nearer = Neighbours(found.rows[:, :half], found.cosine[:, :half])
    else:
        alike = nearest(embedded, embedded, half, groups=(group, group))
        nearer = Neighbours(alike.rows, alike.cosine**2)
    blend = _OWN * vectors + nearer.graph(len(group)) @ vectors
    return unit_rows(blend), found.cosine.sum(axis=1)


def _greedy_order(
    blends: csr_array,
    density: Floats,
    standing: Floats,
    themes: Ints,
    leads: Flags,
    priority: Ints,
    listed: Ints,
) -> Iterator[int]:
    """Yield every row, in the order of gain = density·standing²·Π(1 − likeness to a pick)¹⁴.

    No theme gets a second pick before each has one. Until then a theme's ``priority`` counts before
    the gain, and so does being in ``leads`` within a theme. ``listed`` counts each theme's entries
    on the whole list, which other rounds add to, and its gains are divided by one more than that.
    """
    gain = np.log((density + _LEAST_DENSITY) * standing**2)
    transposed, waiting = blends.T.tocsr(), themes >= 0
    for _ in range(len(gain)):
        open_gain = gain - np.log1p(listed[themes])
        if waiting.any():
            rows = np.flatnonzero(waiting)
            urgency = (priority * (listed[:-1] == 0))[themes[rows]]
            rows = rows[urgency == urgency.max()]
            pick = int(rows[open_gain[rows].argmax()])
            if len(own := rows[leads[rows] & (themes[rows] == themes[pick])]):
                pick = int(own[open_gain[own].argmax()])
        else:
            pick = int(open_gain.argmax())
        yield pick
        likeness = (blends[[pick]] @ transposed).toarray()[0]
        gain += _REPULSION * np.log(np.maximum(1 - likeness, 1e-9))
        gain[pick] = -np.inf
        waiting &= themes != themes[pick]


def _with_opposites(
    order: Iterator[int], ideas: Candidates, copies: Ints, counts: csr_array
) -> Iterator[int]:
    """Pair a pick with the wording of it, or its denial, that most others sent, if many did.

    Words cannot tell "I support" from "I oppose" the same thing, and one alone would mislead.
    The one that more people sent comes first, as the list may end between them.
    """
    sent = np.flatnonzero(copies >= MANY)
    sent = sent[np.argsort(-copies[sent], kind="stable")]
    held = counts[ideas.rows[sent]].sign()
    seen: set[int] = set()
    groups: set[int] = set()
    for pick in order:
        if pick in seen:
            continue
        entries = [pick]
        if len(sent) and ideas.alike[pick] not in groups:
            near = ideas.alike[sent] == ideas.alike[pick]
            if copies[pick] >= MANY:
                own = counts[[ideas.rows[pick]]].sign()
                shared = (held @ own.T).toarray()[:, 0]
                near |= are_near(shared, np.diff(held.indptr), np.diff(own.indptr))
            rivals = sent[near & (sent != pick) & (ideas.rounds[sent] == ideas.rounds[pick])]
            entries += [rival for rival in rivals[:1] if rival not in seen]
        seen.update(entries)
        groups.update(ideas.alike[entries])
        yield from sorted(entries, key=lambda entry: -copies[entry])


def _reasons(analysis: Analysis, table: pl.DataFrame, rows: Ints, rounds: Ints) -> list[str]:
    """Say what each entry stands for, and which of its words no earlier one of its theme has."""
    corpus = analysis.corpus
    vectors = word_vectors(corpus.words.counts[rows], corpus.idf)
    # A word that hardly any other idea uses says little about what an entry stands for.
    weights = vectors.data * np.minimum(corpus.word_ideas[vectors.indices], _COMMON)
    themes = analysis.themes.rows_by_key("theme", named=True, unique=True)
    said: dict[tuple[int, int | None], set[int]] = {}
    reasons = []
    for place, idea in enumerate(table.iter_rows(named=True)):
        cells = slice(*vectors.indptr[place : place + 2])
        words = vectors.indices[cells][np.argsort(-weights[cells], kind="stable")].tolist()
        earlier = said.setdefault((rounds[place], idea["theme"]), set())
        fresh = [word for word in words if word not in earlier][:_NAMED_WORDS]
        theme, where = f"“{idea['theme_label']}”", " in its round" * ("round" in idea)
        if idea["theme"] is None:
            reason = "Fits no theme"
        elif not earlier:
            kind, size = (themes[idea["theme"]][name] for name in ("theme_class", "ideas"))
            reason = f"Introduces the {kind} theme {theme} ({counted(size, 'idea')})"
        elif fresh:
            reason = f"Adds to {theme}: {', '.join(corpus.tokens.spellings.gather(fresh))}"
        else:
            reason = f"Another view on {theme}"
        copies = f", sent {idea['copies']:,} times" if idea["copies"] > 1 else ""
        reasons.append(f"{reason}. Rank {idea['rank']:,}{where}{copies}.")
        earlier.update(words)
    return reasons
