"""The pairs and words that some rows hold, and how those rows wrote them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.lenses.voices import Voices
from lla.text.attributes import BETWEEN
from lla.text.phrases import commonest_phrases
from lla.text.ragged import Ints, gather, look_up, rows_of


@dataclass(frozen=True, eq=False)
class Terms:
    """Runs of content words: ``parts`` has the word ids at each place in them.

    ``held`` has a 1 for each term (column) of each row. ``starting`` has, for each content word of
    the corpus, the term that it starts, or -1.
    """

    voices: Voices
    parts: tuple[Ints, ...]
    held: csr_array
    starting: Ints

    def without(self, column: str | None) -> "Terms":
        """Drop the terms that hold a value of a column, where that column is an attribute.

        That "district=North" is typical of the North is no finding.
        """
        analysis = self.voices.analysis
        if column not in [attribute.column for attribute in analysis.options.attributes]:
            return self
        own = analysis.crowd.parsed.tokens.stems.str.starts_with(f"{column}=".lower()).to_numpy()
        held = self.held.copy()
        held.data[own[np.array(self.parts)].any(axis=0)[held.indices]] = 0
        held.eliminate_zeros()
        return Terms(self.voices, self.parts, held, self.starting)

    def phrases(self, term: Ints, cell: Ints | None = None, cells: Ints | None = None) -> pl.Series:
        """Return the commonest wording of each term.

        With ``cells``, a number for each row, it is the wording in that term's ``cell``: one group
        may ask for what another refuses.
        """
        parsed, size = self.voices.analysis.crowd.parsed, self.held.shape[1]
        wanted = np.zeros(size + 1, bool)
        wanted[term] = True
        at, offsets = gather(parsed.words.offsets, self.voices.rows)
        kept = np.flatnonzero(wanted[self.starting[at]])
        at, keys, found = at[kept], term.astype(np.int64), self.starting[at[kept]].astype(np.int64)
        if cell is not None and cells is not None:
            keys += cell.astype(np.int64) * size
            found += cells[rows_of(offsets)[kept]].astype(np.int64) * size
        order = np.argsort(keys)
        place = np.append(order, -1)[look_up(keys[order], found)]
        at, place = at[place >= 0], place[place >= 0]
        # A pair with an attribute stands nowhere in the text, and keeps this plain form.
        spelt = (pl.lit(parsed.tokens.spellings.gather(part[term])) for part in self.parts)
        plain = pl.select(phrase=pl.concat_str(spelt, separator=f" {BETWEEN} ")).to_series()
        if len(at) == 0:
            return plain
        last = at + len(self.parts) - 1
        written = commonest_phrases(parsed.tokens, parsed.clauses, at, last, place)
        return plain.scatter(np.unique(place), written)


def pairs_of(voices: Voices) -> Terms:
    """Return the word pairs of some rows.

    >>> import lla
    >>> from lla.lenses.voices import voices_of
    >>> pairs_of(voices_of(lla.analyze(["The cost of living"]))).phrases(np.array([0])).to_list()
    ['cost of living']
    """
    pairs = voices.analysis.crowd.parsed.pairs
    return Terms(voices, (pairs.first, pairs.second), pairs.held[voices.rows], pairs.starting)


def words_of(voices: Voices) -> Terms:
    """Return the content words of some rows."""
    words = voices.analysis.crowd.parsed.words
    held = words.counts[voices.rows].sign().astype(np.int8)
    return Terms(voices, (np.arange(words.size),), held, words.ids)
