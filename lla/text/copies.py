"""Copies, near duplicates and campaigns, found by the same rules in a fit and for new rows.

*Copies* say the same but for case, punctuation, slips or a serial number, so one stands for all.
They have equal polynomial hashes. *Near duplicates* have stem sets with a high Jaccard index,
|A ∩ B| / |A ∪ B|. They may say opposite things, so they only share a vote in the game. MinHash with
banding (Broder 1997) proposes such pairs, and their exact overlap decides. A *campaign* is a text
with many near duplicates.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import (
    Flags,
    Floats,
    Hashes,
    Ints,
    best_in_group,
    consecutive,
    distinct,
    gather,
    look_up,
    row_sums,
    rows_of,
    run_starts,
    slices,
    spans,
    tally,
)
from lla.hashing import hash_sequences, hash_strings, mix
from lla.parallel import parallel_map, run_pair
from lla.text.clean import strip_markup
from lla.text.forms import BREAK
from lla.text.pairs import Clauses
from lla.text.spelling import slips
from lla.text.tokens import Tokens
from lla.text.vocabulary import FUNCTION, NEGATION

# So many copies, or so many wordings, of one text are no coincidence.
MANY = 5
# With this many wordings a text is a campaign, and a looser likeness is enough to join it.
CAMPAIGN = 12
# People hit on the same short answer unprompted, but not on a text of this many stems.
_LONG = 5

# Shorter words lie one slip from other real words: county and country, desert and dessert.
_SURE_SLIP = 8
# Serial numbers are more than a scale from 0 to 10 has, and inside a sentence ("repair block 7")
# more than a town has of most things.
_SERIAL_SET_OFF, _SERIAL_IN_SENTENCE = 12, 30
# Here "1. Mai" is a date, and no item of a list.
_ORDINAL_DOT = {
    *("basque", "czech", "danish", "estonian", "finnish", "german", "hungarian", "norwegian"),
    *("polish", "serbian", "turkish"),
}
# What tokens leave out, and yet can be the whole point: signs, emoji, links and addressees.
_SYMBOL = r"[\p{Sm}\p{Sc}\p{So}%]|(?-u:\B)-[0-9]|[:;]-?[()]|://\S+|www\.\S+|@[\w.]*\w"

# A language's commonest function words are articles and the like, which turn no sense. A word
# needs this many uses to show that it is one of them.
_COMMON, _LEAST_USES = 12, 10

_LEAST_JACCARD, _LEAST_SHARED = 0.6, 4
# In a short text a swapped word makes another idea: "raise the tax" and "lower the tax".
_LEAST_SHARED_WITH_SWAP = 6
_LOOSE_JACCARD, _LEAST_LOOSE = 0.5, 2
# A popular topic fades out, with many ideas that are only this alike. A campaign stands alone.
_FRINGE_JACCARD, _TIMES_FRINGE = 0.3, 2
# MinHash finds only some of a campaign's wordings, so a text with this many is looked at closely.
_LEAST_SEEN = 4
# The close looks read at most this many cells for each cell of the corpus, the likeliest first.
_EFFORT, _LEAST_EFFORT, _EFFORT_PER_LOOK = 1, 500_000, 2000
# Chains of similar texts are followed this far. Any further link stays apart.
_ROUNDS = 8

# Two ideas meet if they agree on all four hashes of any band: 89% do at a Jaccard of 0.6, 99% at
# 0.7. Four 16-bit hashes make one key.
_BANDS = 16
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
# A new row is compared with this many fitted ideas of each band, so its cost stays flat.
_MOST_CANDIDATES = 4
# So few new rows are first compared with all, which is quicker than hashing a corpus for nothing.
_SCANNED_ROWS = 32
_BLOCK_ROWS, _BLOCK_LINKS = 8192, 1 << 16


@dataclass(frozen=True, eq=False)
class Signatures:
    """Hashes of what each text says: ``whole``, and without a number that may be a serial number.

    The rows in ``numbered`` each have such a number. ``unnumbered`` is the hash without it, and
    ``set_off`` says whether punctuation parts it from the words. A row is there for its first
    number and its last. ``slipped`` marks the texts that were read with a slip put right.
    """

    whole: Hashes
    slipped: Flags
    numbered: Ints
    unnumbered: Hashes
    set_off: Flags

    def settled(self, originals: pl.Series) -> "Signatures":
        """Give texts the signatures of their ``originals`` in a larger corpus, where not null.

        Only that corpus shows whether a number is a serial number.
        """
        whole = originals.fill_null(pl.Series(self.whole)).to_numpy()
        flawed = self.slipped | (whole != self.whole)
        return Signatures(whole, flawed, self.numbered[:0], self.unnumbered[:0], self.set_off[:0])


def sign(tokens: Tokens, texts: pl.Series | None = None) -> Signatures:
    """Hash each text's words, numbers and symbols in their order. Symbols need the ``texts``.

    >>> from lla.text.tokens import tokenize
    >>> first, second, third = sign(tokenize(["Lights on", "lights, ON!", "Lights off"])).whole
    >>> bool(first == second != third)
    True
    """
    spelling = tokens.entries["spelling"]
    meant, extra = run_pair(
        lambda: _without_slips(tokens),
        lambda: np.zeros(len(tokens), np.uint64) if texts is None else _symbols(texts),
        len(tokens.forms),
    )
    if tokens.omitted is not None:
        # The same words under opposite form letters say different things.
        extra += tokens.omitted
    is_word = ~spelling.is_in([BREAK, "-", "/"]).to_numpy()
    is_break = (spelling == BREAK).to_numpy()
    is_number, is_slip = spelling.str.contains(r"^\d+$").to_numpy(), (meant != spelling).to_numpy()
    # "No, more cars" is the opposite of "No more cars".
    long = np.flatnonzero(np.diff(tokens.offsets) > 2)
    first, second, third = (tokens.forms[tokens.offsets[long] + step] for step in range(3))
    is_negation = tokens.entries["word"].to_numpy() == NEGATION
    extra[long[is_negation[first] & is_break[second] & is_word[third]]] += _SPREAD
    is_item = np.zeros(len(tokens), bool)
    if texts is not None:
        opening = np.flatnonzero(np.diff(tokens.offsets))
        opening = opening[is_number[tokens.forms[tokens.offsets[opening]]]]
        ends = r"\)" if _ORDINAL_DOT & set(tokens.preprocessor.languages) else "[.)]"
        is_item[opening] = texts.gather(opening).str.contains(rf"^\s*\d+{ends}\s").to_numpy()
    hashes = _hash_spellings(meant) * is_word
    factors = np.where(is_word, _SPREAD, np.uint64(1))

    def sign_block(rows: slice) -> tuple[np.ndarray, ...]:
        span, offsets = consecutive(tokens.offsets, rows)
        forms, symbols = tokens.forms[span].astype(np.intp), extra[rows]
        slipped = row_sums(is_slip.take(forms), offsets) > 0
        numbers = np.flatnonzero(is_number.take(forms))
        row = np.searchsorted(offsets, numbers, "right") - 1
        starts = offsets[:-1] + is_item[rows]
        numbers, row = numbers[numbers >= starts[row]], row[numbers >= starts[row]]
        outer = run_starts(row) | run_starts(row[::-1])[::-1]
        numbers, row = numbers[outer], row[outer]

        # A polynomial hash modulo 2⁶⁴, whose prefix sums give that of any span. Punctuation adds 0.
        powers, sums = np.ones(len(forms) + 1, np.uint64), np.zeros(len(forms) + 1, np.uint64)
        np.cumprod(factors.take(forms), out=powers[1:])
        np.cumsum(hashes.take(forms) * powers[:-1], out=sums[1:])
        scale, last = _inverse(powers[starts]), sums[offsets[1:]]
        after = (last[row] - sums[numbers + 1]) * _inverse(np.array([_SPREAD]))
        unnumbered = mix((sums[numbers] - sums[starts[row]] + after) * scale[row]) + symbols[row]
        whole = mix((last - sums[starts]) * scale) + symbols

        opens = (numbers == offsets[row]) | is_break[forms[numbers - 1]]
        closes = (numbers + 1 == offsets[row + 1]) | is_break[forms.take(numbers + 1, mode="clip")]
        return whole, slipped, row + rows.start, unnumbered, opens & closes

    blocks = parallel_map(sign_block, slices(len(tokens), _BLOCK_ROWS), len(tokens.forms))
    return Signatures(*map(np.concatenate, zip(*blocks, strict=True)))


def signed_spellings(tokens: Tokens) -> Hashes:
    """Return a hash of each entry, equal for those that a signature does not tell apart."""
    return _hash_spellings(_without_slips(tokens))


def _hash_spellings(spellings: pl.Series) -> Hashes:
    return hash_strings(spellings.str.replace_all(r"'|(\p{L})[.·-]", "$1"))


def _inverse(odd: Hashes) -> Hashes:
    """Invert modulo 2⁶⁴ by Newton's method, which doubles the 3 correct bits at each step."""
    inverse = odd.copy()
    for _ in range(5):
        inverse *= np.uint64(2) - odd * inverse
    return inverse


def _without_slips(tokens: Tokens) -> pl.Series:
    """Return each entry's spelling, or for a slip the spelling that was meant.

    There is no dictionary. A slip occurs once in the fitted corpus, and lies one key or its accents
    from a spelling that recurs. It must be long, or be read as that word anyway.
    """
    entries = tokens.entries
    known = entries if tokens.preprocessor.known is None else tokens.preprocessor.known
    spelling = pl.col("spelling")
    wordlike = spelling.str.contains(r"^\p{Ll}{5,}$")
    recurring = known.filter(wordlike)
    recurring = recurring.group_by("spelling").agg(uses=pl.sum("uses"), word=pl.max("word"))
    recurring = recurring.filter(pl.col("uses") > 1)
    typed = entries.with_row_index().filter(wordlike).join(recurring, "spelling", "anti")
    if typed.is_empty():
        return entries["spelling"]
    meant = recurring.select(bare=spelling, word=pl.struct(meant=spelling, id="word"))
    # A slip keeps a word's first letter, and ends in its last or, by a swap, in the one before.
    edges = [spelling.str.head(1) + spelling.str.slice(at, 1) for at in (-1, -2)]
    seen = typed.select(edges[0]).to_series().implode()
    near = meant.filter(recurring.select(edges[0].is_in(seen) | edges[1].is_in(seen))[:, 0])
    plain = pl.col("bare").str.normalize("NFD").str.replace_all(r"\p{M}", "")
    accented = meant.filter(pl.col("bare").str.contains("[^a-z]")).select("word", bare=plain)
    found = (
        pl.concat([slips(near, vowels=False), accented])
        .join(typed.select("index", own="word", bare=spelling), "bare")
        .unnest("word")
        .filter(
            (pl.col("bare").str.len_chars() >= _SURE_SLIP)
            | ((pl.col("own") == pl.col("id")) & (pl.col("own") >= 0))
        )
        .group_by("index")
        .agg(pl.min("meant"))
        .sort("index")
    )
    return entries["spelling"].clone().scatter(found["index"], found["meant"])


def _symbols(texts: pl.Series) -> Hashes:
    hashes = np.zeros(len(texts), np.uint64)
    rows = texts.str.contains(_SYMBOL).arg_true()
    found = strip_markup(texts.gather(rows)).str.to_lowercase().str.extract_all(_SYMBOL)
    hashes[rows.to_numpy()] = hash_strings(found.list.join(""))
    return hashes


def _without_serials(signatures: Signatures) -> Hashes:
    """Return each text's hash, leaving out a number if many texts differ in it and none repeats."""
    rows, without_serial = signatures.numbered, signatures.whole.copy()
    serial = (
        pl.DataFrame(
            {"row": rows, "rest": signatures.unnumbered, "whole": without_serial[rows]}
            | {"least": np.where(signatures.set_off, _SERIAL_SET_OFF, _SERIAL_IN_SENTENCE)}
        )
        .filter(pl.col("rest").is_duplicated())
        .filter(
            pl.len().over("rest") >= pl.max("least").over("rest"),
            pl.len().over("rest") == pl.n_unique("whole").over("rest"),
        )
        .unique("row", keep="last", maintain_order=True)
    )
    without_serial[serial["row"].to_numpy()] = serial["rest"].to_numpy()
    return without_serial


def find_groups(
    tokens: Tokens, clauses: Clauses, signatures: Signatures, active: Flags
) -> tuple[Ints, Ints, Ints]:
    """Return each row's two representatives, and the active rows in hash order.

    One stands for its copies, and one for its near duplicates. Both are -1 if it is not active.

    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["Put the tax up", "put the tax up!", "Put the tax down"]))
    >>> len(set(corpus.representative)), len(set(corpus.near_representative))
    (2, 1)
    """
    negated = has_negation(tokens, clauses)
    stems = stem_keys(tokens, negated)
    order = _hash_order(tokens, stems, np.flatnonzero(active))
    representative, near_representative = np.full((2, len(tokens)), -1, np.int32)
    if len(order) == 0:
        return representative, near_representative, order
    without_serial = _without_serials(signatures)[order]
    group = np.unique(without_serial, return_inverse=True)[1]
    flawed = signatures.slipped[order] | (without_serial != signatures.whole[order])
    representative[order] = order[best_in_group(group, -flawed.view(np.int8))][group]

    distinct_rows = order[representative[order] == order]
    senders = np.bincount(representative[order])[distinct_rows]
    near = find_near(tokens, negated, distinct_rows, stems[distinct_rows], senders)
    near_representative[distinct_rows] = distinct_rows[near]
    near_representative[order] = near_representative[representative[order]]
    return representative, near_representative, order


def stem_keys(tokens: Tokens, negated: Flags) -> Hashes:
    """Return a hash of each text's set of stems and its negation. Ideas are ordered by it."""
    counts = tokens.words.counts
    return row_sums(tokens.hashes[counts.indices], counts.indptr) + _salt(negated)


def find_near(tokens: Tokens, negated: Flags, rows: Ints, keys: Hashes, senders: Ints) -> Ints:
    """Return the place in ``rows`` of each one's near representative. Their ``keys`` must rise."""
    stem_set = np.cumsum(run_starts(keys)) - 1
    # Of the wordings with the same stems, the one that most people sent represents them.
    firsts = best_in_group(stem_set, senders)
    held, salt = _held(tokens.words.counts)[rows[firsts]], _salt(negated[rows[firsts]])
    return firsts[_near_representatives(held, tokens.hashes, salt)[stem_set]]


def near_misses(
    tokens: Tokens, clauses: Clauses, texts: pl.Series, rows: Ints
) -> tuple[Ints, Ints]:
    """Pair some rows with the first of them that says the same, though it is no copy.

    No list of opposites serves every language, so nothing may be replaced, moved or negated. One
    text may only have a few of the commonest function words more, and a word may have an ending
    more. Any other addition can turn the sense, as in "lift the ban" or "call off the strike".
    """
    entries, (at, offsets) = tokens.entries, gather(tokens.offsets, rows)
    spelling, word, forms = entries["spelling"], entries["word"].to_numpy(), tokens.forms[at]
    plain = (pl.col("word") == FUNCTION) & pl.col("spelling").str.contains(r"^\p{L}+$")
    uses = pl.col("uses") * plain
    common = (uses >= _LEAST_USES) & (uses.rank("max", descending=True).over("language") <= _COMMON)
    optional = entries.select(common).to_series().to_numpy()[forms]
    kept = ~optional & ~spelling.is_in([BREAK, "-", "/"]).to_numpy()[forms]
    hashes, negated = hash_strings(spelling), np.zeros(len(tokens.forms), np.uint64)
    hashes[word >= 0] = tokens.hashes[word[word >= 0]]
    negated[tokens.positions[clauses.denied]] = 1
    before = np.append(0, np.cumsum(kept))
    starts = before[offsets]
    keys = hash_sequences((hashes[forms] + negated[at])[kept], starts) + _symbols(
        texts.gather(rows)
    )
    if tokens.omitted is not None:
        keys += tokens.omitted[rows]
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    own = np.flatnonzero(firsts[group] != np.arange(len(rows)))
    other = firsts[group[own]]

    # An optional word is named with its place, so "from A to B" is not "to A from B".
    row = rows_of(offsets)[optional]
    named = distinct((before[:-1][optional] - starts[row]) << 32 | forms[optional])[1]
    held = csr_array((np.ones(len(row)), (row, named)), (len(rows), len(row) + 1)).astype(bool)
    sizes = np.diff(held.indptr)
    added = _shared(held, own, held, other) == np.minimum(sizes[own], sizes[other])
    (mine, places), theirs = gather(starts, own), gather(starts, other)[0]
    one, two = (pl.lit(spelling.gather(forms[kept][each])) for each in (mine, theirs))
    replaced = ~pl.select(one.str.starts_with(two) | two.str.starts_with(one))[:, 0].to_numpy()
    same = added & (row_sums(replaced, places) == 0)
    return rows[other[same]], rows[own[same]]


def count_wordings(representative: Ints, near_representative: Ints) -> Ints:
    """Return, for each row, how many copy groups it represents as near duplicates."""
    return np.bincount(
        near_representative[representative == np.arange(len(representative))],
        minlength=len(representative),
    )


def find_people(
    counts: csr_array,
    representative: Ints,
    near_representative: Ints,
    authors: Ints | None,
    senders: Ints | None = None,
) -> Ints:
    """Return a number for each row, the same for those that count as one person together.

    Those are one author's repeats, and a long text in many copies or in a campaign's wordings.
    In a sample, each row stands for its ``senders``.
    """
    size = len(representative)
    person, rows = np.arange(size), np.flatnonzero(representative >= 0)
    if authors is not None:
        named = rows[authors[rows] >= 0]
        repeat = distinct(authors[named].astype(np.int64) * size + near_representative[named])[1]
        person[named] = named[best_in_group(repeat, np.zeros(len(named)))][repeat]
    long = np.diff(counts.indptr) >= _LONG
    sent = None if senders is None else senders[rows]
    copied = np.bincount(representative[rows], sent, size) >= MANY
    for group, many in (
        (representative, copied),
        (near_representative, count_wordings(representative, near_representative) >= CAMPAIGN),
    ):
        members = rows[(many & long)[group[rows]]]
        person[members] = size + group[members]
    return person


def count_people(
    counts: csr_array, representative: Ints, near_representative: Ints, senders: Ints
) -> Floats:
    """Return how many people each row of a sample counts as, if it stands for its ``senders``."""
    person = find_people(counts, representative, near_representative, None, senders)
    together = np.where(person < len(person), 1, np.bincount(person, senders)[person])
    return senders / together * (representative >= 0)


def has_negation(tokens: Tokens, clauses: Clauses) -> Flags:
    """Say which texts hold a negation. One that does is never a near duplicate of one without."""
    negated = np.zeros(len(tokens), bool)
    negated[np.searchsorted(tokens.words.offsets, clauses.denied, "right") - 1] = True
    return negated


def _salt(negated: Flags) -> Hashes:
    return mix(negated.astype(np.uint64))


def _hash_order(tokens: Tokens, keys: Hashes, rows: Ints) -> Ints:
    """Sort rows by their keys, and equals by their wording, so that row order never counts."""
    order = rows[np.argsort(keys[rows])]
    starts = run_starts(keys[order])
    tied = np.flatnonzero(~(starts & np.append(starts[1:], True)[: len(starts)]))
    equals = order[tied]
    positions, offsets = gather(tokens.offsets, equals)
    used, form = distinct(tokens.forms[positions])
    wording = hash_sequences(hash_strings(tokens.entries["spelling"].gather(used))[form], offsets)
    order[tied] = equals[np.lexsort((wording, keys[equals]))]
    return order


def are_near(shared: Ints, size: Ints, other_size: Ints) -> Flags:
    """Say whether ideas of these sizes, with so many stems in common, are near duplicates.

    >>> are_near(np.array([4, 4, 6, 1]), np.array([4, 5, 7, 1]), np.array([5, 5, 7, 1])).tolist()
    [True, False, True, True]
    """
    union = size + other_size - shared
    least = np.where(shared == np.minimum(size, other_size), _LEAST_SHARED, _LEAST_SHARED_WITH_SWAP)
    return (shared >= np.minimum(least, union)) & (shared >= _LEAST_JACCARD * union)


def _are_loosely_near(shared: Ints, size: Ints, other_size: Ints) -> Flags:
    return (shared >= _LEAST_LOOSE) & (shared >= _LOOSE_JACCARD * (size + other_size - shared))


def _near_representatives(counts: csr_array, hashes: Hashes, salt: Hashes) -> Ints:
    """Return the row that each row is much like, or the row itself.

    A member always resembles its representative, so groups do not chain. That is the member that
    resembles most others. Rows with different ``salt`` stay apart.
    """
    sizes = np.diff(counts.indptr)
    # A word that no other idea uses cannot be shared, so it only adds to the size.
    common = np.flatnonzero(tally(counts.indices, counts.shape[1]) > 1)
    held = _held(counts)[:, common]
    sharable = np.diff(held.indptr)
    rank, row, top = _propose(held, np.flatnonzero(sharable >= _LEAST_LOOSE), hashes[common], salt)
    shared = _shared(held, row, held, top)
    loose = _are_loosely_near(shared, sharable[row], sharable[top])
    representative = _find_campaigns(held, top[loose], rank, salt)
    near = are_near(shared, sizes[row], sizes[top]) & (representative[row] < 0)
    row, top = row[near], top[near]
    # A row's links come best first.
    row, top = row[run_starts(row)], top[run_starts(row)]
    settled = np.ones(len(sizes), bool)
    settled[row] = False
    representative = np.where(representative < 0, np.arange(len(sizes)), representative)
    for _ in range(_ROUNDS):
        ready = settled[top]
        member, head = row[ready], representative[top[ready]]
        joins = are_near(_shared(held, member, held, head), sizes[member], sizes[head])
        representative[member[joins]], settled[member] = head[joins], True
        row, top = row[~ready], top[~ready]
        if len(row) == 0:
            break
    return representative


def _find_campaigns(held: csr_array, seen: Ints, rank: Ints, salt: Hashes) -> Ints:
    """Return the representative of each row's campaign, or -1.

    ``seen`` names a row once for each row that is known to be loosely near it.
    """
    representative = np.full(held.shape[0], -1)
    seeds = np.flatnonzero(np.bincount(seen) >= _LEAST_SEEN)
    if len(seeds) == 0:
        return representative
    sizes, holders = np.diff(held.indptr), held.tocsc()
    starts, effort = holders.indptr, _EFFORT * held.nnz + _LEAST_EFFORT
    for seed in seeds[np.argsort(rank[seeds])]:
        if representative[seed] >= 0:
            continue
        words = held.indices[held.indptr[seed] : held.indptr[seed + 1]]
        cells = np.concatenate([holders.indices[starts[w] : starts[w + 1]] for w in words])
        rows, shared = np.unique(cells, return_counts=True)
        near_representative = shared >= _FRINGE_JACCARD * (sizes[rows] + len(words) - shared)
        rows, shared = rows[near_representative], shared[near_representative]
        free = (representative[rows] < 0) & (salt[rows] == salt[seed])
        members = rows[free & _are_loosely_near(shared, sizes[rows], sizes[seed])]
        if len(members) >= max(CAMPAIGN, _TIMES_FRINGE * (free.sum() - len(members))):
            representative[members] = seed
        if (effort := effort - len(cells) - _EFFORT_PER_LOOK) < 0:
            break
    return representative


def _held(counts: csr_array) -> csr_array:
    return csr_array((np.ones(counts.nnz, bool), counts.indices, counts.indptr), counts.shape)


def _shared(held: csr_array, rows: Ints, other: csr_array, other_rows: Ints) -> Ints:
    """Count the words that each row has in common with its other row."""

    def count(start: int) -> Ints:
        at = slice(start, start + _BLOCK_LINKS)
        return np.diff(held[rows[at]].multiply(other[other_rows[at]]).indptr)

    return np.concatenate(parallel_map(count, range(0, max(len(rows), 1), _BLOCK_LINKS)))


def _propose(held: csr_array, rows: Ints, hashes: Hashes, salt: Hashes) -> tuple[Ints, Ints, Ints]:
    """Return each row's rank, and links from rows to the best-ranked row of each of their buckets.

    Only the chosen ``rows`` take part, and only those with equal ``salt`` meet. A row ranks by how
    many others it meets, so the original of many edited copies comes first.
    """
    salt = salt[rows]
    bands = list(_band_keys(held, rows, hashes))
    buckets = parallel_map(lambda keys: _buckets(keys + salt, rows), bands, held.nnz)
    del bands
    met = np.zeros(held.shape[0], np.int64)
    for members, sizes in buckets:
        met[members] += np.repeat(sizes - 1, sizes)
    linked = np.flatnonzero(met)
    ranked = linked[np.lexsort((np.diff(held.indptr)[linked], -met[linked]))]
    rank = np.full(len(met), len(ranked))
    rank[ranked] = np.arange(len(ranked))
    keys = []
    for members, sizes in buckets:
        own = rank[members]
        best = np.repeat(np.minimum.reduceat(own, np.cumsum(sizes) - sizes), sizes)
        keys.append((own << 32 | best)[own != best])
    links = np.sort(np.concatenate(keys))
    links = links[run_starts(links)]
    return rank, ranked[links >> 32], ranked[links & 0xFFFFFFFF]


def _buckets(keys: Hashes, rows: Ints) -> tuple[Ints, Ints]:
    """Return the rows that share their key with another, bucket by bucket, and the sizes."""
    bits = np.uint64(len(rows).bit_length())
    packed = keys * _SPREAD
    packed >>= bits
    packed <<= bits
    packed |= np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    starts = np.append(run_starts(packed >> bits), True)
    shared = np.flatnonzero(~(starts[:-1] & starts[1:]))
    members = rows[(packed[shared] & ((np.uint64(1) << bits) - np.uint64(1))).view(np.int64)]
    return members, np.diff(np.flatnonzero(starts[shared]), append=len(shared))


def _band_keys(held: csr_array, rows: Ints, hashes: Hashes) -> Hashes:
    """Return each band's key for each row: the least of each hash over the row's words."""
    table = mix(np.add.outer(hashes, np.arange(_BANDS, dtype=np.uint64))).view(np.uint16)
    bands = np.empty((_BANDS, len(rows)), np.uint64)

    def fill(start: int) -> None:
        block = rows[start : start + _BLOCK_ROWS]
        lengths = held.indptr[block + 1] - held.indptr[block]
        # Rows are padded, with their last word, to a few widths that can be reduced as one array.
        widths = np.ceil(1.25 ** np.ceil(np.log(lengths) / np.log(1.25))).astype(int)
        least = np.empty((len(block), table.shape[1]), np.uint16)
        for width in np.flatnonzero(np.bincount(widths)):
            at = np.flatnonzero(widths == width)
            steps = np.minimum(np.arange(width)[:, None], lengths[at] - 1)
            words = held.indices.take(held.indptr[block[at]] + steps)
            least[at] = table.take(words, axis=0).min(axis=0)
        bands[:, start : start + len(block)] = least.view(np.uint64).T

    parallel_map(fill, range(0, len(rows), _BLOCK_ROWS), held.nnz)
    return bands


@dataclass(frozen=True, eq=False)
class CopyIndex:
    """What new rows are compared with, by the rules of the fit.

    Each fitted row has its ``whole`` signature, or 0 if it is set aside, and the same
    ``without_serial`` number. ``held`` marks the words of each distinct idea, ``negated`` says
    whether it has a negation, and ``hashes`` are those of the words.
    """

    whole: Hashes
    without_serial: Hashes
    held: csr_array
    negated: Flags
    hashes: Hashes

    def originals(self, new: Signatures) -> Hashes:
        """Return each new row's signature, or that of a fitted row with another serial number."""
        serial = np.flatnonzero(self.without_serial != self.whole)
        serial = serial[np.lexsort((self.whole[serial], self.without_serial[serial]))]
        if len(serial) == 0:
            return new.whole
        signatures, known = new.whole.copy(), np.isin(new.whole, self.whole)
        for rows, keys in ((np.arange(len(known)), new.whole), (new.numbered, new.unnumbered)):
            found = look_up(self.without_serial[serial], keys)
            fresh = (found >= 0) & ~known[rows]
            signatures[rows[fresh]] = self.whole[serial[found[fresh]]]
        return signatures

    def nearest(self, counts: csr_array, negated: Flags, rows: Ints) -> Ints:
        """Return the distinct idea of which each new row is the closest near duplicate, or -1.

        Only the chosen ``rows`` are looked for.
        """
        found, sizes = np.full(len(negated), -1), np.diff(counts.indptr)
        held = _held(counts)[:, : self.held.shape[1]]
        rows = rows[np.diff(held.indptr)[rows] > 0]
        if len(rows) <= _SCANNED_ROWS and "_bands" not in vars(self):
            rows = rows[[self._has_candidate(held[[row]].indices, sizes[row]) for row in rows]]
        for start in range(0, len(rows), _BLOCK_ROWS):
            row, candidate = self._candidates(held, rows[start : start + _BLOCK_ROWS], negated)
            shared = _shared(held, row, self.held, candidate)
            size, other_size = sizes[row], self._sizes[candidate]
            near = np.flatnonzero(are_near(shared, size, other_size))
            jaccard = (shared / (size + other_size - shared))[near]
            best = near[best_in_group(distinct(row[near])[1], jaccard)]
            found[row[best]] = candidate[best]
        return found

    def _has_candidate(self, words: Ints, size: Ints) -> bool:
        wanted = np.zeros(self.held.shape[1], bool)
        wanted[words] = True
        shared = row_sums(wanted.take(self.held.indices), self.held.indptr)
        return bool(are_near(shared, size, self._sizes).any())

    def _candidates(self, held: csr_array, rows: Ints, negated: Flags) -> tuple[Ints, Ints]:
        """Return each row with each distinct idea that it meets in a band."""
        links = []
        for keys, (known, owner) in zip(
            _band_keys(held, rows, self.hashes) + _salt(negated[rows]), self._bands, strict=True
        ):
            first, last = (np.searchsorted(known, keys, side) for side in ("left", "right"))
            at, offsets = spans(first, np.minimum(last - first, _MOST_CANDIDATES))
            links.append(rows[rows_of(offsets)].astype(np.int64) << 32 | owner[at])
        pairs = distinct(np.concatenate(links))[0]
        return pairs >> 32, pairs & 0xFFFFFFFF

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.held.indptr)

    @cached_property
    def _bands(self) -> list[tuple[Hashes, Ints]]:
        """Each band's keys in rising order, and the distinct idea of each."""
        rows = np.flatnonzero(self._sizes)
        salt = _salt(self.negated[rows])

        def ordered(keys: Hashes) -> tuple[Hashes, Ints]:
            keys = keys + salt
            order = np.argsort(keys, kind="stable")
            return keys[order], rows[order].astype(np.int32)

        return parallel_map(ordered, list(_band_keys(self.held, rows, self.hashes)), self.held.nnz)


def index_copies(
    signatures: Signatures, active: Flags, counts: csr_array, negated: Flags, hashes: Hashes
) -> CopyIndex:
    """Return the index of a corpus. ``counts`` and ``negated`` are those of its distinct ideas."""
    whole, without_serial = signatures.whole * active, _without_serials(signatures) * active
    return CopyIndex(whole, without_serial, _held(counts), negated, hashes)
