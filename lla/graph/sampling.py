"""The sample that themes are fitted to and described by, in which each person counts once."""

import numpy as np

from lla.text import Parsed
from lla.text.copies import CAMPAIGN
from lla.text.ragged import Ints

# People give an answer of fewer stems than this unprompted. Longer texts that are much alike count
# once, or their rare words would predict each other and make a theme of every text sent twice.
_SHORT_STEMS = 5
# In a fit an answer is repeated up to this often, or as often as this share of the different ideas.
# That gives it a theme, and more would leave the other ideas too little weight to be told apart.
_MOST_REPEATS, _MOST_SHARE = 20, 0.02
# A long text that fills this share of the rows is repeated too. Counted once, it would join some
# other subject's theme, and be much of that theme's size.
_FLOOD_SHARE = 0.02
# An idea of over this many words, and this many times the median, is a pasted document or a log.
_OUTSIZED_WORDS, _OUTSIZED_FACTOR = 1000, 100


def fit_sample(parsed: Parsed, rows: Ints, theme: Ints | None = None) -> Ints:
    """Return the places of `resample`, with no answer so often that it swamps a fit."""
    return resample(parsed, rows, theme, max(_MOST_REPEATS, int(_MOST_SHARE * len(rows))))


def resample(parsed: Parsed, rows: Ints, theme: Ints | None = None, most: float = np.inf) -> Ints:
    """Return places in ``rows``: a short answer's once for each person who gave it.

    Its repeats are spread evenly, so the first places are a fair sample if the first ``rows`` are.
    Other texts that are much alike get one place together, or one in each ``theme``, unless one
    fills much of the rows. An outsized idea would outweigh all others, so it has a place only in a
    theme of its own.

    >>> from lla.text import parse, tokenize
    >>> parsed = parse(tokenize(["Price"] * 3 + ["Save the old swimming pool from closure"] * 9))
    >>> parsed.words.take(parsed.voters[resample(parsed, parsed.voters)]).ids.size
    8
    """
    theme = np.zeros(len(rows), int) if theme is None else theme + 1
    weight = parsed.voter_weight[parsed.speaker[rows]]
    short = (np.diff(parsed.words.counts.indptr)[rows] < _SHORT_STEMS) & (weight >= 1)
    repeats = np.where(short, np.minimum(np.rint(weight), most), 1).astype(np.int64)
    alike = parsed.alike[rows]
    shared = np.flatnonzero(~short & (np.bincount(alike)[alike] > 1))
    groups = theme[shared].astype(np.int64) * len(parsed) + alike[shared]
    repeats[np.delete(shared, np.unique(groups, return_index=True)[1])] = 0
    senders = parsed.senders[parsed.speaker[rows]]
    everyone = parsed.senders[: len(parsed.sample)].sum()
    floods = ~short & (senders >= max(CAMPAIGN, _FLOOD_SHARE * everyone))
    repeats[floods] = np.minimum(senders[floods], _MOST_REPEATS)
    lengths = np.diff(parsed.words.offsets)[rows]
    if lengths.max(initial=0) > _OUTSIZED_WORDS:
        usual = lengths <= max(_OUTSIZED_FACTOR * np.median(lengths), _OUTSIZED_WORDS)
        repeats *= usual | (np.bincount(theme, repeats * usual) == 0)[theme]
    places = np.repeat(np.arange(len(rows)), repeats)
    nth = np.arange(len(places)) - (np.cumsum(repeats) - repeats)[places]
    return places[np.argsort((nth + places / max(len(rows), 1)) / repeats[places], kind="stable")]
