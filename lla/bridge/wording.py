"""Events as word vectors, and how far each idea uses their words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis import Analysis
from lla.bridge.events import Events
from lla.io.messages import listed, quoted
from lla.text import tokenize
from lla.text.latent import Latent, fit_latent
from lla.text.ragged import Flags
from lla.text.vectors import Floats, unit_rows, with_values, word_vectors

# Patterns enough to keep the events apart, and few enough to join words that mean the same.
_FEWEST_PATTERNS, _PATTERNS_PER_EVENT, _MOST_PATTERNS = 60, 2, 150
# In a smaller corpus, even an event that people wrote about lacks most of its words.
_IDEAS_TO_MISS_WORDS = 200


@dataclass(frozen=True, eq=False)
class Wording:
    """The voters (``ideas``) and the events as unit rows over the corpus's words.

    ``names`` has each event's name alone, and ``found`` the share of its words that ideas use.
    """

    ideas: csr_array
    events: csr_array
    names: csr_array
    found: Floats
    described: Flags
    seed: int

    @cached_property
    def latent(self) -> Latent:
        """The main patterns of the corpus."""
        rank = np.clip(_PATTERNS_PER_EVENT * len(self.found), _FEWEST_PATTERNS, _MOST_PATTERNS)
        return fit_latent(self.ideas, int(rank), self.seed)

    @cached_property
    def loads(self) -> Floats:
        """Each voter's load on each pattern."""
        return self.latent.project(self.ideas)

    @cached_property
    def cosines(self) -> Floats:
        """The cosine of each voter and each event."""
        return (self.ideas @ self.events.T).toarray()

    @cached_property
    def named(self) -> Floats:
        """How fully each voter holds each name: (share of the name's squared weights)²."""
        return (self._held @ self.names.power(2).T).power(2).toarray()

    @cached_property
    def unwritten(self) -> Flags:
        """The events that the ideas touch only by chance, if at all.

        Most of such an event's words are missing, and no idea holds two of them or its name.
        """
        shared = (self._held @ _marks(self.events).T).max(axis=0).toarray()
        stray = (self.found < 0.5) & (shared < 2) & (self.named.max(axis=0) < 1 - 1e-6)
        return (self.found == 0) | (stray & (self.ideas.shape[0] >= _IDEAS_TO_MISS_WORDS))

    @cached_property
    def _held(self) -> csr_array:
        return _marks(self.ideas)


def word_events(analysis: Analysis, events: Events) -> Wording:
    """Return each event as unit(unit(name) + unit(description)).

    A word that u events share tells less about each: it weighs idf / u in a name, and idf / √u in
    a description.
    """
    crowd, count = analysis.crowd, len(events)
    texts = [name.replace("_", " ") for name in events.names] + events.descriptions
    counts = tokenize(texts, analysis.model.reading).words.counts
    written = _marks(counts[:count] + counts[count:]).sum(axis=1)
    # Words that only set-aside rows or other copies use must match nothing.
    idf = crowd.idf * (crowd.parsed.word_ideas > 0)
    counts.resize(2 * count, len(idf))
    counts = with_values(counts, counts.data * (idf[counts.indices] > 0))
    counts.eliminate_zeros()
    names, descriptions = counts[:count], counts[count:]
    words = _marks(names + descriptions)
    names = word_vectors(names, idf / np.maximum(_marks(names).sum(axis=0), 1))
    descriptions = word_vectors(descriptions, idf / np.sqrt(np.maximum(words.sum(axis=0), 1)))
    # A word of one idea links it to no other, and only counts if an event asks for it.
    telling = (crowd.parsed.word_ideas > 1) | (words.sum(axis=0) > 0)
    ideas = word_vectors(crowd.parsed.voter_words.counts, idf * telling).copy()
    ideas.eliminate_zeros()
    return Wording(
        ideas,
        unit_rows(names + descriptions),
        names,
        words.sum(axis=1) / np.maximum(written, 1),
        np.diff(descriptions.indptr) > 0,
        analysis.options.seed,
    )


def wording_notes(wording: Wording, events: Events, spellings: pl.Series) -> list[str]:
    """Name the events whose words the corpus lacks."""
    notes = []
    for event, name in enumerate(map(quoted, events.names)):
        remedy = "Describe it in the words and the language of the ideas."
        if wording.found[event] == 0:
            notes.append(f"Event {name} shares no word with the ideas. {remedy}")
        elif wording.unwritten[event]:
            words = listed(spellings.gather(wording.events[[event]].indices).to_list())
            notes.append(
                f"Event {name} shares only {words} with the ideas, too little to go by. {remedy}"
            )
        elif events.descriptions[event].strip() and not wording.described[event]:
            notes.append(f"The description of {name} shares no word with the ideas. {remedy}")
    return notes


def _marks(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz))
