"""The pairs and words that some rows hold, and how those rows wrote them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.lenses.voices import Voices
from lla.text.phrases import commonest_phrases
from lla.text.ragged import Ints, gather, look_up, rows_of


@dataclass(frozen=True, eq=False)
class Terms:
    """Runs of ``length`` content words. ``held`` has a 1 for each term (column) of each row.

    ``starting`` has, for each content word of the corpus, the term that it starts, or -1.
    """

    voices: Voices
    held: csr_array
    starting: Ints
    length: int

    def phrases(self, term: Ints, cell: Ints | None = None, cells: Ints | None = None) -> pl.Series:
        """Return the commonest wording of each term.

        With ``cells``, a number for each row, it is the wording in that term's ``cell``: one group
        may ask for what another refuses.
        """
        if len(term) == 0:
            return pl.Series("phrase", [], pl.String)
        parsed, size = self.voices.analysis.crowd.parsed, self.held.shape[1]
        wanted = np.zeros(size + 1, bool)
        wanted[term] = True
        at, offsets = gather(parsed.words.offsets, self.voices.rows)
        kept = np.flatnonzero(wanted[self.starting[at]])
        at, keys, found = at[kept], term.astype(np.int64), self.starting[at[kept]].astype(np.int64)
        if cell is not None and cells is not None:
            keys = keys + cell.astype(np.int64) * size
            found += cells[rows_of(offsets)[kept]].astype(np.int64) * size
        known, index = np.unique(keys, return_inverse=True)
        place = look_up(known, found)
        at, place = at[place >= 0], place[place >= 0]
        written = commonest_phrases(parsed.tokens, parsed.clauses, at, at + self.length - 1, place)
        return written.gather(index).alias("phrase")


def pairs_of(voices: Voices) -> Terms:
    """Return the word pairs of some rows.

    >>> import lla
    >>> from lla.lenses.voices import voices_of
    >>> pairs_of(voices_of(lla.analyze(["The cost of living"]))).phrases(np.array([0])).to_list()
    ['cost of living']
    """
    pairs = voices.analysis.crowd.parsed.pairs
    return Terms(voices, pairs.held[voices.rows], pairs.starting, 2)


def words_of(voices: Voices) -> Terms:
    """Return the content words of some rows."""
    words = voices.analysis.crowd.parsed.words
    return Terms(voices, words.counts[voices.rows].sign().astype(np.int8), words.ids, 1)
