"""The fitted themes, as word weights that place any idea."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import Floats, group_count, group_sums, heaviest, indicator
from lla.graph.network import Network
from lla.text.ragged import Flags, Ints
from lla.text.words import Words

if TYPE_CHECKING:
    from lla.text.pairs import Pairs

CHUNK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class ThemeModel:
    """Word weights that place ideas in themes."""

    lift: csr_array
    cost: Floats
    focus: Floats
    word_theme: Ints
    by_pairs: bool = False

    @property
    def count(self) -> int:
        """The number of themes."""
        return len(self.cost)

    def place(self, words: Words, pairs: "Pairs | None" = None) -> tuple[Ints, Flags]:
        """Return each idea's theme, and whether it is weakly placed."""
        if self.by_pairs and pairs is not None:
            theme = place_by_pairs(pairs, self.word_theme)
            return theme, theme < 0
        theme = np.full(len(words), -1, np.int32)
        for rows, scores, known in self._scores(words):
            theme[rows] = np.where(known, scores.argmax(axis=1), -1)
        return theme, theme < 0

    def shares(self, words: Words, pairs: "Pairs | None" = None) -> csr_array:
        """Return each idea's share in each theme."""
        return indicator(self.place(words, pairs)[0], self.count)

    def _scores(self, words: Words) -> Iterator[tuple[slice, Floats, Flags]]:
        used = np.flatnonzero(self.focus > 0)
        weights = (self.lift[used].toarray() - self.cost) * self.focus[used, None]
        step = max(1, CHUNK_CELLS // max(self.count, 1))
        for start in range(0, len(words) if self.count else 0, step):
            part = damped(words.counts[start : start + step])[:, used]
            yield slice(start, start + step), part @ weights, np.diff(part.indptr) > 0


@dataclass(frozen=True, eq=False)
class Grouping:
    """Fitted themes: the model, each idea's theme, the weakly placed ideas, and the network."""

    model: ThemeModel
    theme: Ints
    weak: Flags
    network: Network


def damped(counts: csr_array) -> csr_array:
    return csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def place_by_pairs(pairs: "Pairs", word_theme: Ints) -> Ints:
    first, second = word_theme[pairs.first], word_theme[pairs.second]
    count = group_count(word_theme)
    votes = indicator(np.where(first == second, first, -1), count) * 4096.0
    votes = votes + indicator(first, count) + indicator(second, count)
    return heaviest(pairs.held.astype(np.float32) @ votes)


def word_focus(sums: csr_array) -> Floats:
    n = sums.T.toarray()
    p = (n.sum(axis=0) + 1e-9) / (n.sum() + 1e-9)
    q = (n + 10 * p) / (n.sum(axis=1, keepdims=True) + 10)
    return ((np.maximum((q * np.log(q / p)).sum(axis=1), 0) + 1e-4) * (n.sum(axis=1) > 0)).astype(
        np.float32
    )


def focused(uses: csr_array, focus: Floats) -> csr_array:
    out = uses.multiply(focus[None, :]).tocsr()
    return out.multiply((uses.sum(axis=1) / np.maximum(out.sum(axis=1), 1e-9))[:, None]).tocsr()


def prior_of(uses: csr_array, alpha: float) -> Floats:
    root = uses.sum(axis=0) ** 0.25
    return (alpha * root / max(root.sum() / max((root > 0).sum(), 1), 1e-9) + 1e-12).astype(
        np.float32
    )


def theme_model(words: Words, theme: Ints) -> ThemeModel:
    """Return the model that places ideas as the given grouping does."""
    uses = damped(words.counts)
    plain = group_sums(uses, theme)
    focus = word_focus(plain)
    uses = focused(uses, focus)
    prior = prior_of(uses, 0.13)
    lift = group_sums(uses, theme).T.tocsr()
    cost = np.log1p(lift.sum(axis=0) / prior.sum())
    lift.data = np.log1p(lift.data / np.repeat(prior, np.diff(lift.indptr)))
    return ThemeModel(lift, cost, focus, heaviest(plain.T.tocsr()))
