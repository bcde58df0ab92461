"""The emotions of themes and groups."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.graph.grouping import indicator
from lla.lenses.feeling.means import mean_table
from lla.lenses.feeling.polarity import NEUTRAL
from lla.lenses.significance import ratio
from lla.lenses.voices import Voices
from lla.text.chunks import encode
from lla.text.ragged import Ints

# Stray words give any theme a few emotional ideas. Up to this share, it is still neutral.
_LEAST_SHARE = 0.1


def emotions_held(tones: pl.DataFrame) -> tuple[pl.DataFrame, csr_array]:
    """Return the emotions that occur, and a 1 for the emotion (column) of each idea.

    >>> names, held = emotions_held(pl.DataFrame({"emotion": ["joy", "neutral", "fear"]}))
    >>> names["emotion"].to_list(), held.toarray().tolist()
    (['fear', 'joy'], [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]])
    """
    emotion, names = encode(tones["emotion"].replace(NEUTRAL, None))
    return names.to_frame("emotion"), indicator(emotion, len(names))


def describe_cells(
    voices: Voices, tones: pl.DataFrame, names: pl.DataFrame, cell: Ints
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each cell's mean tone with its commonest emotion, and its share of every emotion."""
    emotions, held = emotions_held(tones)
    size = len(names) + 1
    ideas = voices.count(cell + 1, size, held)[0][1:].toarray()
    shares = ratio(ideas, np.bincount(cell + 1, minlength=size)[1:, None])
    commonest = np.column_stack([np.full(len(names), _LEAST_SHARE), shares]).argmax(axis=1)
    neutral = pl.Series([None if tones["emotion"].has_nulls() else NEUTRAL], dtype=pl.String)
    means = names.hstack(mean_table(voices, tones, cell, len(names)))
    table = names.join(emotions, how="cross", maintain_order="left_right")
    return (
        means.with_columns(emotion=pl.concat([neutral, emotions["emotion"]]).gather(commonest)),
        table.with_columns(ideas=ideas.ravel(), share=shares.ravel()).fill_nan(None),
    )
