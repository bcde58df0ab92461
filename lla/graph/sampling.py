"""The sample that themes are fitted to and described by, in which each person counts once."""

import numpy as np
import polars as pl

from lla.text import Parsed
from lla.text.ragged import Ints

# In a fit an answer is repeated up to this often, or as often as this share of the different ideas.
# That gives it a theme, and more would leave the other ideas too little weight to be told apart.
_MOST_REPEATS, _MOST_SHARE = 20, 0.02
# An idea of over this many words, and this many times the median, is a pasted document or a log.
_OUTSIZED_WORDS, _OUTSIZED_FACTOR = 1000, 100
_ROUNDING = 1e-3


def fit_sample(parsed: Parsed, rows: Ints, theme: Ints | None = None) -> Ints:
    """Return the places of `resample`, with no answer so often that it swamps a fit."""
    return resample(parsed, rows, theme, max(_MOST_REPEATS, int(_MOST_SHARE * len(rows))))


def resample(parsed: Parsed, rows: Ints, theme: Ints | None = None, most: float = np.inf) -> Ints:
    """Return places in ``rows``, each as often as its idea's weight (systematic resampling).

    An answer that many people give is spread evenly, so the first places are a fair sample if the
    first ``rows`` are. A campaign's wordings get one place together, or one in each ``theme``.
    An outsized idea would outweigh all others, so it has a place only in a theme of its own.

    >>> from lla.text import parse, tokenize
    >>> parsed = parse(tokenize(["Price"] * 3 + ["Save the old swimming pool from closure"] * 9))
    >>> parsed.words.take(parsed.voters[resample(parsed, parsed.voters)]).ids.size
    8
    """
    theme = np.zeros(len(rows), int) if theme is None else theme + 1
    weight = np.minimum(parsed.voter_weight[parsed.speaker[rows]], most)
    repeats = weight.astype(np.int64)
    if len(shared := np.flatnonzero(repeats != weight)):
        parts = {"weight": weight, "alike": parsed.alike[rows], "theme": theme}
        running = pl.col("weight").cum_sum().over("alike", "theme")
        after = pl.DataFrame(parts)[shared].select(running).to_series().to_numpy()
        # Each weight is rounded, so a campaign's sum may be a little over 1.
        ends, first = np.ceil(after - _ROUNDING), after == weight[shared]
        starts = np.maximum(np.ceil(after - weight[shared] - _ROUNDING), 1)
        repeats[shared] = np.maximum(ends, 1) - np.where(first, 0, starts)
    lengths = np.diff(parsed.words.offsets)[rows]
    if lengths.max(initial=0) > _OUTSIZED_WORDS:
        usual = lengths <= max(_OUTSIZED_FACTOR * np.median(lengths), _OUTSIZED_WORDS)
        repeats *= usual | (np.bincount(theme, repeats * usual) == 0)[theme]
    places = np.repeat(np.arange(len(rows)), repeats)
    nth = np.arange(len(places)) - (np.cumsum(repeats) - repeats)[places]
    return places[np.argsort((nth + places / max(len(rows), 1)) / repeats[places], kind="stable")]
