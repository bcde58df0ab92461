"""The one function that scores rows against a model, whether they were fitted or are new."""

from dataclasses import replace

import numpy as np
import polars as pl

from lla.analysis.model import CLASSES, Model
from lla.game import Rewards, total_value
from lla.text import Pairs, Parsed
from lla.text.ragged import Flags, Ints, look_up, row_sums
from lla.text.vectors import Floats


def pair_keys(pairs: Pairs) -> Ints:
    """Name each pair by one number that does not depend on the size of the vocabulary."""
    return pairs.first.astype(np.int64) << 32 | pairs.second


def voter_pairs(parsed: Parsed) -> Pairs:
    """Return the pairs with a row for each voter."""
    return replace(parsed.pairs, held=parsed.voter_pairs)


def own_pair_themes(model: Model, pairs: Pairs) -> Ints:
    """Return each pair's theme index, or -1 for a pair that takes the theme of its idea."""
    return np.concatenate([model.pair_theme, [-1]])[look_up(model.pair_keys, pair_keys(pairs))]


def class_counts(model: Model, pairs: Pairs, theme: Ints) -> list[Ints]:
    """Count each row's distinct pairs in popular, emerging and anomalous themes."""
    classes = [*map(CLASSES.index, model.catalog["theme_class"]), -1]
    kind, held = np.array(classes, np.int8), pairs.held
    own = kind[own_pair_themes(model, pairs)][held.indices]
    kinds = np.where(own >= 0, own, np.repeat(kind[theme], np.diff(held.indptr)))
    return [row_sums(kinds == number, held.indptr) for number in range(len(CLASSES))]


def score_rows(
    model: Model, parsed: Parsed, theme: Ints, weak: Flags, rewards: Rewards
) -> pl.DataFrame:
    """Return each row's theme, scores, flags and ``merit``, the number that it is ranked by.

    ``theme`` and ``weak`` are by voter: copies share their leader's. ``rewards`` are the game's.
    """
    active = parsed.active
    theme, weak = parsed.by_row(theme, -1), parsed.by_row(weak, False)
    popular, emerging, anomalous = (n * active for n in class_counts(model, parsed.pairs, theme))
    value = total_value(popular, emerging, anomalous)
    rewards = model.game.with_pairs(rewards, emerging + anomalous)
    scores = {
        "mixed_value": rewards.mixed_value * active,
        "authority": rewards.authority * active,
        "expertise": rewards.expertise * active,
        "value": value,
        "popular": popular,
        "emerging": emerging,
        "anomalous": anomalous,
        "novelty": rewards.novelty * active,
        "weakly_placed": weak | (active & (theme < 0)),
        "flags": _flag_names(rewards.flags, active),
    }
    table = themes_at(model, theme).hstack(pl.DataFrame(scores))
    merit = default_merit(table, active, model.game.paper)
    if model.weights is not None:
        merit = model.weights.merit(parsed, table, merit)
    return table.with_columns(merit=merit)


def default_merit(scores: pl.DataFrame, active: Flags, paper: bool) -> Floats:
    """Return what each row is ranked by until a rank is learned, or −∞ if it is set aside."""
    mixed, expertise = scores["mixed_value"].to_numpy(), scores["expertise"].to_numpy()
    # Expertise orders the ideas with no mixed value, below all others.
    balanced = np.where(mixed > 0, mixed, expertise - 1)
    return np.where(active, scores["value"].to_numpy() if paper else balanced, -np.inf)


def themes_at(model: Model, theme: Ints) -> pl.DataFrame:
    """Return the number, label and class of each theme index, or nulls for -1."""
    return model.catalog.select(pl.all().gather(pl.Series(theme).replace(-1, None)))


def _flag_names(flags: dict[str, Flags], active: Flags) -> pl.Series:
    """Join the names of each row's flags, or give null."""
    names = pl.repeat(None, len(active), dtype=pl.String, eager=True)
    for name, raised in flags.items():
        if len(rows := np.flatnonzero(raised & active)):
            names = names.scatter(rows, (names.gather(rows) + f"|{name}").fill_null(name))
    return names
