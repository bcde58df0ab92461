"""Theme discovery: grow themes in a sample, fit their model, and place every idea."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lla.errors import LlaError
from lla.graph.communities import check_algorithm
from lla.graph.fitting import MODEL_SAMPLE, connected_parts, fit_model, supported
from lla.graph.grouping import first_rows, group_count, group_sizes, renumber
from lla.graph.growing import grow_themes
from lla.graph.keywords import strangers
from lla.graph.model import Grouping, ThemeModel
from lla.graph.network import word_network
from lla.graph.quota import fill_quota
from lla.graph.scale import theme_scale
from lla.graph.steering import seed_pins, steer, with_new_themes
from lla.graph.usage import Usage, word_usage
from lla.text.ragged import Flags, Ints
from lla.text.words import Words

# Themes grow in at most this many ideas and word uses. A theme of 1 in 1,000 still shows in them.
GROWING_SAMPLE = (12_000, 600_000)
# The network only explains the themes, and its strong links show in this much text.
NETWORK_SAMPLE = (12_000, 60_000)
# The fit holds a share for each idea and theme, so its memory grows with their number.
MOST_ASKED = 500
# If most of fewer ideas than this support no theme, their nearest theme would be a wrong guess.
FEW_IDEAS = 100


def fit_themes(
    words: Words,
    *,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str = "leidenalg",
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Grouping:
    """Find the themes and place every idea. The first ideas must be a fair sample of all.

    ``count`` asks for exactly that many themes. ``seeds`` are word ids, and the k-th list becomes
    theme k. ``start`` is each idea's theme in an earlier analysis, or -1; those ideas stay
    together. ``algorithm`` finds the communities; the default leaves igraph's random generator
    alone. ``progress`` is called with the share done.

    >>> ids = np.array([0, 1] * 4 + [2, 3] * 4)
    >>> fit_themes(Words(ids, np.arange(9) * 2, 4, np.zeros(8, int))).theme.tolist()
    [1, 1, 1, 1, 0, 0, 0, 0]
    """
    report = progress or (lambda done: None)
    network = word_network(first_rows(words, *NETWORK_SAMPLE))
    report(0.1)
    model, theme, weak = find_themes(words, count, seeds, start, algorithm, seed)
    report(1.0)
    return Grouping(model, theme, weak, network)


def find_themes(
    words: Words,
    count: int | None = None,
    seeds: Sequence[Ints] = (),
    start: Ints | None = None,
    algorithm: str = "leidenalg",
    seed: int = 0,
) -> tuple[ThemeModel, Ints, Flags]:
    """Return the model, the themes and the weakly placed ideas of `fit_themes`."""
    check_algorithm(algorithm)
    _check_count(count, len(words), len(seeds))
    if start is not None and count is None and (start >= 0).any():
        start = with_new_themes(start, find_themes(words, algorithm=algorithm, seed=seed)[1])
    sample, wider = first_rows(words, *GROWING_SAMPLE), first_rows(words, *MODEL_SAMPLE)
    usage = word_usage(sample, seeds)
    steering, group = steer(usage, seeds, start, count), np.full(len(sample), -1)
    if usage.placeable.any():
        scale = theme_scale(len(sample), count)
        group = grow_themes(usage, strangers(sample), steering, scale, algorithm, seed)
        if count is None:
            group = connected_parts(usage, group, steering, scale)
    if len(wider) > len(sample):
        model = fit_model(usage, group, max(group_count(group), steering.fixed), steering.pins)
        group, usage = model.place(wider)[0], word_usage(wider, seeds)
    if count is None:
        group = np.where(supported(usage, group), group, -1)
    held = np.flatnonzero(steering.held[: len(wider)] >= 0)
    group[held] = steering.held[held]
    model, theme, weak = _settle(wider, usage, group, seeds, steering.fixed, firm=count is None)
    count = count or max(model.count, 1 if len(words.ids) else 0)
    if (group_sizes(theme) > 0).sum() < count:
        model = fill_quota(sample, theme[: len(sample)], count, seeds)
        if count == 1 and not seeds:
            model = replace(model, ties=None)  # The only theme is the whole corpus.
        theme, weak = model.place(wider)
    if len(words) > len(wider):
        theme, weak = model.place(words)
    return model, theme, weak


def _settle(
    words: Words, usage: Usage, group: Ints, seeds: Sequence[Ints], fixed: int, *, firm: bool
) -> tuple[ThemeModel, Ints, Flags]:
    """Fit the model, and dissolve the themes with too few ``firm`` ideas, or the empty ones.

    The first ``fixed`` are the user's seeds and earlier themes, which need no firm ideas.
    """
    pins, count = seed_pins(usage, seeds), max(group_count(group), len(seeds))
    least = theme_scale(len(words)).smallest if firm else 1
    guesses = not firm or len(words) >= FEW_IDEAS or 2 * (group >= 0).sum() > len(words)
    while True:
        model = replace(fit_model(usage, group, count, pins), guesses=guesses)
        theme, weak = model.place(words)
        sizes = group_sizes(theme[~weak] if firm else theme, count)
        number, used = np.arange(count), group_sizes(theme, count) > 0
        kept = (sizes >= least) | (number < len(seeds)) | ((number < fixed) & used)
        if kept.all():
            return model, theme, weak
        group, count, fixed = renumber(group, kept), int(kept.sum()), int(kept[:fixed].sum())


def _check_count(count: int | None, ideas: int, seeds: int) -> None:
    most = min(ideas, MOST_ASKED)
    if count is not None and not max(seeds, 1) <= count <= most:
        raise LlaError(f"Cannot make {count} themes. Ask for {max(seeds, 1)} to {most}.")
