"""Structured data as words: `district=Gràcia` and `amount=high` stand beside a row's text.

Zhao, Zhou and Bellonio (2018), section 2.1.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.text.forms import BREAK, encode
from lla.text.hashing import hash_sequences, hash_strings
from lla.text.negation import find_clauses
from lla.text.pairs import Pairs, extract_pairs
from lla.text.parsing import Parsed
from lla.text.ragged import Hashes, Ints, distinct, offsets_of, rows_of, spans
from lla.text.vocabulary import CLAUSE_END, FUNCTION
from lla.text.words import Words

BETWEEN = "&"


@dataclass(frozen=True, eq=False)
class ParsedRecords(Parsed):
    """Parsed rows, each of which ends with its own number of ``features``."""

    features: Ints

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs of the text, and each feature with every word and feature before it."""
        words, near = self.words, extract_pairs(self.tokens, self.clauses)
        at, _ = spans(words.offsets[1:] - self.features, self.features)
        row = words.rows[at]
        before, offsets = spans(words.offsets[row], at - words.offsets[row])
        which = rows_of(offsets)
        firsts = np.concatenate([near.first, words.ids[before]]).astype(np.int64)
        keys, pair = distinct(firsts * words.size + np.append(near.second, words.ids[at[which]]))
        rows = np.append(rows_of(near.held.indptr), row[which])
        columns = np.append(pair[near.held.indices], pair[len(near) :])
        held = csr_array((np.ones(len(rows), bool), (rows, columns)), (len(words), len(keys)))
        first, second = (part.astype(np.int32) for part in np.divmod(keys, max(words.size, 1)))
        starting = np.append(pair[: len(near)], np.int32(-1))[near.starting]
        return Pairs(first, second, held.astype(np.int8), starting)


def with_features(text: Parsed, features: pl.Series) -> ParsedRecords:
    """Append each row's list of features to its text, as a clause of content words."""
    tokens = text.tokens
    counts = features.list.len().to_numpy().astype(np.int64)
    written, spellings = encode(features.explode())
    stem, names = encode(spellings.str.to_lowercase())
    stems = pl.concat([tokens.stems, names.filter(~names.is_in(tokens.stems.implode()))])
    word = names.cast(pl.Enum(stems)).to_physical().to_numpy().astype(np.int32)[stem]

    # Each feature takes two forms: a break before a row's first or else "&", and itself.
    first = len(tokens.entries)
    added = np.column_stack([np.full(len(written), first + 1), written + first + 2])
    added[offsets_of(counts)[:-1][counts > 0], 0] = first
    at = np.repeat(tokens.offsets[1:], 2 * counts)
    # "No comment" beside a row's features says as little as a blank does.
    forms = np.where(tokens.answers[rows_of(tokens.offsets)], tokens.forms, first)
    forms = np.insert(forms, at, added.ravel())
    spelling = pl.concat([pl.Series([BREAK, BETWEEN]), spellings])
    uses = np.append([0, 0], np.bincount(written, minlength=len(spellings)))
    roles = np.append([CLAUSE_END, FUNCTION], word)
    # No text is in language -1, so a frozen reading never mistakes a spelling for one of these.
    more = {"spelling": spelling, "language": -1, "bare": spelling, "uses": uses, "word": roles}
    entries = pl.concat([tokens.entries, pl.DataFrame(more).cast(tokens.entries.schema)])

    ids = entries["word"].to_numpy()[forms]
    positions = np.flatnonzero(ids >= 0).astype(np.int32)
    offsets = tokens.offsets + offsets_of(2 * counts)
    starts = np.searchsorted(positions, offsets)
    tokens = replace(
        tokens,
        forms=forms,
        offsets=offsets,
        entries=entries,
        stems=stems,
        words=Words(ids[positions], starts, len(stems), tokens.words.languages),
        positions=positions,
    )
    return ParsedRecords(
        tokens,
        find_clauses(tokens),
        text.leader,
        text.voters,
        text.alike,
        counts,
        texts=text.texts,
        authors=text.authors,
    )


def parse_records(text: Parsed, features: pl.Series, names: Hashes, copies_vote: bool) -> Parsed:
    """Add features to parsed texts. ``names`` are hashes of the ids, which order equal rows.

    Only text makes a copy: that many records are alike is the very thing to be counted.
    """
    records = with_features(text, features)
    tokens = records.tokens
    content = hash_sequences(hash_strings(tokens.entries["spelling"])[tokens.forms], tokens.offsets)
    order = np.lexsort((names, content))
    textless = ~text.active & (records.features > 0)
    leader, alike = np.where(textless, np.arange(len(text)), [text.leader, text.alike])
    # Copies may differ in their features, and row order must not choose the one that leads.
    heirs = order[leader[order] >= 0]
    old, first = np.unique(leader[heirs], return_index=True)
    heir = np.full(len(text) + 1, -1, np.int32)
    heir[old] = heirs[first]
    leader = heir[leader]
    voting = leader[order] >= 0 if copies_vote else leader[order] == order
    return replace(records, leader=leader, alike=heir[alike], voters=order[voting])
