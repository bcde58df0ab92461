"""The sample that themes are fitted to and described by, in which each person counts once."""

import numpy as np
import polars as pl

from lla.text import Parsed
from lla.text.ragged import Ints

# This many repeats give an answer its theme, and more would crowd other ideas out of the sample.
MOST_REPEATS = 1000
# An idea of over this many words, and this many times the median, is a pasted document or a log.
_OUTSIZED_WORDS, _OUTSIZED_FACTOR = 1000, 100


def resample(parsed: Parsed, rows: Ints, theme: Ints | None = None) -> Ints:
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
    weight = np.minimum(parsed.voter_weight[parsed.speaker[rows]], MOST_REPEATS)
    repeats = weight.astype(np.int64)
    if len(shared := np.flatnonzero(repeats != weight)):
        parts = {"weight": weight, "alike": parsed.alike[rows], "theme": theme}
        running = pl.col("weight").cum_sum().over("alike", "theme")
        after = pl.DataFrame(parts)[shared].select(running).to_series().to_numpy()
        # Each weight is rounded, so a campaign's sum may be a little over 1.
        ends = np.ceil(np.maximum(np.array([after - weight[shared], after]) - 1e-3, 0))
        repeats[shared] = np.maximum(ends[1], 1) - np.maximum(ends[0], after > weight[shared])
    lengths = np.diff(parsed.words.offsets)[rows]
    if lengths.max(initial=0) > _OUTSIZED_WORDS:
        usual = lengths <= max(_OUTSIZED_FACTOR * np.median(lengths), _OUTSIZED_WORDS)
        repeats *= usual | (np.bincount(theme, repeats * usual) == 0)[theme]
    places = np.repeat(np.arange(len(rows)), repeats)
    nth = np.arange(len(places)) - (np.cumsum(repeats) - repeats)[places]
    return places[np.argsort((nth + places / max(len(rows), 1)) / repeats[places], kind="stable")]
